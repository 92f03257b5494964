/* How much the Gaussians of neurons overlap. */
#include <math.h>

#include "search/private.h"

#define BANDWIDTH                                                                                  \
	0.2 /* of two states' joint deviation: smooths the ripple between their neurons            \
	     */

/* Adds `weight` times a neuron's covariance, or its diagonal, at its effective deviations. */
static void
add_covariance(struct gaussians g, size_t i, double weight, double *sum)
{
	const struct model *m = g.model;
	const size_t d = m->d;

	for (size_t k = 0; m->emission.covariance && k < d * d; k++)
		sum[k] += k % (d + 1) ? weight * m->emission.covariance[i * d * d + k] : 0;
	for (size_t j = 0; j < d; j++)
		sum[m->emission.covariance ? j * (d + 1) : j] +=
		    weight * pow(neuron_deviation(g, i, j), 2);
}

double
neuron_deviation(struct gaussians g, size_t i, size_t j)
{
	const struct model *m = g.model;
	const double own = fmax(m->emission.noise[i * m->d + j], m->scaling.floor[j]);

	return g.profile ? effective_deviation(g.profile, j, m->emission.W[i * m->d + j], own)
	                 : own;
}

double
neuron_gap(const struct model *m, size_t a, size_t b, size_t j)
{
	const double gap = m->emission.W[b * m->d + j] - m->emission.W[a * m->d + j];

	return angle_from(m, j, -columns_period(&m->columns, j) / 2, gap);
}

/*
 * With C the mean covariance of two neurons, sets w to Fisher's discriminant, C^-1 (W[b] - W[a]).
 * Returns ln det C.
 */
static double
discriminant(struct gaussians g, size_t a, size_t b, double *w)
{
	const size_t d = g.model->d;
	const bool full = g.model->emission.covariance;
	double *C = NEW(full ? d * d : d, double), log_det = 0;

	add_covariance(g, a, 0.5, C);
	add_covariance(g, b, 0.5, C);
	if (full)
		cholesky(C, d);
	for (size_t j = 0; j < d; j++) {
		w[j] = neuron_gap(g.model, a, b, j);
		if (full) {
			C[j * d + j] = fmax(C[j * d + j], g.model->scaling.floor[j]);
			w[j] -= dot(C + j * d, w, j);
		}
		w[j] /= C[full ? j * d + j : j];
		log_det += full ? 2 * log(C[j * d + j]) : log(C[j]);
	}
	for (size_t j = d; full && j--;) {
		for (size_t k = j + 1; k < d; k++)
			w[j] -= C[k * d + j] * w[k];
		w[j] /= C[j * d + j];
	}
	free(C);
	return log_det;
}

/* Neuron i as seen along w, from neuron a. */
static void
project(struct gaussians g, size_t a, size_t i, const double *w, double *mean, double *deviation)
{
	const size_t d = g.model->d;
	const bool full = g.model->emission.covariance;
	double *C = NEW(full ? d * d : d, double), variance = 0;

	add_covariance(g, i, 1, C);
	*mean = 0;
	for (size_t j = 0; j < d; j++) {
		*mean += w[j] * neuron_gap(g.model, a, i, j);
		variance += w[j] * (full ? dot(C + j * d, w, d) : C[j] * w[j]);
	}
	*deviation = sqrt(fmax(variance, 1e-300));
	free(C);
}

double
separation(struct gaussians g, size_t a, size_t b)
{
	double *w = NEW(g.model->d, double), gap, deviation[2];

	discriminant(g, a, b, w);
	project(g, a, a, w, &gap, &deviation[0]);
	project(g, a, b, w, &gap, &deviation[1]);
	free(w);
	return gap / (deviation[0] + deviation[1]);
}

double
least_separation(struct gaussians g)
{
	double least = INFINITY;

	for (size_t a = 0; a < g.model->n; a++)
		for (size_t b = 0; b < a; b++)
			least = fmin(least, separation(g, a, b));
	return least;
}

/* D = gap' C^-1 gap / 8 + ln(det C / sqrt(det Ca det Cb)) / 2 */
double
bhattacharyya(struct gaussians g, size_t a, size_t b)
{
	double *w = NEW(g.model->d, double), gap, deviation;
	const double own = discriminant(g, a, a, w) + discriminant(g, b, b, w),
	             both = discriminant(g, a, b, w);

	project(g, a, b, w, &gap, &deviation);
	free(w);
	return fmax(gap / 8 + (both - own / 2) / 2, 0);
}

double
valley(struct gaussians g, size_t a, size_t b)
{
	enum { POINTS = 33 };
	const struct model *m = g.model;
	const size_t *owner = m->states.owner;
	double *w = NEW(m->d, double), *mean = NEW(m->n, double), *deviation = NEW(m->n, double);
	double centre[2] = {0}, rows[2] = {1e-9, 1e-9}, density[POINTS] = {0}, deepest = 1,
	       variance = 0;

	discriminant(g, a, b, w);
	for (size_t i = 0; i < m->n; i++)
		if (owner[i] == owner[a] || owner[i] == owner[b]) {
			project(g, a, i, w, &mean[i], &deviation[i]);
			centre[owner[i] == owner[b]] += m->chain.visits[i] * mean[i];
			rows[owner[i] == owner[b]] += m->chain.visits[i];
		}
	const double middle = (centre[0] + centre[1]) / (rows[0] + rows[1]);
	for (size_t i = 0; i < m->n; i++)
		if (deviation[i] > 0)
			variance += m->chain.visits[i] *
			            (pow(deviation[i], 2) + pow(mean[i] - middle, 2)) /
			            (rows[0] + rows[1]);
	for (size_t i = 0; i < m->n; i++)
		for (size_t p = 0; deviation[i] > 0 && p < POINTS; p++) {
			const double width = hypot(deviation[i], BANDWIDTH * sqrt(variance));
			const double along = (double)p / (POINTS - 1);
			const double z = ((1 - along) * centre[0] / rows[0] +
			                  along * centre[1] / rows[1] - mean[i]) /
			                 width;

			density[p] += m->chain.visits[i] * exp(-z * z / 2) / width;
		}
	for (size_t p = 0; p < POINTS; p++)
		deepest =
		    fmin(deepest, density[p] / fmin(density[largest(density, p + 1)],
		                                    density[p + largest(density + p, POINTS - p)]));
	FREE(w, mean, deviation);
	return deepest;
}
