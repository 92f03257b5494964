/* The emission's parameters: pooling its sufficient statistics, and estimating from them. */
#include "model/private.h"

#define SPREAD_PRIOR 4.0 /* rows' worth of belief that a state is as wide as the others */
#define TAPS_PRIOR 1.0   /* and that a neuron which looks back is like the whole of its state */
#define MOST_KEPT 0.995  /* of a correlation: else collinear columns favour the busiest neuron */

/* Chan's formula: the variance within the two lots, plus that between them. */
void
emission_pool(struct model *m, size_t i, const struct model *more, size_t k)
{
	const size_t d = m->d, width = model_width(m), across = model_moments(m) / width;
	double *variance = m->emission.variance + i * width * across;
	const double *other = more->emission.variance + k * width * across;
	double *shift = NEW(width, double);

	for (size_t a = 0; a < width; a++)
		shift[a] = *model_mean(more, k, a) - *model_mean(m, i, a);
	for (size_t a = 0; a < width && !m->emission.symbolic; a++) {
		const double held = m->chain.visits[i] - m->emission.absent[i * d + a % d],
		             added = more->chain.visits[k] - more->emission.absent[k * d + a % d];
		const double share = added > 0 ? added / (held + added) : 0;

		for (size_t c = 0; share > 0 && c < across; c++) {
			const size_t at = a * across + c;
			const double between = shift[a] * shift[across > 1 ? c : a];

			variance[at] =
			    (1 - share) * (variance[at] + share * between) + share * other[at];
		}
		*model_mean(m, i, a) += share * shift[a];
	}
	for (size_t j = 0; j < d; j++)
		m->emission.absent[i * d + j] += more->emission.absent[k * d + j];
	m->chain.visits[i] += more->chain.visits[k];
	free(shift);
}

double
shrink_variance(double variance, double rows, double usual)
{
	/* Bounded, so that a tight state beside wide ones keeps its own noise. */
	const double prior = MIN(MAX(usual, variance / 4), variance * 4);

	if (rows < FEWEST_ROWS)
		return MAX(variance, usual);
	return variance + (prior - variance) * SPREAD_PRIOR / (rows + SPREAD_PRIOR);
}

static void
derive_noise(struct model *m, size_t j)
{
	double pooled = 0, all_rows = 0;

	for (size_t i = 0; i < m->n; i++) {
		const double rows = m->chain.visits[i] - m->emission.absent[i * m->d + j];

		pooled += rows * m->emission.variance[model_diagonal(m, i, j)];
		all_rows += rows;
	}
	pooled = all_rows > 0 ? pooled / all_rows : 0;
	for (size_t i = 0; i < m->n; i++) {
		const double rows = m->chain.visits[i] - m->emission.absent[i * m->d + j];
		const double own = m->emission.variance[model_diagonal(m, i, j)];
		const double noise =
		    sqrt(m->emission.spread == SPREAD_SHARED ? pooled
		                                             : shrink_variance(own, rows, pooled));

		m->emission.noise[i * m->d + j] = noise < DUST * m->scaling.floor[j] ? 0 : noise;
	}
}

/* What is kept of a correlation between columns: less while there are few rows for the width. */
static double
correlation_kept(size_t width, double rows)
{
	const double doubt = (double)width / ((double)width + rows);

	return 1 - doubt * doubt;
}

static void
derive_covariance(struct model *m, size_t i)
{
	const size_t d = m->d;
	const double *noise = m->emission.noise + i * d, *variance = m->emission.variance;
	const double kept = correlation_kept(d, m->chain.visits[i]);

	for (size_t a = 0; a < d; a++)
		for (size_t b = 0; b < d; b++) {
			const size_t own = model_diagonal(m, i, a);
			const double size =
			    sqrt(variance[own]) * sqrt(variance[model_diagonal(m, i, b)]);
			const double r = size > 0 ? variance[own - a + b] / size * kept : 0;

			m->emission.covariance[(i * d + a) * d + b] =
			    noise[a] * noise[b] * (a == b ? 1 : r);
		}
}

void
emission_estimate(struct model *m)
{
	for (size_t j = 0; j < m->d; j++)
		derive_noise(m, j);
	for (size_t i = 0; m->emission.covariance && i < m->n; i++)
		derive_covariance(m, i);
}

void
model_set_spread(struct model *m, enum spread spread)
{
	struct model *old = model_select(m, NULL, m->n);

	m->emission.spread = spread;
	model_set_taps(m, NULL, 0);
	for (size_t i = 0; i < m->n; i++)
		for (size_t j = 0; j < m->d; j++)
			m->emission.variance[model_diagonal(m, i, j)] =
			    old->emission.variance[model_diagonal(old, i, j)];
	emission_estimate(m);
	model_free(old);
}

void
model_drop_taps(struct model *m)
{
	if (!m->emission.taps)
		return;
	struct model *old = model_select(m, NULL, m->n);

	model_set_taps(m, NULL, 0);
	for (size_t i = 0; i < m->n; i++)
		for (size_t j = 0; j < m->d; j++)
			memcpy(m->emission.variance + model_diagonal(m, i, j) - j,
			       old->emission.variance + model_diagonal(old, i, j) - j,
			       m->d * sizeof(double));
	emission_estimate(m);
	model_free(old);
}

/* Draws a covariance measured from so many rows towards a prior one. */
static void
shrink_towards(double *covariance, double rows, const double *prior, double prior_rows, size_t size)
{
	for (size_t at = 0; at < size; at++)
		covariance[at] += (prior[at] - covariance[at]) * prior_rows / (rows + prior_rows);
}

/*
 * Each neuron is drawn towards its whole state, and each state towards the mean of them all.  That
 * is a ridge about the state's own linear fit; one about zero would spoil a smooth signal, whose
 * successive rows are nearly collinear.  For that reason too, only the correlations between
 * different columns are shrunk.
 */
double *
model_extended_covariance(const struct model *m)
{
	const size_t d = m->d, width = model_width(m), size = width * width,
	             count = m->states.count;
	const double rows = fmax(total(m->chain.visits, m->n), DUST);
	double *all = COPY(m->emission.variance, m->n * size), *usual = NEW(size, double);
	struct model *states = model_new(count, m->d, SPREAD_FULL);

	model_set_taps(states, m->emission.tap, m->emission.taps);
	for (size_t i = 0; i < m->n; i++)
		emission_pool(states, model_owner(m, i), m, i);
	double *whole = states->emission.variance;
	add_rows(usual, size, whole, size, states->chain.visits, count);
	for (size_t at = 0; at < size; at++)
		usual[at] /= rows;
	for (size_t s = 0; s < count; s++)
		shrink_towards(whole + s * size, states->chain.visits[s], usual, TAPS_PRIOR, size);
	for (size_t i = 0; i < m->n; i++) {
		const double kept = fmin(correlation_kept(width, m->chain.visits[i]), MOST_KEPT);
		double *own = all + i * size;

		shrink_towards(own, m->chain.visits[i], whole + model_owner(m, i) * size,
		               TAPS_PRIOR, size);
		for (size_t j = 0; j < d; j++)
			for (size_t a = j; a < width; a += d) {
				for (size_t b = 0; b < width; b++)
					own[a * width + b] *= b % d == j ? 1 : kept;
				own[a * width + a] += pow(m->scaling.floor[j], 2);
			}
	}
	model_free(states);
	free(usual);
	return all;
}
