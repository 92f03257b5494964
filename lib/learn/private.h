/* What the files of this folder share. */
#pragma once

#include <stdbool.h>

#include "base/base.h"
#include "base/vector.h"
#include "hmm/hmm.h"
#include "learn/learn.h"
#include "model/model.h"
#include "text/text.h"

/* The training rows, kept for the passes over them. */

struct store {
	size_t rows, width; /* as stored */
	size_t d, *keep;    /* the columns in use, and where each is stored */
	size_t lag;
	struct spool values, marks;
	struct spool labels; /* a number or NaN for each row, if the reading asked for them */
	double sentinel[4];  /* values that are read back as missing */
	size_t sentinels;
};

/* Room for a stretch of rows.  Zeroed, it is empty. */
struct row_buffer {
	double *stored, *x, *extended;
	uint8_t *stored_mark, *mark;
	size_t room, values, extended_room;
};

/* All columns are in use at first.  The first `memory` bytes of values stay in memory. */
struct store *store_new(size_t width, size_t lag, size_t memory);
void store_add(struct store *store, struct rows rows);
void store_free(struct store *store);

/*
 * Rows first to end-1, with up to `margin` rows of the same sequence on each side, marked as such.
 * With a lag of K, each sequence is dealt out into K, so that neighbours are always one step apart.
 */
struct rows store_read(const struct store *store, size_t first, size_t end, size_t margin,
                       struct row_buffer *buffer);

/*
 * Views of the same rows with one value each: the stored column at *place, or another spool's, both
 * in the order of storing; and the labels, in the order of store_read().
 */
struct store store_column(const struct store *store, const size_t *place);
struct store store_beside(const struct store *store, struct spool values);
struct store store_labels(const struct store *store);

/* A view that gives the rows as they were stored, whatever the lag. */
static inline struct store
store_in_order(const struct store *store)
{
	struct store view = *store;

	view.lag = 1;
	return view;
}

void row_buffer_free(struct row_buffer *buffer);

/* A pass over a store's rows in the order of storing: for (c = chunks_of(s); chunks_next(&c);) */
struct chunks {
	struct store store; /* setting its rows to 0 ends the pass */
	size_t size, first; /* of the present chunk */
	struct rows rows;
	struct row_buffer buffer;
};

/* They are of a size that suits `whole`, so that views of it keep in step. */
struct chunks chunks_of(struct store view, const struct store *whole);
bool chunks_next(struct chunks *chunks);

/* Reads the training input into a store, and decides which of its columns to learn from. */

struct input {
	struct store *store;        /* NULL if there were no rows */
	const struct store *labels; /* of its rows, under --label */
	struct columns columns;
	double *step; /* for each column, the range of its values */
};

/*
 * Takes `batch` and all that follows it, as sequences in time order.  Columns that are empty, tell
 * the time or name the recording are left out, unless they were chosen by the user or a model.
 */
struct input input_load(struct reader *reader, struct batch batch, const struct reading *how,
                        size_t lag);

void input_free(struct input *input);

/* Sorts a store and marks its sequences, given views of its clock, or NULL, and of its keys. */
void order_rows(struct store *store, struct store *time, const struct store *keys, size_t key_count,
                struct timing *timing, const struct reading *how);

/* The bounded sample that the search runs on: stretches spread over the whole input. */

/*
 * A sample of about so many rows, or all, with room for `spare` more.  Any first part of it is
 * spread out too.  It stays in memory, and its lag is dealt out already.
 */
struct store *sample_new(const struct store *store, size_t rows, size_t spare);

/* The same, in stretches of this length. */
struct store *sample_of(const struct store *store, size_t rows, size_t length, size_t spare);

/* A sample of no more rows than the store has, in long stretches from its first row to its last. */
struct store *sample_in_order(const struct store *store, size_t rows);

/* Adds rows as a stretch of their own. */
void sample_add(struct store *sample, struct rows rows);

/* If few rows with values follow one another, drops those without, and says so. */
bool sample_close_gaps(struct store *sample);

/* All of its rows, in place. */
struct rows sample_rows(const struct store *sample);

/* Moves a vector to row t, in the columns that have a value there. */
void sample_place(const struct store *sample, size_t t, double *vector);

/* The squared distance between two rows by the values that both have, each in its scale. */
double sample_distance(const struct store *sample, size_t t, size_t u, const double *scale);

/* What each column is like: its centre, its scale and how finely it is measured. */

struct profile;

/*
 * A profile, to be freed with free().  Sets the model's origin, scale and floor.  `step` is a
 * difference known to occur in each column.
 */
struct profile *profile_new(struct rows sample, const double *step, struct model *model);

/*
 * The deviation that a state is given credit for in column j.  A state that shrinks onto one
 * repeated value would have a boundless density, and the search would want nothing else; so its
 * rows count as spread over the interval that the value stands for.
 */
double effective_deviation(const struct profile *profile, size_t j, double mean, double deviation);

/* The least of those: with it, a Gaussian's density at each rounded value is about its probability.
 */
double rounding_deviation(const struct profile *profile, size_t j);

/* The middle of the widest range of column j that has hardly any values, or NaN. */
double widest_gap(const struct profile *profile, size_t j);

/* Whether a value of column j is far beyond the others, by the origin and scale that were set. */
bool is_wild(const struct model *model, size_t j, double value);

/* One step of learning: a sweep over the rows, in parallel, and the model that it implies. */

struct pass {
	const struct store *store;
	const struct profile *profile; /* or NULL */
	double lenience; /* if not 0, an outlier must also be so many of the data's scales off */

	const struct store *labels; /* each row's state, NaN if unknown; or NULL */
	bool smooth;                /* leaves A drawn towards the prior, as the search wants it */

	/* These are of a sample, and may be NULL. */
	const label *given; /* the rows' neurons, if they are not to be inferred */
	label *drawn; /* receives a path drawn from the posteriors, with NO_STATE for outliers */
	float *posterior; /* and the posterior in each state drawn */
	uint64_t seed;

	struct store *misfits; /* a sample that receives the stretches that no state explains */
};

#define LENIENT 10.0 /* a lenience that only a wild value exceeds */

enum { MISFIT_ROWS = 4096 }; /* the most that it receives */

/* How the model fitted before the step. */
struct fit {
	double rows, outliers, log_likelihood;
	double uncertainty; /* the mean chance that a row's state is another */
};

#define OVERLAPPING 0.02 /* the uncertainty of neurons that overlap */

struct fit em_step(struct model *model, struct pass pass);

/* Says how many rows were outliers, if any were. */
void tell_of_outliers(struct fit fit);

/* What an outlier row costs in nats, plus one a column, below the peak of the data as one state. */
#define OUTLIER_COST 40.0

double outlier_density(const struct model *model);

/* Sets a model's rarity by the stored rows alone.  It was fitted to those and, if given, to a base.
 */
void calibrate(struct model *model, const struct store *store, const struct model *base);

/* What a model is worth, and how long to go on improving it. */

enum { FEW_COLUMNS = 8 }; /* beyond which a full covariance has far more parameters than a mean */

/* How many numbers a model has learnt: for each state, and in all with its transitions. */
double parameters_per_state(const struct model *model);
double parameters_of(const struct model *model);

/* What a state costs in nats, by the Bayesian information criterion. */
double bic_penalty(const struct model *model, double rows);

/* The log-likelihood less what the states and transitions cost. */
double penalised_score(const struct model *model, struct fit fit);

/* Relearns until a pass gains less than `tolerance` nats for each parameter.  Returns the fit. */
struct fit em_converge(struct model *model, struct pass pass, double tolerance, size_t most_passes);

/* The passes that a whole input is worth: the longer it is, the nearer one pass comes. */
size_t passes_worth(const struct model *model, const struct store *store);

/*
 * What the search believes of transitions before it counts them: that a state's moves to others
 * scatter about the overall shares of arrivals, as a Dirichlet distribution of some concentration.
 * The concentration is learnt.  So in a sparse chain each transition in use is dear, and in a dense
 * one they are cheap, but chance patterns in them are smoothed away instead of becoming states.
 */

/* Refines the model's concentration, and smooths its A by it. */
void prior_smooth(struct model *model);

/* A new array: the prior count of a move into each state. */
double *prior_counts(const struct model *model);

/* The nats by which the smoothed A flatters the counts it was learnt from. */
double prior_cost(const struct model *model);

/*
 * A distribution's cost is the sum of this over its outcomes, less the same for their totals.  It
 * is count (ln(count + prior) - 1) - ln Gamma(count + prior) + ln Gamma(prior) by Stirling's
 * formula, and linear below a count of 1, which is only the chance of one.
 */
INLINE vec
outcome_cost(vec count, vec prior)
{
	const vec once = logarithm(1 + 1 / prior) - 1;

	return either(count < 1, count * once,
	              once + (0.5 - prior) * logarithm((count + prior) / (1 + prior)));
}

/* A path drawn through the sample, with each state's rows listed: what moves are judged on. */

struct path {
	struct pass pass;
	const struct model *model;
	struct hmm *hmm;
	double *prior; /* n: prior counts of moves */
	struct rows rows;
	label *state;
	float *posterior; /* the posterior in each row's state */
	size_t
	    *first; /* n + 2: where each state's list begins; the outliers come last, as state n */
	size_t *row;
};

/* Drawing one takes the model a step of learning on. */
struct path path_draw(struct model *model, struct pass pass, struct random *random);
void path_free(struct path *path);

static inline size_t
path_rows_in(const struct path *path, size_t state)
{
	return path->first[state + 1] - path->first[state];
}

/* Fits a model to the path, with state i renamed as[i][side[t]]; NULL is side 0 throughout. */
void path_refit(const struct path *path, struct model *model, label (*as)[2], const uint8_t *side);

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

/* Split-and-merge EM. */

struct search {
	struct pass pass; /* over a sample */
	size_t most;      /* neurons */
	enum { COUNT_CHOOSE, COUNT_AT_MOST, COUNT_EXACTLY } count;
	bool second_order;      /* also look for aliased states that hide each other */
	double max_uncertainty; /* if not 0, give up on neurons that stay more uncertain */
};

struct found {
	struct model *model;
	struct model *runner_up; /* lost by so little that other rows might differ; or NULL */
	double score, uncertainty;
	bool improved;     /* on the start */
	bool split_vetoed; /* a split that BIC clearly favours gained too little for each row */
	bool saturated;    /* at the most neurons, many would still split: there is no true count */
	bool codes;        /* each distinct row has a neuron */
};

/* Each takes the model that it starts from. */
struct found split_merge(struct model *start, const struct search *search, struct random *random);
struct model *split_only(struct model *start, const struct search *search, struct random *random);

/* NULL unless the result beats the known model. */
struct model *merge_only(struct model *many, const struct model *known, const struct search *search,
                         struct random *random);

void found_free(struct found *found);

/* The stages of that search, from a small sample to all the rows. */

enum { SMALL_SAMPLE = 4096 }; /* rows that most of the search needs */

struct learner {
	const struct store *store;
	size_t count; /* of neurons; 0 to choose */
	struct random random;
	struct store *sample, searched; /* and its first rows */
	struct profile *profile;
	struct model *blank; /* one neuron, as wide as the data */
	struct fit fit;      /* of the last pass over all the rows */
	bool rough; /* most neurons only shape the noise, so the best of them is not worth its time
	             */
	bool rounded; /* no neuron is narrower than the rounding of the values */
	bool codes;   /* the neurons found are the distinct rows */
	size_t
	    most_codes; /* distinct rows that may be, even if more than the neurons searched for */
	bool sparse;    /* few rows with values are neighbours, so the sample has only those with
	                   values */
};

struct learner learner_new(const struct store *store, const struct input *input, size_t count,
                           enum spread spread, uint64_t seed);
void learner_set_spread(struct learner *learner, enum spread spread);
void learner_set_floors(struct learner *learner,
                        const struct model *model); /* raises them to its */
void learner_free(struct learner *learner);

/* A search of the sample's first rows, valid until the next call. */
struct search learner_search(struct learner *learner, size_t rows);

/* The first stage takes a start, or NULL; the rest take what it found. */
struct found first_search(struct learner *learner, struct model *start);
struct found learn_neurons(struct learner *learner, struct found first);

/* Models made at a stroke, like `blank` but with some of the sample's rows as their states. */

/* For data without noise: a state for each distinct row.  NULL if there are more than `most`. */
struct model *seeds_distinct(const struct model *blank, struct pass pass, size_t most);

/* Draws up to `most` rows by k-means++, and gives each row the nearest.  Returns how many. */
size_t seeds_draw(const struct model *blank, const struct store *sample, size_t most,
                  struct random *random, size_t *first, label *nearest);

/* Up to `most` states, scattered so that every cluster of rows is likely to have one. */
struct model *seeds_scattered(const struct model *blank, struct pass pass, size_t most,
                              struct random *random);

/* Neurons that look back. */

enum { MOST_WIDTH = 128 }; /* values in an extended row */

struct labelled {
	struct rows rows;
	const label *states; /* as for learn_lookback() */
	size_t count;
};

/* One state's rows, extended, and the neurons fitted to them. */
struct part {
	size_t labelled; /* its rows in the sample, of which it may hold fewer */
	struct store *rows;
	struct model *model, *doubled;
	double score, doubled_score;
};

/* A part for each state, of one neuron with these taps.  A trial leaves out all incomplete rows. */
struct part *parts_new(const struct model *blank, const size_t *tap, size_t taps,
                       struct labelled sample, bool trial);
void parts_free(struct part *part, size_t count);

/* The parameters of a regression, counted as in the corrected AIC: for more when rows are few. */
double regression_parameters(size_t d, double inputs, double rows);

/* Returns how many it put in `tap`. */
size_t choose_taps(const struct model *blank, struct labelled sample, size_t *tap);

/*
 * A model like `blank` with `count` states, each owning as many neurons as predict its rows best.
 * Row t is in states[t], which may be NO_STATE; NULL puts all rows in state 0.  The rows are in
 * time order, with their lag dealt out.  A pass of em_step() then brings in the rest of a store.
 */
struct model *learn_lookback(const struct model *blank, struct rows rows, const label *states,
                             size_t count);

/*
 * A model like `blank` whose states are the store's regimes: `count` of them or, if that is 0, as
 * many as there are, which may be one.  `dwell` is the least mean stay in rows, or 0.
 */
struct model *learn_regimes(const struct model *blank, const struct store *store, size_t count,
                            double dwell, uint64_t seed, struct fit *fit);

/* The default rule on a grid that the user asked for: every neuron stays, and in order. */

/* A model like `blank` on the grid: ordered by equations 4 to 7, then settled while it stays so. */
struct found map_order(const struct model *blank, const struct grid *grid, struct pass pass,
                       struct random *random);

/* Takes a map.  If moving neurons makes it the very chain behind the data, moves them. */
struct found map_mend(struct model *model, struct search search, double uncertainty,
                      struct random *random);

/* Numbers states by where they lie, so that the numbers do not depend on how they were found. */

/* Takes the model, and returns it renumbered. */
struct model *number_states(struct model *model);

/* Takes a map, and returns it mirrored and turned so that its axes rise with the columns. */
struct model *orient_map(struct model *model);

/* Chains of symbols, which are counted exactly. */

/* Sorts words: numbers in their order, and then the rest in theirs. */
void symbols_sort(char **words, size_t count);

/* A model of these symbols with no evidence yet. */
struct model *symbols_model(const struct words *words, const struct columns *columns, size_t lag);

/*
 * Counts `batch` and all that follows it.  The states are in sorted order; but when `adding` to a
 * model they are in the dictionary's, and a lone first word is not taken for a header.
 */
struct model *symbols_count(struct reader *reader, struct batch batch, const struct reading *how,
                            size_t lag);

/* The input, read as far as its first rows; by then it is known whether they are symbols. */

struct source {
	struct reading how;
	struct words words;
	struct reader *reader;
	struct batch batch;
	struct store labels;
	size_t lag;
	bool symbols;
};

void source_open(struct source *source, const struct training *training, char *const *paths,
                 size_t count);
struct input source_load(struct source *source, const struct training *training);
void source_close(struct source *source);

/* The rules, which train() chooses between. */
struct model *learn_map(const struct training *training, const struct input *input,
                        struct fit *fit);
struct model *learn_plain(const struct training *training, const struct input *input,
                          struct fit *fit);
struct model *learn_labelled(const struct training *training, const struct input *input,
                             struct fit *fit);
struct model *learn_paper(const struct training *training, const struct input *input,
                          struct fit *fit);

/* How much neurons overlap. */

/* A model's neurons, each at its effective deviation. */
struct gaussians {
	const struct model *model;
	const struct profile *profile; /* or NULL, for their own */
};

double neuron_deviation(struct gaussians g, size_t i, size_t j);

/* W[b] - W[a] in column j; the short way round, if it is an angle. */
double neuron_gap(const struct model *model, size_t a, size_t b, size_t j);

/* The gap between two neurons over the sum of their deviations, along Fisher's discriminant. */
double separation(struct gaussians g, size_t a, size_t b);
double least_separation(struct gaussians g);

#define TOUCHING 1.7 /* the separation under which two neurons touch */

double bhattacharyya(struct gaussians g, size_t a, size_t b);

/* Along it, the least density between the states that own them, over that of the lower hump. */
double valley(struct gaussians g, size_t a, size_t b);

/* From neurons to states.  None of these leaves under `fewest` states, if there are more. */

enum grouping {
	BY_SHAPE,       /* neurons in one hump are one state if they say nothing of the next row, */
	BY_INFORMATION, /* or little, */
	BY_HUMPS,       /* or in any case */
};

/* Makes each neuron the only one of its state. */
void own_each(struct model *model);
void group_neurons(struct model *model, const struct profile *profile, enum grouping grouping,
                   size_t fewest);

#define LASTING 0.75 /* the least probability of staying in a state that is not brief */

bool is_spike(struct gaussians g, size_t i);

/* A new model in which spikes and half-way rows belong to other states; NULL if there are none. */
struct model *without_transients(const struct model *model, struct pass pass, size_t fewest,
                                 struct random *random);

/* Takes a model, groups its neurons, and shares out the transient ones. */
struct model *states_of(struct model *model, struct pass pass, enum grouping grouping,
                        size_t fewest, struct random *random);

/* How many states that leaves. */
size_t states_in(const struct model *model, struct pass pass, enum grouping grouping);

/* Joins each state that lasts under `dwell` rows to the one that it most often alternates with. */
void join_brief_states(struct model *model, double dwell, size_t fewest);

/* Joins the states that differ least in what they emit, until `count` are left. */
void keep_distinct_states(struct model *model, const struct profile *profile, size_t count);

/* Angles and the baseline. */

/* Sets the periods of the columns listed, or else of those found.  Returns the seams, or NULL. */
double *find_angles(const struct store *store, struct columns *columns, const char *list);

/* A blank model with a baseline; NULL unless neurons on it fit better than the rival's.  If it is
 * `doubtful` that there are levels at all, they must be plain to see. */
struct model *find_baseline(const struct learner *learner, const struct input *input,
                            const struct model *rival, bool doubtful, uint64_t seed);

/* A new store of the rows as a model's neurons see them; NULL if that is as they are. */
struct store *store_tracked(const struct store *store, const struct model *model);

/* Memory, in nats for each value. */

/* What earlier residuals say of the next, beyond chance, in the column where they say most. */
double residual_memory(const struct model *model, struct pass pass, struct random random);

/* What the last rows add to knowing, in a fine tiling, just where the last one lay. */
double memory_beyond_neurons(const struct model *model, struct pass pass, struct random random);
double memory_beyond_tiles(const struct model *blank, struct pass pass, struct random random);

/* What a row gains if the residuals may be correlated, less the BIC penalty. */
double residual_correlation(const struct model *model, struct pass pass, struct random random);

/* A first model of a few neurons, and what it says of the data. */
struct first_look {
	struct model *model;
	enum { LEVELS, DOUBTFUL /* a baseline might make them so */, SMOOTH } kind;
	bool drifting; /* the neurons overlap, as they would on a few levels under a baseline */
};

struct first_look first_look(struct learner *learner, bool tracked);

/* Whether a finished model's states overlap or their noise has memory, as under drift. */
bool may_drift(struct learner *learner, const struct model *model);

/* The spread. */

/* Whether most columns take only a few values each, as 0/1 columns and small counts do. */
bool is_coarse(const struct learner *learner);
void choose_floors(struct learner *learner);

/* Takes a first search, and returns the best of those under each spread that is worth trying. */
struct found choose_spread(struct learner *learner, struct found found);

/* Takes a model of shared spread, and lets all the rows judge that against a spread for each. */
struct model *unshared_if_better(struct learner *learner, struct model *shared);

/* States that are levels; NULL if they are not, unless that is `certain`. */
struct model *learn_levels(const struct training *training, const struct input *input,
                           struct learner *learner, bool certain, struct fit *fit);

struct model *learn_states(const struct training *training, const struct input *input,
                           struct fit *fit);

#define LONG_STAY 100.0 /* rows; a shorter stay in a basin may be part of a waveform */

/* So many basins, or with 0 as many as there are; NULL if the rows rest in none. */
struct model *learn_basins(struct learner *learner, size_t count, struct fit *fit);
