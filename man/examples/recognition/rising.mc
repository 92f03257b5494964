# Climbs through three levels, then drops.
# S
0
1
2

# A
.4 .5 .1
.1 .4 .5
.5 .1 .4

# noise
0.3
