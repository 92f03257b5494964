/* What the files of this folder share. */
#pragma once

#include "search/search.h"

/*
 * One state's own rows as a chain of two halves, the rest of the path held fixed.  Each lane is a
 * separate attempt.  A row's contexts are what came before and after it.
 */

enum { CONTEXT_OWN, CONTEXT_NONE, CONTEXT_OTHERS };

struct half {
	vec centre, gain, height; /* of one column in one half */
	vec weight, sum, squares;
};

struct context {
	vec enter[2][2]; /* from the previous own row's half to this row's */
	vec leave[2];
	vec entered[2][2], left[2]; /* the counts behind them */
};

struct halves {
	size_t rows, d, contexts;
	double *x;                  /* rows x d */
	uint16_t *from, *to;        /* contexts */
	struct half (*half)[2];     /* d */
	struct context *context;    /* contexts */
	vec (*density)[2], (*y)[2]; /* rows */
};

struct twostate_kernels {
	/* Sets the halves' densities, then counts by them.  The two results add up to the fit. */
	void (*halves_emit)(struct halves *halves, vec *log_likelihood);
	void (*halves_sweep)(struct halves *halves, vec *log_likelihood);
};

DECLARE_KERNELS(twostate_kernels)

/* The four ways to begin splitting a state. */

/*
 * Gives each row's chance of being in the second half, a lane for each way: along the main axis,
 * along the most two-humped column, by what comes before and after, and outliers against the rest.
 * The halves must be alike so far, and so hold the rows' mean.
 */
void split_starts(const struct halves *halves, struct random *random, vec *chance);

/* What it is worth to have some rows in two states rather than one, the rest of the path fixed. */

struct cut {
	double gain;        /* in log-likelihood */
	double transitions; /* what they cost more, in nats */
	double entropy;     /* of the two shares, times the rows */
	double lesser;      /* rows in the smaller state */
};

/* The nats that a model pays for a state, and for a nat of that entropy. */
struct penalties {
	double state, entropy;
};

static inline double
cut_worth(struct cut cut, struct penalties penalties)
{
	return cut.gain - penalties.state - cut.transitions - penalties.entropy * cut.entropy;
}

/*
 * The best way found to split a state.  Sets side[t], for each of its rows t, to 0 or 1.  If `far`,
 * what follows a stay is taken to be the state after next: of two pairs of twins in a row, neither
 * shows until the other is split.
 */
struct cut cut_split(const struct path *path, size_t state, bool far, struct penalties penalties,
                     struct random random, uint8_t *side);

/* The cut that lies between two states now. */
struct cut cut_between(const struct path *path, size_t a, size_t b);

/* Adding neurons where they are missed. */

/* The splits that a model could make. */
struct splits {
	const struct path *path;
	struct cut *cut; /* n + 1; the last makes a state of outliers */
	uint8_t *side;   /* for each row, the half that it would go to */
	size_t newborn;  /* a row of the outliers' state */
};

struct splits splits_find(const struct path *path, bool far, struct penalties penalties,
                          struct random *random);
void splits_free(struct splits *splits);

/* How many are worth more than `least` at these penalties. */
size_t splits_worth(const struct splits *splits, struct penalties penalties, double least);

/* A new model with the best `count` of them made. */
struct model *splits_make(const struct splits *splits, struct penalties penalties, size_t count);

/* Taking neurons away where they are wasted. */

/*
 * A new model after a round of merges: up to `allowed` of those that pay, and towards making
 * `needed`, the cheapest whether they pay or not.  NULL if there are none.
 */
struct model *merge_some(const struct path *path, struct penalties penalties, size_t needed,
                         size_t allowed);

/* The same after merging the two neurons of least Bhattacharyya distance. */
struct model *merge_nearest(const struct path *path);

/* The default rule on a grid that the user asked for: every neuron stays, and in order. */

/* A model like `blank` on the grid: ordered by equations 4 to 7, then settled while it stays so. */
struct found map_order(const struct model *blank, const struct grid *grid, struct pass pass,
                       struct random *random);

/* Takes a map.  If moving neurons makes it the very chain behind the data, moves them. */
struct found map_mend(struct model *model, struct search search, double uncertainty,
                      struct random *random);
