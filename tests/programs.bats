#!/usr/bin/env bats
# What all five programs have in common.
load helpers

PROGRAMS=(mcgen thsom-train thsom-predict thsom-extract matfmt)
TOP=$BATS_TEST_DIRNAME/..

@test "every program has --help with an example, and --version" {
	for program in "${PROGRAMS[@]}"; do
		run -0 "$program" --help
		[[ $output == "usage: $program "*"example: "* ]]
		[ "$("$program" -h)" = "$output" ]
		[[ $("$program" --version) == "$program (thsom) "[0-9]* ]]
	done
}

@test "every program takes a bad option as misuse" {
	for program in "${PROGRAMS[@]}"; do
		refuses 2 "$program: unknown option --nonsense" "$program" --nonsense
		refuses 2 "$program: -j needs a value" "$program" -j
		refuses 2 "$program: -j/--jobs: expected" "$program" -j 0
		refuses 2 "$program: -j needs a value" "$program" file -j
		refuses 2 "$program: --jobs needs a value" "$program" file --jobs
		refuses 2 "$program: unknown option --nonsense" "$program" file --nonsense other
		refuses 2 "$program: unknown option -%" "$program" --quiet -%q
		refuses 2 "$program: --quiet takes no value" "$program" file --quiet=1
	done
	refuses 2 'option --se is ambiguous: --sequences or --seed' mcgen file --se=1
}

@test "every program names a file that it cannot read" {
	for program in "${PROGRAMS[@]}"; do
		refuses 1 "$program: absent: No such file" "$program" absent </dev/null
	done
}

@test "every program fails on a full disk, whether it writes little or much" {
	cp "$CHAINS/paper.mc" .
	for rows in 20 20000; do
		mcgen -n $rows paper.mc >data
		for command in "mcgen -n $rows paper.mc" 'thsom-train -k 4 data' 'thsom-predict paper.mc data' \
			'thsom-extract paper.mc' 'matfmt data' 'matfmt --help'; do
			refuses 1 'No space left on device' sh -c "$command >/dev/full"
		done
	done
}

@test "every option in --help is on the program's page, and the reverse" {
	for program in "${PROGRAMS[@]}"; do
		"$program" --help | grep -oE '^  (-., |    )--[a-z-]+' | grep -oE -- '-[a-z-]+' | sort -u >helped
		grep '^\.It Fl' "$TOP/man/$program.1" | grep -oE 'Fl [a-z-]+' | sed 's/Fl /-/' | sort -u | diff helped -
	done
}

@test "installed from a copy that is then deleted, the toolkit works, and uninstalls cleanly" {
	needs_plain_build
	mkdir copy
	cp -R "$TOP"/{Makefile,cmd,lib,man,tests} copy
	where=(DESTDIR="$PWD/a root" PREFIX=/opt)
	MAKEFLAGS='' make -sj2 -C copy install BUILD=.build CFLAGS=-O0 "${where[@]}"
	rm -rf copy
	prefix="$PWD/a root/opt"
	PATH=$prefix/bin:$PATH
	[ "$(command -v thsom-train)" = "$prefix/bin/thsom-train" ]
	mcgen -n 2000 "$prefix/share/thsom/chains/paper.mc" | thsom-train -k 4 | thsom-extract -p A |
		near 0.05 '.2 .8 0 0 / 0 .2 0 .8 / .8 0 .2 0 / 0 0 .8 .2'
	ls "$prefix"/share/{man/man1/mcgen.1,man/man5/thsom-chain.5,thsom/examples/paper/Makefile}

	# shellcheck disable=SC1091
	. "$prefix/share/bash-completion/completions/mcgen"
	_mcgen mcgen --se
	[ "${COMPREPLY[*]}" = '--sequences --seed' ]

	make -s -C "$TOP" uninstall "${where[@]}"
	[ -z "$(find "$prefix" -type f)" ]
}
