#!/usr/bin/env bats
load helpers

# Saved by release 1.0, and never to be made again: every later release must open them.
MODELS=$BATS_TEST_DIRNAME/models

# damaged TEXT SED-SCRIPT passes if the default model, so edited, is refused with TEXT.
damaged() {
	sed "$2" "$MODELS/default.model" >model
	refuses 1 "$1" mcgen model
}

@test "models of format 1 open, and hold the chains they always did" {
	for model in "$MODELS"/*.model; do
		thsom-extract -q -p A "$model" | matfmt --diff <(matfmt -b A "${model%.model}.mc") --tol 1e-5
		thsom-extract -q -p S "$model" | matfmt --diff <(matfmt -b S "${model%.model}.mc") --tol 1e-5
		mcgen -n 5 "$model" | thsom-predict -q "$model" >predicted
		[ "$(wc -l <predicted)" -eq 5 ]
	done
}

@test "a model of any kind reads back exactly" {
	for seed in 1 2; do
		mcgen -n 500 -s $seed "$CHAINS/units.mc" | awk 'NR % 9 == 0 { $1 = "NA" } 1' >data
		for options in '-k 3' '-k 3 --spread full' '-k 2 --spread shared --lag 2' '-g 2x3 --hex' \
			'--rule paper -c 2'; do
			# shellcheck disable=SC2086
			thsom-train -q $options data >model
			thsom-train -q --from model /dev/null | cmp - model
		done
	done
}

@test "a model cut at any byte is refused" {
	model=$(<"$MODELS/symbols.model")
	for ((bytes = 0; bytes <= ${#model}; bytes++)); do
		printf %s "${model:0:bytes}" >short
		mcgen short 2>>messages || echo $?
	done >results
	[ "$(sort -u results)" = 1 ]
	[ "$(wc -l <results)" -eq $((${#model} + 1)) ]
	grep -q 'the model is cut short' messages
}

@test "a model that has lost any line of its evidence is refused" {
	while IFS=: read -r line _; do
		damaged model "${line}d"
	done < <(grep -n '^[-0-9]' "$MODELS/default.model")
}

@test "a model without its first line does not pass as a chain" {
	damaged 'the first line' 1d
	damaged 'the first line' '1d; /^# end/d'
}

@test "a model from a newer release says so" {
	damaged 'format 3, from a newer thsom' '1s/.$/3/'
}

@test "a model whose blocks make no sense is refused" {
	damaged 'M does not agree with the counts' '/^# M/{n;s/^[^ ]*/0.5/}'
	damaged negative '/^# counts/{n;s/^/-/}'
	damaged negative '/^# variance/{n;s/^/-/}'
	damaged 'not a number' '/^# W/{n;s/^[^ ]*/nan/}'
	damaged 'too small' '/^# scale/{n;s/^[^ ]*/0/}'
	damaged 'two states in one place' '/^# cells/{n;s/[0-9]/0/g}'
	damaged 'too large' '/^# cells/{n;s/^/9/}'
	damaged 'beyond the fields' '/^# used/{n;s/$/9/}'
	damaged 'grid is of no known shape' 's/^# grid: .*/# grid: 0/'
	damaged 'rule is missing' '/^# rule/d'
	damaged 'counts does not belong' 's/^# rule: .*/# rule: paper\n# context\n1/'
}

@test "of several models the last is used, and a torn one after them is refused" {
	cat "$MODELS"/{default,symbols}.model | mcgen | cmp - <(mcgen "$MODELS/symbols.model")
	for bytes in 5 100; do
		{ cat "$MODELS/default.model" && head -c $bytes "$MODELS/paper.model"; } >torn
		refuses 1 torn mcgen torn
	done
}
