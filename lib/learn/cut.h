/* What it is worth to have some rows in two states rather than one, the rest of the path fixed. */
#pragma once

#include "learn/path.h"

struct cut {
	double gain;        /* in log-likelihood */
	double transitions; /* more in use */
	double entropy;     /* of the two shares, times the rows */
	double lesser;      /* rows in the smaller state */
};

/* What a model pays for each of those, in nats. */
struct prices {
	double state, transition, entropy;
};

static inline double
cut_worth(struct cut cut, struct prices prices)
{
	return cut.gain - prices.state - prices.transition * cut.transitions -
	       prices.entropy * cut.entropy;
}

/* The best way found to split a state.  Sets side[t], for each of its rows t, to 0 or 1. */
struct cut cut_split(const struct path *path, size_t state, struct prices prices,
                     struct random random, uint8_t *side);

/* The cut that lies between two states now. */
struct cut cut_between(const struct path *path, size_t a, size_t b);
