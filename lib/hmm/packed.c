#include "hmm/hmm.h"

#include <math.h>

#include "base/base.h"

/* An unseen move is surprising, not impossible: from a state, all of them count this many rows. */
#define UNSEEN 0.1
#define ROUNDING 1e-7 /* of a deviation: what collinear columns leave of it */

static const struct {
	double least_chance, beam, reach;
} precisions[] = {
    [FOR_TRAINING] = {1e-7, 1e-6, 20},
    [FOR_PREDICTION] = {1e-10, 1e-17, 40},
};

double
gaussian_log_norm(double deviation)
{
	return -log(deviation) - 0.5 * log(2 * M_PI);
}

/* Sets state i's whiten to the inverse of the square root of twice its covariance. */
static void
invert_covariance(struct hmm *hmm, size_t i, const double *covariance, const double *floor)
{
	const size_t d = hmm->d, moments = hmm_moments(hmm);
	double *root = COPY(covariance, d * d), *column = NEW(d, double);

	for (size_t j = 0; j < d; j++)
		root[j * d + j] =
		    fmax(root[j * d + j] * (1 + ROUNDING * ROUNDING), floor[j] * floor[j]);
	cholesky(root, d);
	for (size_t j = 0; j < d; j++) {
		const double least = fmax(floor[j], ROUNDING * sqrt(covariance[j * d + j]));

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
lay_out_states(struct hmm *hmm, const struct model *m)
{
	const size_t d = m->d;

	for (size_t i = 0; i < hmm->quads * LANES; i++) {
		const size_t state = i < m->n ? i : 0;
		double log_norm = i < m->n ? 0 : -INFINITY;

		if (hmm->full)
			invert_covariance(hmm, i, m->emission.covariance + state * d * d,
			                  m->scaling.floor);
		for (size_t j = 0; j < d; j++) {
			const double deviation =
			    MAX(m->emission.noise[state * d + j], m->scaling.floor[j]);

			if (!hmm->full) {
				OF_STATE(hmm->whiten, d, i, j) = M_SQRT1_2 / deviation;
				OF_STATE(hmm->column_norm, d, i, j) = gaussian_log_norm(deviation);
			}
			OF_STATE(hmm->centre, d, i, j) = m->emission.W[state * d + j];
			log_norm += OF_STATE(hmm->column_norm, d, i, j);
		}
		OF_STATE(hmm->log_norm, 1, i, 0) = log_norm;
	}
}

/* Copies a distribution with a floor under it, which is lower the more evidence there is. */
static void
floored(double *to, const double *from, const struct model *m, double evidence, double least)
{
	if (m->rule != RULE_NONE)
		least = fmax(least, UNSEEN / (double)m->n / fmax(evidence, 1));
	for (size_t i = 0; i < m->n; i++)
		to[i] = MAX(from[i], least);
	normalise(to, m->n);
}

static void
lay_out_moves(struct hmm *hmm, const struct model *m, double least)
{
	const size_t n = m->n, quads = hmm->quads;
	double *row = NEW(n, double);

	for (size_t k = 0; k < n; k++) {
		floored(row, m->chain.A + k * n, m, m->chain.visits[k], least);
		for (size_t i = 0; i < n; i++) {
			OF_MOVE(hmm->out, quads, k, i) = row[i];
			hmm->in[(k / LANES * quads + i / LANES) * LANES + i % LANES][k % LANES] =
			    row[i];
		}
	}
	floored(row, m->chain.I, m, total(m->chain.visits, n), least);
	for (size_t i = 0; i < n; i++)
		OF_STATE(hmm->opening, 1, i, 0) = row[i];
	if (hmm->lag == 1) /* else a cut is among the first rows of a sequence, where I holds */
		floored(row, m->chain.visits, m, 0, least);
	for (size_t i = 0; i < n; i++)
		OF_STATE(hmm->shares, 1, i, 0) = row[i];
	free(row);
}

struct hmm *
hmm_new(const struct model *m, enum precision precision)
{
	struct hmm *hmm = NEW(1, struct hmm);
	const size_t quads = quads_for(m->n);

	*hmm = (struct hmm){.n = m->n,
	                    .d = m->d,
	                    .quads = quads,
	                    .full = m->emission.spread == SPREAD_FULL,
	                    .reach = precisions[precision].reach,
	                    .beam = precisions[precision].beam,
	                    .background = -1e290,
	                    .background_part = NEW(m->d, double)};
	hmm->lag = precision == FOR_TRAINING ? 1 : m->lag; /* a store deals out its own */
	hmm->centre = vectors(quads * m->d);
	hmm->whiten = vectors(quads * hmm_moments(hmm));
	hmm->column_norm = vectors(quads * m->d);
	hmm->log_norm = vectors(quads);
	hmm->out = vectors(quads * quads * LANES);
	hmm->in = vectors(quads * quads * LANES);
	hmm->opening = vectors(quads);
	hmm->shares = vectors(quads);
	lay_out_states(hmm, m);
	lay_out_moves(hmm, m, precisions[precision].least_chance);
	return hmm;
}

void
hmm_free(struct hmm *hmm)
{
	FREE(hmm->centre, hmm->whiten, hmm->column_norm, hmm->log_norm, hmm->out, hmm->in,
	     hmm->opening, hmm->shares, hmm->background_part, hmm);
}

double
hmm_deviation(const struct hmm *hmm, size_t i, size_t j)
{
	return M_SQRT1_2 /
	       OF_STATE(hmm->whiten, hmm_moments(hmm), i, hmm->full ? j * (j + 3) / 2 : j);
}
