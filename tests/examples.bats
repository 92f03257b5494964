#!/usr/bin/env bats
# The manual and the README are true: their examples run, and print what they show.
load helpers

TOP=$BATS_TEST_DIRNAME/..

# Runs a document's examples in order, in a folder that holds the chains.
examples_hold() {
	mkdir -p "${1##*/}"/work
	cd "${1##*/}" || return
	awk -f "$BATS_TEST_DIRNAME/examples.awk" "$1"
	cp "$CHAINS"/*.mc work
	ln -s "$TOP/man" work
	for script in *.sh; do
		[ -e "$script" ] || continue
		echo "${1##*/}: $(<"$script")"
		for tool in gnuplot dot parallel; do
			if grep -Eq "(^|\| +|^ +)$tool( |$)" "$script" && ! command -v $tool; then
				echo "# skipped an example in ${1##*/}: $tool is not installed" >&3
				continue 2
			fi
		done
		(cd work && bash -e "../$script" </dev/null >../printed)
		diff "${script%.sh}.out" printed
	done
	cd ..
}

@test "the examples of each program's page hold" {
	for page in "$TOP"/man/*.1; do
		examples_hold "$page"
		[ -s "${page##*/}/01.sh" ]
	done
}

@test "the examples of the other pages hold" {
	for page in "$TOP"/man/*.[57]; do
		examples_hold "$page"
	done
	[ -s thsom-chain.5/01.sh ]
}

@test "the README's examples hold" {
	examples_hold "$TOP/README.md"
	[ -s README.md/01.sh ]
}
