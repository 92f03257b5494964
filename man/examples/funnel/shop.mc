# Visitors to a web shop, of whom one in eight buys.  The log has no line for being gone.

# names
home product cart buy gone


# A
0   0.6 0   0   0.4
0.2 0.1 0.3 0   0.4
0   0.2 0   0.5 0.3
0   0   0   0   1
0   0   0   0   1


# I
1 0 0 0 0
