/* The hidden Markov model: its densities, the forward-backward and Viterbi passes, and EM. */
#pragma once

#include "base/base.h"
#include "base/vector.h"
#include "model/model.h"

/*
 * The inner loops, and the layouts they work on.  Kernels neither allocate nor print.
 *
 * States go in quads, four to a vector.  In most rows only a few quads have any activation, and
 * only those are stored and multiplied, which takes the n^2 out of a row's cost.
 */

typedef uint16_t label; /* a state's number, or a neuron's */

enum { NO_STATE = UINT16_MAX };

/* A possible move into each neuron of a quad, or one of log probability minus infinity. */
struct way {
	vec log_move;
	label from[LANES];
};

/* A Gaussian hidden Markov model.  Spare lanes of the last quad have no density. */
struct hmm {
	size_t n, quads;
	size_t d, inputs; /* the values in an extended row, and those of them from earlier rows */
	size_t lag;       /* a row follows the one this far back, unless it is marked as a break */
	bool full;        /* covariance, rather than a variance for each column */
	vec *centre;      /* quads x d */
	/* quads x moments: turns x - centre into z, where log density = log_norm - z.z */
	vec *whiten;
	vec *log_norm;    /* quads: of the row itself, given the earlier rows */
	vec *gate_norm;   /* quads: of those */
	vec *column_norm; /* quads x d: each column's part of the log_norm */
	vec *out; /* quads x quads blocks of A, from and to; a vector for each lane of "from" */
	vec *in;  /* the same blocks transposed; NULL in a large model that is not being trained */
	vec *opening; /* quads: I */
	vec *shares;  /* quads: the posterior at a cut */
	/* Set by hmm_forbid_zeros(), and otherwise NULL: the hmm is then run as in logspace.inc. */
	struct way *ways;
	size_t *first_way; /* quads + 1 */
	vec *log_opening;

	double reach; /* a state whose log density is this far below the best is passed over */
	double beam;  /* and so is a quad with less than this share of the activation */

	/*
	 * Neurons that look back are gated, as in cluster-weighted modelling: the chance of a move
	 * into one is multiplied by its density of the earlier rows, to the power `gating`. Scaling
	 * those chances to sum to 1 again changes a row's density but no posterior, so it may be
	 * turned off.
	 */
	double gating, least_gate; /* the log of a gate, over the greatest, goes no lower */
	bool normalised;
	const size_t *owner; /* the model's */

	/* A row below this log density in every state is an outlier, and costs just that. */
	double background;
	double *background_part; /* d: what each column adds to it */
	double wild_misfit; /* a row with more says nothing of its state, but costs what it does */
};

/* The numbers in a state's whiten, or in its sums of squares: a lower triangle if full. */
INLINE size_t
hmm_moments(const struct hmm *hmm)
{
	return hmm->full ? hmm->d * (hmm->d + 1) / 2 : hmm->d;
}

/* The marks that emit() adds.  A sure row has one state within reach, which cuts the recurrence. */
enum { ROW_GAPS = 16, ROW_OUTLIER = 32, ROW_SURE = 64 };

struct step {
	uint32_t first; /* this row's nodes run from here to the next step's first */
	uint16_t mark;
	uint16_t state; /* of a sure row */
	float misfit;   /* z.z to the state that is nearest by it */
	double top;     /* the greatest log density */
	double mass;    /* the sum of the activations, which are not normalised */
	double ratio;   /* the density of the row given those before, over e^top */
};

/* Rows by states, sparsely: a node for each quad that is alive in a row. */
struct trellis {
	size_t rows;
	struct step *step; /* rows + 1 */
	uint32_t *quad;
	vec *density;   /* over e^top */
	vec *alpha;     /* the activation: posterior given the rows so far */
	vec *posterior; /* and given all the rows */
	vec *gate;      /* rows x quads, as emitted, if the hmm is normalised */
	vec *work;      /* scratch */
	size_t row_room, node_room, gate_room, work_room;
};

/* Adds, at node `at`, a row whose state is sure.  Returns the end. */
INLINE uint32_t
emit_sure(struct trellis *emitted, struct step *step, size_t state, uint32_t at)
{
	step->mark |= ROW_SURE;
	step->state = (uint16_t)state;
	emitted->quad[at] = (uint32_t)(state / LANES);
	return at + 1;
}

/* Adds, from node `at` on, a row that says nothing of its state.  Returns the end. */
INLINE uint32_t
emit_unseen(const struct hmm *hmm, struct trellis *emitted, uint32_t at)
{
	for (uint32_t q = 0; q < hmm->quads; q++, at++) {
		emitted->quad[at] = q;
		emitted->density[at] = splat(1);
	}
	return at;
}

/* Sums over rows, weighted by posterior. */
struct stats {
	double rows, outliers, log_likelihood;
	double uncertainty;   /* rows' worth of chance that the state is another */
	vec *visits, *starts; /* quads */
	vec *sum, *absent;    /* quads x d: of x - centre, and of missing values */
	vec *squares;         /* quads x moments */
	vec *pairs;           /* as hmm.out; times that, they are the transitions */
};

/* A Gaussian conditioned on the values that are present.  The lanes are four neurons. */
struct conditional {
	vec squares, lost; /* the log density of those values is log_norm - lost - squares */
	size_t gaps;
	const vec *offset; /* width: at each gap, the expected value less the centre */
	const vec *factor; /* the covariance of gaps a and b is half the sum over k < gaps of */
	size_t stride;     /* factor[k * stride + a] * factor[k * stride + b] */
};

/* The scratch vectors that it takes. */
INLINE size_t
gaps_work(const struct hmm *hmm)
{
	return hmm->full ? 2 * hmm->d * (hmm->d + LANES) : 0;
}

struct hmm_kernels {
	/* Fills a trellis with the densities of the rows.  See trellis_emit_within(). */
	void (*emit)(const struct hmm *hmm, struct rows rows, const double *states,
	             struct trellis *emitted);

	/* Appends those rows to a trellis, with the activations of all paths or of the best. */
	void (*forward)(const struct hmm *hmm, const struct trellis *emitted, bool best,
	                struct trellis *trellis);

	/* Sets the posteriors and, given a stats, adds the transitions to it. */
	void (*backward)(const struct hmm *hmm, struct trellis *trellis, struct stats *stats);

	/* Adds all else to the stats. */
	void (*accumulate)(const struct hmm *hmm, const double *x, const struct trellis *trellis,
	                   struct stats *stats);

	/*
	 * Under full covariance, what quad q makes of the first `width` values of a row with gaps.
	 */
	void (*condition)(const struct hmm *hmm, size_t q, const double *x, size_t width, vec *work,
	                  struct conditional *given);
};

DECLARE_KERNELS(hmm_kernels)

/* A model laid out for the kernels. */

/* Element j of state i, in an array that has `width` vectors for each quad. */
#define OF_STATE(array, width, i, j) ((array)[(i) / LANES * (width) + (j)][(i) % LANES])

/* The entry from state k to state i in hmm.out, or in a stats's pairs. */
#define OF_MOVE(array, quads, k, i)                                                                \
	((array)[((k) / LANES * (quads) + (i) / LANES) * LANES + (k) % LANES][(i) % LANES])

/* The entries from the states of quad q to state i. */
INLINE vec
moves_into(const struct hmm *hmm, size_t q, size_t i)
{
	const size_t block = (q * hmm->quads + i / LANES) * LANES, l = i % LANES;
	const vec *out = hmm->out + block;

	return hmm->in ? hmm->in[block + l] : (vec){out[0][l], out[1][l], out[2][l], out[3][l]};
}

/* Training can pass over more of what is unlikely than a score, which is exact to its digits. */
enum precision { FOR_TRAINING, FOR_PREDICTION };

/* An unseen move is surprising, not impossible: from a state, all of them count this many rows. */
#define UNSEEN 0.1

/* No row is an outlier until the caller sets the background. */
struct hmm *hmm_new(const struct model *model, enum precision precision);
void hmm_free(struct hmm *hmm);

/* Makes the zeros of a written chain impossible: those of A and, if asked, of I.  Not for EM. */
void hmm_forbid_zeros(struct hmm *hmm, const struct model *model, bool opening);

/* The part of hmm_new() that lays out the emission. */
void gaussian_pack(struct hmm *hmm, const struct model *model);

/* The log of the peak density of one Gaussian column. */
double gaussian_log_norm(double deviation);

/* State i's deviation in column j, floored; under full covariance, given the columns before. */
double hmm_deviation(const struct hmm *hmm, size_t i, size_t j);

/* Extending rows with the earlier rows that neurons look back at. */

#define GLITCH 12.0 /* scales */

/*
 * Whether a value is missing, or so far from both the usual and its neighbour that it had better
 * be.
 */
INLINE bool
is_glitch(const struct model *m, size_t j, double value, double neighbour)
{
	const double limit = GLITCH * m->scaling.scale[j];

	return !(fabs(value - m->scaling.origin[j]) < limit || fabs(value - neighbour) < limit);
}

/* The last rows of one sequence. */
struct history {
	const struct model *model;
	size_t lag;   /* the rows in a step */
	size_t span;  /* a power of two; 0 if the model has no taps */
	double *ring; /* the last value of each column that was no spike; then span x d */
	size_t seen;  /* rows since the sequence began */
};

struct history history_new(const struct model *model, size_t lag);

/* Writes the extended rows to x, and returns them.  What lies before a sequence is missing. */
struct rows history_extend(struct history *history, struct rows rows, double *x);

void history_free(struct history *history);

/* Forecasts from neurons that look back.  The first step is exact, and later ones are simulated. */

struct forecaster {
	/* The last result: the neurons' chances, and the mean and variance of each column. */
	double *probability, *mean, *variance;
	struct simulation *simulation;
};

/* Each thread needs its own.  Steps after the first are averages over so many paths. */
struct forecaster *forecast_new(const struct model *model, const struct hmm *hmm, size_t paths);
void forecast_free(struct forecaster *forecast);

/*
 * Starts from the last of the rows, which are of one sequence and not extended; only the last
 * model_reach() * lag are read.  `posterior` is that row's, over the neurons.  If it is NULL, the
 * forecast is of a new sequence.
 */
void forecast_start(struct forecaster *forecast, struct rows past, const double *posterior,
                    uint64_t seed);

/* Moves the result on by one step, of `lag` rows. */
void forecast_step(struct forecaster *forecast);

/* After a start, moves the first path on by one step.  Returns its row, and sets the neuron. */
const double *forecast_draw(struct forecaster *forecast, double noise, size_t *neuron);

/*
 * Under any full covariance: sets the mean and variance, in the columns that an extended row lacks,
 * given the values that it has and its posterior over the neurons.
 */
void forecast_impute(struct forecaster *forecast, const double *row, const double *posterior);

/* Running a hmm over rows, and reading states off the result.  A zeroed trellis is empty. */

/* How many rows to emit at a time, to stay in the cache. */
size_t trellis_tile(const struct hmm *hmm);

/* Makes room for more rows and nodes, and for the scratch space of any kernel. */
void trellis_reserve(struct trellis *trellis, const struct hmm *hmm, size_t rows, size_t nodes);

/* Fills a trellis with the rows' densities. */
void trellis_emit(struct trellis *emitted, const struct hmm *hmm, struct rows rows);

/* The same, but only neurons that states[t] owns may emit row t, unless that is NaN. */
void trellis_emit_within(struct trellis *emitted, const struct hmm *hmm, struct rows rows,
                         const double *states);

/* The same for rows whose neurons are known.  One with NO_STATE is taken as an outlier. */
void trellis_clamp(struct trellis *emitted, const struct hmm *hmm, struct rows rows,
                   const label *states);

/* Appends emitted rows, with their activations: over all paths, or along the best. */
void trellis_forward(struct trellis *trellis, const struct hmm *hmm, const struct trellis *emitted,
                     bool best);

/* Forgets the first rows. */
void trellis_drop(struct trellis *trellis, size_t rows);

/*
 * The state at row t that leads to `next` at the row after, or ends the path if that is NO_STATE.
 * It is drawn by its chance or, with no generator, is the likeliest.
 */
label trellis_before(const struct trellis *trellis, const struct hmm *hmm, size_t t, label next,
                     struct random *random);

/* A whole path, likewise. */
void trellis_path(const struct trellis *trellis, const struct hmm *hmm, struct random *random,
                  label *path);

void trellis_free(struct trellis *trellis);

/* Surprise, as rarity is judged by it. */

/* A new array: what each column usually adds to a row's surprise. */
double *usual_surprises(const struct hmm *hmm);

enum { RECENT_ROWS = 4 };

/* The surprises of a sequence's last rows.  Zeroed, it has had none. */
struct recent {
	size_t count;
	double surprise[RECENT_ROWS];
};

/* Gives a row's surprise as each judge takes it, or NaN where there is too little to judge. */
void judge_row(const struct model *model, const struct step *step, const double *usual,
               const double *x, struct recent *recent, double surprise[JUDGES]);

/* Writes those of the rows, `stride` apart for each judge, and NaN for a margin.  The lag is 1. */
void hmm_surprises(const struct model *model, const struct hmm *hmm, struct rows rows,
                   double *surprise, size_t stride);

/* From the sums of a pass to a model's evidence, and the pooling of evidence. */

/* The vectors that the statistics of this hmm take. */
size_t stats_size(const struct hmm *hmm);

struct stats stats_new(const struct hmm *hmm);
void stats_add(struct stats *stats, const struct stats *more, const struct hmm *hmm);
void stats_free(struct stats *stats);

/* Replaces the model's evidence by the statistics.  A state that had no rows stays where it is. */
void mstep(const struct stats *stats, const struct hmm *hmm, struct model *model);

#define CERTAIN_LEAD 10.0 /* nats of density over every other neuron */

/* A model whose neurons lie so far apart that most rows' neurons are certain. */
struct certain {
	const struct hmm *hmm;
	size_t n, d;
	double *centre, *whiten, *log_norm; /* as the hmm's, but neuron by neuron */
	double *ball;                       /* n: the z.z within which it has that lead */
	struct certain_move {
		double inverse, log; /* of its probability */
	} * move;                    /* n x n */
	vec *successors;             /* n x quads of struct successors: likeliest first */
};

/* Four neurons, a lane each.  Spare lanes have no ball. */
struct successors {
	mask neuron;
	vec ball;
	struct {
		vec centre, whiten;
	} column[];
};

INLINE struct successors *
successors_of(const struct certain *c, size_t neuron, size_t q)
{
	return (struct successors *)(c->successors + (neuron * c->hmm->quads + q) * (2 + 2 * c->d));
}

/* NULL if the model is not like that. */
struct certain *certain_new(const struct hmm *hmm);
void certain_free(struct certain *certain);

struct certain_kernels {
	/* Gives each row's neuron and its z.z.  False, at once, if any row's is not certain. */
	bool (*classify)(const struct certain *certain, struct rows rows, label *neuron,
	                 double *squares);

	/* Adds those rows to the statistics.  `work` has room for n x (2 d + 1) numbers. */
	void (*count)(const struct certain *certain, struct rows rows, const label *neuron,
	              const double *squares, double *work, struct stats *stats);
};

DECLARE_KERNELS(certain_kernels)
