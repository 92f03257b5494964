# A curve for each rule and length.
set terminal svg size 800,500 background "white"
set xlabel "noise"
set ylabel "largest error in a transition probability"
set logscale y
set key below
plot for [r = 1:words(rules)] for [l = 1:words(lengths)] \
	sprintf("< grep '^%s %s ' out/errors.txt", word(rules, r), word(lengths, l)) using 3:4 \
	with linespoints linecolor l dashtype r pointtype 5 + r \
	title sprintf("%s rule, %s rows", word(rules, r), word(lengths, l))
