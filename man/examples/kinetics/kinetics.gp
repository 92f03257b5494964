# The three checks, side by side.
stats 'out/chapman.txt' using 2 name 'state' nooutput
last = int(state_max)
stats 'out/stays.txt' using 'duration' name 'stay' nooutput
width = stay_min * ceil(stay_mean / 4 / stay_min)
bin(t) = width * (floor((t - stay_min / 2) / width) + 0.5) + stay_min / 2
duration(i) = column('state') == i ? column('duration') : NaN

array count[last + 1]
array mean[last + 1]
do for [i = 0:last] {
	stats 'out/stays.txt' using (duration(i)) nooutput
	count[i + 1] = STATS_records
	mean[i + 1] = STATS_mean
}

set multiplot layout 1,3
set style data points

set title 'Dwell times, and exponentials of the same mean'
set xlabel 'duration'
set ylabel 'stays'
set logscale y
plot [0:stay_max] [0.5:] for [i = 0:last] 'out/stays.txt' using (bin(duration(i))):(1) smooth frequency \
	with points pointtype 7 pointsize 0.5 linecolor i + 1 title 'state '.i, \
    for [i = 1:last + 1] count[i] * width / mean[i] * exp(-x / mean[i]) linecolor i notitle

set title 'Implied timescales'
set xlabel 'lag (rows)'
set ylabel 'timescale (rows)'
set logscale x 2
set key bottom right
plot for [i = 1:last] 'out/timescales.txt' using 1:i + 1 with linespoints pointtype 7 pointsize 0.5 \
	linecolor 'black' notitle, x dashtype 2 linecolor 'grey' title 'the lag itself'

set title 'Chapman-Kolmogorov: predicted (lines) and counted'
set ylabel 'probability of the same state'
unset logscale y
set key bottom left
plot [] [0:1] for [i = 0:last] 'out/chapman.txt' every last + 1::i using 1:3 with lines linecolor i + 1 notitle, \
    for [i = 0:last] '' every last + 1::i using 1:4:5:6 with yerrorbars pointtype 7 pointsize 0.5 \
	linecolor i + 1 title 'state '.i
unset multiplot
