# A pump that idles, primes, runs and drains, always in that order.
# column-names: pressure flow
# S
1 0
3 1
5 8
2 4

# A
.95 .05 0   0
0   .8  .2  0
0   0   .97 .03
.2  0   0   .8

# noise
0.1 0.2
