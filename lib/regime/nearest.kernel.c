/* Distances from one window to all the others.  Lanes are windows, so no sum depends on them. */
#include "regime/private.h"

enum { WIDTH = 8, VECTORS = TILE / WIDTH };

typedef float floats __attribute__((vector_size(WIDTH * sizeof(float)), aligned(4), may_alias));

#define EACH_VECTOR(v) _Pragma("GCC unroll 8") for (size_t v = 0; (v) < VECTORS; (v)++)

/* Halves the first 2 * half values, keeping the lesser of each pair. */
INLINE void
fold(float *restrict to, const float *restrict from, size_t half)
{
	_Pragma("GCC unroll 4") for (size_t i = 0; i < half; i++) to[i] =
	    MIN(from[i], from[half + i]);
}

INLINE float
tile_least(const float *distance)
{
	float a[TILE / 2], b[TILE / 4];

	fold(a, distance, 32);
	fold(b, a, 16);
	fold(a, b, 8);
	fold(b, a, 4);
	return MIN(MIN(b[0], b[2]), MIN(b[1], b[3]));
}

static void
distances(struct points points, const float *query, float *distance, float *least)
{
	const floats *row = (const floats *)points.values;

	for (size_t tile = 0; tile < points.tiles; tile++, row += VECTORS) {
		floats sum[VECTORS];

		EACH_VECTOR(v)
		sum[v] = row[points.features * VECTORS + v];
		for (size_t f = 0; f < points.features; f++, row += VECTORS)
			EACH_VECTOR(v)
		sum[v] -= row[v] * query[f];
		EACH_VECTOR(v)
		((floats *)distance)[tile * VECTORS + v] = sum[v];
		least[tile] = tile_least(distance + tile * TILE);
	}
}

DEFINE_KERNELS(nearest_kernels) = {distances, tile_least};
