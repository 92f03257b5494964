# An ion channel with three levels of current: closed, half open and open.

# S
current
0
1
2


# A
0.9803 0.0194 0.0003
0.0386 0.9327 0.0287
0.0010 0.0479 0.9511


# noise
0.15
