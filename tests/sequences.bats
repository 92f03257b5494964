#!/usr/bin/env bats
# Clocks, keys, gaps, end states and missing values.
# shellcheck disable=SC2154,SC2016 # run sets stderr; awk has its own dollars

load helpers

# cycle ROWS PROGRAM runs awk on levels 0, 10 and 20 in a cycle: v is the value, i the row from 0.
# day(n, format) is the nth day of 2024, with the year, month and day as arguments 1 to 3.
cycle() {
	awk -v rows="$1" 'function day(n, format,    y, m, days) {
		split("31 28 31 30 31 30 31 31 30 31 30 31", days)
		for (y = 2024; n >= 365 + (y % 4 == 0); y++) n -= 365 + (y % 4 == 0)
		days[2] += y % 4 == 0
		for (m = 1; n >= days[m]; m++) n -= days[m]
		sub(/Y/, y, format); sub(/M/, sprintf("%02d", m), format); sub(/D/, sprintf("%02d", n + 1), format)
		sub(/m/, m, format); sub(/d/, n + 1, format)
		sub(/b/, substr("JanFebMarAprMayJunJulAugSepOctNovDec", 3 * m - 2, 3), format)
		return format
	}
	function clock(s) { return sprintf("%02d:%02d:%02d", s / 3600 % 24, s / 60 % 60, s % 60) }
	BEGIN { srand(1); for (i = 0; i < rows; i++) {
		state = (state + (rand() < 0.1)) % 3; v = sprintf("%.3f", 10 * state + rand() + rand() - 1)
		'"$2"' } }'
}

# headed HEADER copies its input below a header.
headed() {
	echo "$1"
	cat
}

newest_first() {
	awk '{ line[NR] = $0 } END { for (i = NR; i; i--) print line[i] }'
}

# learns MOVES [OPTION...] passes if the file "data" gives the cycle in one column, with so many moves.
learns() {
	head -n 3 data
	thsom-train --plain "${@:2}" data >model 2>notices
	cat notices
	thsom-extract -p S model | near 0.3 '0 / 10 / 20'
	thsom-extract -p A model | near 0.07 '.9 .1 0 / 0 .9 .1 / .1 0 .9'
	thsom-extract -p counts model | awk '{ sum += $1 + $2 + $3 } END { print sum }' | near 0.1 "$1"
}

note() {
	sed -n "s/^# $1: //p" model
}

@test "the usual spellings of dates give a step of one day, forwards or backwards" {
	local format

	for format in Y-M-D Y/m/d D.M.Y m/d/Y D/M/Y 'd b Y' '\"b d, Y\"' D-b-Y YMD Y,m,d 'Y-M-DT08:00:00+01:00'; do
		cycle 900 "print day(i, \"$format\") \",\" v" >rows
		cp rows data
		learns 899
		[ "$(note time-step)" = 86400s ]
		newest_first <rows >data
		learns 899
		grep -q 'newest rows come first' notices
		refuses 1 'turn the file' thsom-predict model data
	done
}

@test "times of day are read with their fractions, zones and halves of the day" {
	local row

	for row in 'day(int(s / 86400), "Y-M-D") " " clock(s) " " v' 'day(int(s / 86400), "D.M.Y") ";" clock(s) ";" v' \
		'day(int(s / 86400), "Y-M-DT") clock(s) ".250Z," v' 'clock(s) "," v' 's % 86400 "," v' \
		'day(int(s / 86400), "m/d/Y ") (int(s / 3600) + 11) % 12 + 1 substr(clock(s), 3) (s % 86400 < 43200 ? " AM " : " PM ") v' \
		'day(int((s + i % 2 * 3600) / 86400), "D/b/Y:") clock(s + i % 2 * 3600) " +0" i % 2 "00," v' \
		'day(int(s / 86400), "b d ") clock(s) "," v' 'day(int(s / 86400), "M/D/Y ") clock(s) "," v'; do
		cycle 900 "s = 70000 + 300 * i; print $row" >data
		learns 899
		[[ $(note time-step) =~ ^300s?$ ]]
		[ "$(thsom-predict --score model data | cut -d ' ' -f 1)" = 900 ]
	done
}

@test "where day and month could be either way round, the steps decide, or a notice says so" {
	awk 'BEGIN { for (i = 0; i < 40; i++) printf "%d/1/%d,%d\n", i % 12 + 1, 2000 + i / 12, i % 2 }' >data
	silent thsom-train -k 2 -c 2 data
	thsom-train -k 2 -c 2 data >model
	[ "$(note dates) $(note time-step)" = 'month first 2678400s' ]
	head -n 9 data | thsom-train -k 2 2>&1 >model | grep 'day or the month first; took the day'
	refuses 1 'some dates have the day first' thsom-train <<<$'13/01/2024,1\n01/14/2024,2'
}

@test "no move is counted across a gap, unless --join or a longer --gap says so" {
	local clock

	for clock in 1700000000+i 'i / 10' 'day(0, "Y-M-DT") clock(i)'; do
		cycle 6000 "if (i % 50 < 10) printf \"%s,%s\\n\", $clock, v" | sed 's/^1.7e+09//' | headed time,v >data
		learns 1080
		[ "$(thsom-predict --score model data | wc -l)" -eq 120 ]
		[ "$(thsom-predict --score --join model data | wc -l)" -eq 1 ]
		thsom-train --plain -k 3 --join data 2>&1 >model | grep -vq sequences
		[ "$(thsom-predict --score model data | wc -l)" -eq 1 ]
	done
	thsom-train -q --plain --gap 1m data >model
	[ "$(note gap) $(thsom-predict --score model data | wc -l | xargs)" = '60s 1' ]
	[ "$(thsom-predict --score --gap 41 model data | wc -l)" -eq 1 ]
	[ "$(thsom-predict --score --gap 40.9s model data | wc -l)" -eq 120 ]
	lines_of '# S / 0 / 10 / 20 / # noise / 1 / # A / .9 .1 0 / 0 .9 .1 / .1 0 .9' >chain
	[ "$(thsom-predict --score chain data | wc -l)" -eq 120 ]
}

@test "an irregular clock has no gap, and --dt gives rows a duration" {
	cycle 900 't -= log(rand()); print t, v' | headed 'time v' >data
	learns 899
	[ -z "$(note gap)" ]
	note time-step | cut -d " " -f 1 | near 0.1 1
	refuses 2 'needs a column of dates, or --dt' thsom-train --gap 30m data
	cycle 900 'print v' >data
	learns 899 --dt 20ms
	[ "$(note time-step)" = 0.02s ]
	refuses 2 '--dt: expected a time' thsom-train --dt 5x data
	refuses 1 'data:3: field 1: not a time: "soon"' sh -c 'printf "1 2\n2 3\nsoon 4\n3 1\n" >data; thsom-train --time 1 data'
}

@test "--dt gives the step of a clock that counts, or is coarser than the rows" {
	cycle 1000 'if (i % 100 < 90) print 2 * i, v' | headed 'n v' >data
	learns 890 --dt 10ms
	[ "$(note time-step) $(note gap)" = '0.01s 0.05s' ]
	thsom-predict --segments model data | awk '{ sum += $4 } END { print sum }' | near 1e-6 9
	learns 899 --dt 10ms --gap 1s
	cycle 900 'print day(0, "Y-M-DT") clock(i / 10) "," v' >data
	learns 899 --dt 0.1
	learns 899
	note time-step | tr -d s | near 0.002 0.1
}

@test "a column of ids that never repeat is no key" {
	cycle 900 'print "r" i, v' | headed 'id v' >data
	learns 899
	[ "$(cycle 900 'print "r" i, v, 1' | headed 'id v w' | thsom-predict --score model | wc -l)" -eq 1 ]
}

@test "columns that tell the time are left out, wherever they stand" {
	local row

	for row in 'day(i, "Y,m,d,") v' 'v "," day(i, "Y,m,d")' 'i "," v "," 10 * i' 'v "," i / 30' \
		'day(i, "Y-M-D,") v "," i' 'sprintf("%d,%s", 1700000000 + 7 * i + 5 * rand(), v)' \
		'sprintf("%s,%.0f", v, 1700000000000 + 1000 * int(i / 4))'; do
		cycle 900 "print $row" >data
		learns 899
		grep -q 'left out' notices
	done
	cycle 900 'print day(i, "d,m,Y,") v' | headed day,month,year,v >data
	learns 899
	cycle 900 's = clock(85000 + 5 * i); gsub(/:/, ",", s); print s "," v' >rows
	for row in '' hour,minute,second,v; do
		headed "$row" <rows >data
		learns 899
		[ "$(note time-step) $(thsom-predict --score model data | cut -d ' ' -f 1)" = '5s 900' ]
	done
	cycle 900 'print day(i, "m,d,") v' | headed Month,Day,v >data
	learns 899
	cycle 900 'printf "%d,%s\n", 1700000000 + i - 2 * (i == 400), v' >data
	learns 898
}

@test "a measurement that merely rises, or stays and steps, is learnt" {
	local column

	for column in 'sum += rand()' '20 + i / 100 + rand() / 20' 'exp(i / 300)' '20 + int(i / 100)' \
		'sum += rand() - 0.1' 'int(i / 200) % 2' '32 + int(i / 300) / 2' 'sin(i / 2000)^2'; do
		cycle 900 "x = $column; print v, x" >second
		cycle 900 "x = $column; print x, v" | headed 'energy v' >first
		silent thsom-train --plain -k 3 second
		silent thsom-train --plain -k 3 first
	done
	cycle 900 'print 0.3 + rand(), v' | headed 'time v' >data
	silent thsom-train --plain -k 3 data
	cycle 900 'print sin(i / 100), i % 3 ? "dry" : "wet"' >data
	thsom-train --plain -k 2 data 2>&1 >model | grep 'left out column 2 (text)'
}

@test "a column that numbers or names the recordings gives each its own sequence" {
	local row

	for row in 's + 1 "," v' 's + 1 "," i % 300 "," v' '"S" s "," v' 'v "," i % 300 / 10 "," 7 * s % 5'; do
		cycle 1500 "s = int(i / 300); print $row" >data
		learns 1495
		grep -q 'its own sequence' notices
		[ "$(thsom-predict --score model data | wc -l)" -eq 5 ]
	done
	cycle 1500 'print v "," 40 - 7 * int(i / 300)' | headed v,subject >data
	learns 1495
	learns 1495 -c v
	learns 1499 --by none
	cycle 1500 'print int(i / 300) + 1 "," int(i / 100) % 3 + 1 "," v' | headed subject,trial,v >data
	learns 1485
	[ "$(thsom-predict --score model data | wc -l)" -eq 15 ]
}

@test "names that take turns under one time are found to be the key" {
	cycle 1200 'print day(i % 400, "Y-M-D,") substr("OsloRomeLima", 1 + 4 * int(i / 400), 4) "," v' | sort -s -t , -k 1,1 |
		headed date,city,v >data
	learns 1197
	[ "$(note by-column)" = '2 city' ]
}

@test "a file with the model's key may follow one without" {
	cycle 900 'print i % 3, v' | headed 'who v' >keyed
	cycle 900 'print v' >bare
	thsom-train -q --plain --by who keyed >model
	[ "$(thsom-predict --score model bare keyed | cut -d ' ' -f 1 | xargs)" = '900 300 300 300' ]
}

@test "names of months are no key" {
	cycle 900 'print 1900 + int(i / 12) "," substr("JanFebMarAprMayJunJulAugSepOctNovDec", i % 12 * 3 + 1, 3) "," v' |
		headed year,month,v >data
	learns 899
}

@test "a recording's number is found however late it first changes" {
	cycle 120000 'print 1 + int(i / 60000), v' >data
	learns 119998 -k 3
	learns 119998 -k 3 -c 2
}

@test "interleaved rows give the model of the same rows sequence by sequence" {
	cycle 150000 'print int(i / 500), i % 500, v' >rows
	awk '{ print $3 ($2 == 499 ? "\n" : "") }' rows | thsom-train -q --plain -k 3 | thsom-extract >expected
	sort -s -n -k 2,2 rows >data
	thsom-train -q --plain -k 3 -c 3 --by 1 data | thsom-extract | cmp - expected
	headed 'user t v' <data | thsom-train -q --plain -k 3 -j 3 | thsom-extract | grep -v column-names | cmp - expected
}

@test "more users than are numbered one by one still each have a sequence" {
	awk 'BEGIN { print "user,page"; for (i = 0; i < 210000; i++) print "u" i % 70000 "," substr("abc", i / 70000 + 1, 1) }' |
		thsom-train -q | thsom-extract -p counts | near 0 '0 70000 0 / 0 0 70000 / 0 0 0'
}

@test "shuffled rows are sorted by their clock in training, and refused in prediction" {
	cycle 900 'print rand() "," day(i, "Y-M-D,") v' | sort | cut -d , -f 2- >data
	learns 899
	grep -q 'sorted them' notices
	refuses 1 'not in time order' thsom-predict model data
	[ "$(thsom-predict --time none model data | wc -l)" -eq 900 ]
}

CLICKS='user,time,page / 1,10:00,home / 2,10:01,home / 1,10:02,cart / 3,10:03,home / 2,10:05,cart / 1,10:09,buy / 3,12:00,home'

@test "an event log's pages are the states, with a sequence for each user" {
	local columns

	for columns in 1,3 1-3; do
		lines_of "$CLICKS" | cut -d , -f $columns >data
		thsom-train -q data >model
		[ "$(thsom-extract -q -p names model | xargs)" = 'buy cart home' ]
		thsom-extract -q -p counts model | near 0 '0 0 0 / 1 0 0 / 0 2 1'
	done
	lines_of "$CLICKS" | sed 's/^[0-9]/u&/' | cut -d , -f 1,3 | thsom-train -q | thsom-extract -q -p counts | near 0 '0 0 0 / 1 0 0 / 0 2 1'
}

@test "--end closes each sequence, and a funnel takes one pipeline" {
	lines_of "$CLICKS" | thsom-train -q -c page --by user --gap 30m --end exit >model
	[ "$(thsom-extract -p names model | xargs)" = 'buy cart exit home' ]
	thsom-extract -p A model | near 0 '0 0 1 0 / .5 0 .5 0 / 0 0 1 0 / 0 .5 .5 0'
	lines_of "$CLICKS" | thsom-train -q --from model | thsom-extract -p counts | near 0 '0 0 2 0 / 2 0 2 0 / 0 0 0 0 / 0 4 4 0'
	lines_of 'a / b / x / b / / a / b' | thsom-train -q --end x | thsom-extract -p counts | near 0 '0 2 0 / 0 0 3 / 0 0 0'
	lines_of 'a / b / a' | thsom-train -q --end x | thsom-extract -p A | near 0 '0 .5 .5 / 1 0 0 / 0 0 1'
	refuses 1 '--end needs symbols' thsom-train --end x <<<$'1\n2'
}

@test "a state that ends several sequences and is never left absorbs" {
	lines_of 'home / cart / buy / / home / cart / quit / / home / quit / / home / cart / buy' | thsom-train -q >model
	thsom-extract -p A model | near 1e-6 '1 0 0 0 / .666667 0 0 .333333 / 0 .75 0 .25 / 0 0 0 1'
	thsom-extract -p absorb model | sed -n 3p | near 1e-6 '.5 .5'
}

@test "several columns of words are one symbol" {
	lines_of 'sky,wind / sun,calm / rain,gale / sun,gale / sun,calm' >data
	thsom-train -q -c sky,wind data >model
	[ "$(thsom-extract -p names model | xargs)" = 'rain+gale sun+calm sun+gale' ]
	[ "$(lines_of 'wind,sky / gale,sun / calm,sun' | thsom-predict -p state model | xargs)" = '2 1' ]
	[ "$(mcgen -n 9 model | thsom-predict -p state model | wc -l)" -eq 9 ]
	lines_of 'a+,b / a,+b / a+,b' | thsom-train -q -c 1,2 | thsom-extract -p counts | near 0 '0 1 / 1 0'
}

@test "--embed gives symbols a longer memory" {
	awk 'BEGIN { for (i = 0; i < 40; i++) print substr("aabb", i % 4 + 1, 1) }' | matfmt --embed 2 | thsom-train -q >model
	[ "$(thsom-extract -p names model | xargs)" = 'a+a a+b b+a b+b' ]
	thsom-extract -p A model | near 0 '0 0 1 0 / 1 0 0 0 / 0 0 0 1 / 0 1 0 0'
	lines_of "$CLICKS" | matfmt --by user -c page --embed 2 | thsom-train -q >model
	[ "$(thsom-extract -q -p names model | xargs)" = 'buy+cart cart+home home+home' ]
}

@test "sentinels are found, taken as missing and recorded" {
	local sentinel

	for sentinel in -999 -9999.0 9999 -99.9 1e30 -32768; do
		cycle 900 "print i % 50 == 7 ? \"$sentinel\" : v" >data
		learns 899
		grep -q 'as a missing value' notices
		thsom-predict -p surprise model data | sed -n 8p | near 1e-9 0
	done
	cycle 900 'print i % 50 == 7 ? -999 : i % 50 == 9 ? -9999 : i % 50 == 11 ? 999 : v' >data
	learns 899
	[ "$(note missing)" = -9999,-999,999 ]
	silent thsom-train --plain -k 4 --missing none <(cycle 900 'print i % 50 < 9 ? -999 : v')
	silent thsom-train --plain -k 3 <(cycle 900 'print state ? v + 500 : 0')
	silent thsom-train --plain -k 3 <(cycle 900 'print state == 2 ? 999 : 80 * v')
}

@test "--missing is recorded, and added to in prediction" {
	cycle 900 'print i % 50 ? v : i % 100 ? "ERR" : "-1.50"' >data
	refuses 1 'use --missing' thsom-train data
	learns 899 --missing ERR,-1.5
	[ "$(printf 'ERR\n-1.5\nOFF\n' | thsom-predict --missing OFF -p surprise model)" = "$(printf 'NA\nNA\nNA\n' | thsom-predict -p surprise model)" ]
}

@test "a live monitor answers each row at once, whatever the other columns hold" {
	local first row answer

	cycle 900 'print v' | thsom-train -q --plain >model
	for first in 2024-01-01T10:00,10,ok 'pump A,10,all is well' 2024-01-01T10:00,ERR,failed; do
		rm -f rows answers
		mkfifo rows answers
		thsom-predict -c 2 --missing ERR -p state model <rows >answers 3>&- &
		exec 7>rows 8<answers
		for row in "$first" ERR "${first%%,*},ERR" "${first%%,*},20,ok"; do
			echo "$row" >&7
			read -rt 20 answer <&8
		done
		exec 7>&- 8<&-
		[ "$answer" = 2 ]
	done
}
