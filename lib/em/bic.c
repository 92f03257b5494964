/*
 * The score that chooses the count: the likelihood, less the BIC penalty and the cost of the
 * transitions.
 */
#include <math.h>

#include "em/em.h"

enum { FINISHING_ROWS = 1 << 21 };

double
parameters_per_state(const struct model *m)
{
	const double d = (double)m->d;

	return 1 + d +
	       (m->emission.spread == SPREAD_FULL   ? d * (d + 1) / 2
	        : m->emission.spread == SPREAD_DIAG ? d
	                                            : 0);
}

double
parameters_of(const struct model *m)
{
	double used = (double)m->n * parameters_per_state(m);

	for (size_t i = 0; i < m->n * m->n; i++)
		used += MIN(m->chain.counts[i], 1);
	return used;
}

double
bic_penalty(const struct model *m, double rows)
{
	/*
	 * Most correlations are alike in all states, so past a few they cost a nat each, as in AIC.
	 */
	const double d = (double)m->d;
	const double cheap =
	    m->emission.spread == SPREAD_FULL ? d * fmax(d - 1 - FEW_COLUMNS, 0) / 2 : 0;

	return (parameters_per_state(m) - cheap) * log(rows) / 2 + cheap;
}

double
penalised_score(const struct model *m, struct fit fit)
{
	return fit.log_likelihood - (double)m->n * bic_penalty(m, fit.rows) - prior_cost(m);
}

struct fit
em_converge(struct model *m, struct pass pass, double tolerance, size_t most_passes)
{
	struct fit fit = em_step(m, pass);

	for (double gain = INFINITY; --most_passes && gain > tolerance * parameters_of(m);) {
		gain = -fit.log_likelihood;
		fit = em_step(m, pass);
		gain += fit.log_likelihood;
	}
	return fit;
}

size_t
passes_worth(const struct model *m, const struct store *store)
{
	return MAX(MIN(FINISHING_ROWS / store->rows / (1 + m->n / 8), 200), 1);
}

#define LEAST_CONCENTRATION 0.5
#define MOST_PER_STATE 10.0
#define NO_COUNT 1e-3

double *
prior_counts(const struct model *m)
{
	double *prior = NEW(m->n, double);

	for (size_t k = 0; k < m->n; k++)
		for (size_t i = 0; i < m->n; i++)
			prior[i] += i == k ? 1 : m->chain.counts[k * m->n + i];
	normalise(prior, m->n);
	for (size_t i = 0; i < m->n; i++)
		prior[i] *= MAX(m->concentration, LEAST_CONCENTRATION);
	return prior;
}

static double
moves_from(const struct model *m, size_t k)
{
	return fmax(total(m->chain.counts + k * m->n, m->n) - m->chain.counts[k * m->n + k], 0);
}

/* About how many of `count` draws came from the prior rather than from the draws before. */
static double
fresh_draws(double count, double prior)
{
	return count < 1 ? count : 1 + prior * log((count + prior - 0.5) / (prior + 0.5));
}

/* One step of Minka's iteration towards the likeliest concentration. */
static void
concentrate(struct model *m)
{
	double *prior = prior_counts(m), seen = 0, expected = 0;
	const double all = total(prior, m->n);

	for (size_t k = 0; k < m->n; k++) {
		for (size_t i = 0; i < m->n; i++)
			seen += i == k ? 0 : fresh_draws(m->chain.counts[k * m->n + i], prior[i]);
		expected += fresh_draws(moves_from(m, k), all - prior[k]);
	}
	if (expected > 0) /* squared, as the plain step is very cautious */
		m->concentration =
		    fmin(all * pow(seen / expected, 2), MOST_PER_STATE * (double)m->n);
	free(prior);
}

void
prior_smooth(struct model *m)
{
	concentrate(m);
	double *prior = prior_counts(m);
	const double all = total(prior, m->n);

	for (size_t k = 0; k < m->n && m->n > 1; k++) {
		const double *counts = m->chain.counts + k * m->n, moves = moves_from(m, k);
		const double leaves = (moves + NO_COUNT) / (moves + counts[k] + 2 * NO_COUNT);
		const double share = leaves / (moves + all - prior[k]);

		for (size_t i = 0; i < m->n; i++)
			m->chain.A[k * m->n + i] =
			    i == k ? 1 - leaves : (counts[i] + prior[i]) * share;
	}
	free(prior);
}

double
prior_cost(const struct model *m)
{
	double *prior = prior_counts(m), cost = 0;
	const double all = total(prior, m->n);

	for (size_t k = 0; k < m->n && m->n > 1; k++) {
		const double *counts = m->chain.counts + k * m->n;

		for (size_t i = 0; i < m->n; i++)
			if (i != k && counts[i] > NO_COUNT)
				cost += outcome_cost(splat(counts[i]), splat(prior[i]))[0];
		cost -= outcome_cost(splat(moves_from(m, k)), splat(all - prior[k]))[0];
	}
	free(prior);
	return cost;
}
