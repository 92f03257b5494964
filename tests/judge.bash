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
