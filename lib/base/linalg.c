/* Dense linear algebra: products, powers, the Cholesky factor and principal components. */
#include "base/base.h"

enum { TILE = 32 }; /* rows that stay in the cache together */

#define SETTLED 1e-13 /* a relative change that is only rounding */

struct product {
	const double *left, *right;
	double *result;
	size_t n, width;
};

static void
add_one(double *sum, size_t width, const double *row, double weight)
{
	for (size_t j = 0; j + 1 < width; j += 2)
		*(pair *)(sum + j) += weight * *(const pair *)(row + j);
	if (width % 2)
		sum[width - 1] += weight * row[width - 1];
}

/* The hot loop.  Four rows at a time, it is bound by arithmetic and not by stores. */
static void
add_four(double *sum, size_t width, const double *const row[4], const double weight[4])
{
	const double *a = row[0], *b = row[1], *c = row[2], *d = row[3];
	const double p = weight[0], q = weight[1], r = weight[2], s = weight[3];

	for (size_t j = 0; j + 1 < width; j += 2)
		*(pair *)(sum + j) += (p * *(const pair *)(a + j) + q * *(const pair *)(b + j)) +
		                      (r * *(const pair *)(c + j) + s * *(const pair *)(d + j));
	for (size_t k = 0; width % 2 && k < 4; k++)
		sum[width - 1] += weight[k] * row[k][width - 1];
}

void
add_rows(double *sum, size_t width, const double *rows, size_t stride, const double *weights,
         size_t count)
{
	const double *row[4];
	double weight[4];
	size_t held = 0;

	for (size_t k = 0; k < count; k++) {
		row[held] = rows + k * stride;
		weight[held] = weights[k];
		if (weights[k] != 0 && ++held == 4) {
			add_four(sum, width, row, weight);
			held = 0;
		}
	}
	while (held--)
		add_one(sum, width, row[held], weight[held]);
}

static void
multiply_tile(void *context, size_t tile)
{
	const struct product *p = context;

	for (size_t k = 0; k < p->n; k += TILE)
		for (size_t i = tile * TILE; i < MIN((tile + 1) * TILE, p->n); i++)
			add_rows(p->result + i * p->width, p->width, p->right + k * p->width,
			         p->width, p->left + i * p->n + k, MIN(TILE, p->n - k));
}

double *
matrix_product(const double *left, const double *right, size_t n, size_t width)
{
	struct product product = {left, right, NEW(n * width, double), n, width};

	parallel((n + TILE - 1) / TILE, multiply_tile, &product);
	return product.result;
}

/* Follows *A by B.  Rows are rescaled, or their rounding would double with every squaring. */
static bool
follow(double **A, const double *B, size_t n)
{
	double *next = matrix_product(*A, B, n, n);
	bool changed = false;

	for (size_t i = 0; i < n; i++)
		normalise(next + i * n, n);
	for (size_t i = 0; i < n * n && !changed; i++)
		changed = fabs(next[i] - (*A)[i]) > SETTLED * next[i];
	free(*A);
	*A = next;
	return changed;
}

double *
matrix_power(const double *A, size_t n, size_t steps)
{
	double *square = COPY(A, n * n), *power = NEW(n * n, double);

	for (size_t i = 0; i < n; i++)
		power[i * n + i] = 1;
	for (; steps; steps /= 2) {
		if (steps % 2)
			follow(&power, square, n);
		if (steps > 1 && !follow(&square, square, n))
			steps = 2; /* all further powers of the square are the square */
	}
	free(square);
	return power;
}

double
leaving(const double *row, size_t n, size_t own)
{
	return total(row, own) + total(row + own + 1, n - own - 1);
}

struct matrix
matrix_new(size_t rows, size_t columns)
{
	return (struct matrix){NEW(rows * columns, double), rows, columns};
}

#define ROUNDING 1e-4 /* of a variance: what printing a matrix to a few digits can take from it */
#define NOTHING 1e-14

bool
cholesky(double *matrix, size_t d)
{
	bool valid = true;

	for (size_t i = 0; i < d; i++) {
		double *row = matrix + i * d;
		const double variance = row[i];

		for (size_t j = 0; j <= i; j++) {
			const double *above = matrix + j * d;
			double rest = row[j];

			for (size_t k = 0; k < j; k++)
				rest -= row[k] * above[k];
			if (j < i) {
				row[j] = above[j] > 0 ? rest / above[j] : 0;
			} else {
				valid &= variance >= 0 && rest >= -ROUNDING * variance;
				row[j] = rest > NOTHING * variance ? sqrt(rest) : 0;
			}
		}
		for (size_t j = i + 1; j < d; j++)
			row[j] = 0;
	}
	return valid;
}

void
principal_component(double *points, size_t count, size_t d, size_t rounds, double *score)
{
	double *axis = NEW(d, double);

	/* Starting from the farthest point, the axis cannot be at right angles to them all. */
	for (size_t i = 0; i < count; i++)
		score[i] = dot(points + i * d, points + i * d, d);
	memcpy(axis, points + largest(score, count) * d, d * sizeof *axis);
	for (;;) {
		const double length = copysign(sqrt(dot(axis, axis, d)), total(axis, d));

		for (size_t j = 0; length != 0 && j < d; j++)
			axis[j] /= length;
		for (size_t i = 0; i < count; i++)
			score[i] = dot(points + i * d, axis, d);
		if (!rounds--)
			break;
		memset(axis, 0, d * sizeof *axis);
		for (size_t i = 0; i < count; i++)
			for (size_t j = 0; j < d; j++)
				axis[j] += score[i] * points[i * d + j];
	}
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < d; j++)
			points[i * d + j] -= score[i] * axis[j];
	free(axis);
}
