#!/usr/bin/env bats
# thsom-extract: blocks, evidence, alignment and the command line.
# shellcheck disable=SC2154 # run sets stderr

load helpers

# chain_of 'S rows' 'A rows' [BLOCK 'rows']...
chain_of() {
	set -- S "$1" A "$2" "${@:3}"
	while (($#)); do
		printf '# %s\n%s\n\n\n' "$1" "$(lines_of "$2")"
		shift 2
	done
}

# shuffled CHAIN SEED prints the chain with its states in another order.
shuffled() {
	for block in S noise A; do
		echo "# $block"
		thsom-extract -p $block "$1" | awk -v seed="$2" -v block=$block '
			{ row[NR] = $0; to[NR] = NR }
			END {
				srand(seed)
				for (i = NR; i > 1; i--) { k = 1 + int(rand() * i); t = to[i]; to[i] = to[k]; to[k] = t }
				for (i = 1; i <= NR; i++) {
					n = split(row[to[i]], cell)
					for (k = 1; k <= n; k++) printf "%s%s", cell[block == "A" ? to[k] : k], k < n ? " " : "\n"
				}
				print "\n"
			}'
	done
}

@test "the chain that is printed reads back as the same chain" {
	for chain in paper units levels; do
		thsom-extract "$CHAINS/$chain.mc" >once
		thsom-extract <once >twice
		cmp once twice
		[ "$(grep -c '^# \(S\|A\|I\|noise\)\b' once)" = 4 ]
	done
}

@test "each block prints as a bare matrix" {
	[ "$(thsom-extract -p S "$CHAINS/paper.mc")" = "$(lines_of '0 0 / 0 1 / 1 1 / 1 0')" ]
	[ "$(thsom-extract -p W "$CHAINS/levels.mc")" = "$(lines_of '0.2 / 0.5 / 0.8')" ]
	[ "$(thsom-extract -p I "$CHAINS/paper.mc")" = '1 0 0 0' ]
	[ "$(thsom-extract -p noise -d 2 "$CHAINS/levels.mc")" = "$(lines_of '0.20 / 0.20 / 0.20')" ]
	[ "$(thsom-extract -p names "$CHAINS/levels.mc")" = "$(lines_of '0 / 1 / 2')" ]
	[ "$(thsom-extract -p lag "$CHAINS/levels.mc")" = 1 ]
	chain_of '0 0' 1 noise '2 3' | thsom-extract -p covariance | near 0 '4 0 / 0 9'
	chain_of '0 0' 1 covariance '4 1 / 1 9' | thsom-extract -p covariance | near 0 '4 1 / 1 9'
}

@test "vectors far from zero keep the digits that tell them apart" {
	chain_of '1000000000.25 / 1000000001.25' '.5 .5 / .5 .5' noise .05 >chain
	[ "$(thsom-extract -p S chain)" = "$(lines_of '1000000000.25 / 1000000001.25')" ]
}

@test "T2 is M transposed and scaled, and a row of zeros stays finite" {
	lines_of 'a / a / a / b / a / c' | thsom-train -q >model
	thsom-extract -p M model | near 1e-6 '.666667 .333333 0 / 1 0 0 / 1 0 0'
	thsom-extract -p T2 model | near 1e-6 '.25 .375 .375 / 1 0 0 / 0 0 0'
}

@test "a state that was never left gets the shares of visits, with a notice" {
	lines_of 'a / b / a / b / c' | thsom-train -q >model
	run -0 --separate-stderr thsom-extract -p A model
	[ "${lines[2]}" = '0.4 0.4 0.2' ]
	[[ $stderr == *'state c was never left'* ]]
	silent thsom-extract -q -p A model
	silent thsom-extract -p S model
}

@test "counts print in full however large" {
	awk 'BEGIN { for (i = 0; i < 1234568; i++) print "a"; print "b\nb" }' | thsom-train -q >model
	[ "$(thsom-extract -p visits model)" = "$(lines_of '1234568 / 2')" ]
	[ "$(thsom-extract -p counts model)" = "$(lines_of '1234567 1 / 0 1')" ]
}

@test "low and high are Wilson's bounds, and 0 and 1 without evidence" {
	lines_of 'a/a/a/a/a/a/a/a/a/b/a/c' | thsom-train -q >model
	thsom-extract -p low model | near 1e-5 '.490162 .017876 .017876 / .206549 0 0 / 0 0 0'
	thsom-extract -p high model | near 1e-5 '.943318 .404150 .404150 / 1 .793451 .793451 / 1 1 1'
}

@test "a chain has no evidence to print" {
	for item in visits counts low high; do
		run -1 --separate-stderr thsom-extract -p $item <"$CHAINS/paper.mc"
		[ -z "$output" ]
		[[ $stderr == 'thsom-extract: <stdin>: a chain has no evidence'* ]]
	done
}

@test "--steps raises A to a power" {
	[ "$(thsom-extract -p A --steps 2 "$CHAINS/paper.mc" | sed -n 1p)" = '0.04 0.32 0.64 0' ]
	lines_of '.9 .1 / .5 .5' | thsom-extract -p A --steps 0 | near 0 '1 0 / 0 1'
	lines_of '.9 .1 / .5 .5' | thsom-extract -p A --steps 1e18 | near 1e-6 '.833333 .166667 / .833333 .166667'
	lines_of '0 1 0 / 0 0 1 / 1 0 0' | thsom-extract -p A --steps 1e18 | near 0 '0 1 0 / 0 0 1 / 1 0 0'
	lines_of '0 1 / 1 0' | thsom-extract -p A --steps 1000001 | near 0 '0 1 / 1 0'
	lines_of '1 1e-17 / 0 1' | thsom-extract -p A --steps 1e17 | near 1e-6 '.367879 .632121 / 0 1'
}

@test "--steps lengthens the lag of the chain, or says that it cannot" {
	[ "$(thsom-extract --steps 3 "$CHAINS/paper.mc" | thsom-extract --steps 2 -p lag)" = 6 ]
	thsom-extract --steps 1e9 "$CHAINS/paper.mc" >chain 2>notice
	grep -q 'spans 1e+09 rows' notice
	thsom-extract -p A chain | sed -n 1p | near 1e-6 '.25 .25 .25 .25'
}

@test "--align undoes any renumbering, also of states at one place" {
	for chain in paper units aliased widths cloud64; do
		for seed in 1 2 3; do
			shuffled "$CHAINS/$chain.mc" $seed >other
			thsom-extract --align "$CHAINS/$chain.mc" -p A other |
				matfmt --diff <(thsom-extract -p A "$CHAINS/$chain.mc") --tol 1e-5
		done
	done
}

@test "--align tells states apart when every place is shared" {
	chain_of '0 / 0 / 1 / 1 / 0 / 1 / 0' \
		"$(awk 'BEGIN { for (i = 0; i < 49; i++) printf "%d%s", i % 8 == 1 || i == 42, i % 7 < 6 ? " " : "\n" }')" >ring
	for seed in 1 2 3 4 5; do
		shuffled ring $seed | thsom-extract --align ring -p A | cmp - <(thsom-extract -p A ring)
	done
}

@test "--align finds the best pairing as a whole, whatever the units" {
	chain_of '0 / 1' '1 0 / 0 1' >reference
	chain_of '3 / 0.9' '1 0 / 0 1' | thsom-extract --align reference -p S | near 0 '0.9 / 3'
	chain_of '0 0 / 1000 1e-9' '1 0 / 0 1' >reference
	chain_of '400 1e-9 / 600 0' '1 0 / 0 1' | thsom-extract --align reference -p S | near 0 '600 0 / 400 1e-9'
}

@test "--align pairs symbols by name" {
	printf '# names\nwet\ndry\n\n\n# A\n.5 .5\n.5 .5\n' >reference
	lines_of 'dry / dry / dry / wet / dry' | thsom-train -q >model
	[ "$(thsom-extract --align reference -p names model)" = "$(lines_of 'wet / dry')" ]
	thsom-extract --align reference -p counts model | near 0 '0 1 / 1 2'
	thsom-extract --align reference -p S model | near 0 '0 / 1'
	run -1 thsom-extract --align <(sed s/wet/damp/ reference) model
	[[ $output == *'the model has no symbol "damp"' ]]
}

@test "--align says how the shapes differ" {
	run -1 thsom-extract --align "$CHAINS/levels.mc" "$CHAINS/paper.mc"
	[[ $output == *'levels.mc: cannot align: it has 3 states and the model has 4' ]]
	run -1 thsom-extract --align "$CHAINS/units.mc" "$CHAINS/aliased.mc"
	[[ $output == *"its vectors have 4 columns and the model's have 2" ]]
}

@test "grid gives the places on the map, and umatrix the distances to neighbours" {
	mcgen -n 200 "$CHAINS/paper.mc" | thsom-train -q --rule paper -g 2x3 >model
	thsom-extract -p grid model | near 0 '0 0 / 0 1 / 0 2 / 1 0 / 1 1 / 1 2'
	chain_of '0 / 10 / 4' '1 0 0 / 0 1 0 / 0 0 1' | thsom-extract -p umatrix | near 0 '4 / 6 / 5'
	thsom-extract -p umatrix "$CHAINS/paper.mc" | near 1e-5 '1.13807 / 1.13807 / 1.13807 / 1.13807'
}

@test "every item takes a model of one state, and of either rule" {
	lines_of '7.5 / 7.5 / 7.5' | thsom-train -q >one
	mcgen -n 200 "$CHAINS/paper.mc" | thsom-train -q --rule paper --snapshots 0 >untrained
	mcgen -n 500 "$CHAINS/units.mc" | thsom-train -q -k 6 --spread full >tilted
	for model in one untrained tilted; do
		for item in $(thsom-extract --help | sed -n '/^items:/,/^$/s/^.\{12\}//p'); do
			[[ $item == committor || ($item == rates* && $model != one) ]] && continue
			run -0 thsom-extract -q -p "$item" $model
			[[ $output != *nan* ]]
		done
	done
	[ "$item" = umatrix ]
}

@test "misuse exits 2 and names the cause" {
	refused() {
		run -2 --separate-stderr thsom-extract "${@:2}" <"$CHAINS/paper.mc"
		[[ -z $output && $stderr == *"$1"* ]]
	}
	refused 'expected one of chain, S, A' -p nothing
	refused 'expected one model' a b
	refused 'whole number' --steps 1.5
	refused '--steps does not apply to -p T2' -p T2 --steps 2
	refused 'cannot both be standard input' --align -
	refused 'needs --source and --target' -p committor --source 0
	refused '--target does not apply' -p A --target 0
	refused 'no state "4"' -p committor --source 0 --target 4
	refused 'no state ""' -p committor --source 0, --target 2
	refused 'runs backwards' -p committor --source 0 --target 3-2
	refused 'state 1 is in both' -p committor --source 0-1 --target 1
}

@test "a full disk is an error" {
	for item in chain A summary gnuplot; do
		run -1 sh -c "thsom-extract -p $item >/dev/full" <"$CHAINS/paper.mc"
		[[ $output == *'No space left'* ]]
	done
}

@test "a wide A rounded to few decimals still reads back" {
	awk 'BEGIN { for (i = 0; i < 300 * 300; i++) printf "%g%s", 1 / 300, (i + 1) % 300 ? " " : "\n" }' >chain
	[ "$(thsom-extract -p A -d 2 chain | mcgen -n 5 | wc -l)" = 5 ]
}

@test "--names labels the rows and columns that stand for states" {
	printf '# names\n"light rain"\n7\nsun\n\n\n# A\n.5 .25 .25\n0 1 0\n0 0 1\n' >chain
	diff <(thsom-extract --names chain) <(lines_of 'state "light rain" "7" sun / "light rain" 0.5 0.25 0.25 / "7" 0 1 0 / sun 0 0 1')
	diff <(thsom-extract --names -p absorb chain) <(lines_of 'state "7" sun / "light rain" 0.5 0.5 / "7" 1 0 / sun 0 1')
	diff <(thsom-extract --names -p dwell chain) <(lines_of 'state dwell / "light rain" 2 / "7" inf / sun inf')
	diff <(thsom-extract --names -p stationary chain) <(lines_of '"light rain" "7" sun / 0 1 0 / 0 0 1')
	diff <(thsom-extract --names -p passage --source 0 --target 1-2 chain) <(lines_of 'passage / 2')
	diff <(thsom-extract --names -p S "$CHAINS/levels.mc") <(lines_of 'state col1 / "0" 0.2 / "1" 0.5 / "2" 0.8')
}

@test "items are about states, or with --neurons about neurons" {
	chain_of '0 / 10 / 12' '.8 .1 .1 / .2 .4 .4 / .2 .4 .4' noise .1 | mcgen -n 20000 |
		thsom-train -q --from <(chain_of '0 / 10 / 12' '.8 .1 .1 / .2 .4 .4 / .2 .4 .4' noise .1) >plain
	sed 's/^# visits.*/# owner\n0\n1\n1\n\n\n&/' plain >model
	thsom-extract -p owner plain | near 0 '0 / 1 / 2'
	thsom-extract -p owner model | near 0 '0 / 1 / 1'
	thsom-extract -p S model | near 0.05 '0 / 11'
	thsom-extract -p noise model | near 0.02 '.1 / 1'
	thsom-extract -p A model | near 0.02 '.8 .2 / .2 .8'
	thsom-extract --neurons -p A model | near 0 "$(thsom-extract -p A plain)"
	thsom-extract --align <(chain_of '11 / 0' '1 0 / 0 1') -p owner model | near 0 '1 / 0 / 0'
	thsom-extract -p summary model | grep '^2 states (3 neurons)'
}

@test "a table with --names reads back as the same chain" {
	lines_of 'wet / "light rain" / 7 / wet / wet / 7 / "light rain" / wet' | thsom-train -q >words
	echo 1 >single
	lines_of '"0.5","0.5","0" / "0","1","0" / "0","0","1"' >quoted
	for model in words single quoted "$CHAINS/skewed.mc"; do
		thsom-extract --names "$model" >table
		thsom-extract --names table | cmp - table
	done
}

@test "states that have vectors keep their names in a printed chain" {
	chain_of '0 / 5' '.9 .1 / .5 .5' noise 1 names 'idle busy' | thsom-extract >chain
	silent thsom-extract chain
	thsom-extract -p passage --source busy --target idle chain | near 0 2
	mcgen -n 2000 chain | awk '{ sum += $1 } END { print sum / NR }' | near 0.3 0.83
}
