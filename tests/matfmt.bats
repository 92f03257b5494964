#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr

load helpers

# gives 'a b / c d' 'e f' OPTION... passes if matfmt makes the second of the first, in plain form.
gives() {
	diff <(lines_of "$1" | matfmt --to plain "${@:3}") <(lines_of "$2")
}

# Numbers of every size and length, with many that lie on a tie or beside one.
awkward_numbers() {
	awk -v seed="$1" 'BEGIN { srand(seed); for (i = 0; i < 6000; i++) {
		x = (rand() - 0.5) * 10 ^ int(rand() * 40 - 20); d = int(rand() * 20)
		printf i % 3 == 0 ? "%." d "e\n" : i % 3 == 1 ? "%." d "f\n" : "%." (d % 6 + 1) "f5\n", x } }'
}

LABELLED='from p q / dry 0.5 -12.25 / wet 100 3'

@test "numbers and their headers go right, words left, and it reads back the same" {
	lines_of "$LABELLED" | matfmt >out
	diff out - <<-'END'
		from    p       q
		dry   0.5  -12.25
		wet   100       3
	END
	matfmt out | cmp - out
	matfmt --to plain out | cmp - <(lines_of "$LABELLED")
}

@test "columns line up by the width of characters, not their bytes" {
	[ "$(printf 'été 1\n日本 2\nabcde 3\n' | matfmt)" = $'été    1\n日本   2\nabcde  3' ]
}

@test "a field that is not computed keeps its spelling" {
	gives '1.50 +2 1D3 / 007 NA 0.12345678901234567890' '1.50 +2 1D3 / 007 NA 0.12345678901234567890'
	gives 'a b c / x 1.26 NA / y inf 2' 'a b c / x 1.3 NA / y inf 2.0' -d 1
}

@test "-d agrees with strtod and printf" {
	local digits

	awkward_numbers 1 >data
	for digits in 0 1 3 6 9 17 30; do
		awk "{ printf \"%.${digits}f\\n\", \$1 }" data | cmp - <(matfmt --to plain -d $digits data)
	done
}

@test "computed numbers agree with printf's %g" {
	awkward_numbers 2 | awk '$1 + 0 != 0 { sub(/^-/, ""); print $1, "-" $1 }' >data
	matfmt --to plain --normalise rows data | cmp - <(awk '{ printf "%g %g\n", $1, $2 }' data)
}

@test "transposing twice changes nothing" {
	local shape

	for shape in 1 3 1000 6000; do
		awkward_numbers $shape | awk -v n=$shape '{ printf "%s%s", $1, NR % n ? " " : "\n" }' >data
		matfmt -t data | matfmt -t --to plain | cmp - data
	done
	lines_of "$LABELLED" | matfmt -t | matfmt -t --to plain | cmp - <(lines_of "$LABELLED")
}

@test "-c takes numbers, ranges and names, in any order" {
	gives '1 2 3 4' '4 1 2 1' -c 4,1-2,1
	gives '1 2 3 4' '3 4' -c 3-
	gives "$LABELLED" 'q from / -12.25 dry / 3 wet' -c q,from
	refuses 1 'no column 5' matfmt -c 5 <<<'1 2'
	refuses 1 'no column is named "x"' matfmt -c x <<<'1 2'
	refuses 2 -c/--columns matfmt -c 0 <<<'1 2'
}

@test "--normalise scales rows or columns, and passes over what is missing" {
	gives '1 3 / 0 0 / NA 2' '0.25 0.75 / 0 0 / NA 1' --normalise rows
	gives 'a b / 1 3 / 3 1' 'a b / 0.25 0.75 / 0.75 0.25' --normalize columns
	gives '1 7 / 2 7 / 5 7' '0 0 / 0.25 0 / 1 0' --normalise range
	gives '1e300 0.1 / 3e300 0.1' '-1 0 / 1 0' --normalise z
	gives '1 1 / 3 1' '0.25 0.75 / 0.5 0.5' -t --normalise rows
	refuses 1 '<stdin>:2: field 2: not a number: "0.x"' matfmt --normalise z <<<$'1 2\n3 0.x'
}

@test "--embed stays within a sequence, however long" {
	gives '1 / 2 / 3 / / 4 / 5' '2 1 / 3 2 / / 5 4' --embed 2
	seq 300000 | matfmt --embed 3 --to plain |
		awk '$1 != NR + 2 || $2 != NR + 1 || $3 != NR { exit 1 } END { exit NR != 299998 }'
}

@test "blank lines and the ends of files stay between sequences" {
	printf 'a,b\n1,2\n\n3,4\n' >data
	matfmt --to plain data data | cmp - <(lines_of 'a b / 1 2 / / 3 4 / / 1 2 / / 3 4')
}

@test "a chain stays the same chain" {
	local form

	printf '# names\n007\n"a b"\n# A: moves\n.5 .5\n.25 .75\n' >words.mc
	for chain in "$CHAINS/paper.mc" words.mc; do
		for form in --digits=3 --to=plain --to=csv; do
			matfmt $form "$chain" | mcgen -n 50 | cmp - <(mcgen -n 50 "$chain")
		done
	done
}

@test "-b takes one block" {
	matfmt -b I "$CHAINS/paper.mc" | near 0 '1 0 0 0'
	refuses 1 'no block W' matfmt -b W "$CHAINS/paper.mc"
}

@test "--diff prints the largest difference and judges it" {
	lines_of '1 2 / inf nan' >a
	run -0 matfmt --diff a <<<$'x,y\n1.0,2\nInf,NA'
	[ "$output" = 0 ]
	run -0 matfmt --diff a --tol 0.1 <<<$'1.1 2\ninf nan'
	[ "$output" = 0.1 ]
	run -1 matfmt --diff a --tol 0.09 <<<$'1.1 2\ninf nan'
	run -1 matfmt --diff a --tol 9 <<<$'1 2\ninf 0'
	[ "$output" = inf ]
	run -1 matfmt --diff a --tol 9 <<<$'1 2\n-inf nan'
	refuses 1 'the shapes differ: 1 x 2, but a is 2 x 2' matfmt --diff a <<<'1 2'
	refuses 1 'the shapes differ' matfmt --diff a </dev/null
	run -0 matfmt -b A --diff "$CHAINS/paper.mc" "$CHAINS/paper.mc"
}

@test "words stay text in every form" {
	printf 'name,v\n=1+1,-2\n"a|b_c, d",\n' >data
	[ "$(matfmt --to csv data)" = $'name,v\n\'=1+1,-2\n"a|b_c, d",' ]
	[ "$(matfmt --to tsv data | sed -n 2p)" = $'\'=1+1\t-2' ]
	diff <(matfmt --to markdown data) - <<-'END'
		| name       |   v |
		| ---------- | --: |
		| =1+1       |  -2 |
		| a\|b\_c, d |     |
	END
	diff <(matfmt --to latex data | tr -s ' ') - <<-'END'
		\begin{tabular}{lr}
		name & v \\
		\hline
		=1+1 & -2 \\
		a\textbar{}b\_c, d & \\
		\end{tabular}
	END
}

@test "heat shades from white to black" {
	[[ $(matfmt --to heat <<<'0 1') == *'48;5;255m 0 '*'48;5;232m 1 '* ]]
}

@test "--to plain answers a live pipe" {
	mkfifo rows answers
	matfmt --to plain -d 1 <rows >answers 3>&- &
	exec 7>rows 8<answers
	echo 1,2 >&7
	read -rt 20 answer <&8
	exec 7>&- 8<&-
	[ "$answer" = '1.0 2.0' ]
}

@test "matfmt points at the short row" {
	run -1 --separate-stderr matfmt - <<<$'1 2\n3'
	[ "$stderr" = "matfmt: <stdin>:2: expected 2 fields, found 1" ]
	[ -z "$output" ]
}

@test "misuse and a full disk are failures" {
	refuses 2 '--tol needs --diff' matfmt --tol 1 /dev/null
	refuses 2 'one of plain' matfmt --to html /dev/null
	refuses 1 'No space left' bash -c 'echo 1 | matfmt >/dev/full'
}

@test "only a chain's own headings end a table" {
	[ "$(lines_of '1 / 2 / # scale: metres / 3 / 5' | matfmt --normalise range | grep -v '#' | xargs)" = '0 0.25 0.5 1' ]
	mcgen -n 99 "$CHAINS/paper.mc" | thsom-train -q -k 4 >model
	matfmt --to plain model | cmp - model
}

@test "a header that comes again ends a sequence" {
	gives 'a,b / 1,2 / 3,4 / a,b / 5,6 / 7,8' 'a b a-1 b-1 / 3 4 1 2 / / 7 8 5 6' --embed 2
	gives 'a / 1 / 3 / a / 5 / 7' 'a a-1 / 3 1 / / 7 5' --embed 2
}

@test "a later file's columns are matched by name" {
	lines_of 'a b / 1 2' >one
	lines_of 'b a / 4 3' >two
	matfmt --to plain one two | cmp - <(lines_of 'a b / 1 2 / / 3 4')
}

@test "words and numbers come back from CSV as they were, and LaTeX keeps its hyphens" {
	printf '%s\n' 'w x' '-/- 1' '=A1 2' "\"'=A1\" 3" "\"@bo'\" 4" >data
	matfmt --to csv data | matfmt --to plain | cmp - data
	matfmt --to tsv data | matfmt --to plain | cmp - data
	[ "$(matfmt --to csv <<<'1.0D+00 -2.50000000000000000d-1')" = 1.0E+00,-2.50000000000000000e-1 ]
	[ "$(matfmt --to latex <<<'a--b 1' | sed -n 2p)" = "a-{}-b & 1 \\\\" ]
}

@test "--by and --gap group the rows into sequences" {
	local log='user t page / al 1 home / bo 2 home / al 3 cart / bo 4 quit / al 50 home / al 51 buy'

	gives "$log" 'page / home / cart / / home / quit / / home / buy' --by user --gap 10 -c page
	gives "$log" 'page page-1 / cart home / home cart / buy home / / quit home' --by user --time none -c page --embed 2
	gives '1 / 2 / / 3' '2 1 / 3 2' --join --embed 2
}

@test "--missing values are not computed with" {
	gives '0 / -999 / ERR / 4' '0 / NA / NA / 1' --missing -999,ERR --normalise range
}
