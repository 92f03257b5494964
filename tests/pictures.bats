#!/usr/bin/env bats
# thsom-extract: the summary and the pictures.

load helpers

# Renders a gnuplot script as SVG; a warning is a failure.
render() {
	gnuplot -e 'set terminal svg' - 2>warnings
	[ ! -s warnings ]
}

# Prints the value at which each band of a voronoi script turns from state 0 to 1, top band first.
borders() {
	awk -F '[][ :]' '/^set xrange/ { low = $4; high = $5 }
		/^0 .* 1$/ { band[++n] = low + (high - low) * index($0, "1") / length }
		END { for (; n; n--) print band[n] }'
}

awkward_names() {
	cat <<-'END'
		# names
		"`touch ran`"
		"@macro"
		"a_b^{c}"
		"it's"
		"back\N"
		"50%<b>&"


		# A
	END
	thsom-extract -p A "$CHAINS/aliased.mc"
}

@test "the summary gives each state's vector, share, dwell and moves" {
	run -0 thsom-extract -p summary "$CHAINS/paper.mc"
	[ "${lines[0]}" = '4 states in 2 columns; entropy 0.722 bits per step' ]
	[ "$(tr -s ' ' <<<"${lines[5]}")" = ' 3 1.000 0.000 25.0% 1.25 0 (0.80)' ]
	[ ${#lines[@]} = 6 ]
}

@test "column names reach the summary and the pictures" {
	{ echo 'speed load'; mcgen -n 500 "$CHAINS/paper.mc"; } | thsom-train -q -k 4 >model
	thsom-extract -p summary model | grep 'state  *speed  *load  *share'
	thsom-extract -p gnuplot model | grep '^set ylabel .load'
}

@test "the summary says what is doubtful" {
	lines_of 'a / b / a / b / c' | thsom-train -q | thsom-extract -q -p summary >screen
	grep 'Little evidence.*: states a, b' screen
	grep 'Never left.*: state c' screen
	lines_of '0 .25 0 .75 / 0 0 1 0 / 0 1 0 0 / 0 0 0 1' | thsom-extract -p summary >screen
	grep '^2 closed classes' screen
	grep '^Absorbing.*: state 3' screen
	grep '^Transient.*: state 0' screen
	lines_of '0 1 / 1 0' | thsom-extract -p summary | grep '^Periodic.* 2 steps'
	awk 'BEGIN { for (i = 0; i < 200; i++) print i % 2 * 6 - 3 }' | thsom-train -q -g 4x4 |
		thsom-extract -p summary | grep '^Unused'
}

@test "the summary of 200 states in 500 columns fits one screen" {
	awk 'BEGIN {
		print "# S"
		for (i = 0; i < 200; i++) for (j = 0; j < 500; j++) printf "%g%s", rand(), j < 499 ? " " : "\n"
		print "\n\n# A"
		for (i = 0; i < 200; i++) for (k = 0; k < 200; k++) printf ".005%s", k < 199 ? " " : "\n"
	}' | thsom-extract -p summary >screen
	awk 'length > 100 || NR > 30 { exit 1 }' screen
	grep 'of 200 states' screen
	grep 'of 500 columns' screen
}

@test "dot drops faint edges, but keeps a slow state's only way out" {
	lines_of '.5 .499 .001 / 0 .9999 .0001 / 1 0 0' | thsom-extract -p dot >graph
	[ "$(awk '/->/ { printf "%s%s ", $1, $3 }' graph)" = '00 01 11 12 20 ' ]
}

@test "dot renders, and names stay text" {
	needs dot
	thsom-extract -p dot "$CHAINS/cloud16.mc" | dot -Tsvg >picture
	[ "$(grep -c 'class="node"' picture)" = 16 ]
	awkward_names | thsom-extract -p dot | dot -Tsvg >picture
	grep -F '>back\N<' picture
	grep -F '>50%&lt;b&gt;&amp;<' picture
}

@test "gnuplot renders both figures for any columns without a warning" {
	needs gnuplot
	echo 1 >single.mc
	printf '# S\n1e15 1e-30\n1.000000001e15 3e-30\n\n\n# A\n0 1\n1 0\n' >far.mc
	printf '# S\n1 2 3\n2 4 6\n\n\n# A\n0 1\n1 0\n' >line.mc
	for chain in "$CHAINS"/{paper,levels,aliased,units}.mc single.mc far.mc line.mc; do
		for item in gnuplot voronoi; do
			thsom-extract -p $item "$chain" >script
			run -1 grep -E '^set (term|output)' script
			render <script >picture
			grep -q '>0<' picture
		done
	done
}

@test "names stay text in gnuplot" {
	needs gnuplot
	for item in gnuplot voronoi; do
		awkward_names | thsom-extract -p $item | render >picture
		# shellcheck disable=SC2016
		for name in '`touch ran`' @macro 'a_b^{c}' "it's" 'back\N' '50%&lt;b>&amp;'; do
			grep -qF ">$name<" picture
		done
		# shellcheck disable=SC2016
		{ echo '"`touch ran`","x_1 @y"'; mcgen -n 200 "$CHAINS/paper.mc" | tr ' ' ,; } |
			thsom-train -q -k 4 | thsom-extract -p $item | render >picture
		grep -qF '>x_1 @y<' picture
		[ ! -e ran ]
	done
}

@test "snapshots get a panel each, with their last inputs" {
	mcgen -n 200 "$CHAINS/paper.mc" | thsom-train -q --rule paper --snapshots 0,10,100,200 |
		thsom-extract -q -p gnuplot >script
	[ "$(awk '/^set title .after/ { printf "%s ", $4 }' script)" = '0 10 100 200 ' ]
	[ "$(grep -c 'point pt' script)" = 30 ]
	needs gnuplot
	render <script >picture
}

@test "in voronoi the likely successor's region grows" {
	# Levels 0 and 1 with deviation 0.3 meet at 0.5 + 0.09 ln 9 = 0.698 after state 0.
	printf '# S\n0\n1\n\n\n# A\n.9 .1\n.1 .9\n\n\n# noise\n.3\n' | thsom-extract -p voronoi |
		borders | near .003 '.698 / .302'
}

@test "under the paper's rule the regions follow equation 1" {
	# After neuron 0, -x = -(1 - x) + 0.4 at x = 0.3.
	printf '# W\n0\n1\n\n\n# M\n0 .4\n.4 0\n' >start
	lines_of '0 / 1' | thsom-train -q --rule paper --raw -g 2 --from start --snapshots 0 |
		thsom-extract -p voronoi | borders |
		near .003 '.3 / .7'
}

@test "voronoi stays small with many states, and --source chooses its panels" {
	thsom-extract -p voronoi "$CHAINS/cloud64.mc" >script 2>notice
	grep '9 most visited of 64' notice
	[ "$(wc -c <script)" -lt 200000 ]
	[ "$(thsom-extract -p voronoi --source 3,40-41 "$CHAINS/cloud64.mc" | grep -c '^plot')" = 3 ]
}

@test "the summary and the graph show a spread that tells states apart, and times by the clock" {
	printf '# S\nspeed load\n5 0\n5 0\n\n\n# A\n.99 .01\n.1 .9\n\n\n# noise\n1 1\n1 4\n' >chain
	thsom-extract -p summary --dt 30s chain | tr -s ' ' >screen
	grep -x 'state speed load sd(load) share dwell moves on to' screen
	grep -x ' 0 5.00 0 1.00 90.9% 50 min 1 (0.01)' screen
	thsom-extract -p dot --dt 30s chain | grep -F '"1" + "\n" + "sd(load) 4.00" + "\n" + "9.1%, dwell 5 min"'
}

@test "of many columns, the summary keeps those that differ" {
	awk 'BEGIN { print "# S"; for (i = 0; i < 2; i++) for (j = 1; j <= 60; j++) printf "%d%s", j == 47 && i, j < 60 ? " " : "\n"
		print "# A\n.5 .5\n.5 .5\n# noise\n.1" }' | thsom-extract -p summary | grep 'col47  share'
}

@test "the summary says where sequences end" {
	lines_of 'home / cart / buy // home / cart // home // home' | thsom-train -q | thsom-extract -q -p summary |
		grep -Fx 'The 4 sequences end in home (50.0%), buy (25.0%), cart (25.0%).'
}

@test "no picture draws a move that was never seen" {
	lines_of 'a / b / a / b / c' | thsom-train -q >model
	[ "$(thsom-extract -q -p dot model | awk '/->/ { printf "%s%s ", $1, $3 }')" = '01 10 12 ' ]
	[ "$(thsom-extract -q -p gnuplot model | grep -c 'set arrow.*filled')" = 3 ]
}

@test "the summary and the graph give the period of states that differ only in that" {
	awk 'BEGIN { srand(1); print "x,tone"; for (t = 0; t < 6000; t++)
		printf "%.3f,%s\n", sin(t * 6.2832 / (t % 2000 < 1000 ? 40 : 12)) + rand() / 10, t % 2000 < 1000 ? "deep" : "high" }' |
		thsom-train -q --label tone >model
	thsom-extract -p summary model | awk '$1 == "deep" || $1 == "high" { print $3 }' | near 1 '40 / 12'
	thsom-extract -p dot --dt 1ms model | grep -E '"high" .*"period 1[12][.0-9]* ms"'
}

@test "the summary gives the period of hum" {
	"$BATS_TEST_DIRNAME/bench/signal" hum 30000 | thsom-train -q --dt 0.1ms | thsom-extract -p summary |
		grep 'baseline of col1 holds hum with a period of 20 ms (50'
}

@test "the summary gives times in a clock's units, and says when they are rough" {
	awk 'BEGIN { print "time,page"; for (i = 0; i < 200; i++) print i * 5 "," (i % 8 < 4 ? "a" : "b") }' |
		thsom-train -q -c page | thsom-extract -p summary | grep -E '^ +a +50.0% +20.00 '
	awk 'BEGIN { srand(1); print "time,page"; for (i = 0; i < 200; i++) print (t += 1 + int(9 * rand())) "," (i % 8 < 4 ? "a" : "b") }' |
		thsom-train -q -c page --end exit | thsom-extract -p summary >screen
	grep 'learnt from 200 rows' screen
	grep 'on average, so times are rough' screen
}
