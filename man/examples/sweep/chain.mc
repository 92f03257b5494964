# Four states that are visited unequally.
# S
0 0
0 1
1 1
1 0

# A
.8 .2  0  0
 0 .5 .5  0
.1  0 .3 .6
.7  0 .1 .2
