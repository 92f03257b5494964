#!/usr/bin/env bats
# thsom-extract: what follows from the transitions.

load helpers

MIXED='0 .25 0 .75 / 0 0 1 0 / 0 1 0 0 / 0 0 0 1'

# gives 'rows of A' ITEM 'rows printed' [OPTION...]
gives() {
	diff <(lines_of "$1" | thsom-extract -p "$2" "${@:4}") <(lines_of "$3")
}

# random_chain STATES SEED: sparse, and irreducible through a ring.
random_chain() {
	awk -v n="$1" -v seed="$2" 'BEGIN {
		srand(seed)
		for (i = 0; i < n; i++) {
			for (sum = k = 0; k < n; k++) sum += p[k] = k == (i + 1) % n || rand() < .2 ? .01 + rand() : 0
			for (k = 0; k < n; k++) printf "%.17g%s", p[k] / sum, k < n - 1 ? " " : "\n"
		}
	}'
}

@test "the paper's chain has its exact values" {
	paper=$(thsom-extract -p A "$CHAINS/paper.mc")
	gives "$paper" stationary '0.25 0.25 0.25 0.25'
	gives "$paper" dwell '1.25 / 1.25 / 1.25 / 1.25'
	gives "$paper" passage '0 1.25 2.5 3.75 / 3.75 0 1.25 2.5 / 2.5 3.75 0 1.25 / 1.25 2.5 3.75 0'
	gives "$paper" entropy 0.721928
	gives "$paper" timescales '5.186 / 5.186 / 1.958' -d 3
}

@test "unequal visits have unequal shares" {
	gives '.9 .1 / .5 .5' stationary '0.833333 0.166667'
}

@test "a chain may be periodic and absorbing at once" {
	gives "$MIXED" classes '0 0 0 / 1 1 2 / 1 1 2 / 2 1 1' -d 3
	gives "$MIXED" stationary '0 0.5 0.5 0 / 0 0 0 1'
	gives "$MIXED" absorb '0.25 0.75 / 1 0 / 1 0 / 0 1'
	gives "$MIXED" dwell '1 / 1 / 1 / inf'
	gives "$MIXED" passage '0 inf inf inf / inf 0 1 inf / inf 1 0 inf / inf inf inf 0'
	gives "$MIXED" timescales 'inf / inf / 0'
	gives "$MIXED" entropy '0 / 0'
}

@test "the period is the common divisor of the cycles" {
	gives '0 1 0 0 / .5 0 .5 0 / 0 0 0 1 / 1 0 0 0' classes '0 1 2 / 0 1 2 / 0 1 2 / 0 1 2'
	gives '0 1 0 / .5 0 .5 / 1 0 0' classes '0 1 1 / 0 1 1 / 0 1 1'
}

@test "passage through a transient state is finite if it cannot be avoided" {
	gives '.5 .5 0 / 0 .75 .25 / 0 0 1' passage '0 2 6 / inf 0 4 / inf inf 0'
}

@test "the committor takes lists, ranges and names, and counts a trap as failure" {
	walk='.5 .5 0 0 0 / .5 0 .5 0 0 / 0 .5 0 .5 0 / 0 0 .5 0 .5 / 0 0 0 .5 .5'
	gives "$walk" committor '0 / 0.25 / 0.5 / 0.75 / 1' --source 0 --target 4
	gives "$walk" committor '0 / 0 / 0.5 / 1 / 1' --source 0,1 --target 3-4
	gives '1 0 0 0 / .25 0 .5 .25 / 0 0 1 0 / 0 0 0 1' committor '0 / 0.25 / 0 / 1' --source 0 --target 3
	printf '# names\nlow-tide\nmid\nhigh\n\n\n# A\n0 1 0\n.3 0 .7\n0 1 0\n' |
		thsom-extract -p committor --source low-tide --target high | near 0 '0 / .7 / 1'
}

@test "times are in input rows" {
	printf '# A\n.5 .5\n.25 .75\n\n\n# lag\n10\n' >chain
	thsom-extract -p dwell chain | near 0 '20 / 40'
	thsom-extract -p passage chain | near 0 '0 20 / 40 0'
	thsom-extract -p timescales chain | near 1e-5 7.21348
	thsom-extract -p timescales --steps 3 chain | near 1e-5 7.21348
}

@test "a chance of 1e-17 beside 1 keeps its digits" {
	gives '1 1e-17 / 3e-17 1' stationary '0.75 0.25'
	gives '1 1e-17 / 4e-17 1' dwell '1e+17 / 2.5e+16'
	gives '1 1e-17 1e-17 / 0 1 0 / 0 0 1' absorb '0.5 0.5 / 1 0 / 0 1'
	gives '1 1e-17 / 1e-17 1' entropy 5.79155e-16
	wells='.5 .5 0 0 / .5 .5 1e-17 0 / 0 0 .5 .5 / 3e-17 0 .5 .5'
	gives "$wells" stationary '0.375 0.375 0.125 0.125'
	gives "$wells" timescales '5e+16 / 0 / 0'
	[ "$(lines_of "$wells" | thsom-extract -p passage | sed -n 1p)" = '0 2 2e+17 2e+17' ]
}

@test "timescales are found on every scale, and in nearly periodic chains" {
	gives '.75 .25 0 0 / .25 .75 1e-12 0 / 0 0 1 1e-40 / 0 0 1e-40 1' timescales '5e+39 / 2e+12 / 1.4427'
	gives '.75 .25 0 0 / .25 .75 2e-20 0 / 0 1e-20 1 1e-60 / 0 0 2e-60 1' timescales '4e+59 / 5e+19 / 1.4427'
	gives '1e-17 1 / 1 1e-17' timescales 5e+16
	gives '0 1 0 / 1 0 1e-20 / 0 0 1' timescales '2e+20 / 2e+20'
}

@test "a cycle never forgets, and independent draws forget at once" {
	for n in 3 4 7 64; do
		awk -v n=$n 'BEGIN { for (i = 1; i <= n; i++) for (k = 0; k < n; k++)
			printf "%d%s", k == i % n, k < n - 1 ? " " : "\n" }' >cycle
		[ "$(thsom-extract -p timescales cycle | grep -cx inf)" = $((n - 1)) ]
	done
	gives '.2 .3 .5 / .2 .3 .5 / .2 .3 .5' timescales '0 / 0'
}

@test "a long drifting walk has its exact timescales and shares" {
	awk 'BEGIN { n = 400; for (i = 0; i < n; i++) for (k = 0; k < n; k++)
		printf "%s%s", .9 * (k == i + (i < n - 1)) + .1 * (k == i - (i > 0)), k < n - 1 ? " " : "\n" }' >walk
	slowest=$(awk 'BEGIN { printf "%.9f", -1 / log(.6 * cos(atan2(0, -1) / 400)) }')
	thsom-extract -p timescales -d 9 walk | sed -n 1p | near 1e-8 "$slowest"
	thsom-extract -p stationary walk | awk '{ print $1, $(NF - 1), $NF }' | near 1e-6 '0 .0987654 .888889'
}

@test "on random chains, shares and passage times satisfy their equations" {
	for n in 5 33 70; do
		random_chain $n $n >chain
		thsom-extract -p stationary -d 15 chain >shares
		thsom-extract -p passage -d 12 chain >times.txt
		awk 'FNR == 1 { file++ } { for (k = 1; k <= NF; k++) x[file, FNR, k] = $k }
		END {
			for (i = 1; i <= NF; i++) for (j = 1; j <= NF; j++) {
				flow[j] += x[2, 1, i] * x[1, i, j]
				for (k = time = 1; k <= NF; k++) time += x[1, i, k] * x[3, k, j]
				error += (time / (i == j ? 1 / x[2, 1, i] : x[3, i, j]) - 1) ^ 2
			}
			for (j = 1; j <= NF; j++) error += (flow[j] - x[2, 1, j]) ^ 2
			exit !(file == 3 && error < 1e-18)
		}' chain shares times.txt
	done
}

@test "results are the same bytes for any number of threads" {
	random_chain 200 1 >chain
	for item in passage timescales 'A --steps 5' 'A --reversible'; do
		# shellcheck disable=SC2086
		for jobs in 1 7; do thsom-extract -j $jobs -d 17 -p $item chain >by$jobs; done
		cmp by1 by7
	done
}

@test "timescales of many states agree with the closed form, by either kernel" {
	awk 'BEGIN { n = 151; for (i = 0; i < n; i++) for (k = 0; k < n; k++)
		printf "%s%s", .5 * (k == i) + .3 * (k == (i + 1) % n) + .2 * (k == (i + 7) % n), k < n - 1 ? " " : "\n" }' >ring
	awk 'BEGIN { for (k = 1; k < 151; k++) { t = 8 * atan2(1, 1) * k / 151
		printf "%.12f\n", -2 / log((.5 + .3 * cos(t) + .2 * cos(7 * t)) ^ 2 + (.3 * sin(t) + .2 * sin(7 * t)) ^ 2) } }' |
		sort -gr >exact
	thsom-extract -p timescales -d 17 ring | tee found | matfmt --diff exact --tol 1e-8
	THSOM_KERNELS=baseline thsom-extract -p timescales -d 17 ring | cmp - found
}

@test "passage between sets weighs the sources by their long-run shares" {
	walk='.5 .5 0 0 / .25 .5 .25 0 / 0 .25 .5 .25 / 0 0 .5 .5'
	gives "$walk" passage '8 / 6 / 0 / 0' --target 2-3
	gives "$walk" passage 6.66667 --source 0,1 --target 2-3
	gives '.5 .5 0 / 0 .75 .25 / 0 0 1' passage 5 --source 0,1 --target 2
	gives "$MIXED" passage inf --source 0 --target 3
	gives "$MIXED" passage 1 --source 0 --target 1,3
}

@test "rates are the matrix logarithm, per unit of time" {
	gives '.9 .1 / .2 .8' rates '-0.118892 0.118892 / 0.237783 -0.237783'
	gives '.9 .1 / .2 .8' rates '-11.8892 11.8892 / 23.7783 -23.7783' --dt 10ms
	gives '.51 .49 / .49 .51' rates '-1.95601 1.95601 / 1.95601 -1.95601'
	gives '1 1e-17 / 0 1' rates '-1e-17 1e-17 / 0 0'
	gives '.367879441171 .367879441171 .264241117658 / 0 .367879441171 .632120558829 / 0 0 1' rates \
		'-1.000 1.000 0.000 / 0.000 -1.000 1.000 / 0.000 0.000 0.000' -d 3
	printf '# A\n.9 .1\n.2 .8\n\n\n# lag\n10\n' | thsom-extract -p rates | near 1e-6 '-.0118892 .0118892 / .0237783 -.0237783'
}

@test "a chain that has no rates is refused, and one that nearly has gets a notice" {
	for chain in '0 1 / 1 0' '.2 .8 / .8 .2' '.5 .5 / .5 .5' '.5 .5 0 / 0 .5 .5 / .5 0 .5' '.9 .1 0 / 0 .9 .1 / .1 0 .9'; do
		refuses 1 'this chain has no rates' thsom-extract -p rates <(lines_of "$chain")
	done
	lines_of '.99 .01 0 / 0 .99 .01 / .01 0 .99' | thsom-extract -p rates 2>notice |
		near 1e-4 '-.0101 .0101 0 / 0 -.0101 .0101 / .0101 0 -.0101'
	grep 'set to 0' notice
}

@test "the bounds on a rate cover it in about 95% of seeds" {
	for seed in $(seq 60); do
		lines_of '.9 .1 / .2 .8' | mcgen -n 2000 -s "$seed" | thsom-train -q --symbols --dt 1ms >model
		paste <(thsom-extract -p rates-low model) <(thsom-extract -p rates-high model)
	done >bounds
	awk '{ covered += NR % 2 ? $2 < 118.892 && $4 > 118.892 : $1 < 237.783 && $3 > 237.783 }
		END { print NR, covered }' bounds | near 5 '120 114'
}

@test "--reversible gives the most likely chain in detailed balance" {
	# A chain on a line is in balance already.  A one-way cycle is split evenly.
	lines_of 'a / a / a / b / c / c / b / b / c' | thsom-train -q >model
	thsom-extract --reversible -p A model | near 1e-6 "$(thsom-extract -p A model)"
	lines_of 'a / a / b / b / c / c / a' | thsom-train -q | thsom-extract --reversible -p A |
		near 1e-6 '.5 .25 .25 / .25 .5 .25 / .25 .25 .5'
	gives '.5 .5 0 0 / 0 0 1 0 / 0 0 0 1 / 0 1 0 0' A '0.5 0.5 0 0 / 0 0 0.5 0.5 / 0 0.5 0 0.5 / 0 0.5 0.5 0' --reversible

	# The likelihood is greatest where flow[i, j] (c[i] / share[i] + c[j] / share[j]) = c[i, j] + c[j, i].
	random_chain 12 1 | mcgen -n 300 | thsom-train -q --symbols >model
	for item in counts A stationary; do thsom-extract --reversible -d 15 -p $item model >$item.txt; done
	awk 'FNR == 1 { file++ } { for (k = 1; k <= NF; k++) { x[file, FNR, k] = $k; if (file == 1) c[FNR] += $k } }
	END {
		for (i = 1; i <= NF; i++) for (j = 1; j <= NF; j++)
			error += (x[2, i, j] * (c[i] + c[j] * x[3, 1, i] / x[3, 1, j]) - x[1, i, j] - x[1, j, i]) ^ 2
		print NF, error
	}' counts.txt A.txt stationary.txt | near 1e-15 '12 0'
}
