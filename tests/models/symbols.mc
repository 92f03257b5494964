# S
0
1


# A
0.73913 0.26087
0.230769 0.769231


# I
0.653333 0.346667


# noise
0
0


# names
dry
"light rain"
