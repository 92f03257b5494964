/* The Gaussian emission, laid out for the kernels of density.inc. */
#include "hmm/hmm.h"

#define ROUNDING 1e-7   /* of a deviation: what collinear columns leave of it */
#define GATING 0.6      /* below 1, as successive rows share most of their earlier rows */
#define GATE_RANGE 15.0 /* nats: earlier rows alone never rule a neuron out */

double
gaussian_log_norm(double deviation)
{
	return -log(deviation) - 0.5 * log(2 * M_PI);
}

/*
 * Sets neuron i's whiten to the inverse Cholesky factor of twice its covariance.  Row a of that
 * gives the error of regressing value a on those before it, so the last rows are the
 * autoregression.
 */
static void
invert_covariance(struct hmm *hmm, const struct model *m, size_t i, const double *covariance)
{
	const size_t d = hmm->d, moments = hmm_moments(hmm);
	double *root = COPY(covariance, d * d), *column = NEW(d, double);

	for (size_t j = 0; j < d; j++)
		root[j * d + j] = fmax(root[j * d + j] * (1 + ROUNDING * ROUNDING),
		                       pow(m->scaling.floor[j % m->d], 2));
	cholesky(root, d);
	for (size_t j = 0; j < d; j++) {
		const double least =
		    fmax(m->scaling.floor[j % m->d], ROUNDING * sqrt(covariance[j * d + j]));

		root[j * d + j] = fmax(root[j * d + j], least);
		OF_STATE(hmm->column_norm, d, i, j) = gaussian_log_norm(root[j * d + j]);
	}
	for (size_t b = 0; b < d; b++)
		for (size_t a = b; a < d; a++) {
			column[a] =
			    ((a == b) - dot(root + a * d + b, column + b, a - b)) / root[a * d + a];
			OF_STATE(hmm->whiten, moments, i, a * (a + 1) / 2 + b) =
			    column[a] * M_SQRT1_2;
		}
	FREE(root, column);
}

static void
invert_variances(struct hmm *hmm, const struct model *m, size_t i, const double *noise)
{
	for (size_t j = 0; j < hmm->d; j++) {
		const double deviation = MAX(noise[j], m->scaling.floor[j]);

		OF_STATE(hmm->whiten, hmm->d, i, j) = M_SQRT1_2 / deviation;
		OF_STATE(hmm->column_norm, hmm->d, i, j) = gaussian_log_norm(deviation);
	}
}

void
gaussian_pack(struct hmm *hmm, const struct model *m)
{
	const size_t d = hmm->d = model_width(m), inputs = hmm->inputs = model_inputs(m);
	double *extended = inputs ? model_extended_covariance(m) : NULL;
	const double *covariance = inputs ? extended : m->emission.covariance;

	hmm->full = m->emission.spread == SPREAD_FULL;
	hmm->gating = GATING;
	hmm->least_gate = -GATE_RANGE;
	hmm->normalised = inputs && m->n > 1;
	hmm->centre = vectors(hmm->quads * d);
	hmm->whiten = vectors(hmm->quads * hmm_moments(hmm));
	hmm->column_norm = vectors(hmm->quads * d);
	hmm->log_norm = vectors(hmm->quads);
	hmm->gate_norm = vectors(hmm->quads);
	for (size_t i = 0; i < hmm->quads * LANES; i++) {
		const size_t neuron = i < m->n ? i : 0;

		if (hmm->full)
			invert_covariance(hmm, m, i, covariance + neuron * d * d);
		else
			invert_variances(hmm, m, i, m->emission.noise + neuron * d);
		for (size_t a = 0; a < d; a++) {
			OF_STATE(hmm->centre, d, i, a) = *model_mean(m, neuron, a);
			OF_STATE(a < inputs ? hmm->gate_norm : hmm->log_norm, 1, i, 0) +=
			    i < m->n ? OF_STATE(hmm->column_norm, d, i, a) : -INFINITY;
		}
	}
	free(extended);
}

double
hmm_deviation(const struct hmm *hmm, size_t i, size_t j)
{
	const size_t a = hmm->inputs + j;

	return M_SQRT1_2 /
	       OF_STATE(hmm->whiten, hmm_moments(hmm), i, hmm->full ? a * (a + 3) / 2 : a);
}
