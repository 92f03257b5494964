/*
 * With z = G (x - centre), the likeliest missing values are those that make z shortest: a least
 * squares problem in the columns of G that belong to them.  Gram-Schmidt solves it, and carries
 * along what each orthogonal direction means in terms of the missing values.
 */
#include "hmm/hmm.h"

#include <math.h>

#include "base/base.h"

struct projection {
	struct marginal marginal;
	size_t gaps;
	double *z;          /* 2d: z, then the missing values' offsets from the centre */
	double *directions; /* gaps x 2d: likewise, orthonormal in their first halves */
};

static void
take_away(double *from, const double *direction, size_t d)
{
	const double along = dot(from, direction, d);

	for (size_t i = 0; i < 2 * d; i++)
		from[i] -= along * direction[i];
}

static struct projection
project(const struct hmm *hmm, size_t state, const double *x, vec *work)
{
	const size_t d = hmm->d, s = state % LANES;
	const vec *whiten = hmm->whiten + state / LANES * hmm_moments(hmm);
	const vec *centre = hmm->centre + state / LANES * d;
	struct projection p = {.z = (double *)work, .directions = (double *)work + 2 * d};

	for (size_t a = 0; a < d; a++) {
		p.z[a] = p.z[d + a] = 0;
		for (size_t b = 0; b <= a; b++)
			p.z[a] += isnan(x[b])
			              ? 0
			              : whiten[a * (a + 1) / 2 + b][s] * (x[b] - centre[b][s]);
	}
	for (size_t j = 0; j < d; j++) {
		if (!isnan(x[j]))
			continue;
		double *direction = p.directions + p.gaps * 2 * d;
		const double own = whiten[j * (j + 1) / 2 + j][s];

		for (size_t a = 0; a < d; a++) {
			direction[a] = a < j ? 0 : whiten[a * (a + 1) / 2 + j][s];
			direction[d + a] = a == j;
		}
		for (size_t k = 0; k < p.gaps; k++)
			take_away(direction, p.directions + k * 2 * d, d);
		const double length = sqrt(dot(direction, direction, d));
		for (size_t i = 0; i < 2 * d; i++)
			direction[i] /= length;
		take_away(p.z, direction, d);
		p.marginal.lost += hmm->column_norm[state / LANES * d + j][s] + log(length / own);
		p.gaps++;
	}
	p.marginal.squares = dot(p.z, p.z, d);
	return p;
}

struct marginal
marginal(const struct hmm *hmm, size_t state, const double *x, vec *work)
{
	return project(hmm, state, x, work).marginal;
}

void
impute(const struct hmm *hmm, size_t state, const double *x, double weight, vec *off, vec *squares,
       vec *work)
{
	const struct projection p = project(hmm, state, x, work);
	const size_t d = hmm->d, s = state % LANES;

	for (size_t a = 0; a < d; a++) {
		if (!isnan(x[a]))
			continue;
		off[a][s] = p.z[d + a];
		for (size_t k = 0; squares && k < p.gaps; k++) {
			const double *shift = p.directions + k * 2 * d + d; /* z has variance 1/2 */

			for (size_t b = 0; b <= a; b++)
				squares[a * (a + 1) / 2 + b][s] += weight / 2 * shift[a] * shift[b];
		}
	}
}
