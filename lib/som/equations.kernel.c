/* Equations 1 to 8 of the paper, four neurons at a time.  A missing value takes no part. */
#include <math.h>

#include "som/som.h"

/* ||x - W[i]|| for the neurons of quad q. */
INLINE vec
distance(const struct neurons *som, size_t q, const double *x)
{
	vec squares = {0};

	for (size_t j = 0; j < som->d; j++) {
		const vec off = x[j] - som->W[j * som->quads + q];

		if (!isnan(x[j]))
			squares += off * off;
	}
	EACH_LANE (l)
		squares[l] = sqrt(squares[l]);
	return squares;
}

/* The sum over k of M[i][k] * y[k] for the neurons of quad q. */
INLINE vec
recurrence(const struct neurons *som, size_t q)
{
	const vec *rows = som->M + q * LANES * som->quads;
	vec sums[LANES] = {0};

	for (size_t k = 0; k < som->quads; k++)
		EACH_LANE (l)
			sums[l] += rows[l * som->quads + k] * som->y[k];
	return (vec){lane_sum(sums[0]), lane_sum(sums[1]), lane_sum(sums[2]), lane_sum(sums[3])};
}

INLINE mask
real_neurons(const struct neurons *som, size_t q)
{
	return (vec){0, 1, 2, 3} < (double)(som->n - q * LANES);
}

static size_t
compete(struct neurons *som, const double *x, double context)
{
	const double root_d = sqrt((double)som->d);
	vec *y = som->work, tops = splat(-INFINITY);
	size_t winner = 0;

	/* (1) y[i] = sqrt(d) - ||x - W[i]|| + context * sum over k of M[i][k] * y'[k] */
	for (size_t q = 0; q < som->quads; q++) {
		y[q] = root_d - distance(som, q, x);
		if (context != 0)
			y[q] += context * recurrence(som, q);
		tops = greater(either(real_neurons(som, q), y[q], tops), tops);
	}
	/* (3) b = argmax y */
	const double top = lane_max(tops);
	while (winner + 1 < som->n && y[winner / LANES][winner % LANES] < top)
		winner++;
	/* (2) y /= max y */
	for (size_t q = 0; q < som->quads; q++)
		som->y[q] = top > 0 ? only(real_neurons(som, q), y[q] / top) : splat(0);
	return winner;
}

static void
attract(struct neurons *som, const double *x, size_t b, double alpha, double radius, double sigma)
{
	const double falloff = -som->unit / (2 * sigma * sigma);
	const size_t quads = som->quads; /* within a radius below 1 lies the winner alone */
	const size_t first = radius < 1 ? b / LANES : 0, end = radius < 1 ? first + 1 : quads;

	for (size_t q = first; q < end; q++) {
		/* (6, 7) g is the distance on the grid, and g* the longest along one axis */
		vec g2 = {0}, g_star = {0};
		for (const vec *axis = som->place; axis < som->place + som->axes * quads;
		     axis += quads) {
			const vec gap = axis[q] - axis[b / LANES][b % LANES];

			g2 += gap * gap;
			g_star = greater(g_star, greater(gap, -gap));
		}
		if (!any(g_star <= radius))
			continue;
		/* (5) eta = exp(-g^2 / 2 sigma^2) where g* <= radius */
		const vec exponent = only(g2 > 0, g2 * falloff);
		const vec eta = only((g_star <= radius) & (exponent > -100), exponential(exponent));
		/* (4) W[i] += alpha * eta * (x - W[i]) */
		for (size_t j = 0; j < som->d; j++)
			if (!isnan(x[j]))
				som->W[j * quads + q] +=
				    alpha * eta * (x[j] - som->W[j * quads + q]);
	}
}

static void
associate(struct neurons *som, size_t b, size_t p, struct hebbian hebb)
{
	vec *M = som->M + b * som->quads;

	/* (8) the synapse from the previous winner grows, and the others into b fade */
	for (size_t q = 0; q < som->quads; q++) {
		const mask from_p = (vec){0, 1, 2, 3} + (double)(q * LANES) == (double)p;
		vec m = M[q];

		m = either(from_p, m + hebb.rate * (1 - m + hebb.beta),
		           m - hebb.rate * (m + hebb.beta));
		m = -greater(-greater(m, splat(hebb.low)), splat(-hebb.high));
		M[q] = only(greater(m, -m) > 1e-100, m); /* subnormal numbers are slow */
	}
}

DEFINE_KERNELS(som_kernels) = {compete, attract, associate};
