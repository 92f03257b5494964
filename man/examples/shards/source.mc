# Three levels that overlap.
# S
0 1 2

# A
.9  .1  0
.05 .9  .05
.1  0   .9

# noise
0.4
