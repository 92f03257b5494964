#include "hmm/hmm.h"

#include <math.h>

#include "base/base.h"

#define NO_ROWS 1e-4

size_t
stats_size(const struct hmm *hmm)
{
	return hmm->quads * (2 + 2 * hmm->d + hmm_moments(hmm) + LANES * hmm->quads);
}

struct stats
stats_new(const struct hmm *hmm)
{
	struct stats t = {.visits = vectors(stats_size(hmm))};

	t.starts = t.visits + hmm->quads;
	t.sum = t.starts + hmm->quads;
	t.absent = t.sum + hmm->quads * hmm->d;
	t.squares = t.absent + hmm->quads * hmm->d;
	t.pairs = t.squares + hmm->quads * hmm_moments(hmm);
	return t;
}

void
stats_add(struct stats *stats, const struct stats *more, const struct hmm *hmm)
{
	stats->rows += more->rows;
	stats->outliers += more->outliers;
	stats->log_likelihood += more->log_likelihood;
	stats->uncertainty += more->uncertainty;
	for (size_t i = 0, size = stats_size(hmm); i < size; i++)
		stats->visits[i] += more->visits[i];
}

void
stats_free(struct stats *stats)
{
	free(stats->visits);
}

/* A count that is whole but for rounding is made whole. */
static double
tidy(double count)
{
	const double whole = (double)(int64_t)(count + 0.5);

	return fabs(count - whole) <= 1e-11 * MAX(whole, 1) ? whole : count;
}

/* The sums are of x - centre, so no digits are lost to an offset. */
static void
store_state(const struct stats *stats, const struct hmm *hmm, struct model *m, size_t i)
{
	const size_t d = hmm->d, moments = hmm_moments(hmm);
	double *variance = m->emission.variance + i * model_moments(m);

	m->chain.visits[i] = tidy(OF_STATE(stats->visits, 1, i, 0));
	m->chain.starts[i] = tidy(OF_STATE(stats->starts, 1, i, 0));
	for (size_t a = 0; a < d; a++) {
		const double absent =
		    fmin(tidy(OF_STATE(stats->absent, d, i, a)), m->chain.visits[i]);
		const double rows = m->chain.visits[i] - absent,
		             share = rows > NO_ROWS ? 1 / rows : 0;
		const double shift = OF_STATE(stats->sum, d, i, a) * share;
		const double squares =
		    OF_STATE(stats->squares, moments, i, hmm->full ? a * (a + 3) / 2 : a) * share;

		m->emission.absent[i * m->d + a % m->d] = absent;
		*model_mean(m, i, a) += shift;
		/* After a long move the variance is lost in rounding, until the next pass. */
		variance[hmm->full ? a * d + a : a] = MAX(squares - shift * shift, 1e-13 * squares);
		for (size_t b = 0; hmm->full && b < a; b++) {
			const double products =
			    OF_STATE(stats->squares, moments, i, a * (a + 1) / 2 + b);

			variance[a * d + b] = variance[b * d + a] =
			    (products - shift * OF_STATE(stats->sum, d, i, b)) * share;
		}
	}
}

void
mstep(const struct stats *stats, const struct hmm *hmm, struct model *m)
{
	for (size_t k = 0; k < m->n; k++) {
		store_state(stats, hmm, m, k);
		for (size_t i = 0; i < m->n; i++)
			m->chain.counts[k * m->n + i] =
			    tidy(OF_MOVE(stats->pairs, hmm->quads, k, i) *
			         OF_MOVE(hmm->out, hmm->quads, k, i));
	}
}
