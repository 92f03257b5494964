#!/usr/bin/env bats
load helpers

# moves prints the transition matrix counted from a column of N state numbers.
moves() {
	awk -v n="$1" 'NR > 1 { c[last, $1]++; sum[last]++ } { last = $1 } END {
		for (i = 0; i < n; i++)
			for (k = 0; k < n; k++)
				printf "%.4f%s", c[i, k] / sum[i], k + 1 < n ? " " : "\n"
	}'
}

@test "mcgen writes 1000 rows unless told, and takes 1e4 and 0" {
	[ "$(mcgen "$CHAINS/paper.mc" | wc -l)" -eq 1000 ]
	[ "$(mcgen -n 1e4 "$CHAINS/paper.mc" | wc -l)" -eq 10000 ]
	[ "$(mcgen -n 0 --sequences 3 "$CHAINS/paper.mc" | wc -c)" -eq 0 ]
}

@test "mcgen walks a bare matrix by state number, from --start" {
	[ "$(lines_of '0 1 0 / 0 0 1 / 1 0 0' | mcgen -n 5 --start 1 | xargs)" = '1 2 0 1 2' ]
}

@test "mcgen moves as often as A says, and never where it says 0" {
	A='.5 .3 .15 .05 0 / 0 0 0 0 1 / .2 .2 .2 .2 .2 / .01 .9 .03 .03 .03 / .3 0 .4 .3 0'
	lines_of "$A" | mcgen -n 300000 >walk
	moves 5 <walk | near 0.01 "$A"
	awk '(last == 0 && $1 == 4 || last == 4 && $1 % 3 == 1) && NR > 1 { exit 1 } { last = $1 }' walk
}

@test "mcgen opens sequences by I, with one blank line between them" {
	lines_of '# A / 1 0 / 0 1 / # I / .25 .75' >chain
	[ "$(mcgen -n 2 --sequences 3 --start 1 chain | tr '\n' /)" = 1/1//1/1//1/1/ ]
	mcgen -n 1 --sequences 20000 chain | awk 'NF { n++; sum += $1 } END { print sum / n }' | near 0.01 .75
}

@test "mcgen's noise is Gaussian into the tails, and independent from row to row" {
	mcgen -n 500000 --noise 1 <<<1 | awk '{ s += $1; v += $1^2; k += $1^4; r += $1 * last; last = $1
		tail += $1^2 > 3.7^2 } END { print s / NR, v / NR, k / NR / 10, r / NR, tail / NR * 100 }' |
		near 0.006 '0 1 .3 0 .0216'
}

@test "mcgen draws from a covariance, even a singular one" {
	lines_of '# A / 1 / # S / 0 0 0 / # covariance / 1 -.6 1 / -.6 2 -.6 / 1 -.6 1' | mcgen -n 200000 |
		awk '$1 != $3 { exit 1 } { a += $1^2; b += $1 * $2; c += $2^2 } END { print a / NR, b / NR, c / NR }' |
		near 0.02 '1 -.6 2'
}

@test "mcgen takes the same path whatever the noise, and --with-state shows it" {
	mcgen --with-state --noise 0 "$CHAINS/paper.mc" >clean
	[ "$(sort -u clean | xargs)" = '0 0 0 1 0 1 2 1 1 3 1 0' ]
	mcgen --with-state "$CHAINS/paper.mc" | matfmt --diff clean --tol 0.12
	mcgen --with-state "$CHAINS/paper.mc" | cut -d ' ' -f 2- | cmp - <(mcgen "$CHAINS/paper.mc")
}

@test "mcgen gives the same bytes with any number of threads, and others with another seed" {
	mcgen -n 70000 --sequences 2 -j 1 "$CHAINS/paper.mc" >one
	mcgen -n 70000 --sequences 2 -j 7 <"$CHAINS/paper.mc" | cmp - one
	mcgen -n 70000 --sequences 2 -s 2 "$CHAINS/paper.mc" >other
	run -1 cmp -s one other
}

@test "a shorter run of mcgen is the start of an endless one" {
	mcgen -n 140000 "$CHAINS/paper.mc" | cmp - <(mcgen -n inf "$CHAINS/paper.mc" | head -n 140000)
}

@test "an endless mcgen stops at a full disk, and at a closed pipe even if SIGPIPE is ignored" {
	refuses 1 'No space left' bash -c 'mcgen -n inf <<<1 >/dev/full'
	refuses 1 'Broken pipe' bash -o pipefail -c 'trap "" PIPE; mcgen -n inf <<<1 | true'
}

@test "mcgen's default digits resolve the noise at any offset and scale" {
	for chain in '# S / 1e9 / # noise / .05' '# S / 1e-20 / # noise / 1e-29'; do
		[ "$(lines_of "$chain / # A / 1" | mcgen | sort -u | wc -l)" -gt 100 ]
	done
	[ "$(lines_of '# S / 1e9 / # A / 1' | mcgen --noise .001 | sort -u | wc -l)" -gt 100 ]
	[ "$(lines_of '# S / 1e9 1000000001 / # A / 0 1 / 1 0' | mcgen | sort -u | wc -l)" -eq 2 ]
	[ "$(lines_of '# S / 1.23456 / # A / 1' | mcgen -n 1 -d 2)" = 1.23 ]
}

@test "mcgen writes symbols, quoted where they must be, and starts at one by name" {
	lines_of '# names / dry "light rain" / # A / 0 1 / 1 0' >chain
	[ "$(mcgen -n 2 --start 'light rain' --with-state chain)" = $'1 "light rain"\n0 dry' ]
	refuses 2 'chain of symbols' mcgen --noise 1 chain
}

@test "mcgen refuses options that make no sense" {
	for options in '-n -1' '-n 1.5' '-n x' '--noise -1' '--noise nan' '--sequences 0' '--start 4' \
		'-d 99' '-s x' '-n inf --sequences 2' other.mc; do
		# shellcheck disable=SC2086
		refuses 2 'mcgen: ' mcgen $options "$CHAINS/paper.mc"
	done
}
