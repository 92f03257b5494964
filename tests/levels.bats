#!/usr/bin/env bats
# States that are levels, under the noise of real recordings: neurons, baseline, angles and spread.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load judge

# reads KIND [OPTION...] passes if that recording gives three states, and 95% of its rows theirs.
reads() {
	local states error

	read -r states error < <(misread "$1" 1 . "${@:2}")
	echo "$1: $states states, $error wrong"
	[ "$states" -eq 3 ]
	near 0.05 0 <<<"$error"
}

recording() {
	"$BATS_TEST_DIRNAME/recording" "$@" | cut -d ' ' -f 2-
}

# two ARGUMENT... generates levels of 0 and 10, with noise 1, that stay with a probability of 0.9.
two() {
	lines_of '# S / 0 / 10 / # A / .9 .1 / .1 .9' | mcgen --noise 1 "$@"
}

count() {
	thsom-extract -q -p S "$@" | awk 'END { print NR }'
}

@test "noise that is not Gaussian takes more neurons, but no more states" {
	for kind in tails uniform skewed clipped; do
		reads $kind
		[ "$(count --neurons model)" -gt 3 ]
	done
	thsom-extract -p owner model | uniq | near 0 '0 / 1 / 2'
}

@test "--plain keeps one neuron a state, and so more states" {
	recording skewed 1 4000 | thsom-train -q --plain >model
	[ "$(count model)" -gt 3 ]
	[ "$(count model)" -eq "$(count --neurons model)" ]
}

@test "spikes and half-way rows are not states, and spikes are not noise" {
	reads smeared
	reads spikes
	thsom-extract -p noise model | near 0.1 '1 / 1 / 1'
}

@test "hum is found, named and taken out, from the first rows of new data on" {
	reads hum
	thsom-extract -p summary model | grep -E 'hum.* 48(\.0*)? rows|hum.* 47\.9'
	thsom-extract -p noise model | near 0.1 '1 / 1 / 1'
	"$BATS_TEST_DIRNAME/recording" hum 40 1000 >new
	thsom-predict -c 2 -p state model new | paste - new | awk '{ right += $1 == $2 } END { print right / NR }' | near 0.03 1
}

@test "drift and noise with memory are a baseline" {
	for kind in ramp wander memory mixed beside; do
		reads $kind
	done
}

@test "a drifted recording is followed from any offset" {
	"$BATS_TEST_DIRNAME/recording" ramp >all
	thsom-train -c 2 all >model
	tail -n 2000 all >late
	thsom-predict -p state model late | paste - late | awk '{ right += $1 == $2 } END { print right / NR }' | near 0.06 1
	thsom-predict -p baseline model all | sed -n '500p; $p' | near 1 '-9 / 10'
}

@test "a baseline is causal, and the same for any -j" {
	recording mixed >data
	thsom-train -j 1 data >model
	thsom-train -j 3 <data | cmp - model
	thsom-predict -p state,baseline,mean,surprise model data | head -n 3000 >whole || [ $? -eq 141 ]
	head -n 3000 data | thsom-predict -j 1 -p state,baseline,mean,surprise model | cmp - whole
}

@test "a baseline survives missing rows, continuing, parts and generation" {
	recording hum | awk '{ print NR % 7 && (NR < 4000 || NR > 4400) ? $0 : "NA" }' >first
	recording hum 40 3000 >second
	thsom-train first >model
	thsom-train --from model second | thsom-extract -p noise | near 0.15 '1 / 1 / 1'
	thsom-train --part model first >a
	thsom-train --part model second >b
	thsom-train --merge a b | cmp - <(thsom-train --part model first second)
	mcgen -n 8000 model | thsom-train | thsom-extract -p summary | grep -q '^3 states'
}

@test "-k keeps the most distinct states, whatever the seed" {
	lines_of '# S / 0 / 8 / 40 / 48 / 100 / # A / .6 .1 .1 .1 .1 / .1 .6 .1 .1 .1 / .1 .1 .6 .1 .1 / .1 .1 .1 .6 .1 / .2 .2 .2 .2 .2' |
		mcgen --noise 1 -n 10000 >data
	for seed in 1 2 3; do
		thsom-train -k 3 -s $seed data | thsom-extract -p S | near 0.5 '4 / 44 / 100'
	done
	reads tails -k 3
}

@test "neurons at one level that differ in how long they last are one state" {
	lines_of '# S / 0 / 0 / 5 / # A / .998 0 .002 / 0 .6 .4 / .02 .18 .8' | mcgen --noise 1 -n 50000 | thsom-train >model
	[ "$(count model)" -eq 2 ]
	thsom-extract -p owner model | near 0 '0 / 0 / 1'
}

@test "--dwell joins the states that alternate faster" {
	lines_of '# S / 0 / 8 / 30 / 38 / # A / .5 .49 .01 0 / .49 .5 0 .01 / .01 0 .5 .49 / 0 .01 .49 .5' |
		mcgen --noise 1 -n 10000 >data
	[ "$(thsom-train data | count)" -eq 4 ]
	thsom-train --dwell 30 data | thsom-extract -p S | near 0.3 '4 / 34'
}

@test "correlated columns get full covariance" {
	reads correlated
	grep -qx '# spread: full' model
}

@test "angles wrap, unaided or as told" {
	recording angles >data
	run -0 --separate-stderr thsom-train data
	[[ $stderr == *"column 1 for an angle"*360* ]]
	thsom-extract -p S <<<"$output" | awk '{ print $1 < -170 ? $1 + 360 : $1 }' | sort -n | near 1 '-60 / 60 / 180'
	thsom-extract -p noise <<<"$output" | near 0.5 '10 / 10 / 10'
	mcgen -n 500 <<<"$output" | awk '{ outside += $1 < -180 || $1 > 180 } END { print outside }' | near 0 0
	[ "$(awk '{ print $1 + 360 * (NR % 3) }' data | thsom-train --angles 1 | count)" -eq 3 ]
	[ "$(thsom-train --angles none data | count)" -eq 4 ]
	refuses 1 'not one of the columns' thsom-train --angles phi data
}

@test "counts and 0/1 columns give their rates and dwells" {
	reads counts
	thsom-extract -p S model | near 0.15 '.2 / 4 / 13'
	thsom-extract -p dwell model | near 3 '20 / 12.5 / 25'
	reads bits -k 3
	thsom-extract -p dwell model | sort -n | near 3 '12.5 / 20 / 25'
}

@test "rows that are seldom there still give the chain between them" {
	two -n 15000 | awk '{ print NR % 3 ? "NA" : $0 }' | thsom-train | thsom-extract -p A | near 0.02 '.9 .1 / .1 .9'
}

@test "many codes are each a state, and a few in no order point to --symbols" {
	lines_of '.5 .5 / .5 .5' | mcgen -n 12000 | awk '{ print code = (7 * code + 1 + 11 * $1) % 300 }' >data
	[ "$(thsom-train data | count)" -eq "$(sort -u data | awk 'END { print NR }')" ]
	run -0 --separate-stderr thsom-train < <(printf '%s\n' 3 1 4 1 5 7 2 6 5 3 5 0 7 6 0 3 2 3 0 4 6 2 6 4 3 3 7 3 2)
	[[ $stderr == *--symbols* ]]
}

@test "a smooth signal that rests in two wells has two states" {
	two -n 40000 | awk 'BEGIN { x = 1 } { print x += 0.08 * x * (1 - x * x) + 0.12 * ($1 - ($1 > 5) * 10) }' >data
	thsom-train data | thsom-extract -p S | near 0.15 '-.9 / .9'
}

@test "the phases of a steady waveform are not levels" {
	for period in 20 50; do
		two -n 2000 | awk -v period=$period '{ print 2.4 * (NR % period) / period + ($1 - ($1 > 5) * 10) / 20 }' >data
		[ "$(thsom-train data | count)" -eq 1 ]
	done
}

@test "with a count, a value that is very common does not take a state from the rest" {
	two -n 6000 | awk '{ day = NR % 1200; noise = $1 - ($1 > 5) * 10; slow = 0.999 * slow + 0.05 * noise
		print 20 + slow, (day < 400 ? 450 + 20 * noise : day < 600 ? 60 * sin((day - 400) / 64) : 0) }' >data
	thsom-train -k 2 data | thsom-extract -p S | cut -d ' ' -f 2 | sort -n | near 15 '10 / 450'
}

@test "a rare level is kept on every seed, beside many that overlap" {
	printf '# S\n0\n35\n42\n49\n56\n63\n# A\n%s\n' "$(lines_of '.94 .02 .01 .01 .01 .01 / .003 .977 .005 .005 .005 .005 / 0 .005 .98 .005 .005 .005 / 0 .005 .005 .98 .005 .005 / 0 .005 .005 .005 .98 .005 / 0 .005 .005 .005 .005 .98')" |
		mcgen --noise 6 -n 12000 >data
	for seed in 1 2 3; do
		thsom-train -q --plain -k 4 -s $seed data | thsom-extract -p S | head -n 1 | near 2 0
	done
}

@test "continuing on rows that fit no state leaves the states, and says so" {
	two -n 2000 | thsom-train >model
	two -n 300 | awk '{ print 45 + $1 / 10 }' >far
	run -0 --separate-stderr thsom-train --from model far
	[[ $stderr == *"fit none of the states"* ]]
	thsom-extract -p S <<<"$output" | matfmt --diff <(thsom-extract -p S model)
}

@test "a continued map keeps its idle neurons idle, and its shape" {
	seq 400 | awk '{ print $1 % 2 ? -3 : 3 }' >data
	thsom-train -g 4x4 data >map
	thsom-train --from map data | thsom-extract -p stationary | tr ' ' '\n' | awk '$1 > 0' | near 0 '.5 / .5'
	two -n 500 >data
	thsom-train -g 3x3 data >map
	thsom-train --rule paper --from map data | grep -qx '# grid: 3x3 map'
	refuses 1 'another shape' thsom-train --from map -g 9x1 data
	thsom-train --rule paper data >old
	thsom-train --from old --snapshots 0 /dev/null >new
	cmp new old
}

@test "a part counts the same states at another lag" {
	two -n 30000 >data
	thsom-train data >model
	thsom-train --part model --lag 3 data >part
	thsom-extract -p A part | near 0.025 '.756 .244 / .244 .756'
	thsom-extract -p lag part | near 0 3
}
