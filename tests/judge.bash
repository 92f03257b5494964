# How the accuracy trial and the benchmark judge a learnt chain.

export LC_ALL=C

# counted MCGEN-ARGUMENT... prints the transition matrix of someone who sees the hidden states.
counted() {
	mcgen --with-state "$@" | thsom-train -q --symbols -c 1 | thsom-extract -q -p A
}

# error_of MODEL CHAIN MATRIX prints the largest gap from MATRIX once the model's states are
# numbered as the chain's are; 1 if they cannot be paired.
error_of() {
	{ thsom-extract -q --align "$2" -p A "$1" | matfmt --diff "$3" --tol 1; } 2>/dev/null || echo 1
}

# misread KIND SEED FOLDER [OPTION...] trains on a recording in that folder and decodes it.  Prints
# the number of states, and the share of rows that are not in the state which most of their kind are.
misread() {
	"$(dirname "${BASH_SOURCE[0]}")/recording" "$1" "$2" >"$3/labelled"
	cut -d ' ' -f 2- "$3/labelled" >"$3/data"
	thsom-train -q "${@:4}" "$3/data" >"$3/model"
	thsom-predict -q --viterbi "$3/model" "$3/data" | paste -d ' ' - "$3/labelled" |
		awk -v states="$(thsom-extract -q -p S "$3/model" | wc -l)" '
		++count[$1, $2] > most[$2] { most[$2]++; right++ }
		END { print states + 0, 1 - right / NR }'
}
