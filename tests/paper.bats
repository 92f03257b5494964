#!/usr/bin/env bats
# thsom-train under the published rule.

load helpers

STEPS=$BATS_TEST_DIRNAME/paper-steps

paper() {
	thsom-train -q --rule paper "$@"
}

@test "thirty steps give the exact weights" {
	paper --raw -g 2x3 --alpha .3 --hebb .2 --beta .05 --radius 1 --sigma .8 --from "$STEPS/start.txt" "$STEPS/input.txt" >model
	matfmt -b W model | matfmt --diff <(matfmt -b W "$STEPS/expected.txt") --tol 1e-8
	matfmt -b M model | matfmt --diff <(matfmt -b M "$STEPS/expected.txt") --tol 1e-8
}

@test "weighting by wins mends the plain transposition" {
	mcgen -n 20000 "$CHAINS/skewed.mc" >data
	matfmt -b A "$CHAINS/skewed.mc" >truth
	paper data >model
	thsom-extract --align "$CHAINS/skewed.mc" -p A model | matfmt --diff truth --tol 0.1
	run -1 matfmt --diff truth --tol 0.4 <(thsom-extract --align "$CHAINS/skewed.mc" -p T2 model)
	paper --hebb mean data | thsom-extract --align "$CHAINS/skewed.mc" -p A | matfmt --diff truth --tol 0.03
}

@test "neighbours are pulled by their distance, on square, cubic and hexagonal grids" {
	# The last neuron wins the one row that counts, and each other moves by exp(-g^2 / 2).
	pulled() {
		{ echo '# W' && seq "$1" | sed '$!s/.*/0/; $s/.*/1/' && echo '# M' && yes "$(yes 0 | head -n "$1" | xargs)" | head -n "$1"; } >start || true
		lines_of '1 / NA' | paper --raw --from start --alpha 1 --sigma 1 "${@:2}" | matfmt -b W
	}
	pulled 4 -g 2x2 --radius 1 | near 1e-4 '.3679 / .6065 / .6065 / 1'
	pulled 4 -g 4 --radius 2 | near 1e-4 '0 / .1353 / .6065 / 1'
	pulled 4 -g 2x2 --hex --radius 1 | near 1e-4 '0 / .6065 / .6065 / 1'
	pulled 8 -g 2x2x2 --radius 1 | sed -n 1p | near 1e-4 .2231
}

@test "--low and --high bound the temporal weights" {
	mcgen "$CHAINS/paper.mc" | paper --low .1 --high .6 --beta .1 | matfmt -b M | tr -s ' ' '\n' | grep . | sort -g | sed -n '1p; $p' | near 1e-9 '.1 / .6'
}

@test "columns are scaled, so units change nothing" {
	mcgen -n 500 -d 4 "$CHAINS/paper.mc" >data
	awk '{ printf "%.4f %.4f\n", $1 * 1000 + 5000, $2 - 70 }' data | paper | matfmt -b M | matfmt --diff <(paper data | matfmt -b M) --tol 1e-9
}

@test "snapshots are whole models, the last of which is the run's" {
	mcgen -n 200 "$CHAINS/paper.mc" >data
	paper --snapshots 0,10,100,200 data >models
	[ "$(grep -c '^# thsom model' models)" -eq 4 ]
	thsom-extract models | cmp - <(paper data | thsom-extract)
	refuses 1 'step 201 never comes' paper --snapshots 0,201 data
}

@test "--passes goes through the rows again" {
	mcgen -n 200 "$CHAINS/paper.mc" >data
	paper --passes 2 data | matfmt -b W | cmp - <(paper data data | matfmt -b W)
}

@test "the predicted state is the winner of equations 1 to 3, context and all" {
	printf '# W\n0\n1\n# M\n1 0\n0 0\n' >start
	lines_of '0 / 0.9 / / 0.9' >data
	paper --raw -g 2 --alpha 0 --hebb 0 --from start data >model
	[ "$(thsom-predict -p state model data | xargs)" = '0 0 1' ]
	paper --raw -g 2 --alpha 0 --hebb 0 --context 0 --from start data >model
	[ "$(thsom-predict -p state model data | xargs)" = '0 1 1' ]
}

@test "its models generate, score and continue" {
	mcgen -n 2000 "$CHAINS/paper.mc" >data
	paper data >model
	thsom-extract -p noise model | near 0.005 '.02 .02 / .02 .02 / .02 .02 / .02 .02'
	mcgen -n 20000 model | thsom-train | thsom-extract --align model -p A | matfmt --diff <(thsom-extract -p A model) --tol 0.02
	thsom-predict --score model data | awk '{ print ($3 >= 4) }' | near 0 1
	head -n 20 data | thsom-train --from model | matfmt -b W | matfmt --diff <(matfmt -b W model) --tol 0.01
	thsom-train --from model /dev/null | cmp - model
}

@test "starting weights must fit the grid and the data" {
	refuses 1 'has 6 states, but the grid has 4' paper -g 2x2 --from "$STEPS/start.txt" "$STEPS/input.txt"
	refuses 1 'have 2 columns, but the data have 1' paper --from "$STEPS/start.txt" <(seq 5)
	refuses 1 'for --rule paper' thsom-train --from "$STEPS/start.txt" "$STEPS/input.txt"
	refuses 2 'FIRST:LAST' paper --alpha 1:x
}

@test "neighbourhoods are symmetric on grids that are not square" {
	for grid in 2x3 3x2 1x6 '2x3 --hex' '3x2 --hex' '1x6 --hex'; do
		for winner in 1 2 3 4 5 6; do
			# Only the winner lies at the input, and the others move from 0 by their eta.
			{ echo '# W' && seq 6 | awk -v b=$winner '{ print NR == b }' && echo '# M'; } >start
			seq 36 | sed 's/.*/0/' | xargs -n 6 >>start
			# shellcheck disable=SC2086 # a shape and an option
			lines_of '1 / 1' | thsom-train -q --rule paper -g $grid --from start --raw --alpha 1 \
				--sigma 1 --radius 2 --snapshots 1 | thsom-extract -p W | xargs
		done >eta
		matfmt -t eta | matfmt --diff eta --tol 1e-9
		awk 'NR == 1 { print $2 }' eta | near 0.001 .6065
	done
}
