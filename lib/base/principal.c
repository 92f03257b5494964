#include "base/principal.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"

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
