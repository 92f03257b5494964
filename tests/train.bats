#!/usr/bin/env bats
# thsom-train under the default rule.
# shellcheck disable=SC2154 # run sets stderr

load helpers

# repeated N 'a / b' prints those lines N times.
repeated() {
	lines_of "$2" | awk -v times="$1" '{ line[NR] = $0 } END { while (times--) for (i = 1; i <= NR; i++) print line[i] }'
}

# walk 'S' 'A' NOISE ARGUMENT... generates from a chain given in place.
walk() {
	printf '# S\n%s\n# A\n%s\n' "$(lines_of "$1")" "$(lines_of "$2")" | mcgen --noise "$3" "${@:4}"
}

states_in() {
	thsom-extract -q -p S "$@" | wc -l
}

# recovers TOLERANCE CHAIN passes if the model on standard input has that chain's transitions.
recovers() {
	thsom-extract -q --align "$2" -p A | matfmt --diff <(thsom-extract -p A "$2") --tol "$1"
}

# random_chain STATES PER_SIDE NOISE: a jittered lattice with dense transitions.
random_chain() {
	awk -v n="$1" -v side="$2" -v noise="$3" 'function draw() { return (x = (x * 16807) % 2147483647) / 2147483647 }
	BEGIN {
		x = 12345
		print "# S"
		for (i = 0; i < n; i++) print int(i / side) + draw() / 5, i % side + draw() / 5
		print "# A"
		for (i = 0; i < n; i++) {
			sum = 0
			for (k = 0; k < n; k++) sum += w[k] = draw()
			for (k = 0; k < n; k++) printf "%.6f%s", w[k] / sum, k + 1 < n ? " " : "\n"
		}
		print "# noise\n" noise
	}'
}

@test "the chain comes back, with the count given or not, and again from what is printed" {
	mcgen -n 20000 "$CHAINS/skewed.mc" >data
	thsom-train -k 4 data | recovers 0.02 "$CHAINS/skewed.mc"
	thsom-train data | thsom-extract >chain
	mcgen -n 50000 -s 2 chain | thsom-train | recovers 0.02 chain
}

@test "states visited unequally keep their own transitions" {
	lines_of '.9 .1 / .5 .5' | mcgen -n 50000 | thsom-train | thsom-extract -p A | near 0.02 '.9 .1 / .5 .5'
}

@test "touching states with dense transitions are found unaided" {
	random_chain 25 5 0.22 >chain
	mcgen -n 60000 chain | thsom-train -q >model
	[ "$(states_in model)" -eq 25 ]
	recovers 0.03 chain <model
}

@test "twins at one place are told apart, even two pairs in a row" {
	printf '# S\n%s\n# A\n' "$(lines_of '0 / 1 / 2 / 3 / 4 / 1 / 2 / 5')" >chain
	awk 'BEGIN { for (i = 0; i < 8; i++) { for (k = 0; k < 8; k++) printf "%s ", k == i ? .2 : k == (i + 1) % 8 ? .8 : 0; print "" } }' >>chain
	mcgen -n 30000 --noise 0.1 chain | thsom-train | recovers 0.03 chain
}

@test "pure noise is one state, and faint states are two" {
	[ "$(walk '0 0 0' 1 1 -n 5000 | thsom-train | states_in)" -eq 1 ]
	[ "$(walk '0 / 1' '.95 .05 / .05 .95' 1 -n 200000 | thsom-train | states_in)" -eq 2 ]
	[ "$(walk '0 / 3.6' '.5 .5 / .5 .5' 1 -n 50000 | thsom-train | states_in)" -eq 2 ]
	[ "$(walk '0 / 3' '.5 .5 / .5 .5' 1 -n 50000 | thsom-train --plain | states_in)" -eq 2 ]
}

@test "a split that gains too little for each row is mentioned, and -k takes it" {
	walk '0 / 2.2' '.5 .5 / .5 .5' 1 -n 100000 >data
	run -0 --separate-stderr thsom-train --plain data
	[[ $stderr == *"chose 1 state"*"-k"* ]]
	thsom-train -k 2 data | thsom-extract -p S | near 0.1 '0 / 2.2'
}

@test "under --plain, a smooth signal stops at the root of its rows, and says so" {
	awk 'BEGIN { for (t = 0; t < 400; t++) print sin(t / 9), cos(t / 9) }' >data
	run -0 --separate-stderr thsom-train --plain data
	[[ $stderr == *"stopped at 20 states"* ]]
}

@test "a state that comes late or seldom is found, though the search sees a sample" {
	{
		walk '0 / 1' '.9 .1 / .1 .9' 0.1 -n 300000
		walk 2 1 0.1 -n 40
	} >data
	thsom-train -q data | thsom-extract -q -p S | near 0.05 '0 / 1 / 2'
	thsom-train -q -k 3 data | thsom-extract -q -p S | near 0.05 '0 / 1 / 2'
}

@test "noise is learnt however small it is" {
	mcgen -n 20000 --noise 1e-9 "$CHAINS/paper.mc" | thsom-train | thsom-extract -p noise |
		near 5e-11 '1e-9 1e-9 / 1e-9 1e-9 / 1e-9 1e-9 / 1e-9 1e-9'
}

@test "scaling or shifting a column changes no state" {
	local seed change

	for seed in 1 2 3; do
		mcgen -n 4000 -s "$seed" -d 5 "$CHAINS/rare.mc" >data
		thsom-train data >model
		thsom-predict -p state model data >expected
		# shellcheck disable=SC2016 # awk's fields
		for change in '$1 * 1e-30, $2 * 1e30, $3' '$1 + 1e9, $2 - 1e6, $3 * 7'; do
			awk "{ printf \"%.15g %.15g %.15g\\n\", $change }" data >changed
			thsom-train changed >model
			thsom-predict -p state model changed | cmp - expected
		done
	done
}

@test "levels at a large offset are still told apart when printed" {
	walk '1000000000 / 1000000001' '.9 .1 / .2 .8' 0.05 -n 5000 | thsom-train | thsom-extract -p S | near 0.01 '1000000000 / 1000000001'
}

@test "states are numbered by their vectors, whatever the seed" {
	local seed

	for seed in $(seq 10); do
		walk '10 / 20 / 0' '.5 .5 0 / 0 .5 .5 / .5 0 .5' 0.1 -s "$seed" | thsom-train -s "$seed" | thsom-extract -p S | near 0.05 '0 / 10 / 20'
	done
	mcgen "$CHAINS/paper.mc" | thsom-train | thsom-extract -p S | near 0.01 '0 0 / 0 1 / 1 0 / 1 1'
}

@test "a state seen only last is not made absorbing" {
	run -0 --separate-stderr thsom-train -k 3 <(lines_of '2 / 6 / 2 / 6 / 40')
	[[ $stderr == *"state 2 was never left"* ]]
	thsom-extract -q -p A <<<"$output" | near 1e-9 '0 1 0 / .5 0 .5 / .4 .4 .2'
}

@test "constant data are one state, which every program accepts" {
	repeated 100 7.5 >data
	thsom-train -k 4 data >model 2>notices
	grep -q 'only 1 state' notices
	[ "$(mcgen -n 1 model)" = 7.5 ]
	[ "$(thsom-predict model data | sort -u)" = 7.5 ]
	[ "$(thsom-extract -p S model)" = 7.5 ]
}

@test "a constant column changes nothing" {
	repeated 50 '1 42 / 9 42' | thsom-train >model
	thsom-extract -p S model | near 0 '1 42 / 9 42'
	thsom-extract -p A model | near 0 '0 1 / 1 0'
}

@test "values that are clipped or rounded do not become states" {
	mcgen -n 20000 "$CHAINS/paper.mc" | awk '{ for (i = 1; i <= 2; i++) $i = $i < 0 ? 0 : $i > 1 ? 1 : $i } 1' |
		thsom-train -k 4 | recovers 0.02 "$CHAINS/paper.mc"
	[ "$(walk '0 / 20' '.9 .1 / .1 .9' 2 -n 20000 -d 0 | thsom-train -q | states_in)" -eq 2 ]
}

@test "a wild row takes no state and sets no scale" {
	local wild size

	for wild in '9999 9999' '-1e30 0' '1e308 -1e308'; do
		mcgen -n 20000 "$CHAINS/paper.mc" | sed "777s/.*/$wild/" >data
		for size in '' -k4 -g2x2; do
			thsom-train $size data 2>notices | recovers 0.02 "$CHAINS/paper.mc"
			grep -q '1 row was far from every state' notices
		done
	done
}

@test "no transition crosses a blank line or the end of a file, unless --join" {
	repeated 3 0 >first
	repeated 3 9 >second
	thsom-train first second 2>notices | thsom-extract -p counts | near 0 '2 0 / 0 2'
	grep -q 'found 2 sequences' notices
	lines_of '0 / 0 / 0 / / 9 / 9 / 9' >both
	thsom-train -q both | thsom-extract -p counts | near 0 '2 0 / 0 2'
	thsom-train --join both | thsom-extract -p counts | near 0 '2 1 / 0 2'
}

@test "disconnected data give disconnected classes" {
	{ repeated 30 '0 / 1' && echo && repeated 30 '50 / 51'; } | thsom-train -q | thsom-extract -p stationary | near 1e-9 '.5 .5 0 0 / 0 0 .5 .5'
}

@test "missing values are matched on what is present" {
	local spread

	repeated 40 '1 2 / nan 2 / 8 9 / NA NA / 8 9' >data
	for spread in diag shared full; do
		thsom-train -k 2 --spread $spread data | thsom-extract -p S | near 1e-6 '1 2 / 8 9'
		mcgen -n 20000 "$CHAINS/paper.mc" | awk 'NR % 3 == 0 { $(NR % 2 + 1) = "NA" } 1' |
			thsom-train --spread $spread | recovers 0.02 "$CHAINS/paper.mc"
	done
}

@test "--spread shared pools the noise, and full learns correlations" {
	printf '# S\n0 0\n9 9\n# A\n.8 .2\n.2 .8\n# covariance\n1 .9\n.9 1\n1 -.5\n-.5 1\n' | mcgen -n 30000 >data
	thsom-train --spread full data | thsom-extract -p covariance | near 0.04 '1 .9 / .9 1 / 1 -.5 / -.5 1'
	[ "$(thsom-train --plain -k 2 --spread shared data | thsom-extract -p noise | sort -u | wc -l)" -eq 1 ]
}

@test "--lag counts every pair of rows that far apart" {
	repeated 3000 '1 / 5 / 9' | thsom-train --lag 2 | thsom-extract -p counts | near 0 '0 0 3000 / 2999 0 0 / 0 2999 0'
	mcgen -n 40000 "$CHAINS/paper.mc" | thsom-train --lag 2 | thsom-extract --align "$CHAINS/paper.mc" -p A |
		matfmt --diff <(thsom-extract --steps 2 -p A "$CHAINS/paper.mc") --tol 0.02
}

@test "a clock or an empty column is left out with a notice, unless -c asks for it" {
	mcgen -n 500 "$CHAINS/paper.mc" | awk '{ printf "%.2f,%s,NA,%s\n", 1.7e9 + NR + (NR > 99) + NR % 7 / 50, $1, $2 }' >data
	thsom-train data >model 2>notices
	grep -q 'left out columns .*1 (a clock or counter)' notices
	grep -q '3 (empty)' notices
	[ "$(thsom-predict -p state model data | sort -u | wc -l)" -eq 4 ]
	[ "$(thsom-train -c 1,2 -k 1 data | thsom-extract -p S | wc -w)" -eq 2 ]
}

@test "beside a clock, one column of words is the thing to learn" {
	seq 200 | awk '{ print 1700000000 + $1 "," ($1 % 3 ? "dry" : "wet") }' >data
	thsom-train -q data >model
	[ "$(thsom-extract -p names model | xargs)" = 'dry wet' ]
	[ "$(thsom-predict -p code model data | head -n 3 | xargs)" = 'dry dry wet' ]
}

@test "a wild row is taken as missing in noiseless data, by the paper's rule, and in continuing" {
	seq 2000 | awk '{ print NR == 777 ? -1e30 : $1 % 2 }' | thsom-train -q | thsom-extract -p S | near 0 '0 / 1'
	mcgen -n 2000 "$CHAINS/paper.mc" >data
	for rule in default paper; do
		sed '777s/.*/-1e30 9999/' data | thsom-train --rule $rule >model 2>notices
		grep '1 row was far from every state' notices
		awk 'NR <= 50 { print NR % 10 ? $0 : "9999 9999" }' data | thsom-train -q --from model |
			thsom-extract --align "$CHAINS/paper.mc" -p S | near 0.02 '0 0 / 0 1 / 1 1 / 1 0'
	done
}

@test "a map faces the same way whatever the seed" {
	mcgen -n 2000 "$CHAINS/paper.mc" >data
	for seed in 1 2 3 4 5; do
		thsom-train -g 2x2 -s $seed data | thsom-extract -p S | near 0.01 '0 0 / 0 1 / 1 0 / 1 1'
		seq 300 | awk '{ print $1 % 3 }' | thsom-train -g 3 -s $seed | thsom-extract -p S | near 0 '0 / 1 / 2'
	done
}

@test "a map is ordered, and fits a square of points" {
	local grid

	awk 'BEGIN { x = 1; for (i = 0; i < 40000; i++) printf "%.5f%s", (x = (x * 16807) % 2147483647) / 2147483647, i % 2 ? "\n" : " " }' >data
	thsom-train -g 8x8 data >model
	thsom-predict --check model data | awk '$1 == "quantisation" && $2 < 0.05 || $1 == "topographic" && $2 < 0.02 { good++ } END { exit good != 2 }'
	for grid in 2x5 5x2 1x6 '2x5 --hex' '5x2 --hex' '1x6 --hex'; do
		# shellcheck disable=SC2086 # a shape and an option
		thsom-train -g $grid <(head -n 3000 data) >model
		thsom-predict --check model data | awk '$1 == "topographic" { print $2 }' | near 0.4 0
	done
}

@test "a map of the right size gives the chain" {
	mcgen -n 20000 "$CHAINS/noisy.mc" | thsom-train -g 2x2 | recovers 0.03 "$CHAINS/noisy.mc"
	mcgen -n 50000 "$CHAINS/ring25.mc" | thsom-train -g 5x5 | recovers 0.04 "$CHAINS/ring25.mc"
}

@test "a map's unused neurons have no mass and are never generated" {
	repeated 100 '-3 / 3' | thsom-train -g 4x4 >model
	[ "$(states_in model)" -eq 16 ]
	[ "$(thsom-extract -p stationary model | tr ' ' '\n' | grep -cvx 0)" -eq 2 ]
	mcgen model | sort -gu | near 0 '-3 / 3'
}

@test "states found without a grid lie near their neighbours on one" {
	mcgen -n 10000 "$CHAINS/ring25.mc" >data
	thsom-train data >model
	thsom-predict --check model data | grep -qx 'topographic 0'
}

@test "symbols are counted exactly, in sorted order" {
	lines_of 'weather / wet / dry / dry / NA / dry / wet / / wet / wet' | thsom-train >model 2>notices
	grep -q 'took "weather" for a header' notices
	[ "$(thsom-extract -p names model | xargs)" = 'dry wet' ]
	thsom-extract -p counts model | near 0 '1 1 / 1 1'
	[ "$(lines_of 'a / b / a' | thsom-train | thsom-extract -p names | xargs)" = 'a b' ]
	[ "$(lines_of '10 / 9 / 2 / 10' | thsom-train --symbols | thsom-extract -p names | tr -d '"' | xargs)" = '2 9 10' ]
	lines_of 'a / b / c / a / b' | thsom-train -q --lag 2 | thsom-extract -q -p counts | near 0 '0 0 1 / 1 0 0 / 0 1 0'
}

@test "too little data is refused, naming the cause" {
	refuses 1 'only one row' thsom-train <(echo 3 4)
	refuses 1 'no rows' thsom-train /dev/null
	refuses 1 'a header, but no rows' thsom-train <<<'date,wind'
	refuses 1 '--join' thsom-train <(lines_of '1 / / 2 / / 3')
	refuses 1 'longer than the lag' thsom-train --lag 5 <(seq 4)
}

@test "empty rows at the end of a spreadsheet change nothing" {
	mcgen -n 300 "$CHAINS/noisy.mc" | matfmt --to csv >clean
	{ cat clean && printf ',\n,\n,\n'; } | thsom-train -q -k 4 | cmp - <(thsom-train -k 4 clean)
}

@test "the limits are refused" {
	refuses 2 '4096' thsom-train -k 4097
	refuses 2 '4096' thsom-train -g 65x64
	refuses 1 '10000' thsom-train <(seq 10001 | paste -s && seq 10001 | paste -s)
	refuses 1 '4096' thsom-train --symbols <(seq 5000)
	refuses 1 'rescale' thsom-train <(lines_of '1e200 / 2e200 / 5e200')
}

@test "options that contradict each other are a misuse" {
	refuses 2 'do not go together' thsom-train -k 4 -g 2x2
	refuses 2 'needs --rule paper' thsom-train --alpha 0.5
	refuses 2 '--hex needs' thsom-train --hex -g 4
	refuses 2 'diag, shared, full' thsom-train --spread wide
}

@test "rows beyond memory go to a temporary file, which must be possible" {
	mcgen -n 600000 -d 3 "$CHAINS/cloud16.mc" >data
	mkdir scratch
	TMPDIR=scratch thsom-train data | recovers 0.02 "$CHAINS/cloud16.mc"
	rmdir scratch
	TMPDIR=scratch refuses 1 'temporary file in scratch (see TMPDIR): No such file' thsom-train data
}

@test "no input puts a NaN in a model" {
	local seed options

	for seed in $(seq 12); do
		awk -v x="$seed" 'BEGIN {
			n = split("0 0 1 1 -1 NA 1e-300 1e30 -1e100 7.5 7.5000000000000009 3", value)
			print "0 1 1\n1 0 1"
			for (i = 0; i < 3 * x * x; i++) printf "%s%s", value[1 + (r = (r * 16807 + x) % 2147483647) % (i % 3 ? n : x)], i % 3 == 2 ? "\n" : " "
		}' >data
		for options in '' -k3 -g2x3 '--spread=full' '--rule=paper'; do
			thsom-train -q -c 1-3 $options data >model
			run -1 grep -qiwE 'nan|inf' model
			thsom-predict -p state,mean,sd,surprise,input model data >answers
			run -1 grep -qiwE 'nan|inf' answers
		done
	done
}

@test "the model is the same for any -j, from a pipe, and with any instruction set" {
	local options

	mcgen -n 40000 "$CHAINS/widths.mc" | awk 'NR % 50 == 0 { $1 = "NA" } 1' >data
	for options in '' --spread=full -g3x3 '--rule=paper'; do
		thsom-train -q -j 1 $options data >model
		thsom-train -q -j 2 $options <(cat data) | cmp - model
		THSOM_KERNELS=baseline thsom-train -q -j 7 $options data | cmp - model
	done
}

@test "a terminal gets a summary, and a pipe nothing" {
	mcgen "$CHAINS/paper.mc" >data
	run -0 --separate-stderr thsom-train data
	[ -z "$stderr" ]
	needs script
	script -qec 'thsom-train data >model' /dev/null </dev/null | grep -q '1000 rows, 2 columns, 4 states, log-likelihood'
}
