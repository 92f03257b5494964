/* The two loops in which eigenvalues() spends its time. */
#include "analysis/private.h"

/* The vector that starts at any double. */
typedef double loose __attribute__((vector_size(sizeof(vec)), aligned(8), may_alias));
#define AT(pointer) (*(loose *)(pointer))

static void
reduce_row(double *row, size_t i, size_t from, size_t to, struct hessenberg_step last,
           struct hessenberg_step next)
{
	const double v = last.v[i], z = last.z[i], weight = next.v[i];
	vec product = {0};

	for (size_t j = from; j < to; j += LANES) {
		const vec x = AT(row + j) - (v * AT(last.y + j) + z * AT(last.v + j));

		AT(row + j) = x;
		AT(next.y + j) += weight * x;
		product += x * AT(next.v + j);
	}
	next.z[i] = lane_sum(product);
}

static void
reflect_strip(double *strip, const struct reflector *reflectors, size_t count)
{
	for (const struct reflector *r = reflectors; r < reflectors + count; r++) {
		const double p = r->v[0], q = r->v[1], s = r->v[2];
		double *x = strip + r->at * STRIP;

#pragma GCC unroll 8
		for (size_t j = 0; j < STRIP; j += LANES) {
			const vec a = AT(x + j), b = AT(x + STRIP + j), c = AT(x + 2 * STRIP + j);
			const vec along = p * a + q * b + s * c;

			AT(x + j) = a - p * along;
			AT(x + STRIP + j) = b - q * along;
			AT(x + 2 * STRIP + j) = c - s * along;
		}
	}
}

DEFINE_KERNELS(eigen_kernels) = {reduce_row, reflect_strip};
