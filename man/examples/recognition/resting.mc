# Stays long at each of three levels.
# S
0
1
2

# A
.8 .1 .1
.1 .8 .1
.1 .1 .8

# noise
0.3
