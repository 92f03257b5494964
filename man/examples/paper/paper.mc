# The chain of the experiment: a walk round the corners of the unit square.
# S
0 0
0 1
1 1
1 0

# A
.2 .8  0  0
 0 .2 .8  0
 0  0 .2 .8
.8  0  0 .2

# I
1 0 0 0

# noise
0.02
