/* The one model type, a trained network or a chain written by hand, and its files. */
#pragma once

#include "text/text.h"

/* The lattice that the neurons lie on.  Cells are numbered with the last axis running fastest. */

enum { MAX_AXES = 12 };

struct grid {
	size_t axes, size[MAX_AXES];
	bool hex; /* two axes; odd rows are shifted by half a cell */
};

/* Reads "8x8", "10" or "4x4x4".  False if it is not that, or has more cells than MAX_STATES. */
bool grid_parse(struct grid *grid, const char *text);

size_t grid_cells(const struct grid *grid);

/* A cell's place, one coordinate per axis, such that the nearest cells are 1 apart. */
void grid_place(const struct grid *grid, size_t cell, double *place);

/* The moves from one cell to another, a diagonal counting as one.  Cells 1 apart touch. */
size_t grid_steps(const struct grid *grid, size_t a, size_t b);

/* The one model type: a trained network of either rule, or a chain written by hand. */

enum rule { RULE_DEFAULT, RULE_PAPER, RULE_NONE /* a chain: it has no evidence behind it */ };
enum spread { SPREAD_DIAG, SPREAD_SHARED, SPREAD_FULL };

enum { RECENT = 10 }; /* the inputs that Figure 2 of the paper shows */

#define FEWEST_ROWS 2.5 /* from fewer, a state's spread cannot be measured */

/* Of each of the d columns. */
struct scaling {
	double *origin, *scale; /* training measures distance in (x - origin) / scale */
	double *floor;          /* the least deviation that a density is given */
	bool floored;           /* a chain gave that, rather than left it to be worked out */
};

/* What the user sees.  A state owns one neuron or more. */
struct states {
	size_t count;
	size_t *owner; /* n: each neuron's state; NULL if neuron i is state i */
	char **name;   /* count symbols or labels; NULL if the states go by number */

	/* In nats, for each switch of state in decoding: it allows for the neurons' errors. */
	double penalty;
};

enum {
	MAX_PENALTY = 128, /* nats */
	MAX_TAPS = 32,     /* earlier rows that a neuron may look back at */
	MAX_REACH = 1024,  /* and the most steps back that one may be */
};

/*
 * What each neuron emits: a symbol, or a row with Gaussian noise.  A neuron that looks back is one
 * Gaussian, of SPREAD_FULL, over the extended row: the earlier row at each tap, then the row
 * itself.
 */
struct emission {
	bool symbolic; /* neuron i emits the name of state i, and its vector is i */
	enum spread spread;
	size_t taps, tap[MAX_TAPS]; /* steps back, rising; a step is `lag` rows */

	/* Sufficient statistics, which a model file holds exactly. */
	double *W;        /* n x d: the mean */
	double *past;     /* n x taps x d: the mean of the earlier rows */
	double *variance; /* n x d, as measured; n x width x width under SPREAD_FULL */
	double *absent;   /* n x d: the visits at which the value was missing */

	/* Estimates. */
	double *noise;      /* n x d standard deviations about W; may be 0 */
	double *covariance; /* n x d x d under SPREAD_FULL, else NULL; may be singular */
};

/* The Markov chain over the neurons. */
struct chain {
	/* Sufficient statistics. */
	double *counts; /* n x n: transitions, row = from */
	double *visits; /* n: rows spent in each neuron */
	double *starts; /* n: sequences opened in each */

	/* Estimates. */
	double *A, *I;
};

/* A term of the baseline: z = (1 - decay) e^(2 pi i frequency) z + noise, in each row. */
struct term {
	double decay, frequency, variance; /* the last is of its real part, in the long run */
};

enum {
	TERM_NUMBERS = sizeof(struct term) / sizeof(double),
	MOST_TERMS = 8,
	MOST_LEVELS = 16,
	MOST_TRACKED = 16, /* columns */
};

/* What is taken from a row before the neurons see it; see baseline/baseline.h. */
struct baseline {
	size_t terms, levels; /* both 0 if there is none */
	double *term;         /* d x terms of struct term */
	double *white;        /* d: the variance of the noise beside them */
	double *level;        /* for each: d means, d variances, the moves, a share */
	bool provisional; /* some levels may be lacking, so outliers do not mean a lost offset */

	/* 2 x d, or NULL without angles: where the neurons' turn begins, and the data's. */
	double *seam;
};

enum { QUANTILES = 48 };

/*
 * Neurons that look back soon fall in with a stretch that is like none they were trained on, and
 * are only a little surprised by each of its rows.  So with them the last few rows are judged
 * together too.
 */
enum judge { JUDGE_ROW, JUDGE_RECENT, JUDGES };

/* How far one column of ordinary rows has gone. */
struct extremes {
	double missing;         /* the longest run of missing values */
	double repeated, value; /* of any one value, and which that was */
	double other;           /* of any but that */
	double low, high;       /* its range, if the neurons look back */
};

enum { EXTREMES_NUMBERS = sizeof(struct extremes) / sizeof(double) };

/* How surprising ordinary rows are. */
struct rarity {
	double rows; /* that it stands for; 0 if the model is not calibrated */
	double quantile[JUDGES][QUANTILES]; /* the surprise that one row in 2^(k/2) reaches */
	double *extremes;                   /* d of struct extremes */
};

/* Where the neurons lie on a grid, and what the paper's rule keeps. */
struct map {
	struct grid grid;
	size_t *cell; /* n: each neuron's; some cells may be empty */
	bool mapped;  /* the user asked for this grid, so neuron i is in cell i */

	double *M; /* n x n: M[i][k] is the synapse into i from k; NULL under other rules */
	double context;
	size_t steps;        /* rows learnt from */
	size_t recent_count; /* in a snapshot, the last inputs, oldest first */
	double *recent;      /* RECENT x d */
};

/* A hidden Markov model whose hidden values are called neurons.  Matrices are by rows. */
struct model {
	enum rule rule;
	size_t n, d; /* neurons, columns */
	size_t lag;
	struct columns columns;
	struct scaling scaling;
	struct states states;
	struct emission emission;
	struct chain chain;
	struct map map;
	struct baseline baseline;
	struct rarity rarity;

	uint64_t parent; /* of a part: the fingerprint of the model that it was made with; else 0 */
	double concentration; /* of the search's prior on transitions; not saved */
};

/* A zeroed model of the default rule, with lag 1, unit scales and its states in a line. */
struct model *model_new(size_t n, size_t d, enum spread spread);

/*
 * A new model whose state i is a copy of state from[i]; NULL keeps the states as they are.
 * This copies, renumbers, drops and doubles states.
 */
struct model *model_select(const struct model *model, const size_t *from, size_t n);

/* Makes the neurons look back at these taps, or at none, and zeroes the emission but for W. */
void model_set_taps(struct model *model, const size_t *tap, size_t taps);

/* Changes the spread of a model without taps, keeping its variances but no correlations. */
void model_set_spread(struct model *model, enum spread spread);

/* Leaves each neuron just the mean and covariance of the row itself. */
void model_drop_taps(struct model *model);

/* A new model in which each neuron is a state. */
struct model *model_neurons(const struct model *model);

/* Of a model with owners: a new one with a neuron for each state, pooled from those it owns. */
struct model *model_lump(const struct model *model);

/* Zeroes the sufficient statistics, but for the means. */
void model_clear(struct model *model);

/* Adds the sufficient statistics of `more`, whose neuron i is the model's as[i], or i if NULL. */
void model_pool(struct model *model, const struct model *more, const size_t *as);

/* Fills in row i of M, which but for the paper's rule follows from the counts. */
void model_synapses(const struct model *model, size_t i, double *row);

/* Moves the terms and levels of one model's baseline to another. */
void model_take_baseline(struct model *model, struct model *from);

void model_free(struct model *model);

static inline size_t
model_owner(const struct model *model, size_t neuron)
{
	return model->states.owner ? model->states.owner[neuron] : neuron;
}

/* The values in an extended row that come before the row itself. */
static inline size_t
model_inputs(const struct model *model)
{
	return model->emission.taps * model->d;
}

static inline size_t
model_width(const struct model *model)
{
	return model_inputs(model) + model->d;
}

/* The steps back to the farthest tap. */
static inline size_t
model_reach(const struct model *model)
{
	return model->emission.taps ? model->emission.tap[model->emission.taps - 1] : 0;
}

/* Neuron i's mean of value a of the extended row. */
static inline double *
model_mean(const struct model *model, size_t i, size_t a)
{
	const size_t inputs = model_inputs(model);

	return a < inputs ? &model->emission.past[i * inputs + a]
	                  : &model->emission.W[i * model->d + a - inputs];
}

static inline struct term *
baseline_terms(const struct model *model, size_t j)
{
	return (struct term *)model->baseline.term + j * model->baseline.terms;
}

static inline size_t
baseline_level_width(const struct model *model)
{
	return 2 * model->d + model->baseline.levels + 1;
}

/* A value of column j, moved by whole turns into the turn that begins at `start`, if it wraps. */
double angle_from(const struct model *model, size_t j, double start, double value);

/* The same, into the turn that the data used. */
double angle_shown(const struct model *model, size_t j, double value);

/* The numbers that each neuron has in `variance`. */
static inline size_t
model_moments(const struct model *model)
{
	return model->emission.spread == SPREAD_FULL ? model_width(model) * model_width(model)
	                                             : model->d;
}

/* Where neuron i's variance of column j lies in it. */
static inline size_t
model_diagonal(const struct model *model, size_t i, size_t j)
{
	return i * model_moments(model) +
	       (model->emission.spread == SPREAD_FULL
	            ? (model_inputs(model) + j) * (model_width(model) + 1)
	            : j);
}

/* Of a model that looks back: a new array of each neuron's covariance of the extended row. */
double *model_extended_covariance(const struct model *model);

/*
 * Completes a model.  The default rule's M follows from its counts, the paper's counts from its M
 * and visits, and the chain from those.  Under RULE_NONE the chain is given and the rest follows:
 * it counts as one visit to each state, and is laid on a grid.
 */
void model_derive(struct model *model);

/* Gives a model another lag, and as a first guess at its A there, the nearest power of the old. */
void model_set_lag(struct model *model, size_t lag);

/* Just the step from counts and variances to the chain. */
void model_derive_chain(struct model *model);

/* A variance measured from few rows, drawn towards the usual one. */
double shrink_variance(double variance, double rows, double usual);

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

/* Rarity: N, where one ordinary row in N is as unusual.  Its log is worked with. */

static inline struct extremes *
model_extremes(const struct model *model, size_t j)
{
	return (struct extremes *)model->rarity.extremes + j;
}

static inline size_t
model_judges(const struct model *model)
{
	return model->emission.taps ? JUDGES : 1;
}

/* The run under way in one column.  Zeroed, there is none. */
struct streak {
	double value, rows;
};

/* Sets the quantiles from surprises, which it overwrites.  Returns how many were not NaN. */
size_t rarity_fit(double *quantile, double *surprise, size_t rows);

/* Takes in the extremes of more rows; or all that another model knows. */
void rarity_add_extremes(struct model *model, struct streak *streaks, struct rows rows);
void rarity_pool(struct model *model, const struct model *more);

/* The log rarity of a surprise, and of how far one more row passes the extremes. */
double rarity_of_surprise(const double *quantile, double surprise);
double rarity_of_extremes(const struct model *model, struct streak *streaks, const double *x,
                          bool opens);

/* From the log.  Beyond the last quantile it grows only linearly, and so stays finite. */
double rarity_shown(double log_rarity);

/* Gives states that were found without a map places on one, so that near states lie near. */

/* Sets each state's cell in the model's grid. */
void arrange(struct model *model);

/* The same, on a grid chosen to fit: a line for one column, else nearly a square. */
void arrange_anew(struct model *model);

/* Chains and models as block files.  See thsom-chain(5). */

/* Reads a file of one or more models, as --snapshots writes, or one chain.  "-" is stdin. */
struct model **model_read_all(const char *path, size_t *count);

/* Reads the last of them. */
struct model *model_read(const char *path);

/*
 * The same, but a file of just W and M is taken too, as starting weights for the paper's rule;
 * *bare then says that the rest of the model is as model_new() left it.
 */
struct model *model_read_weights(const char *path, bool *bare);

/* Write to standard output. */
void model_write(const struct model *model);
void chain_write(const struct model *model, struct digits digits);

/*
 * Rounds `rows` distributions over n states so that they read back when printed to these digits.
 * Where plain rounding would take a sum too far from 1, the nearest calls go the other way.
 */
void round_distributions(double *p, size_t rows, size_t n, struct digits digits);
