#include "learn/prior.h"

#include <math.h>

#include "base/array.h"
#include "base/memory.h"

#define LEAST_CONCENTRATION 0.5
#define MOST_PER_STATE 10.0
#define NO_COUNT 1e-3

double *
prior_counts(const struct model *m)
{
	double *prior = NEW(m->n, double);

	for (size_t k = 0; k < m->n; k++)
		for (size_t i = 0; i < m->n; i++)
			prior[i] += i == k ? 1 : m->counts[k * m->n + i];
	normalise(prior, m->n);
	for (size_t i = 0; i < m->n; i++)
		prior[i] *= MAX(m->concentration, LEAST_CONCENTRATION);
	return prior;
}

static double
moves_from(const struct model *m, size_t k)
{
	return fmax(total(m->counts + k * m->n, m->n) - m->counts[k * m->n + k], 0);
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
			seen += i == k ? 0 : fresh_draws(m->counts[k * m->n + i], prior[i]);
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
		const double *counts = m->counts + k * m->n, moves = moves_from(m, k);
		const double leaves = (moves + NO_COUNT) / (moves + counts[k] + 2 * NO_COUNT);
		const double share = leaves / (moves + all - prior[k]);

		for (size_t i = 0; i < m->n; i++)
			m->A[k * m->n + i] = i == k ? 1 - leaves : (counts[i] + prior[i]) * share;
	}
	free(prior);
}

double
prior_cost(const struct model *m)
{
	double *prior = prior_counts(m), cost = 0;
	const double all = total(prior, m->n);

	for (size_t k = 0; k < m->n && m->n > 1; k++) {
		const double *counts = m->counts + k * m->n;

		for (size_t i = 0; i < m->n; i++)
			if (i != k && counts[i] > NO_COUNT)
				cost += outcome_cost(splat(counts[i]), splat(prior[i]))[0];
		cost -= outcome_cost(splat(moves_from(m, k)), splat(all - prior[k]))[0];
	}
	free(prior);
	return cost;
}
