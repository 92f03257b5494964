#!/usr/bin/env bats
# Neurons that look back, and --label.
# shellcheck disable=SC2016 # the conditions are awk's
load helpers

# waves ROWS SEED [ONLY] prints a value and its label: a sine and a sawtooth of period 20 by turns.
waves() {
	awk -v rows="$1" -v seed="$2" -v only="${3-}" 'BEGIN {
		for (t = 0; t < rows; t++) {
			name = only ? only : int(t / 300 + sin(t / 470) / 3) % 2 ? "saw" : "sine"
			phase = (t + seed + sin(t / 37) / 2) % 20 / 20
			print (name == "saw" ? 2.4 * phase - 1.15 : sin(6.283185 * phase)), name
		}
	}' | paste - <(echo 1 | mcgen -n "$1" -s "$2" --noise 0.05) | awk '{ printf "%.4f %s\n", $1 + $3, $2 }'
}

# share_right MODEL LABELLED prints the share of rows whose last field is the decoded name.
share_right() {
	sed 's/ [^ ]*$//' "$2" | thsom-predict -q --viterbi -p name "$1" | paste - "$2" |
		awk 'NF { right += $1 == $NF; rows++ } END { print right / rows }'
}

# forecast_error MODEL DATA prints the root mean square error of -p mean after the 100th row.
forecast_error() {
	thsom-predict -q -p mean "$1" "$2" | paste - <(tail -n +2 "$2") |
		awk 'NR > 100 && NF > 1 { sum += ($1 - $2) ^ 2; rows++ } END { print sqrt(sum / rows) }'
}

@test "--label learns named states that differ only in shape, in any units" {
	for units in '$1' '$1 * 1e-30' '$1 + 1e8' '$1, 2 * $1' '(NR % 11 ? $1 : "NA")' '(NR % 500 ? $1 : 1e6)'; do
		waves 1800 1 | awk -v OFMT=%.14g "{ print $units, \$2 }" >train
		thsom-train -q --label "$(awk '{ print NF; exit }' train)" train >model
		share_right model train | holds '$1 > 0.98'
	done
}

@test "labelled states come in sorted order, and decode new rows" {
	waves 2400 1 | thsom-train -q --label 2 >model
	waves 1200 2 >fresh
	share_right model fresh | holds '$1 > 0.98'
	[ "$(thsom-predict -q --viterbi -p state,name model fresh | sort -u | xargs)" = '0 saw 1 sine' ]
	thsom-extract -q -p noise model | near 0.05 '0.7 / 0.7'
}

@test "rows without a label are decoded" {
	waves 2400 1 >all
	awk 'NR % 30 > 10 { $2 = "NA" } 1' all | thsom-train -q --label 2 >model
	share_right model all | holds '$1 > 0.95'
	thsom-extract -q -p dwell model | holds '$1 > 200 && $1 < 450'
}

@test "labelled levels that switch often keep their short stays" {
	printf '.7 .3\n.3 .7\n' | mcgen -n 3000 --noise 0.2 --with-state | awk '{ print $2, $1 }' >data
	thsom-train -q --label 2 data >model
	share_right model data | holds '$1 > 0.98'
	thsom-extract -q -p A model | near 0.03 '.7 .3 / .3 .7'
}

@test "labelled angles wrap" {
	printf '# S\n180\n60\n# A\n.9 .1\n.1 .9\n' | mcgen -n 1000 --noise 15 --with-state |
		awk '{ print ($2 > 180 ? $2 - 360 : $2), $1 }' >data
	thsom-train -q --angles 1 --label 2 data >model
	share_right model data | holds '$1 > 0.99'
}

@test "parts merge exactly, and --from takes only the labels it knows" {
	waves 1200 1 | thsom-train -q --label 2 >model
	waves 600 2 >a
	waves 600 3 >b
	thsom-train -q --label 2 --part model a >a.part
	thsom-train -q --label 2 --part model b >b.part
	thsom-train -q --merge a.part b.part | cmp - <(thsom-train -q --label 2 --part model a b)
	thsom-train -q --label 2 --from model a >continued
	matfmt -b visits continued | awk '{ for (i = 1; i <= NF; i++) sum += $i; print sum }' | near 1e-3 1800
	share_right continued b | holds '$1 > 0.98'
	waves 100 1 other >c
	refuses 1 'no state "other"' thsom-train --label 2 --from model c
}

@test "--label refuses a column without labels, and symbols" {
	refuses 1 '0 different labels' thsom-train -q --label 2 <(lines_of '1 NA / 2 NA / 1 NA')
	refuses 1 '--label needs numbers' thsom-train -q -c 1 --label 2 <(lines_of 'a x / b y / a x')
}

@test "forecasts follow a waveform, far ahead and across gaps" {
	waves 2000 1 saw | thsom-train -q --label 2 >model
	waves 1000 2 saw | cut -d ' ' -f 1 >fresh
	forecast_error model fresh | holds '$1 < 0.22'
	waves 2000 1 sine | thsom-train -q --label 2 >model
	waves 1000 2 sine | cut -d ' ' -f 1 >fresh
	head -n 960 fresh | thsom-predict -q --forecast 40 -p mean model | matfmt --diff <(tail -n 40 fresh) --tol 0.4
	thsom-predict -q --forecast 1000 -p mean model fresh | holds '$1 > -1.4 && $1 < 1.4'
	awk 'NR % 7 == 0 && NR > 100 { $1 = "NA" } 1' fresh | thsom-predict -q -p input model | matfmt --diff fresh --tol 0.4
}

@test "a random walk is followed out of its old range" {
	echo 1 | mcgen -n 4000 --noise 1 | awk '{ print sum += $1 }' >walk
	thsom-train -q walk >model
	awk '{ print $1 + 100 }' walk >far
	forecast_error model far | holds '$1 < 1.1'
}

@test "a season beyond the nearest rows is used" {
	echo 1 | mcgen -n 150 --noise 1 | awk '{ print sum = 0.9 * sum + $1 }' >day
	for _ in {1..20}; do cat day; done | paste - <(echo 1 | mcgen -n 3000 -s 2 --noise 0.1) |
		awk '{ print $1 + $2 }' >days
	thsom-train -q -k 1 days >model
	forecast_error model days | holds '$1 < 0.3'
}

@test "--classify tells fine shapes apart" {
	for name in sine saw; do
		waves 600 1 $name | cut -d ' ' -f 1 >values
		thsom-train -q values >$name
	done
	for seed in 2 3 4; do
		for name in sine saw; do
			waves 60 $seed $name | cut -d ' ' -f 1
			echo
		done
	done | thsom-predict -q --classify saw sine | cut -d ' ' -f 1 | xargs >classes
	[ "$(<classes)" = 'sine saw sine saw sine saw' ]
}

@test "mcgen draws waveforms with their states, within the data's range" {
	waves 2400 1 | thsom-train -q --label 2 >model
	mcgen -n 5000 --with-state model | awk '{ print $2, ($1 ? "sine" : "saw") }' >drawn
	holds '$1 > -1.4 && $1 < 1.4' <drawn
	share_right model drawn | holds '$1 > 0.9'
	mcgen -n 1 --sequences 9 --start sine --with-state model | grep . | holds '$1 == 1'
	thsom-extract -q -p summary model | awk '$1 == "sine" { print $3 }' | near 0.5 20
}

@test "threads and batches change nothing" {
	waves 9000 1 >data
	thsom-train -q -j 1 --label 2 data >model
	thsom-train -q -j 3 --label 2 data | cmp - model
	thsom-predict -q -j 1 -p mean,surprise model data >one
	thsom-predict -q -j 3 -p mean,surprise model <(cat data) | cmp - one
	thsom-train -q --from model /dev/null | cmp - model
}

# Saved by release 2.0, and never to be made again.
@test "a model of format 2 with taps still decodes and forecasts, and damage to it is refused" {
	model=$BATS_TEST_DIRNAME/models/lookback.model
	waves 900 5 >fresh
	share_right "$model" fresh | holds '$1 > 0.97'
	waves 400 5 sine | cut -d ' ' -f 1 >values
	forecast_error "$model" values | holds '$1 < 0.1'
	sed '/^# taps/{n;s/^1 /900 /;}' "$model" >damaged
	refuses 1 'taps must rise' mcgen damaged
}

@test "--spread full finds far-apart states in many columns, and refuses too few rows" {
	{
		echo '# S'
		echo 1 | mcgen -n 120 --noise 3 | xargs -n 30
		lines_of '# A / .7 .1 .1 .1 / .1 .7 .1 .1 / .1 .1 .7 .1 / .1 .1 .1 .7'
	} >wide.mc
	[ "$(mcgen -n 1200 --noise 1 wide.mc | thsom-train -q --spread full | thsom-extract -q -p A | wc -l)" -eq 4 ]
	echo 1 | mcgen -n 3000 --noise 1 | xargs -n 300 >few
	refuses 1 'needs more rows' thsom-train --spread full few
}
