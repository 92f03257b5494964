/*
 * The inner loops, and the layouts they work on.  Kernels neither allocate nor print.
 *
 * States go in quads, four to a vector.  In most rows only a few quads have any activation, and
 * only those are stored and multiplied, which takes the n^2 out of a row's cost.
 */
#pragma once

#include "base/rows.h"
#include "kernel/vector.h"

/* A Gaussian hidden Markov model.  Spare lanes of the last quad have no density. */
struct net {
	size_t n, d, quads;
	size_t lag;   /* a row follows the one this far back, unless it is marked as a break */
	bool full;    /* covariance, rather than a variance for each column */
	vec *centre;  /* quads x d */
	vec *gain;    /* quads x moments: turns x - centre into z, where log density = peak - z.z */
	vec *peak;    /* quads */
	vec *height;  /* quads x d: each column's part of the peak */
	vec *out;     /* quads x quads blocks of A, from and to; a vector for each lane of "from" */
	vec *in;      /* the same blocks transposed */
	vec *opening; /* quads: I */
	vec *shares;  /* quads: the belief at a cut */
	double reach; /* a state whose log density is this far below the best is passed over */
	double beam;  /* and so is a quad with less than this share of the activation */

	/* A row below this log density in every state is a stray, and costs just that. */
	double background;
	double *background_part; /* d: what each column adds to it */
};

/* The numbers in a state's gain, or in its sums of squares: a lower triangle if full. */
INLINE size_t
net_moments(const struct net *net)
{
	return net->full ? net->d * (net->d + 1) / 2 : net->d;
}

/* The marks that emit() adds.  A sure row has one state within reach, which cuts the recurrence. */
enum { ROW_GAPS = 16, ROW_STRAY = 32, ROW_SURE = 64 };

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
	vec *density; /* over e^top */
	vec *y;       /* the activation: belief given the rows so far */
	vec *belief;  /* and given all the rows */
	vec *work;    /* scratch */
	size_t row_room, node_room, work_room;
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
emit_unseen(const struct net *net, struct trellis *emitted, uint32_t at)
{
	for (uint32_t q = 0; q < net->quads; q++, at++) {
		emitted->quad[at] = q;
		emitted->density[at] = splat(1);
	}
	return at;
}

/* Sums over rows, weighted by belief. */
struct tally {
	double rows, strays, log_likelihood;
	double doubt;         /* rows' worth of chance that the state is another */
	vec *visits, *starts; /* quads */
	vec *sum, *absent;    /* quads x d: of x - centre, and of missing values */
	vec *squares;         /* quads x moments */
	vec *pairs;           /* as net.out; times that, they are the transitions */
};

/*
 * One state's own rows as a chain of two halves, the rest of the path held fixed.  Each lane is a
 * separate attempt.  A row's contexts are what came before and after it.
 */
enum { CONTEXT_OWN, CONTEXT_NONE, CONTEXT_OTHERS };

#define EACH_HALF(c) _Pragma("GCC unroll 2") for (size_t c = 0; (c) < 2; (c)++)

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

/* The network of the paper's rule.  Spare lanes of the last quad never win. */
struct neurons {
	size_t n, d, quads, axes;
	vec *W;      /* d x quads */
	vec *M;      /* a row of quads for each neuron */
	vec *y;      /* quads: the activations */
	vec *work;   /* quads: the same before equation 2 */
	vec *place;  /* axes x quads: whole-number grid coordinates */
	double unit; /* squared grid distance per squared difference of those */
};

struct hebbian {
	double rate, beta, low, high;
};

struct kernels {
	/* Fills a trellis with the densities of the rows. */
	void (*emit)(const struct net *net, struct rows rows, struct trellis *emitted);

	/* Appends those rows to a trellis, with the activations of all paths or of the best. */
	void (*forward)(const struct net *net, const struct trellis *emitted, bool best,
	                struct trellis *trellis);

	/* Sets the beliefs and, given a tally, adds the transitions to it. */
	void (*backward)(const struct net *net, struct trellis *trellis, struct tally *tally);

	/* Adds all else to the tally. */
	void (*accumulate)(const struct net *net, const double *x, const struct trellis *trellis,
	                   struct tally *tally);

	/* Sets the halves' densities, then counts by them.  The two results add up to the fit. */
	void (*halves_emit)(struct halves *halves, vec *log_likelihood);
	void (*halves_sweep)(struct halves *halves, vec *log_likelihood);

	/* The paper's equations 1 to 3, which give the winner; 4 to 7; and 8. */
	size_t (*compete)(struct neurons *net, const double *x, double context);
	void (*attract)(struct neurons *net, const double *x, size_t winner, double alpha,
	                double radius, double sigma);
	void (*associate)(struct neurons *net, size_t winner, size_t previous, struct hebbian hebb);
};

/* Those for the best instruction set that this machine has. */
const struct kernels *kernels(void);

extern const struct kernels kernels_baseline, kernels_avx2;
