#!/usr/bin/env bats
load helpers

A='# A / .9 .1 / .5 .5'

# bad TEXT 'a / b' passes if that chain is refused with TEXT.
bad() {
	lines_of "$2" >chain
	refuses 1 "$1" mcgen chain
}

# block NAME 'a / b' prints a block of that chain as it was understood, on one line.
block() {
	lines_of "$2" | thsom-extract -p "$1" | xargs
}

@test "a chain reads the same however it was saved" {
	chain=$CHAINS/paper.mc
	mcgen "$chain" >expected
	sed 's/$/\r/' "$chain" | mcgen | cmp - expected
	tr '\n' '\r' <"$chain" | mcgen | cmp - expected
	{ printf '\xef\xbb\xbf' && tail -n +3 "$chain"; } | mcgen | cmp - expected
	printf %s "$(grep . "$chain")" | mcgen | cmp - expected
	cat -s "$chain" | sed 's/^# \(.\)$/  #\1 : a remark/' | mcgen | cmp - expected
	sed '/^#/!s/ /,/g; /^#/s/$/,,/; s/^$/,,/' "$chain" | mcgen | cmp - expected
	sed '/^#/!s/ /;/g; /^#/!s/\./,/g' "$chain" | mcgen | cmp - expected
	sed 's/^0 1$/# scale: metres\n&/' "$chain" | mcgen | cmp - expected
}

@test "a bare matrix may be a CSV with a header and row names" {
	[ "$(block A ',dry,wet / dry,.9,.1 / wet,.5,.5')" = '0.9 0.1 0.5 0.5' ]
}

@test "rounded rows are rescaled, up to 0.02 from 1" {
	[ "$(block A '.49 .49 / .51 .51')" = '0.5 0.5 0.5 0.5' ]
	lines_of '.333 .333 .333 / .333 .333 .333 / .333 .333 .333' | mcgen >/dev/null
	bad 'chain:1: this row of A sums to 0.97, not 1' '.48 .49 / .5 .5'
}

@test "a wrong row is named by line and sum" {
	bad 'chain:2: this row of A sums to 0.7, not 1' '0.6 0.4 / 0.2 0.5'
	bad 'chain:6: this row of A sums to 0, not 1' '# title / # A / 1 0 / / # stuck here / 0 0'
	bad 'sums to 1.4, not 1; its columns do, so try matfmt -t' '.9 .5 / .1 .5'
	bad 'chain:5: I sums to 2, not 1' "$A / # I / 1 1"
}

@test "what is not a probability is refused, naming its line" {
	for row in 'nan 1' 'inf 0' '1.2 -0.2' 'NA 1' '.5 O.5' '1'; do
		bad chain:2: ".5 .5 / $row"
	done
}

@test "blocks of the wrong shape are refused" {
	bad 'A must be square' '.5 .5'
	bad 'chain:5: S has 3 rows of 1, expected 2 of 1' "$A / # S / 1 / 2 / 3"
	bad 'chain:5: I has 1 row of 3' "$A / # I / .2 .3 .5"
	bad 'chain:5: noise has 1 row of 3' "$A / # noise / 1 2 3"
	bad 'negative' "$A / # noise / -1"
	bad 'chain:5:' "$A / # noise / 1 x"
	bad 'whole number' "$A / # lag / 1.5"
}

@test "noise is one number, one row or a row per state, and an ambiguous column is refused" {
	wide="$A / # S / 0 0 0 / 1 1 1 / # noise"
	[ "$(block noise "$wide / 7")" = '7 7 7 7 7 7' ]
	[ "$(block noise "$wide / 1 2 3")" = '1 2 3 1 2 3' ]
	[ "$(block noise "$wide / 1 / 2")" = '1 1 1 2 2 2' ]
	[ "$(block noise "$A / # S / 0 0 / 1 1 / # noise / 1 2")" = '1 2 1 2' ]
	bad 'per state or per column' "$A / # S / 0 0 / 1 1 / # noise / 1 / 2"
}

@test "S, I and noise of one column may be a row or a column" {
	lines_of "$A / # S / 3 4 / # I / .2 .8 / # noise / 1 2" | mcgen >row
	lines_of "$A / # S / 3 / 4 / # I / .2 / .8 / # noise / 1 / 2" | mcgen | cmp - row
}

@test "a covariance must be one, and cannot come with noise" {
	one='# A / 1 / # S / 0 0 / # covariance'
	bad 'chain:6: the covariance of state 0 is not symmetric' "$one / 1 .5 / 0 1"
	bad 'not positive semidefinite' "$one / 1 2 / 2 1"
	bad 'not positive semidefinite' "$one / 0 1 / 1 1"
	bad 'not both' "$one / 1 0 / 0 1 / # noise / 1"
}

@test "names are one different word for each state" {
	for names in 'a b' 'a, b' '"a";"b"' 'a / b'; do
		[ "$(block names "$A / # names / $names")" = 'a b' ]
	done
	bad 'a word for each of the 2 states' "$A / # names / a b c"
	bad 'two states are named "a"' "$A / # names / a a"
}

@test "doubled, empty, misspelt and missing blocks are refused" {
	bad 'chain:4: a second block A; the first is at line 1' "$A / $A"
	bad 'chain:4: block noise is empty' "$A / # noise"
	bad 'chain:6: this line is outside any block' "$A / / # Noise / .1 .1"
	bad 'chain:6: this line is outside any block' "$A / / / .1 .1"
	bad 'block A is missing' '# S / 1'
	bad 'empty' '# nothing'
	refuses 1 'No such file' mcgen absent.mc
	refuses 1 'Is a directory' mcgen .
}

@test "endless, binary and oversized input is refused" {
	refuses 1 'the limit is 4096' bash -c 'yes 1 2>/dev/null | mcgen'
	refuses 1 'too many blank lines' bash -c 'yes "#" 2>/dev/null | mcgen'
	refuses 1 iconv mcgen /dev/zero
	bad '4097 states, but the limit is 4096' "$(seq -s ' ' 4097)"
	bad '10001 columns, but the limit is 10000' "# A / 1 / # S / $(seq -s ' ' 10001)"
	bad 'covariance must have 9999 rows' "# A / 1 / # S / $(seq -s ' ' 9999) / # covariance / 1"
}

@test "a printed chain keeps its names, lag and column names" {
	lines_of "$A / # names / \"a #1\" \"# A\" / # lag / 3" | thsom-extract >first
	thsom-extract first | cmp - first
	[ "$(matfmt -b lag first)" = 3 ]
	grep -Fx '"# A"' first
	lines_of "$A / # S / wait,\"x, y\" / 1,2 / 3,4" | thsom-extract | thsom-extract >second
	grep -Fx '# column-names: wait "x, y"' second
}

@test "random chains read back at any number of decimals" {
	for seed in 1 2 3 4 5 6; do
		awk -v seed=$seed 'BEGIN {
			srand(seed); n = seed^3
			print "# A"
			for (i = 0; i < n; i++) {
				for (sum = k = 0; k < n; k++) sum += p[k] = rand()^seed
				for (k = 0; k < n; k++) printf "%.9f%s", p[k] / sum, k + 1 < n ? " " : "\n"
			}
			print "# S"
			for (i = 0; i < n; i++) print rand(), rand()
			print "# covariance"
			for (i = 0; i < n; i++) { a = rand(); b = rand(); print a^2, a * b "\n" a * b, b^2 }
		}' >chain
		for digits in 0 1 2 4; do
			thsom-extract -d $digits chain | thsom-extract -p A |
				matfmt --diff <(matfmt -b A chain) --tol 1.1e-$digits
		done
	done
}

@test "labels name the states, and match the columns to the rows" {
	local form

	for form in ',wet,dry / dry,.1,.9 / wet,.3,.7' 'state wet dry / dry .1 .9 / wet .3 .7' \
		'wet dry / dry .1 .9 / wet .3 .7' 'dry .9 .1 / wet .7 .3'; do
		lines_of "$form" >chain
		thsom-extract -p A chain | near 0 '.9 .1 / .7 .3'
		[ "$(thsom-extract -p names chain | xargs)" = 'dry wet' ]
	done
	for form in '"","2","1" / "1",.1,.9 / "2",.3,.7' ',2,1 / 1,.1,.9 / 2,.3,.7' '"2" "1" / "1" .1 .9 / "2" .3 .7' \
		'from,2,1 / 1,.1,.9 / 2,.3,.7'; do
		lines_of "$form" >chain
		thsom-extract -p A chain | near 0 '.9 .1 / .7 .3'
		[ "$(thsom-extract -p names chain | xargs)" = '1 2' ]
	done
	refuses 1 'the same labels' thsom-extract <(lines_of ',wet,fog / dry,.1,.9 / wet,.3,.7')
}
