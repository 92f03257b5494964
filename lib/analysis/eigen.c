/* Householder's reduction to Hessenberg form, then Francis's double-shift QR iteration. */
#include "analysis/eigen.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/base.h"

enum { STUCK = 10, HOPELESS = 3000 }; /* sweeps without an eigenvalue */

#define NEGLIGIBLE 1e-100 /* beside 1; its square is still a normal number */

/* Turns x into the v for which I - v v' reflects x onto its first axis.  False if it is there. */
static bool
reflector(double *x, size_t count)
{
	const double tail = dot(x + 1, x + 1, count - 1);

	if (tail < NEGLIGIBLE * NEGLIGIBLE)
		return false;
	const double length = copysign(sqrt(x[0] * x[0] + tail), x[0]);
	x[0] += length;
	const double scale = 1 / sqrt(length * x[0]);
	for (size_t i = 0; i < count; i++)
		x[i] *= scale;
	return true;
}

/* Like dot(), in four sums that do not wait for one another. */
static double
long_dot(const double *a, const double *b, size_t count)
{
	pair even = {0}, odd = {0};
	size_t j = 0;

	for (; j + 4 <= count; j += 4) {
		even += *(const pair *)(a + j) * *(const pair *)(b + j);
		odd += *(const pair *)(a + j + 2) * *(const pair *)(b + j + 2);
	}
	return (even[0] + even[1]) + (odd[0] + odd[1]) + dot(a + j, b + j, count - j);
}

static void
hessenberg(double *H, size_t n)
{
	double *v = NEW(n, double), *sum = NEW(n, double);

	for (size_t k = 1; k + 1 < n; k++) {
		const size_t count = n - k;

		for (size_t i = 0; i < count; i++)
			v[i] = H[(k + i) * n + k - 1];
		const bool needed = reflector(v, count);
		memset(sum, 0, n * sizeof *sum);
		if (needed)
			add_rows(sum, count + 1, H + k * n + k - 1, n, v, count);
		for (size_t i = 0; needed && i < n; i++) {
			double *row = H + i * n + k;

			if (i >= k)
				add_rows(row - 1, count + 1, sum, 0, &(double){-v[i - k]}, 1);
			add_rows(row, count, v, 0, &(double){-long_dot(row, v, count)}, 1);
		}
		for (size_t i = k + 1; i < n; i++)
			H[i * n + k - 1] = 0;
	}
	FREE(v, sum);
}

/*
 * Reflects `count` vectors that lie `step` apart, the numbers of each `gap` apart.  They have three
 * numbers, or two if v[2] is 0.  Two vectors go at once; an odd one out goes as both.
 */
static inline void
reflect(double *x, size_t gap, size_t step, size_t count, const double v[3])
{
	const double p = v[0], q = v[1], r = v[2];
	const size_t third = r != 0 ? 2 * gap : 0;

	for (size_t i = 0; i < count; i += 2) {
		double *a = x + i * step, *b = i + 1 < count ? a + step : a;
		pair first = {a[0], b[0]}, second = {a[gap], b[gap]}, last = {a[third], b[third]};
		const pair along = p * first + q * second + r * last;

		first -= p * along;
		second -= q * along;
		last -= r * along;
		a[third] = last[0], b[third] = last[1];
		a[gap] = second[0], b[gap] = second[1];
		a[0] = first[0], b[0] = first[1];
	}
}

/* The eigenvalues of the 2 x 2 block at H. */
static void
solve_block(const double *H, size_t n, struct eigenvalue found[2])
{
	const double mean = (H[0] + H[n + 1]) / 2, half = (H[0] - H[n + 1]) / 2;
	const double square = half * half + H[1] * H[n], root = sqrt(fabs(square));

	found[0] =
	    square < 0 ? (struct eigenvalue){mean, root} : (struct eigenvalue){mean + root, 0};
	found[1] =
	    square < 0 ? (struct eigenvalue){mean, -root} : (struct eigenvalue){mean - root, 0};
}

/* Chases the bulge that two shifts make down the size x size block at H. */
static void
sweep(double *H, size_t n, size_t size, const struct eigenvalue shift[2])
{
	const double a = H[0] - shift[0].re, b = H[0] - shift[1].re;
	double v[3] = {a * b - shift[0].im * shift[1].im + H[1] * H[n],
	               H[n] * (a + (H[n + 1] - shift[1].re)), H[n] * H[2 * n + 1]};

	for (size_t k = 0; k + 1 < size; k++) {
		const size_t left = k ? k - 1 : 0;

		for (size_t i = 0; k && i < 3; i++)
			v[i] = k + i < size ? H[(k + i) * n + left] : 0;
		if (reflector(v, 3)) {
			reflect(H + k * n + left, n, 1, size - left, v);
			reflect(H + k, 1, n, MIN(k + 4, size), v);
		}
		for (size_t i = k + 1; k && i < MIN(k + 3, size); i++)
			H[i * n + left] = 0;
	}
}

struct eigenvalue *
eigenvalues(double *H, size_t n)
{
	struct eigenvalue *found = NEW(n, struct eigenvalue);
	struct random random = {1};

	hessenberg(H, n);
	for (size_t end = n, tries = 0; end;) {
		/* Equal eigenvalues leave a little more than rounding that no shift can remove. */
		const double small = DBL_EPSILON * (1 + pow((double)tries / STUCK, 2));
		size_t start = end - 1;

		while (start && fabs(H[start * n + start - 1]) > small)
			start--;
		if (start)
			H[start * n + start - 1] = 0;
		if (end - start == 1)
			found[start].re = H[start * (n + 1)];
		else
			solve_block(H + (end - 2) * (n + 1), n, found + end - 2);
		if (end - start <= 2) {
			end = start;
			tries = 0;
			continue;
		}
		struct eigenvalue shift[2] = {found[end - 2], found[end - 1]};
		/* A cycle is a fixed point of the usual shifts; any others break the symmetry. */
		if (++tries % STUCK == 0)
			shift[0].re = shift[1].re +=
			    (0.5 + random_uniform(&random)) *
			    (fabs(H[(end - 1) * (n + 1) - 1]) + fabs(H[(end - 2) * (n + 1) - 1]));
		if (tries == HOPELESS)
			fail("the eigenvalues do not converge");
		sweep(H + start * (n + 1), n, end - start, shift);
		found[end - 1].im = found[end - 2].im = 0;
	}
	return found;
}
