/* Baum-Welch EM over stored rows, and the BIC that scores its result. */
#pragma once

#include "hmm/hmm.h"
#include "input/input.h"
#include "model/model.h"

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

/*
 * The least of those: with it, a Gaussian's density at each rounded value is about its probability.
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
	size_t *first;    /* n + 2: where each state's list begins; outliers are state n */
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
