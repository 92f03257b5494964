/* Normal random numbers, by the ziggurat of Marsaglia and Tsang. */
#pragma once

#include <math.h>

#include "base/random.h"

enum { LAYERS = 256 };

/* Slabs of equal area that cover exp(-x^2 / 2); slab i reaches to edge[i], from height[i] up. */
struct ziggurat {
	double edge[LAYERS + 1], height[LAYERS + 1];
};

void ziggurat_build(struct ziggurat *z);

/* Settles a point that is not plainly under the curve: one draw in seventy. */
double ziggurat_fringe(const struct ziggurat *z, struct random *r, unsigned layer, double x);

static inline double
random_normal(const struct ziggurat *z, struct random *r)
{
	const uint64_t bits = random_bits(r);
	const unsigned layer = bits % LAYERS;
	const double x = ((double)(int64_t)(bits >> 11) * 0x1p-52 - 1) * z->edge[layer];

	return fabs(x) < z->edge[layer + 1] ? x : ziggurat_fringe(z, r, layer, x);
}
