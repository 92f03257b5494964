/*
 * The matrix logarithm, by inverse scaling and squaring (Kenney and Laub): log A = 2^s log
 * A^(1/2^s). Matrices are held as X = A - I, so that a probability of 1e-17 keeps its digits.
 */
#include <float.h>

#include "analysis/private.h"

enum {
	MAX_ROOTS = 6,   /* more are needed only for an eigenvalue that is 0 but for rounding */
	MAX_NEWTON = 20, /* steps towards a root; an eigenvalue of 1e-7 takes 16 */
};

#define NEAR_IDENTITY 0.5 /* the norm of X at which the series takes over */

static double
norm(const double *X, size_t n)
{
	double most = 0;

	for (size_t i = 0; i < n; i++) {
		double sum = 0;

		for (size_t j = 0; j < n; j++)
			sum += fabs(X[i * n + j]);
		most = sum > most || isnan(sum) ? sum : most;
	}
	return most;
}

/* A new matrix, (2 I + 2 X)^-1 Y, by Gauss-Jordan elimination with partial pivoting. */
static double *
divide(const double *Y, const double *X, size_t n)
{
	const size_t width = 2 * n;
	double *both = NEW(n * width, double), *quotient = NEW(n * n, double);

	for (size_t i = 0; i < n; i++)
		for (size_t j = 0; j < n; j++) {
			both[i * width + j] = 2 * (X[i * n + j] + (i == j));
			both[i * width + n + j] = Y[i * n + j];
		}
	for (size_t k = 0; k < n; k++) {
		double *pivot = both + k * width + k, *best = pivot;

		for (size_t i = k; i < n; i++)
			best =
			    fabs(both[i * width + k]) > fabs(*best) ? both + i * width + k : best;
		exchange(pivot, best, width - k, 1);
		for (size_t i = 0; i < n; i++)
			if (i != k)
				add_rows(both + i * width + k, width - k, pivot, 0,
				         &(double){-both[i * width + k] / *pivot}, 1);
	}
	for (size_t i = 0; i < n; i++)
		add_rows(quotient + i * n, n, both + i * width + n, 0,
		         &(double){1 / both[i * width + i]}, 1);
	free(both);
	return quotient;
}

/*
 * Replaces I + X by its square root, by Newton's method in incremental form (Iannazzo): X <- X + E,
 * E <- -E (2 I + 2 X)^-1 E.  A negative eigenvalue keeps it from converging.
 */
static bool
square_root(double *X, size_t n)
{
	double *E = NEW(n * n, double);
	size_t steps = 0;

	for (size_t i = 0; i < n * n; i++)
		E[i] = X[i] /= 2;
	for (; steps < MAX_NEWTON && !(norm(E, n) <= DBL_EPSILON); steps++) {
		double *quotient = divide(E, X, n), *next = matrix_product(E, quotient, n, n);

		for (size_t i = 0; i < n * n; i++)
			X[i] += E[i] = -next[i];
		FREE(quotient, next);
	}
	free(E);
	return steps < MAX_NEWTON;
}

/* A new matrix, log(I + X) = 2 (W + W^3 / 3 + W^5 / 5 + ...) with W = (2 I + X)^-1 X. */
static double *
series(const double *X, size_t n, double factor)
{
	double *half = NEW(n * n, double), *sum = NEW(n * n, double);

	add_rows(half, n * n, X, 0, &(double){0.5}, 1);
	double *power = divide(X, half, n), *square = matrix_product(power, power, n, n);
	for (size_t k = 1; k == 1 || norm(power, n) > DBL_EPSILON; k += 2) {
		double *next = matrix_product(power, square, n, n);

		add_rows(sum, n * n, power, 0, &(double){2 * factor / (double)k}, 1);
		free(power);
		power = next;
	}
	FREE(half, power, square);
	return sum;
}

double *
stochastic_logarithm(const double *A, size_t n)
{
	double *X = COPY(A, n * n);
	unsigned roots = 0;

	for (size_t i = 0; i < n; i++)
		X[i * n + i] = -leaving(A + i * n, n, i);
	while (norm(X, n) > NEAR_IDENTITY && roots <= MAX_ROOTS)
		roots += square_root(X, n) ? 1 : MAX_ROOTS + 1;
	double *Q = roots <= MAX_ROOTS ? series(X, n, 1U << roots) : NULL;
	free(X);
	return Q;
}
