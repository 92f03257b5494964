# The three checks, side by side.
stats 'out/chapman.txt' using 2 name 'state' nooutput
last = int(state_max)
stats "< awk 'NR > 1 { print $(NF - 1) }' out/stays.txt" using 1 name 'stay' nooutput

# Each bin is twice as wide as the last, and stands at its middle.  The shortest stay is one step.
bin(t) = stay_min * 2 ** (floor(log(t / stay_min + 0.5) / log(2)) + 0.5)
lasting(t, mean) = (1 - stay_min / mean) ** (t / stay_min - 1)
in_bin(t, mean) = lasting(t / sqrt(2), mean) - lasting(t * sqrt(2), mean)
stays(i) = sprintf("< awk '$NF == %d { print $(NF - 1) }' out/stays.txt", i)

array count[last + 1]
array mean[last + 1]
do for [i = 0:last] {
	stats stays(i) using 1 nooutput
	count[i + 1] = STATS_records
	mean[i + 1] = STATS_mean
}

set multiplot layout 1,3

set title 'Dwell times, with exponentials'
set xlabel 'duration'
set ylabel 'stays'
set logscale xy
set key bottom left
plot [stay_min:2 * stay_max] [0.5:] for [i = 0:last] stays(i) using (bin($1)):(1) smooth frequency \
	with points pointtype 7 pointsize 0.5 linecolor i + 1 title 'state '.i, \
    for [i = 1:last + 1] count[i] * in_bin(x, mean[i]) linecolor i notitle

set title 'Implied timescales'
set xlabel 'lag (rows)'
set ylabel 'timescale (rows)'
set logscale x 2
set key bottom right
plot for [i = 1:last] 'out/timescales.txt' using 1:i + 1 with linespoints pointtype 7 pointsize 0.5 \
	linecolor 'black' notitle, x dashtype 2 linecolor 'grey' title 'the lag itself'

set title 'Chapman-Kolmogorov test'
set ylabel 'probability of the same state'
unset logscale y
set key bottom left title 'lines are predicted'
plot [] [0:1] for [i = 0:last] 'out/chapman.txt' every last + 1::i using 1:3 with lines linecolor i + 1 notitle, \
    for [i = 0:last] '' every last + 1::i using 1:4:5:6 with yerrorbars pointtype 7 pointsize 0.5 \
	linecolor i + 1 title 'state '.i
unset multiplot
