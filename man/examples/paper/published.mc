# The result in J. Koutnik, "Inductive modelling of temporal sequences by means of
# self-organization", IWIM 2007.
# S: the paper's W
.99 0
0   1
1   .99
.01 0

# M
.18 0   .82 0
0   .18 0   .82
0   .75 .25 0
.74 0   0   .26

# A: the paper's T2
.2  0   0   .8
0   .19 .81 0
.77 0   .23 0
0   .76 0   .24
