#include "analysis/blocks.h"

#include <math.h>

#include "base/base.h"

#define Z95 1.959963984540054 /* deviations that hold 95% of a normal distribution */

static struct matrix
matrix_of(const double *cell, size_t rows, size_t columns)
{
	return (struct matrix){COPY(cell, rows * columns), rows, columns};
}

struct matrix
block_S(const struct model *m)
{
	return matrix_of(m->emission.W, m->n, m->d);
}

struct matrix
block_A(const struct model *m)
{
	return matrix_of(m->chain.A, m->n, m->n);
}

struct matrix
block_I(const struct model *m)
{
	return matrix_of(m->chain.I, 1, m->n);
}

struct matrix
block_noise(const struct model *m)
{
	return matrix_of(m->emission.noise, m->n, m->d);
}

struct matrix
block_covariance(const struct model *m)
{
	if (m->emission.covariance)
		return matrix_of(m->emission.covariance, m->n * m->d, m->d);
	const struct matrix matrix = matrix_new(m->n * m->d, m->d);
	for (size_t i = 0; i < matrix.rows; i++)
		matrix.cell[i * m->d + i % m->d] = m->emission.noise[i] * m->emission.noise[i];
	return matrix;
}

struct matrix
block_lag(const struct model *m)
{
	(void)m; /* one step, which like every time is then put in rows */
	return matrix_of(&(double){1}, 1, 1);
}

struct matrix
block_M(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, m->n);

	for (size_t i = 0; i < m->n; i++)
		model_synapses(m, i, matrix.cell + i * m->n);
	return matrix;
}

struct matrix
block_T2(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, m->n), M = block_M(m);

	for (size_t k = 0; k < m->n; k++) {
		for (size_t i = 0; i < m->n; i++)
			matrix.cell[k * m->n + i] = M.cell[i * m->n + k];
		normalise(matrix.cell + k * m->n, m->n);
	}
	free(M.cell);
	return matrix;
}

struct matrix
block_visits(const struct model *m)
{
	return matrix_of(m->chain.visits, m->n, 1);
}

struct matrix
block_counts(const struct model *m)
{
	return matrix_of(m->chain.counts, m->n, m->n);
}

/* The lower end of Wilson's interval, in a form that is exactly 0 when p is. */
static double
wilson_low(double p, double trials)
{
	const double hits = p * trials;
	const double reach = Z95 * sqrt(hits * (1 - p) + Z95 * Z95 / 4);

	return hits * p / (hits + Z95 * Z95 / 2 + reach);
}

/* Transitions over K rows overlap, so K of them count as one trial. */
static struct matrix
bounds(const struct model *m, bool upper)
{
	const struct matrix matrix = block_A(m);

	for (size_t i = 0; i < m->n; i++) {
		const double trials = total(m->chain.counts + i * m->n, m->n) / (double)m->lag;

		for (double *p = matrix.cell + i * m->n; p < matrix.cell + (i + 1) * m->n; p++)
			*p = upper ? 1 - wilson_low(1 - *p, trials) : wilson_low(*p, trials);
	}
	return matrix;
}

struct matrix
block_low(const struct model *m)
{
	return bounds(m, false);
}

struct matrix
block_high(const struct model *m)
{
	return bounds(m, true);
}

struct matrix
block_grid(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, m->map.grid.axes);

	for (size_t i = 0; i < m->n; i++)
		grid_place(&m->map.grid, m->map.cell[i], matrix.cell + i * m->map.grid.axes);
	return matrix;
}

struct matrix
block_umatrix(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, 1);

	for (size_t i = 0; i < m->n; i++) {
		double neighbours = 0;

		for (size_t k = 0; k < m->n; k++) {
			double distance = 0;

			if (grid_steps(&m->map.grid, m->map.cell[i], m->map.cell[k]) != 1)
				continue;
			for (size_t j = 0; j < m->d; j++)
				distance = hypot(distance, m->emission.W[i * m->d + j] -
				                               m->emission.W[k * m->d + j]);
			matrix.cell[i] += distance;
			neighbours++;
		}
		matrix.cell[i] /= fmax(neighbours, 1);
	}
	return matrix;
}
