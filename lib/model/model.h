/* The one model type: a trained network of either rule, or a chain written by hand. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/grid.h"
#include "text/number.h"
#include "text/reader.h"

enum rule { RULE_DEFAULT, RULE_PAPER, RULE_NONE /* a chain: it has no evidence behind it */ };
enum spread { SPREAD_DIAG, SPREAD_SHARED, SPREAD_FULL };

enum { RECENT = 10 }; /* the inputs that Figure 2 of the paper shows */

#define FEWEST_ROWS 2.5 /* from fewer, a state's spread cannot be measured */

/* Matrices are by rows, in the user's units. */
struct model {
	enum rule rule;
	enum spread spread;
	size_t n, d; /* states, columns */
	size_t lag;
	struct columns columns;
	char **names; /* n words for a chain of symbols, else NULL */

	/* The evidence, which a model file holds exactly. */
	double *W;        /* n x d: each state's vector; for symbols, its number */
	double *M;        /* n x n: M[i][k] is the synapse into i from k */
	double *counts;   /* n x n: transitions, row = from */
	double *visits;   /* n: rows spent in each state */
	double *starts;   /* n: sequences opened in each */
	double *variance; /* n x d about W, as measured; n x d x d under SPREAD_FULL */
	double *absent;   /* n x d: the visits at which the value was missing */
	double *origin;   /* d: training measures distance in (x - origin) / scale */
	double *scale;    /* d */
	double *floor;    /* d: the least deviation that a density is given */
	bool floored;     /* a chain gave that, rather than left it to be worked out */

	/* The map. */
	struct grid grid;
	size_t *cell; /* n: where each state lies; some cells may be empty */
	bool mapped;  /* the user asked for this grid, so state i is in cell i */

	/* Of the paper's rule. */
	double context;
	size_t steps;        /* rows learnt from */
	size_t recent_count; /* in a snapshot, the last inputs, oldest first */
	double *recent;      /* RECENT x d */

	uint64_t parent; /* of a part: the fingerprint of the model that it was made with; else 0 */

	double concentration; /* of the search's prior on transitions; not saved */

	/* The chain, which model_derive() works out from the evidence. */
	double *A, *I;
	double *noise;      /* n x d standard deviations; may be 0 */
	double *covariance; /* n x d x d under SPREAD_FULL, else NULL; may be singular */
};

/* A zeroed model of the default rule, with lag 1, unit scales and its states in a line. */
struct model *model_new(size_t n, size_t d, enum spread spread);

/*
 * A new model whose state i is a copy of state from[i]; NULL keeps the states as they are.
 * This copies, renumbers, drops and doubles states.
 */
struct model *model_select(const struct model *model, const size_t *from, size_t n);

void model_free(struct model *model);

/* The numbers that each state has in `variance`. */
static inline size_t
model_moments(const struct model *model)
{
	return model->spread == SPREAD_FULL ? model->d * model->d : model->d;
}

/* Where state i's variance of column j lies in it. */
static inline size_t
model_diagonal(const struct model *model, size_t i, size_t j)
{
	return i * model_moments(model) + (model->spread == SPREAD_FULL ? j * model->d + j : j);
}

/*
 * Completes a model.  The default rule's M follows from its counts, the paper's counts from its M
 * and visits, and the chain from those.  Under RULE_NONE the chain is given and the rest follows:
 * it counts as one visit to each state, and is laid on a grid.
 */
void model_derive(struct model *model);

/* Just the step from counts and variances to the chain. */
void model_derive_chain(struct model *model);

/* A variance measured from few rows, drawn towards the usual one. */
double steadied(double variance, double rows, double usual);

/* Says which states were seen but never left, and so have the shares of visits as their row. */
void model_notice_dead_ends(const struct model *model);

/* For each column, the digits that resolve the spread of its states; `digits` if -d gave them. */
struct digits *model_digits(const struct model *model, struct digits digits);

/* A state's symbol, or else its number; valid until the next call. */
const char *model_state_name(const struct model *model, size_t i);

/* The state that a word on the command line means, by name or number.  Else a misuse. */
size_t model_state(const struct model *model, const char *word);

/* Adds the model's symbols, if it has any, to a dictionary. */
void model_enter_symbols(const struct model *model, struct words *words);
