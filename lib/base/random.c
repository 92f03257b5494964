/* Normal random numbers, by the ziggurat of Marsaglia and Tsang. */
#include "base/base.h"

#define TAIL 3.6541528853610088 /* where the lowest slab gives way to the tail */
#define AREA 4.92867323399e-3   /* of each slab */

static double
bell(double x)
{
	return exp(-x * x / 2);
}

void
ziggurat_build(struct ziggurat *z)
{
	*z = (struct ziggurat){.edge = {AREA / bell(TAIL), TAIL}, .height = {0, bell(TAIL)}};
	for (int i = 2; i < LAYERS; i++) {
		z->height[i] = z->height[i - 1] + AREA / z->edge[i - 1];
		z->edge[i] = sqrt(-2 * log(z->height[i]));
	}
	z->height[LAYERS] = 1;
}

double
ziggurat_fringe(const struct ziggurat *z, struct random *r, unsigned layer, double x)
{
	while (layer == 0) {
		const double beyond = -log(1 - random_uniform(r)) / TAIL;

		if (-2 * log(1 - random_uniform(r)) > beyond * beyond)
			return copysign(TAIL + beyond, x);
	}
	const double low = z->height[layer], high = z->height[layer + 1];
	return low + (high - low) * random_uniform(r) < bell(x) ? x : random_normal(z, r);
}
