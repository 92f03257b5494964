#!/usr/bin/env bats
# States that are regimes: they cover the same values, and differ in how those move.

load helpers

# waves 'STATE:ROWS ...' [REPEATS [SEED]] prints each row's state and value.  The states 0, 1 and 2
# are a sine and two sawtooths of one period; 3 and 4 are resonances.  A visit / is a blank line.
waves() {
	local rows=0 visit

	for visit in $1; do
		[[ $visit != *:* ]] || rows=$((rows + ${visit#*:}))
	done
	lines_of '# S / 0 0 / # A / 1' | mcgen --noise 1 -s "${3:-1}" -n $((rows * ${2:-1})) | awk -v plan="$1" -v repeats="${2:-1}" '
	function value(state, turn, before) {
		turn = 8 * atan2(1, 1)
		phase = (phase + (1 + $1 / 20) / 17) % 1
		if (state < 3)
			return (state == 0 ? sin(turn * phase) : (3 - 2 * state) * (2 * phase - 1)) + $2 / 10
		before = last
		last = now
		return now = 1.9 * cos(turn / (state == 3 ? 11 : 19)) * last - .9 * before + $2 / 5
	}
	BEGIN {
		for (visits = split(plan, visit); repeats--;)
			for (v = 1; v <= visits; v++) {
				if (split(visit[v], part, ":") < 2)
					print ""
				for (t = 0; t < part[2] && (getline) > 0; t++)
					print part[1], value(part[1])
			}
	}'
}

count() {
	thsom-extract -q -p S "$@" | awk 'END { print NR }'
}

# decodes MODEL LABELLED passes if 95% of the rows are in the state that most of their kind are in.
decodes() {
	cut -d ' ' -f 2- "$2" | thsom-predict -q --viterbi -p state "$1" | paste -d ' ' - "$2" | awk '
	NF { rows++ }
	NF && ++count[$1, $2] > most[$2] { most[$2]++; state[$2] = $1; right++ }
	END {
		for (kind in state)
			shared += used[state[kind]]++
		print right / rows, "right;", shared, "kinds share a state"
		exit right < .95 * rows || shared
	}'
}

# finds COUNT [OPTION...] trains on the labelled rows of standard input, and decodes them.
finds() {
	cat >labelled
	cut -d ' ' -f 2- labelled | thsom-train -q "${@:2}" >model
	count model | near 0 "$1"
	decodes model labelled
}

THREE='0:900 1:700 2:800 0:600'

@test "waveforms of one range and period are told apart, and one that returns is known again" {
	for seed in 1 2 3; do
		waves "$THREE" 1 "$seed" | finds 3
	done
}

@test "the model decodes rows that it has not seen" {
	waves "$THREE" | finds 3
	waves '2:500 1:500 0:500 2:500' 1 2 >later
	decodes model later
}

@test "two regimes are found in 600 rows" {
	waves '0:300 1:300' | finds 2
}

@test "noise of two resonances is two regimes" {
	waves '3:1000 4:1000' 3 | finds 2
}

@test "a long recording with many switches" {
	waves '0:500 1:300 2:700 1:400' 30 | finds 3
}

@test "visits too brief for the first search are found by a finer one" {
	waves '0:110 1:130 2:150' 80 | finds 3
}

@test "a regime that comes once in a long recording is found" {
	waves '0:66000 1:5000 0:129000' | finds 2
}

@test "many short sequences, each of one regime" {
	waves '0:80 / 1:80 / 2:80 / 1:80 /' 15 | finds 3
}

@test "missing values and units do not matter" {
	waves "$THREE" >clean
	awk 'NR % 13 == 0 || (NR > 300 && NR < 400) { $2 = "nan" } 1' clean | finds 3
	awk '{ printf "%d %.12g\n", $1, 1e-6 + $2 * 1e-9 }' clean | finds 3
}

@test "a spike is not decoded as a visit to another regime" {
	waves "$THREE" | finds 3
	awk '{ print NR % 401 ? $2 : 500 }' labelled | thsom-predict -q --viterbi -p state model |
		uniq | awk 'END { print NR }' | near 0 4
}

@test "regimes show beside a column of noise" {
	waves "$THREE" >clean
	waves 3:3000 1 2 | cut -d ' ' -f 2 | paste -d ' ' clean - | finds 3
}

@test "-k gives the number of regimes" {
	waves "$THREE" | cut -d ' ' -f 2 >data
	for k in 1 2 4; do
		thsom-train -q -k "$k" data | count | near 0 "$k"
	done
}

@test "--dwell passes over briefer regimes" {
	waves '0:200 1:200' 6 >brief
	waves 2:2400 | cat brief - >both
	finds 3 <both
	awk '{ $1 = $1 == 2 } 1' both | finds 2 --dwell 2000
}

@test "a steady waveform or resonance is one state" {
	for seed in 1 2; do
		for visit in 0:700 1:3000 3:700 4:3000; do
			waves "$visit" 1 "$seed" | finds 1
		done
	done
}

@test "an exact sine is one state, though its samples beat against its period" {
	awk 'BEGIN { for (t = 0; t < 3000; t++) print 0, sin(t / 7) }' | finds 1
}

@test "white noise and random walks are one state" {
	lines_of '# S / 0 0 0 / # A / 1' | mcgen --noise 1 -n 3000 >noise
	awk '{ print 0, $1 }' noise | finds 1
	awk '{ print 0, x += $1 }' noise | finds 1
	awk '{ print 0, x += $1, y += $2, z += $3 }' noise | finds 1
}

@test "the model is the same for any number of threads and any instruction set" {
	waves "$THREE" | cut -d ' ' -f 2 >data
	thsom-train -q -j 1 data >one
	thsom-train -q -j 3 data | cmp - one
	THSOM_KERNELS=baseline thsom-train -q data | cmp - one
}

@test "one waveform seen by many sensors has the same regimes" {
	waves "$THREE" | awk '{
		printf "%d", $1
		for (j = 1; j <= 12; j++)
			printf " %.3f", $2 * (1 + j / 6) + rand() / 10
		print ""
	}' | finds 3
}
