# Loaded by every test file.  `make test` puts the programs under test first on PATH.

bats_require_minimum_version 1.5.0

export CHAINS=$BATS_TEST_DIRNAME/chains

setup() {
	set -o pipefail
	cd "$BATS_TEST_TMPDIR" || return
}

# lines_of 'a b / c d' prints two lines.
lines_of() {
	printf '%s\n' "$1" | tr / '\n' | sed 's/^ *//; s/ *$//'
}

# near TOLERANCE 'a b / c d' passes if standard input holds that matrix.
near() {
	matfmt --diff <(lines_of "$2") --tol "$1"
}

# needs PROGRAM... skips the test, visibly, unless they are all installed.
needs() {
	local program

	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

# For tests under `ulimit -v`: the sanitizers reserve terabytes of addresses.
needs_plain_build() {
	[ -z "${SANITIZED-}" ] || skip "sanitizers cannot run under ulimit -v"
}

# silent COMMAND... passes if the command succeeds and says nothing on standard error.
silent() {
	local said

	said=$("$@" 2>&1 >/dev/null) || return
	echo "$said"
	[ -z "$said" ]
}

# refuses STATUS TEXT COMMAND... passes if the command exits so, says TEXT and prints no result.
# shellcheck disable=SC2154 # run sets these
refuses() {
	run --separate-stderr "${@:3}"
	echo "status $status: $stderr"
	[[ $status == "$1" && $stderr == *"$2"* && -z $output ]]
}

# ask LINE... writes them to descriptor 7, and prints the next line from 8.
ask() {
	local answer

	printf '%s\n' "$@" >&7
	read -rt 20 answer <&8 || answer='no answer'
	echo "$answer"
}

# figure NAME prints that value from the output of --check, and fails if there is none.
figure() {
	awk -v name="$1" '$1 == name { print $2; found = 1 } END { exit !found }'
}

# holds CONDITION passes if there are lines, and each meets that condition of awk's.
holds() {
	awk "!($1) { print \"not so:\", \$0; bad = 1 } END { exit bad || !NR }"
}
