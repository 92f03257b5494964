#!/usr/bin/env bats
# The worked experiments and the accuracy trial run, and show what they claim to.
load helpers

copy() {
	unset MAKEFLAGS MAKELEVEL
	cp -R "$BATS_TEST_DIRNAME/../man/examples/$1" "$2"
}

# twice NAME MAKE-ARGUMENT... runs two copies of an experiment, one of them with `make -j`.
# They must leave the same bytes, and `make clean` nothing.  What was printed is in one/printed.
twice() {
	copy "$1" one
	cp -R one two
	make -s -C one "${@:2}" >one/printed
	make -s -C two -j 4 "${@:2}" >two/printed
	cat one/printed
	diff -r one two
	make -s -C two "${@:2}" clean >/dev/null
	diff -r -x printed two "$BATS_TEST_DIRNAME/../man/examples/$1"
}

@test "the paper's experiment finds the four states in 95 of 100 runs, with a median error near 0.12" {
	twice paper
	awk '/^all four/ { print ($6 >= 95) }' one/printed | near 0 1
	sed -n 's/.*median \([0-9.]*\).*/\1/p' one/printed | near 0.03 0.12
	grep -q plot one/out/figure2.gp
	grep -q plot one/out/figure3.gp
}

@test "the sweep shows the default rule's error falling with length" {
	twice sweep LENGTHS='200 20000' NOISES=0.1 SEEDS='1 2 3'
	awk '$1 == "default" { e[$2] = $4 } END { print (e[20000] < 0.03 && e[200] > e[20000]) }' one/printed | near 0 1
}

@test "the recognition experiment tells sources apart by order alone" {
	twice recognition
	awk 'NR > 1 { print $NR }' one/printed | near 10 '100 / 100 / 100'
}

@test "the timeline has the pump's stays, and alerts at the spike and the missed steps" {
	twice timeline
	awk 'NR > 1 { sum += $4; state[$5] } END { for (i in state) n++; print sum, n }' one/out/timeline.txt |
		near 0 "$((10 * ($(wc -l <one/out/pump.csv) - 1))) 4"
	grep '^alert: 2024-03-01T16:40:00 ' one/printed
	awk -F '[T:]' '{ late += $3 >= 21 } END { print (late >= 3 && NR - late <= 3) }' one/out/alerts.txt | near 0 1
}

@test "the kinetics experiment finds the rates, steady timescales and a chain that predicts longer lags" {
	twice kinetics LAGS='1 4 16'
	awk '$1 ~ /1/ { print $2, $4; exit }' one/out/rates.txt | near 3 '40 30'
	near 2 '1 29.5 9.4 / 4 29.5 9.4 / 16 29.5 9.4' <one/out/timescales.txt
	awk '{ inside += $3 > $5 && $3 < $6 } END { print NR, inside }' one/out/chapman.txt | near 0 '9 9'
}

@test "the funnel finds that one visit in eight buys" {
	twice funnel
	awk '$1 == "home" { print $2; exit }' one/out/funnel.txt | near 0.015 0.125
}

@test "training on shards with make -j gives the chain back" {
	twice shards
	matfmt -b A one/printed | matfmt --diff <(matfmt -b A one/source.mc) --tol 0.01
}

@test "GNU parallel gives the same model as make -j" {
	needs parallel
	HOME=$PWD twice shards all with-parallel
	cmp one/out/round2.model one/out/parallel2.model
}

@test "the user's own shards are only read, and take the place of earlier results" {
	copy shards work
	for seed in 1 2; do mcgen -n 500 -s $seed work/source.mc >work/shard$seed.txt; done
	touch -t 200001010000 work/shard?.txt work/my.model
	cp -R work before
	make -s -C work >/dev/null
	make -s -C work SHARDS='shard1.txt shard2.txt' >/dev/null
	thsom-extract -p visits work/out/round2.model | awk '{ sum += $1 } END { print sum }' | near 0.1 1000
	make -s -C work clean
	diff -r before work
}

@test "no experiment writes or removes a file that it did not make" {
	for folder in "$BATS_TEST_DIRNAME"/../man/examples/*; do
		copy "${folder##*/}" work
		mkdir work/out
		for name in model walk errors.txt sample1.txt; do echo mine | tee work/$name >work/out/$name; done
		cp -R work before
		run -2 make -sk -C work
		make -s -C work clean
		diff -r before work
		rm -r work before
	done
	copy recognition work
	make -s -C work
	echo mine >work/out/my.model
	make -s -C work clean
	[ "$(ls work/out)" = my.model ]
}

@test "an experiment fails when training does, even if make ignores .SHELLFLAGS" {
	mkdir bin
	printf '#!/bin/sh\nexit 1\n' >bin/thsom-train
	chmod +x bin/thsom-train
	for folder in "$BATS_TEST_DIRNAME"/../man/examples/*; do
		copy "${folder##*/}" .
		PATH=$PWD/bin:$PATH run -2 make -sk -C "${folder##*/}" .SHELLFLAGS=-c
	done
	[ -z "$(ls sweep/out)" ]
	[ ! -e paper/out/errors ]
}

@test "known chains come back, told the count and unaided" {
	run -0 "$BATS_TEST_DIRNAME/accuracy" -s 1 "$CHAINS"/{paper,skewed,aliased,rare,units}.mc
	[ "${lines[-1]}" = '10 of 10 runs passed' ]
}

@test "the accuracy trial fails a chain that cannot be learnt" {
	lines_of '# Trial size: 2000 rows. / # S / 0 0 / # A / .9 .1 / .5 .5 / # noise / 1' >hidden.mc
	run -1 "$BATS_TEST_DIRNAME/accuracy" -s 1 hidden.mc
	[ "${lines[-1]}" = '0 of 2 runs passed' ]
}
