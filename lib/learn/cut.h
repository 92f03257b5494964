/* What it is worth to have some rows in two states rather than one, the rest of the path fixed. */
#pragma once

#include "learn/path.h"

struct cut {
	double gain;        /* in log-likelihood */
	double transitions; /* what they cost more, in nats */
	double entropy;     /* of the two shares, times the rows */
	double lesser;      /* rows in the smaller state */
};

/* The nats that a model pays for a state, and for a nat of that entropy. */
struct prices {
	double state, entropy;
};

static inline double
cut_worth(struct cut cut, struct prices prices)
{
	return cut.gain - prices.state - cut.transitions - prices.entropy * cut.entropy;
}

/*
 * The best way found to split a state.  Sets side[t], for each of its rows t, to 0 or 1.  If `far`,
 * what follows a stay is taken to be the state after next: of two pairs of twins in a row, neither
 * shows until the other is split.
 */
struct cut cut_split(const struct path *path, size_t state, bool far, struct prices prices,
                     struct random random, uint8_t *side);

/* The cut that lies between two states now. */
struct cut cut_between(const struct path *path, size_t a, size_t b);
