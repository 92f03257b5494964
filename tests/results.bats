#!/usr/bin/env bats
# thsom-predict's timeline, picture, rarity and labels, and interleaved sequences.
# shellcheck disable=SC2016 # awk's fields

load helpers

# Levels 0 and 10, with this noise.
two() {
	printf '# S\n0\n10\n# A\n.9 .1\n.1 .9\n# noise\n%s\n' "${1-1}" >chain
}

# Prints the percentage of the lines that are over the number given.
percent_over() {
	awk -v least="$1" '{ over += $1 > least } END { print 100 * over / NR }'
}

# draws SCRIPT passes if gnuplot runs it without a word.
draws() {
	needs gnuplot
	silent gnuplot -e "set terminal svg; set output 'figure.svg'" "$1"
	gnuplot -e "set terminal dumb" "$1" >figure.txt
}

@test "--segments gives each stay, by row numbers or by the clock as it is spelt" {
	two
	[ "$(lines_of '0 / 0 / 10 / / 10 / 10 / 10' | thsom-predict --segments chain)" = "$(lines_of '1 1 2 2 0 / 1 3 3 1 1 / 2 1 3 3 1')" ]
	[ "$(lines_of '0 / 0 / 10' | thsom-predict --segments --dt 0.1s chain | xargs)" = '1 1 2 0.2 0 1 3 3 0.1 1' ]
	lines_of 't,x / 1700000000.10,0 / 1700000000.20,0 / 1700000000.30,10 / 1700000000.40,10' >data
	[ "$(thsom-predict --segments --time t chain data | xargs)" = '1 1700000000.10 1700000000.20 0.2 0 1 1700000000.30 1700000000.40 0.2 1' ]
	lines_of 'when,x / 2024-01-31 23:58,1 / 2024-01-31 23:59,-3 / 2024-02-01 00:00,10' >data
	thsom-predict --segments --header -p code,input chain data >stays
	diff stays - <<-'END'
		sequence start end duration state code input
		1 "2024-01-31 23:58" "2024-01-31 23:59" 120 0 0 -1
		1 "2024-02-01 00:00" "2024-02-01 00:00" 60 1 10 10
	END
}

@test "the segments are the runs of the Viterbi path, with their greatest surprise" {
	two 4
	mcgen -n 40000 chain >data
	thsom-predict --viterbi -p state,surprise chain data |
		awk 'NR > 1 && $1 != state { print rows, state, most; rows = most = 0 } { state = $1; rows++; if ($2 > most) most = $2 } END { print rows, state, most }' >runs
	thsom-predict --segments -p surprise chain data | cut -d ' ' -f 4- | cmp - runs
}

@test "a segment on a live pipe is printed once it is final" {
	two 2.5
	mkfifo rows answers
	thsom-predict --segments chain <rows >answers 3>&- &
	exec 7>rows 8<answers
	[ "$(ask 0 0 0 10 10)" = '1 1 3 3 0' ]
	[ "$(ask '')" = '1 4 5 2 1' ]
	exec 7>&- 8<&-
}

@test "--keep copies fields as they are spelt, and --header names every column" {
	lines_of 'tag,note,x,y / 007,"a, b",0,0 / 1.50,,0,1 / x,#1,1,1' >data
	thsom-predict --header --keep note,tag -c x,y -p state,probs,code -d 0 "$CHAINS/paper.mc" data >answers
	diff answers - <<-'END'
		note tag state probs_0 probs_1 probs_2 probs_3 code_1 code_2
		"a, b" 007 0 1 0 0 0 0 0
		"" 1.50 1 0 1 0 0 0 1
		"#1" x 2 0 0 1 0 1 1
	END
	[ "$(thsom-predict --header --score --keep tag -c x,y "$CHAINS/paper.mc" data | cut -d ' ' -f 1,2 | xargs)" = 'tag rows x 3' ]
	refuses 2 'do not go together' thsom-predict --keep tag --check "$CHAINS/paper.mc" data
}

@test "interleaved sequences get the answers that each would get alone, in the order of the input" {
	local mode key

	two 4
	mcgen -n 30000 chain | awk 'BEGIN { srand(1); print "who x" } { print (NR == 9 ? "idle" : "k" int(3 * rand() * rand())), $1 }' >data
	for mode in -pprobs,surprise,rarity --viterbi '--smooth -pprobs -d5'; do
		# shellcheck disable=SC2086 # several options
		set -- $mode chain
		thsom-predict --by who --keep who "$@" data >answers
		cut -d ' ' -f 1 answers | cmp - <(sed 1d data | cut -d ' ' -f 1)
		for key in k0 k2 idle; do
			sed -n "s/^$key //p" answers | matfmt --diff <(sed -n "s/^$key //p" data | thsom-predict "$@") --tol 2e-5
		done
		dd if=data bs=999 status=none | thsom-predict --by who --keep who "$@" | cmp - answers
	done
	for mode in --segments --score '--forecast=2'; do
		thsom-predict --by who --keep who "$mode" chain data >answers
		dd if=data bs=999 status=none | thsom-predict --by who --keep who "$mode" chain | cmp - answers
		sed -n 's/^k1 k1 /1 /p; s/^k1 //p' answers | cmp - <(sed -n 's/^k1 //p' data | thsom-predict "$mode" chain)
	done
}

@test "a file without the key may come between files with it" {
	two 4
	mcgen -n 3000 chain | awk 'BEGIN { print "who,x" } { print "k" NR % 3 "," $1 }' >keyed
	thsom-train -q --by who keyed >model
	mcgen -n 300000 chain >bare
	for file in keyed bare keyed; do thsom-predict --viterbi model $file; done >apart
	thsom-predict --viterbi model keyed bare keyed | grep . | cmp - apart
}

@test "each key on a live pipe is answered at once, from its own past" {
	lines_of 'a / b / c / a / b / c / a' | thsom-train >model
	mkfifo rows answers
	thsom-predict --by 1 -c 2 -p next model <rows >answers 3>&- &
	exec 7>rows 8<answers
	[ "$(ask 'u1,a')" = b ]
	[ "$(ask 'u2,b')" = c ]
	[ "$(ask 'u1,NA')" = c ]
	exec 7>&- 8<&-
}

@test "a gap in the clock ends a sequence" {
	two
	lines_of 't x / 1 0 / 2 0 / 3 0 / 50 0 / 51 10' >data
	[ "$(thsom-predict --time t --gap 5 --segments chain data)" = "$(lines_of '1 1 3 3 0 / 2 50 50 1 0 / 2 51 51 1 1')" ]
}

@test "--check --label pairs the states with the labels, unless they share names" {
	two
	lines_of 'x what / 0 on / 0 on / 0 on / 10 on / 10 off / 10 off / 0 NA' >data
	thsom-predict --check --label what chain data >check
	figure accuracy <check | near 1e-6 0.833333
	figure ami <check | near 1e-6 0.355245
	lines_of 'a / b / a / b' | thsom-train >model
	lines_of 'seen truth / a b / b a / a b / b b' | thsom-predict -q --check -c seen --label truth model | figure accuracy | near 0 0.25
	refuses 2 '--label needs --check' thsom-predict --label what chain data
}

@test "about one fresh row in N has a rarity over N, under heavy tails and in any units" {
	two
	mcgen -n 80000 chain | awk 'BEGIN { srand(1) } { print $1 + log(rand() / rand()) / 2 }' >data
	head -n 40000 data | thsom-train -q >model
	tail -n 40000 data | thsom-predict -p rarity model >rarities
	percent_over 10 <rarities | holds '$1 > 9 && $1 < 11'
	percent_over 1000 <rarities | holds '$1 > 0.05 && $1 < 0.2'
	awk '{ print $1 * 1e-9 }' data >scaled
	head -n 40000 scaled | thsom-train -q >model
	tail -n 40000 scaled | thsom-predict -p rarity model | paste - rarities | holds '$1 < 1.2 * $2 && $2 < 1.2 * $1'
}

@test "rarity is judged on rows that the fit did not use" {
	awk 'BEGIN { srand(1); for (t = 0; t < 2200; t++) { for (j = 0; j < 40; j++) printf "%.4f ", rand() + rand() + rand(); print "" } }' >data
	head -n 200 data | thsom-train -q --plain -k 1 --spread full >model
	tail -n 2000 data | thsom-predict -p rarity model | percent_over 10 | holds '$1 > 2 && $1 < 16'
}

@test "rarity holds for a written chain, for symbols, and through --from, --part and --merge" {
	local model

	two
	mcgen -n 20000 -s 1 chain >first
	mcgen -n 20000 -s 2 chain >second
	mcgen -n 40000 -s 3 chain >fresh
	thsom-train first >trained
	thsom-train --from trained second >continued
	thsom-train --merge <(thsom-train --part trained first) <(thsom-train --part trained second) >merged
	for model in chain continued merged; do
		thsom-predict -p rarity "$model" fresh | percent_over 100 | holds '$1 > 0.7 && $1 < 1.3'
	done
	awk 'BEGIN { srand(1); for (t = 0; t < 20000; t++) print "w" int(100 * rand() ^ 3) }' >words
	head -n 10000 words | thsom-train >model
	tail -n 10000 words | thsom-predict -p rarity model | percent_over 5 | holds '$1 > 14 && $1 < 24'
}

@test "a burst of faults among the training rows does not hide the next one" {
	two
	mcgen -n 3000 chain | awk 'NR > 1000 && NR <= 1020 { $1 += 20 + NR % 7 * 9 } 1' | thsom-train -q --plain -k 2 >model
	echo 17 | thsom-predict -p rarity model | holds '$1 > 1000'
}

@test "rarity stays finite, and rises, far beyond the rows seen" {
	two
	mcgen -n 2000 chain | thsom-train >model
	lines_of '15 / 20 / 100 / 1e6 / 1e300' | thsom-predict -p rarity model >rarities
	sort -gcu rarities
	holds '$1 > 1000 && $1 <= 1e300 && /^[0-9]/' <rarities
}

@test "a stuck sensor and a long run of missing values are rare, but a usual rest is not" {
	local value

	two
	mcgen -n 6000 chain | awk '{ print $1 < 5 ? 0 : $1, 1e6 * ($1 < 5) + NR * 7919 % 1000 }' >data
	thsom-train -q -k 2 data >model
	thsom-predict -p rarity model data | percent_over 1000 | holds '$1 < 0.3'
	for value in 10.01 NA; do
		awk -v value="$value" '$1 > 5 && ++rows <= 40 { print value, $2 }' data | thsom-predict -p rarity model >rarities
		sed -n 1,2p rarities | holds '$1 < 1000'
		sed -n '20,$p' rarities | holds '$1 > 1000'
	done
}

@test "a slow drift out of the usual range is rare, though each row of it is foreseen" {
	awk 'BEGIN { srand(1); for (t = 1; t <= 9000; t++) print (x = 0.99 * x + rand() - 0.5) + (t > 6000) * (t - 6000) / 50 }' >data
	head -n 5000 data | thsom-train -q -k 1 >model
	thsom-predict -p rarity model data >rarities
	sed -n 5001,6000p rarities | percent_over 1000 | holds '$1 < 2'
	sed -n '7500,$p' rarities | holds '$1 > 1000'
}

@test "--plot stays small however long the recording, and hides no spike" {
	two
	mcgen -n 500000 chain | sed '123456s/.*/77.25/; 123457s/.*/-33.5/' | thsom-predict --plot chain >script
	[ "$(wc -c <script)" -lt 400000 ]
	grep -Eq '^1234[56][0-9] 77.25 ' script
	grep -Eq '^1234[56][0-9] -33.5 ' script
	draws script
}

@test "--plot draws dates, keys, gaps, rarity, one row and no values" {
	local options

	two
	mcgen -n 300 chain | awk 'BEGIN { print "time,unit,x" } { printf "2024-03-01T%02d:%02d,u%d,%s\n", NR / 60 + 9 * (NR > 99), NR % 60, NR % 2, $1 }' >data
	for options in -cx --by=unit -prarity; do
		thsom-predict --plot "$options" chain data >script
		draws script
		grep -q 'Mar 01' figure.svg
	done
	for options in 5 NA '1e308 / 0 / -1e308'; do
		lines_of "$options" | thsom-predict --plot chain >script
		draws script
	done
	lines_of '0 / 0 / 10' | thsom-predict --plot --dt 2ms chain >script
	grep -q '^0.004 10 ' script
	refuses 1 'no rows' thsom-predict --plot chain /dev/null
	refuses 2 'one panel' thsom-predict --plot -p mean chain data
}

@test "--plot shows the forecasts of neurons that look back, on a short recording" {
	awk 'BEGIN { srand(1); for (t = 1; t <= 3000; t++) print sin(t / 5) + rand() / 100 }' >data
	thsom-train -q -k 1 data >model
	head -n 300 data | thsom-predict --plot model >script
	awk 'NF == 5 && $1 + 0 > 100 && $4 == 1 { print $2 - $3 }' script | holds '$1 * $1 < 0.001'
	draws script
	grep -q forecast figure.svg
}

@test "names in a plot stay text" {
	printf '%s\n' '50%s' 'a_b^2' '`touch${IFS}made`' '50%s' 'a_b^2' >data
	thsom-train data >model
	thsom-predict --plot model data >script
	draws script
	grep -qF '50%s (40%)' figure.svg
	grep -qF 'a_b^2' figure.svg
	[ ! -e made ]
}

@test "the common rows of short sequences are not rare" {
	awk 'BEGIN { for (i = 0; i < 1000; i++) print "a\nb\n\na\nc\nd\n\na\n" }' >log
	thsom-train -q --end exit log >model
	thsom-predict -p rarity model log | grep . | holds '$1 < 20'
}
