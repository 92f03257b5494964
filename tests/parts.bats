#!/usr/bin/env bats
# Continuing a model, and training one in parts.

load helpers

@test "continuing on a few rows moves a model a little, and on none not at all" {
	mcgen -n 2000 "$CHAINS/paper.mc" | thsom-train >model
	thsom-train --from model /dev/null | cmp - model
	mcgen -n 20 -s 2 "$CHAINS/paper.mc" | thsom-train --from model >newer
	[ "$(thsom-extract -p visits newer | awk '{ sum += $1 } END { print sum }')" = 2020 ]
	thsom-extract -p A newer | matfmt --diff <(thsom-extract -p A model) --tol 0.01
	run -1 cmp -s model newer
}

@test "continuing gives what training on all the rows does" {
	mcgen -n 5000 "$CHAINS/rare.mc" >first
	mcgen -n 5000 -s 2 "$CHAINS/rare.mc" >second
	thsom-train first >model
	thsom-train --from model second >newer
	thsom-train -q first second >all
	for item in S A noise; do
		thsom-extract --align all -p $item newer | matfmt --diff <(thsom-extract -p $item all) --tol 1e-3
	done
}

@test "continuing follows states that have moved, and starts from a chain" {
	mcgen -n 2000 "$CHAINS/paper.mc" | thsom-train >model
	mcgen -n 2000 -s 2 "$CHAINS/paper.mc" | awk '{ print $1 + 0.3, $2 }' | thsom-train --from model |
		thsom-extract -p S | near 0.02 '.15 0 / .15 1 / 1.15 0 / 1.15 1'
	printf '# S\n.8\n.5\n.1\n# A\n.8 .1 .1\n.1 .8 .1\n.1 .1 .8\n' >guess
	mcgen -n 30000 "$CHAINS/levels.mc" | thsom-train --from guess | thsom-extract -p S | near 0.02 '.8 / .5 / .2'
}

@test "continued symbols keep their numbers, and new ones follow" {
	lines_of 'b / c / b' | thsom-train >model
	lines_of 'b / a / b' | thsom-train --from model >newer
	[ "$(thsom-extract -p names newer | xargs)" = 'b c a' ]
	thsom-extract -p counts newer | near 0 '0 1 1 / 1 0 0 / 1 0 0'
}

@test "merged parts are exactly one part of all the shards, for any jobs" {
	local spread shard

	for shard in 1 2 3; do
		mcgen -n 3000 -s $shard "$CHAINS/noisy.mc" | awk 'NR % 9 == 0 { $2 = "NA" } 1' >s$shard
	done
	: >s4
	for spread in diag full; do
		thsom-train -k 4 --spread $spread s1 >model
		for shard in 1 2 3 4; do
			thsom-train -j $shard --part model s$shard >$shard.part
		done
		thsom-train --merge ./*.part >merged
		thsom-train --part model s[1-4] | cmp - merged
		{ cat s1 && echo && cat s2 && echo && cat s3; } | thsom-train -q --part model | matfmt -b counts |
			matfmt --diff <(matfmt -b counts merged) --tol 1e-6
	done
}

@test "parts of symbols merge by name" {
	lines_of 'a / b / a' | thsom-train >model
	lines_of 'a / x / a' | thsom-train --part model >one
	lines_of 'a / y / x' | thsom-train --part model >two
	thsom-train --merge one two | thsom-extract -q -p counts | near 0 '0 0 1 1 / 0 0 0 0 / 1 0 0 0 / 0 0 1 0'
}

@test "parts of different models, and models that are not parts, are refused" {
	mcgen "$CHAINS/paper.mc" >data
	thsom-train data >model
	head -n 500 data | thsom-train >other
	thsom-train --part model data >one
	thsom-train --part other data >two
	refuses 1 'two: a part of a different model' thsom-train --merge one two
	refuses 1 'model: not a part' thsom-train --merge one model
}
