#!/usr/bin/env bats
# The sequence format, through the programs that read it.
# shellcheck disable=SC2154 # run sets stderr

load helpers

# saved FORMAT writes the file "data" by printf.
saved() {
	# shellcheck disable=SC2059
	printf -- "$1" >data
}

# reads FORMAT 'a b / c d' [OPTION...] passes if training and then prediction take those rows.
reads() {
	saved "$1"
	echo "reading: $1"
	thsom-train -k 1 "${@:3}" data >model 2>notices
	thsom-predict -q -p input model data | near 0 "$2"
}

# rejects FORMAT MESSAGE [OPTION...]
rejects() {
	saved "$1"
	refuses 1 "$2" thsom-train -k 1 "${@:3}" data
}

ROWS='1.5 2 / 0.5 4 / 1 3'

@test "any separator, line end and padding gives the same rows" {
	local form

	for form in '1.5\t2\n0.5\t4\n1\t3\n' '1.5,2\r\n0.5,4\r\n1,3\r\n' '1.5;2\r0.5;4\r1;3' \
		'  1.5   2 \n\t0.5 \t4\n1 3' '1.5, 2\n0.5 ,4\n1,\t3\n' '1.5|2\n0.5|4\n1|3\n' \
		'\xef\xbb\xbf"1.5","2"\n"0.5","4"\n"1","3"\n' '1.5,2,\n0.5,4,\n1,3\n' \
		'a,b\n1.5,2,\n0.5,4,\n1,3,\n' 'a,b,\n1.5,2,\n0.5,4,\n1,3,\n' \
		'+15D-1 2.\n.5 4E0\n1.000000000000000000e+00 0.3d+01\n' \
		'%% a\n@ b\n1.5 2 # c\n# d\n0.5 4#e\n1 3\n'; do
		reads "$form" "$ROWS"
	done
}

@test "decimal commas are read beside semicolons, tabs, blanks and quotes" {
	local form

	for form in '1,5;2\n0,5;4\n1;3\n' '1,5\t2\n0,5\t4\n1\t3\n' '1,5 2,0\n0,5 4\n1 3\n' \
		'"1,5",2\n"0,5",4\n1,3\n' '1,500\t2\n0,500\t4\n1\t3\n'; do
		reads "$form" "$ROWS"
	done
	reads 'x\n1,5\n0,25\n3\n' '1.5 / 0.25 / 3'
	grep -q 'decimal comma' notices
}

@test "marks that may group thousands get a message" {
	rejects '1,234\t5\n2,345\t6\n' 'data:1: the mark in "1,234" may be'
	rejects '1.234;5\n2,5;6\n' 'data:1: the mark in "1.234" may be'
	rejects 'a;b\n1.234,5;5\n2.345,5;6\n' 'field 1: not a number: "1.234,5" (remove the thousands'
	rejects 'a,b\n2024-01-01 10:00,1 234\n2024-01-01 11:00,2 345\n' 'remove the thousands'
	rejects '1.5 2\n1,5 3\n' 'data:2: field 1: not a number: "1,5"'
	reads '2.125;5\n1.125;6\n' '2.125 5 / 1.125 6'
	grep -q 'not as a thousands separator' notices
}

@test "titles, units and comments above the rows leave the right names" {
	local top

	for top in 'a,b' 'My log\n\n\na,b' 'Run 3, of 4\nRate,100\na,b' 'Title,\n,\na,b' 'a,b\ns,m/s' \
		'# a b' '#! FIELDS a b\n#! SET c d' '@ xaxis label "a"\n@ s0 legend "b"'; do
		reads "$top\n1.5,2\n0.5,4\n1,3\n" "$ROWS"
		reads "$top\n1.5,2\n0.5,4\n1,3\n" '2 1.5 / 4 0.5 / 3 1' -c b,a
	done
}

@test "a title is not mistaken for a header above row names" {
	reads 'Readings\n1.5 2\n0.5 4\n1 3\n' "$ROWS"
}

@test "a passed line that holds numbers gets a notice" {
	reads 'Run 3 of 4\n1.5 2\n0.5 4\n1 3\n' "$ROWS"
	grep -q 'data:1: passed over 1 line' notices
}

@test "row names, dates and text are left out" {
	local form

	for form in '"a" "b"\n"7" 1.5 2\n"3" 0.5 4\n"5" 1 3\n' ',a,b\n7,1.5,2\n3,0.5,4\n5,1,3\n' \
		',0,1\n0,1.5,2\n1,0.5,4\n2,1,3\n' 'a b\n1 1.5 2\n2 0.5 4\n3 1 3\n' \
		'2024-01-31 10:00 1.5 2\n2024-01-31 11:00 0.5 4\n2024-01-31 12:00 1 3\n' \
		'5 Jan 2024,1.5,2\n6 Jan 2024,0.5,4\n7 Jan 2024,1,3\n' \
		'a,b,note\n1.5,2,\n0.5,4,"wet, ""very"""\n1,3,item #3\n' 'a,b,c\n1.5,2,\n0.5,4,\n1,3,\n'; do
		reads "$form" "$ROWS"
		grep -q 'left out' notices
	done
}

@test "true and false in a table are 1 and 0" {
	reads 'a,b\n2,TRUE\n1,false\n3,True\n' '2 1 / 1 0 / 3 1'
}

@test "a missing value is never 0, even in the first row" {
	local gap

	for gap in '' nan NaN NA N/A '?' '#N/A'; do
		reads "$gap,2\n6,4\n$gap,$gap\n6,3\n" '6 2 / 6 4 / 6 3 / 6 3'
	done
}

@test "a typo in the first row makes neither a header nor a column of text" {
	rejects '1 2x\n3 4\n5 6\n' 'data:1: field 2: not a number: "2x"'
	rejects 'a,b\nO.5,2\n3,4\n' 'data:2: field 1: not a number: "O.5"'
	rejects '1.x\n3\n5\n' 'data:1: field 1: not a number: "1.x"'
	rejects 'x,1,oops\ny,3,4\nz,5,6\n' 'data:1: field 3: not a number: "oops"'
}

@test "bad rows are refused by file, line and field" {
	rejects '1 2\n\n# c\n3\n' 'data:4: expected 2 fields, found 1'
	rejects '1,2\r\n3,4,5\r\n' 'data:2: expected 2 fields, found 3'
	rejects '1 2\n3 0x10\n' 'data:2: field 2: not a number: "0x10"'
	rejects '1 2\n-inf 3\n' 'data:2: field 1: infinite value'
	rejects '1 2\n3 1e999\n' 'data:2: field 2: infinite value'
	rejects '1,a\n2,"b\nc\n' 'data:2: field 2: the quote is not closed'
	rejects '2024-01-01,1\n2024-01-02,2\nTotal,3\n' 'data:3: field 1: not a date: "Total"'
}

@test "what is not text is refused" {
	rejects '\xff\xfe1\0 \x002\0\n\0' iconv
	rejects '1 2\n3 \0\n' 'data:2: binary'
	refuses 1 binary thsom-train /dev/zero
	refuses 1 'Is a directory' thsom-train .
}

@test "an endless line is refused, whatever the memory" {
	needs_plain_build
	refuses 1 '<stdin>:1: line longer than the limit of 256 MiB' \
		bash -c 'ulimit -v 600000; tr "\0" 1 </dev/zero 2>&- | thsom-train'
	refuses 1 '<stdin>:1: line too long' bash -c 'ulimit -v 60000; tr "\0" 1 </dev/zero 2>&- | thsom-train'
}

@test "too many columns or symbols are refused" {
	seq -s ' ' 10001 >wide
	refuses 1 'the limit is 10000' thsom-train wide wide
	seq -s ' ' 1000001 >wide
	refuses 1 'wide:1: more than 1000000 fields' thsom-predict "$CHAINS/paper.mc" wide
	seq -f 'w%g' 5000 >words
	refuses 1 'words:4098: more than 4096 distinct symbols' thsom-train words
}

@test "the first fault is the one reported, for any -j" {
	awk 'BEGIN { for (i = 1; i <= 90000; i++) print i % 7, i % 30000 ? 1.5 : "x" }' >data
	refuses 1 'data:30000: field 2' thsom-train -j 1 data
	refuses 1 'data:30000: field 2' thsom-train -j 7 data
}

@test "rows and blank lines survive being cut into pieces" {
	awk 'BEGIN { srand(1); for (i = 0; i < 150000; i++)
		print rand() < 0.05 ? "" : rand() < 0.05 ? "# c" : int(rand() * 999) " " i % 9 }' >data
	head -n 500 data | thsom-train -q -k 1 >model
	grep -v '#' data >expected
	thsom-predict -j 3 -p input model data | cmp - expected
	sed 's/$/\r/' data | dd bs=999 status=none | thsom-predict -p input model | cmp - expected
}

@test "each file has its own layout, but must agree with the first" {
	printf 'a,b\n1,2\n0,4\n' >one
	printf 'b;a\r\n3;1,5\r\n' >two
	thsom-train -q -k 1 one two >model
	[ "$(thsom-predict -p input model one two)" = "$(lines_of '1 2 / 0 4 / / 1.5 3')" ]
	[ "$(cat one one | thsom-predict -p input model)" = "$(lines_of '1 2 / 0 4 / / 1 2 / 0 4')" ]
	echo 1 2 3 >three
	refuses 1 'three:1: found 3 columns, but the first file has 2' thsom-train one three
}

@test "a model takes its own layout, its columns by name, or those columns alone" {
	reads 'day,a,b\nmon,1.5,2\ntue,0.5,4\nwed,1,3\n' "$ROWS"
	printf 'thu,7,8\n' | thsom-predict -p input model | near 0 '7 8'
	printf 'b c a\n8 0 7\n' | thsom-predict -p input model | near 0 '7 8'
	printf '7 8\n' | thsom-predict -p input model | near 0 '7 8'
	refuses 1 'no column is named "b", as in the model' thsom-predict model <<<$'a,c\n7,8'
	refuses 1 'found 4 fields, but the model has 3, of which it uses 2' thsom-predict model <<<'1 2 3 4'
}

@test "a live pipe is answered from its first row, even one with a label and a CR" {
	reads 'day,a,b\nmon,1.5,2\ntue,0.5,4\nwed,1,3\n' "$ROWS"
	mkfifo rows answers
	thsom-predict -p input model <rows >answers 3>&- &
	exec 7>rows 8<answers
	printf 'thu,7,8\r' >&7
	read -rt 20 first <&8
	printf '\nfri,5,6\r\n' >&7
	read -rt 20 second <&8
	exec 7>&- 8<&-
	[ "$first / $second" = '7 8 / 5 6' ]
}

@test "awkward symbols read back as themselves" {
	printf '%s\n' '"NA"' '"#x"' '"%"' '"a,b"' '"light rain"' '"say ""hi"""' 'back\slash' '"NA"' >data
	thsom-train -q data >model
	thsom-predict -p input model data | cmp - data
}

@test "-c picks symbols by name from a table of text" {
	printf 'sky,wind\nlight rain,calm\nsun,gale\nlight rain,calm\n' >data
	refuses 1 'choose it with -c' thsom-train data
	thsom-train -q -c sky data >model
	[ "$(thsom-predict -p input model data)" = $'"light rain"\nsun\n"light rain"' ]
}

@test "a number or a missing value among words does not make titles of them" {
	printf '%s\n' sun rain fog NA sun 3 rain fog sun >data
	thsom-train -q data >model
	[ "$(thsom-predict -p state model data | wc -l)" = 9 ]
	thsom-extract -p names model | sort | cmp - <(lines_of '3 / fog / rain / sun')
	printf 'sky,wind\nfog,calm\nsun,gale\nrain,3\nsun,calm\n' | thsom-train -q -c sky >model
	thsom-extract -p names model | cmp - <(lines_of 'fog / rain / sun')
}

@test "one column with decimal commas and no header is not split unnoticed" {
	reads '1,05\n2,50\n1,25\n' '1 5 / 2 50 / 1 25'
	grep -q 'read as two columns' notices
}

@test "a first row of nothing but separators must fit a chain too" {
	refuses 1 'found 3 columns, but the model has 2' thsom-predict "$CHAINS/paper.mc" <<<',,'
}

# symbols FORMAT 'a|b|c' [OPTION...] passes if training finds just those symbols.
symbols() {
	saved "$1"
	echo "reading: $1"
	thsom-train "${@:3}" data >model 2>notices
	diff <(thsom-extract -q -p names model | sed 's/^"\(.*\)"$/\1/; s/""/"/g' | paste -sd '|' -) - <<<"$2"
}

# named FORMAT 'a b' passes if the model of that file has those column names.
named() {
	saved "$1"
	diff <(thsom-train -q -k 1 data | sed -n 's/^# column-names: //p') - <<<"$2"
}

@test "a cell with blanks in it does not split a table that has commas" {
	local day

	for day in '%d Jan 2024' 'Jan %d 2024' '"January %d, 2024"' 'Mon %d Jan 2024 10:00'; do
		# shellcheck disable=SC2059
		symbols "date,weather\n$(printf "$day,dry\\\\n$day,wet\\\\n$day,dry" 1 2 3)\n" 'dry|wet'
	done
	reads 'room,a,b\nRoom 1 2 A,1.5,2\nRoom 2 3 A,0.5,4\nRoom 3 4 B,1,3\n' "$ROWS"
}

@test "among rows of words, a line that fits the table is a row" {
	local form

	for form in 'who,a,b\nal,1.5,2\n@bo,0.5,4\n%%c,1,3\n' 'who,a,b\n@al,1.5,2\n@bo,0.5,4\n@cy,1,3\n' \
		'#ff0000,1.5,2\n#00ff00,0.5,4\nblue,1,3\n' 'rank,a,b\n#1,1.5,2\n#2,0.5,4\n#3,1,3\n' \
		'who a b\n@al 1.5 2\n# a note\nbo 0.5 4\n#cy 1 3\n' 'who,a,b\nal,1.5,2\n# a, b, c\n# 1,0.5,4\ncy,1,3\n' \
		'who a b\n#al 1.5 2\n#bo 0.5 4\n#cy 1 3\n' \
		'a,b\n#9,9\n1.5,2\n#9,9\n0.5,4\n1,3\n' '#Rate,100\n#Gain,2\n1.5,2\n0.5,4\n1,3\n'; do
		reads "$form" "$ROWS" --by none
	done
	symbols 'sun\n#tag\n# a note\n@bo\nsun\n' '#tag|@bo|sun'
}

@test "valid CSV keeps its hashes and apostrophes" {
	named 'day,# of visits,y\nmon,1,2\ntue,2,3\n' '"# of visits" y'
	symbols 'n,song\n1,Track # 1\n2,Track # 2\n3,Track # 1\n' 'Track # 1|Track # 2' -c song
	symbols 'song,n\nTrack # 1,5\n12 # 2,6\nTrack # 1,7\n' '12 # 2|Track # 1' -c song
	reads "'tis,1.5,2,dogs'\na,0.5,4,b\n'twas,1,3,cats'\n" "$ROWS"
	reads "'a,b',1.5,2\n'c',0.5,4\n'd,e',1,3\n" "$ROWS"
	reads 'a,b\n1.5,2 # one, two\n0.5,4#three\n1,3\n' "$ROWS"
}

@test "a quoted cell may hold line breaks, and quotes as R escapes them" {
	named '"heat\n(C)","wind\r\nspeed"\r\n1,2\r\n3,5\r\n' '"heat (C)" "wind speed"'
	reads 'a,note,b\n1.5,"one\n\n# two, ""3""\n4,5,6",2\n0.5,5" nail,4\n1,6" nail,3\n' "$ROWS"
	rejects 'a,note\n1,"one\ntwo"\nx,three\n2,four\n' 'data:4: field 1: not a number'
	symbols '"x" "w"\n"1" 1 "say \\"hi\\""\n"2" 2 "5\\""\n"3" 1 "a\\", b"\n' '5"|a", b|say "hi"' -c w
	symbols 'w,x\n"C:\\",1\n"a""b",2\n' "C:\\|a\"b" -c w
}

@test "cells over several lines survive being cut into pieces" {
	awk 'BEGIN { srand(1); print "a,note"; for (i = 0; i < 60000; i++)
		printf "%d,\"one\n2,two%s\"\n", rand() * 99, i % 3 ? "" : "\n" }' >data
	thsom-train -q -k 1 data >model
	grep '"one' data | cut -d , -f 1 >expected
	thsom-predict -j 3 -p input model data | cmp - expected
	dd bs=997 status=none <data | thsom-predict -p input model | cmp - expected
}

@test "pandas' stacked headers and NaT are read" {
	named 'Price,Close,Volume\nTicker,XYZ,XYZ\nDate,,\n2024-01-02,1,2\n2024-01-03,3,5\n' 'Close Volume'
	named 'Price,Close\nTicker,XYZ\nDate,\n2024-01-02,1\n2024-01-03,3\n' Close
	named 'Price,Close,Close\nTicker,ABC,XYZ\nDate,,\n2024-01-02,1,2\n2024-01-03,3,5\n' 'ABC XYZ'
	reads 'Price,Close,Volume\nTicker,XYZ,XYZ\nDate,,\n2024-01-02,1,2\n2024-01-03,3,5\n' '2 / 5' -c Volume
	reads 'date,a,b\n2024-01-01,1.5,2\nNaT,0.5,4\n2024-01-03,1,3\n' "$ROWS"
}

@test "simulation packages name their columns in comments" {
	named '#"Step","Potential Energy (kJ/mole)"\n7,2.5\n3,1.5\n' 'Step "Potential Energy (kJ/mole)"'
	named '# phi psi (degrees)\n7 2\n3 1\n' 'phi psi'
	named '# x [nm] y [nm]\n7 2\n3 1\n' 'x y'
	named '@ xaxis label "x"\n@ legend string 0 "Pot"\n7 2\n3 1\n' 'x Pot'
}

@test "a line of just & ends a sequence" {
	reads '@ s0 legend "a"\n1.5 2\n0.5 4\n&\n1 3\n&\n' "$ROWS"
	grep -q 'found 2 sequences' notices
}

@test "names that come again in another order begin a sequence, and are matched" {
	reads '#! FIELDS a b\n1.5 2\n0.5 4\n#! FIELDS b a\n3 1\n' "$ROWS"
	grep -q 'found 2 sequences' notices
	reads 'a,b\n1.5,2\n0.5,4\nb,a\n3,1\n' "$ROWS"
	grep -q 'found 2 sequences' notices
}

@test "PLUMED's bounds give a column its period" {
	saved '#! FIELDS d phi\n#! SET min_phi -pi\n#! SET max_phi pi\n1 2\n3 1\n2 -1\n'
	thsom-train -q -k 1 data | matfmt -b period | near 1e-9 '0 6.283185307179586'
}

@test "NA among symbols gets a notice, and a control character reads back" {
	symbols 'EU\nNA\nAS\nEU\nAS\n' 'AS|EU'
	grep -q 'data:2: took NA as a missing value' notices
	symbols 'home\ncart\nHome\nhome\n' 'Home|cart|home'
	grep -q '"Home" and "home" as different' notices
	symbols 'a\001b\nc\033\na\001b\n' $'a\001b|c\033'
	[ "$(thsom-predict -p state model data | xargs)" = '0 1 0' ]
	rejects 'a\vb\nc\na\vb\n' 'vertical tab'
}

@test "a sequence on each line, or in each cell, is pointed to the recipe" {
	local form

	for form in 'a b c\nb a\nc a b b\n' 'a,b,c\nb,a,c\nc,a,b\n' 'a > b > c\nb > a\n' 'path\na>b>c\nb>a\na>b>c\n'; do
		saved "$form"
		refuses 1 'EXAMPLES in thsom-sequence(5)' thsom-train data
	done
	saved 'user,path\nal,a > b > c\nbo,b > a\n'
	refuses 1 'EXAMPLES in thsom-sequence(5)' thsom-train -c path data
}

@test "every instruction set splits lines alike" {
	local separator

	for separator in ' ' ',' ';' $'\t'; do
		awk -v s="$separator" 'BEGIN { srand(2); for (i = 0; i < 9000; i++) {
			x = (rand() - 0.5) * 10 ^ int(rand() * 12 - 3); r = rand()
			printf "%" int(rand() * 12) "." int(rand() * 13) (r < 0.02 ? "e" : "f") "%s", x, i % 3 < 2 ? s : r < 0.5 ? "\n" : "\r\n" } }' >data
		tr -d '\r' <data | awk -F "$separator" '{ printf "%.17f %.17f %.17f\n", $1, $2, $3 }' >expected
		matfmt --to plain -d 17 data | cmp - expected
		THSOM_KERNELS=baseline matfmt --to plain -d 17 data | cmp - expected
	done
}
