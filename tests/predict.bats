#!/usr/bin/env bats
# thsom-predict.
# shellcheck disable=SC2016 # awk's fields

load helpers

# Two overlapping states.
overlapping() {
	printf '# S\n0\n1\n# A\n.9 .1\n.3 .7\n# I\n.6 .4\n# noise\n.5\n.8\n' >chain
	lines_of '0.1 / 0.9 / 0.4 / 1.7 / 0.6 / -0.2' >data
}

# Two that are far apart.
distinct() {
	printf '# S\n0\n10\n# A\n.9 .1\n.3 .7\n# noise\n1\n' >chain
}

# cycle A B C prints them 30 times over.
cycle() {
	for _ in $(seq 30); do printf '%s\n' "$@"; done
}

@test "each field is what the chain implies" {
	distinct
	lines_of '0 / 10' | thsom-predict -p next,next-state,mean,sd,state,code,cell,probs,next-probs,surprise,input chain |
		near 1e-4 '0 0 1 3.16228 0 0 0 1 0 .9 .1 1.61209 0 / 10 1 7 4.69042 1 10 1 0 1 .3 .7 3.22152 10'
}

@test "scores, beliefs and paths are hmmlearn's on the same parameters" {
	overlapping
	thsom-predict --score -d 9 chain data | near 1e-8 '6 -6.787738406 -1.131289734'
	thsom-predict --smooth -p probs -d 9 chain data | matfmt -c 2 | near 1e-8 '0.434462819 / 0.671888924 / 0.713747175 / 0.973240810 / 0.551942728 / 0.197796551'
	thsom-predict --viterbi chain data | near 0 '1 / 1 / 1 / 1 / 0 / 0'
}

@test "hindsight over a long sequence is that of its whole" {
	local mode

	# Sure states cut it into stretches, each of which can be decoded alone.
	printf '# S\n0\n1\n50\n# A\n.989 .01 .001\n.01 .989 .001\n.5 .5 0\n# noise\n1\n' >chain
	mcgen -n 60000 chain >data
	for mode in --viterbi '--smooth -p probs -d 6'; do
		# shellcheck disable=SC2086 # several options
		awk '{ print } $1 > 25 { print "\n" $0 }' data | thsom-predict $mode chain | sed '/^$/,+1d' |
			matfmt --diff <(thsom-predict $mode chain data) --tol 2e-6
	done
}

@test "a line depends only on the rows up to its own" {
	mcgen -n 100 "$CHAINS/noisy.mc" >data
	thsom-predict -p probs,surprise "$CHAINS/noisy.mc" data | sed -n 1,60p >first
	head -n 60 data | thsom-predict -p probs,surprise "$CHAINS/noisy.mc" | cmp - first
}

@test "a live pipe is answered row by row, and a sequence as soon as it ends" {
	distinct
	mkfifo rows answers
	thsom-predict -p state chain <rows >answers 3>&- &
	exec 7>rows 8<answers
	[ "$(ask 10)" = 1 ]
	[ "$(ask 0)" = 0 ]
	exec 7>&- 8<&-
	wait $!
	thsom-predict --score chain <rows >answers 3>&- &
	exec 7>rows 8<answers
	[[ $(ask 0 0 '') == '2 '* ]]
	exec 7>&- 8<&-
}

@test "blank lines are kept, and part files" {
	distinct
	printf '0\n\n\n10\n' >data
	[ "$(thsom-predict -p state chain data data | paste -sd ,)" = '0,,,1,,0,,,1' ]
	[ "$(thsom-predict --viterbi chain data | paste -sd ,)" = '0,,,1' ]
	[ "$(thsom-predict --join -p state chain data | paste -sd ,)" = '0,1' ]
}

@test "forecasts carry the whole distribution" {
	distinct
	thsom-predict --start 0 --forecast 60 -p mean chain | sed -n '1p; 2p; $p' | near 1e-5 '1 / 1.6 / 2.5'
	echo 0 | thsom-predict --ahead 2 -p mean chain | near 1e-5 1.6
	[ "$(lines_of '0 / / 0 / 10' | thsom-predict --forecast 3 chain | paste -sd ,)" = '0,0,0,,10,10,0' ]
}

@test "the attractor follows the strongest transition" {
	[ "$(thsom-predict --start 2 --attractor 5 -p next-state "$CHAINS/paper.mc" | xargs)" = '3 0 1 2 3' ]
	distinct
	[ "$(echo 10 | thsom-predict --attractor 4 chain | xargs)" = '10 10 10 10' ]
}

@test "each sequence has a score of its own, and an unseen order a low but finite one" {
	cycle 1 5 9 >forward
	cycle 9 5 1 >reverse
	thsom-train forward >model
	{ cat forward && echo && cat reverse; } | thsom-predict --score model >scores
	cat <(thsom-predict --score model forward) <(thsom-predict --score model reverse) | cmp - scores
	awk 'NR == 1 { first = $2 } END { exit !($2 < first - 100 && $2 > -1e4) }' scores
}

@test "--classify names the best model and its lead" {
	cycle 1 5 9 | tee forward | thsom-train >up
	cycle 9 5 1 | tee reverse | thsom-train >down
	{ cat reverse && echo && cat forward; } | thsom-predict --classify up ./down >classes
	[ "$(cut -d ' ' -f 1 classes | xargs)" = './down up' ]
	holds '$2 > 100' <classes
}

@test "another opening is no surprise" {
	mcgen -n 2000 "$CHAINS/paper.mc" | thsom-train >model
	echo 1 1 | thsom-predict -p state,surprise model | holds '$1 == 3 && $2 < 0'
}

@test "a far row is very surprising, and the rows after it are not" {
	local far

	printf '# S\n0\n1\n# A\n.5 .5\n.5 .5\n# noise\n.1\n' >chain
	for far in 1e6 1e300; do
		lines_of "0 / 1 / $far / 0 / 1" | thsom-predict -p surprise chain >surprises
		sed 3d surprises | near 1e-4 '-0.6905 / -0.6905 / -0.6905 / -0.6905'
		sed -n 3p surprises | grep -qE '^[0-9.]+e\+[0-9]+$'
	done
}

@test "missing values are filled in, and a row of them is still a step" {
	printf '# S\n1 2\n8 9\n# A\n0 1\n1 0\n# noise\n.1\n' >chain
	lines_of 'nan 2.1 / NA NA / 1.05 ?' | thsom-predict -p state,input chain | near 1e-6 '0 1 2.1 / 1 8 9 / 0 1.05 2'
}

@test "under full covariance the values present speak for those missing" {
	printf '# S\n0 0 0\n# A\n1\n# covariance\n4 1 1\n1 1 .5\n1 .5 1\n' >chain
	lines_of 'NA 1 NA / 2 NA 1 / 1 1 1' | thsom-predict -p input,surprise chain |
		near 1e-4 '1 1 .5 1.41894 / 2 .666667 1 3.05385 / 1 1 1 3.79089'
}

@test "with a lag, each row follows the one that far before it" {
	printf '# S\n0\n1\n# A\n.9 .1\n.3 .7\n# noise\n.6\n' >chain
	printf '# lag\n2\n' | cat chain - >lagged
	mcgen -n 30000 chain >odd
	mcgen -n 30000 -s 2 chain >even
	paste -d '\n' odd even >data
	for mode in -pprobs --viterbi --smooth; do
		thsom-predict $mode lagged data | sed -n 'p; n' | matfmt --diff <(thsom-predict $mode chain odd) --tol 1e-5
	done
}

@test "symbols are predicted by name, and an unseen one is very surprising" {
	{ echo sky && cycle sun rain fog; } | thsom-train -q >model
	lines_of 'sky / sun / hail / fog / NA' | thsom-predict -p input,next,surprise model >answers
	[ "$(cut -d ' ' -f 1,2 answers | xargs)" = 'sun rain hail fog fog sun sun rain' ]
	holds '(NR == 2) == ($3 > 20)' <answers
	refuses 1 'no mean' thsom-predict -p mean model /dev/null
}

@test "--check passes a true model, and fails one that lumps twins" {
	mcgen -n 10000 "$CHAINS/aliased.mc" >data
	thsom-predict --check "$CHAINS/aliased.mc" data | figure markov-p | holds '$1 > 0.001'
	thsom-train -q --plain -k 5 data >model
	thsom-predict --check model data >check
	figure markov-p <check | holds '$1 < 1e-9'
	grep quantisation check | matfmt -c 2 | near 0.002 0.0501
	grep log-likelihood check | matfmt -c 2 | near 0.1 "$(thsom-predict --score model data | matfmt -c 2)"
}

@test "a model and data that do not fit are told how" {
	distinct
	refuses 1 'column' thsom-predict "$CHAINS/paper.mc" <(echo 1 2 3)
	refuses 1 'has 1 column, but' thsom-predict --classify chain "$CHAINS/paper.mc"
	refuses 2 'no state "7"' thsom-predict --start 7 --forecast 1 chain
	refuses 2 'do not go together' thsom-predict --score --viterbi chain
	refuses 2 'one of next' thsom-predict -p state,stat chain
	refuses 2 'both come from standard input' thsom-predict -
}

@test "answers are the same for any -j, from a pipe, and with any instruction set" {
	local mode

	mcgen -n 20000 --sequences 2 "$CHAINS/crowd30.mc" >data
	for mode in -pnext,mean,surprise '--viterbi -pstate,surprise' '--smooth -psd' --score --check; do
		# shellcheck disable=SC2086 # several options
		set -- $mode -d 12 "$CHAINS/crowd30.mc"
		thsom-predict -j 1 "$@" data >answers
		dd if=data bs=999 status=none | thsom-predict -j 2 "$@" | cmp - answers
		THSOM_KERNELS=baseline thsom-predict -j 7 "$@" data | cmp - answers
	done
}

@test "threads that answer one batch while parsing the next keep every row, up to a bad one" {
	mcgen -n 50000 --sequences 3 --with-state "$CHAINS/paper.mc" >data
	cut -d ' ' -f 1 data >states
	for mode in -pstate --viterbi; do
		thsom-predict -j 3 -c 2,3 $mode "$CHAINS/paper.mc" data data | cmp - <(cat states && echo && cat states)
	done
	echo 0 1 x >>data
	run -1 sh -c "thsom-predict -j 3 -c 2,3 -p state '$CHAINS/paper.mc' data >answers"
	cmp answers states
}

@test "a chain from a model with a noiseless state scores as the model does" {
	mcgen -n 2000 "$CHAINS/paper.mc" | awk '{ printf "%.2f %s\n", $1 < 0.5 ? 0 : $1, $2 }' >data
	thsom-train -k 4 data >model
	thsom-extract model | thsom-extract >chain
	thsom-predict --score chain data | matfmt --diff <(thsom-predict --score model data) --tol 1
}

@test "the first symbol that training never saw gets a notice" {
	lines_of 'a / b / a / b' | thsom-train >model
	run -0 --separate-stderr thsom-predict model <(lines_of 'a / c / d')
	# shellcheck disable=SC2154 # run sets it
	[[ ${#stderr_lines[@]} == 1 && ${stderr_lines[0]} == *':2: a symbol that training never saw'* ]]
}

@test "with a lag, every row that has none to follow starts from I" {
	printf '# S\n0 10\n# A\n1 0\n0 1\n# I\n1 0\n# lag\n2\n' >chain
	lines_of 'NA / NA / NA' | thsom-predict -p probs chain | near 1e-6 '1 0 / 1 0 / 1 0'
}

@test "--classify reads a file that only one of the models knows the layout of" {
	mcgen -n 500 "$CHAINS/paper.mc" | awk '{ print NR, $0 }' >data
	thsom-train -q data >model
	[[ $(thsom-predict --classify "$CHAINS/noisy.mc" model <data) == 'model '* ]]
}

@test "a state's probability is the sum over its neurons" {
	mcgen -n 3000 "$CHAINS/noisy.mc" >data
	thsom-train --plain -k 4 data >neurons
	awk '/^# visits/ { print "# owner\n0 0 1 1\n\n" } 1' neurons >model
	thsom-predict -p probs,next-probs -d 9 neurons data | awk '{ print $1 + $2, $3 + $4, $5 + $6, $7 + $8 }' |
		matfmt --diff <(thsom-predict -p probs,next-probs model data) --tol 1e-5
	thsom-predict -p state,next-state,probs,next-probs model data | holds '$1 == ($4 > $3) && $2 == ($6 > $5)'
	thsom-predict -p state neurons data | cmp - <(thsom-predict -p neuron model data)
	thsom-predict --viterbi -p neuron,state,name model data | holds '$2 == int($1 / 2) && $3 == $2'
	[ "$(thsom-predict -p code model data | sort -u | wc -l)" -eq 2 ]
	thsom-predict --start 1 --attractor 3 -p probs model | holds '$1 + $2 == 1 && $1 * $2 == 0'
	refuses 2 'no state "2"' thsom-predict --start 2 --forecast 1 model
}

@test "a written zero is an impossible move, however much the rows would like it" {
	printf '# S\n0\n5\n# A\n.9 .1\n0 1\n# I\n1 0\n# noise\n.5\n' >chain
	lines_of '0 / 0 / 5 / 5 / 5 / 5 / 0 / 0' >data
	[ "$(thsom-predict --viterbi chain data | xargs)" = '0 0 1 1 1 1 1 1' ]
	[ "$(thsom-predict --smooth chain data | xargs)" = '0 0 1 1 1 1 1 1' ]
	thsom-predict --score -d 3 chain data | near 1e-3 '8 -104.214 -13.027'
	[ "$(lines_of '5 / 5' | thsom-predict --viterbi chain | xargs)" = '0 1' ]
	[ "$(echo 5 | thsom-predict -p state chain)" = 1 ]
	# The path that stayed is 500,000 nats behind before it wins.
	awk 'BEGIN { for (t = 0; t < 90000; t++) print (t && t <= 10000) * 5 }' >data
	[ "$(thsom-predict --segments chain data)" = '1 1 90000 90000 0' ]
	[ "$(thsom-predict --smooth chain data | uniq -c | xargs)" = '90000 0' ]
}

@test "a learnt zero is merely unlikely" {
	cycle 1 5 9 | thsom-train --plain >model
	[ "$(lines_of '9 / 5 / 1' | thsom-predict --viterbi model | xargs)" = '2 1 0' ]
}

@test "one wild row decides no class, though it is very surprising" {
	local wild

	distinct
	sed '$s/1/3/' chain >wide
	for wild in -999 1e300; do
		mcgen -n 1000 chain | sed "500s/.*/$wild/" >data
		thsom-predict --classify wide chain <data | holds '$1 == "chain" && $2 > 500'
		thsom-predict -p surprise chain data | sed -n 500p | holds '$1 > 1e5'
	done
	sed '$s/1/300/' chain >wider
	mcgen -n 1000 chain | sed '500s/.*/-999/' | thsom-predict --classify wider chain | holds '$1 == "chain"'
	mcgen -n 1000 wider | thsom-predict --classify chain wider | holds '$1 == "wider"'
}

@test "hindsight across a long run of missing rows is exact, in bounded memory" {
	local stay

	needs_plain_build
	awk 'BEGIN { print 0; for (t = 1; t < 1000000; t++) print "NA"; print 10 }' >data
	for stay in '.9 .1\n.1 .9' '.99999999 .00000001\n.00000001 .99999999'; do
		printf '# S\n0\n10\n# A\n%b\n# noise\n1\n' "$stay" >chain
		(ulimit -v 90000 && thsom-predict -j 1 --smooth -p probs chain data) >smoothed
		sed -n '1p; 500001p; $p' smoothed | near 1e-4 '1 0 / .5 .5 / 0 1'
		(ulimit -v 90000 && thsom-predict -j 1 --segments chain data) | cut -d ' ' -f 5 | near 0 '0 / 1'
	done
	sed -n 250001p smoothed | near 1e-4 '.75 .25'
}

@test "a model too large for a transposed copy decodes as a small one does" {
	awk 'BEGIN { for (i = 0; i < 1800; i++) print "w" i % 600 }' | thsom-train >model
	lines_of 'w7 / NA / NA / w10' >data
	[ "$(thsom-predict --viterbi -p name model data | xargs)" = 'w7 w8 w9 w10' ]
	[ "$(thsom-predict --smooth -p name model data | xargs)" = 'w7 w8 w9 w10' ]
}

@test "forecasts and filled values follow the hum" {
	distinct
	mcgen -n 8000 chain | awk '{ print $1 + 6 * sin(NR / 8) }' >data
	thsom-train -q data >model
	thsom-predict -p baseline model data | awk 'NR > 4000 { print $1 - 6 * sin(NR / 8) }' | holds '$1 * $1 < 1'
	thsom-predict -p state,next model data | awk 'NR > 4000 && !$1 { print $2 - 6 * sin((NR + 1) / 8) }' | holds '$1 * $1 < 1'
	thsom-predict --forecast 90 -p mean model data | awk 'NR > 30 { print $1 - 2.5 - 6 * sin((8000 + NR) / 8) }' | holds '$1 * $1 < 1'
	sed '7000s/.*/NA/' data | thsom-predict --viterbi -p input,code model | sed -n 7000p |
		holds '($1 - $2 - 6 * sin(7000 / 8)) ^ 2 < 1'
}

@test "forecasts and filled values use the rows before, where neurons look back" {
	awk 'BEGIN { srand(1); for (t = 1; t <= 3000; t++) print sin(t / 5) + rand() / 100 }' >data
	thsom-train -q -k 1 data >model
	thsom-predict -p next,mean,sd model data | awk 'NR > 200 { print $1 - sin((NR + 1) / 5), $2 - $1, $3 }' |
		holds '$1 * $1 < 0.001 && $2 == 0 && $3 < 0.02'
	head -n 400 data | thsom-predict --ahead 5 -p mean model | awk 'NR > 200 { print $1 - sin((NR + 5) / 5) }' | holds '$1 * $1 < 0.003'
	thsom-predict --forecast 20 -p mean model data | awk '{ print $1 - sin((3000 + NR) / 5) }' | holds '$1 * $1 < 0.003'
	sed '500s/.*/NA/' data | thsom-predict -p input model | sed -n 500p | holds '($1 - sin(100)) ^ 2 < 0.001'
}
