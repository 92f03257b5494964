# Sinks through three levels, then jumps.
# S
0
1
2

# A
.4 .1 .5
.5 .4 .1
.1 .5 .4

# noise
0.3
