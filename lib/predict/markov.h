/* The Markov property of a path: given a state, is the next independent of the one before? */
#pragma once

#include "hmm/hmm.h"
#include "text/text.h"

/* Counts of three states in a row.  Zeroed, it is empty. */
struct triples {
	struct words seen;
	struct triple {
		label before, now, after;
		double count;
	} * triple;
	size_t room;
};

void triples_add(struct triples *triples, label before, label now, label after);
void triples_free(struct triples *triples);

struct markov_test {
	double chi2, freedom, p;
};

/* Pearson's test on each state's table of before against after, summed. */
struct markov_test markov_test(const struct triples *triples, size_t n);
