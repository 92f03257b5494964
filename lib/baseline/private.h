/* The Kalman filter of one column's baseline. */
#pragma once

#include "baseline/baseline.h"

enum { SETTLED = 2048 }; /* rows after which the gain stays as it is */

#define OUTLYING 6.0 /* deviations: such an innovation costs no more, and moves no term */

/* The gains do not depend on the data, so they are worked out once for all sequences. */
struct kalman {
	size_t width; /* two numbers for each term: its real and imaginary parts */
	double pole[2 * MOST_TERMS];
	size_t ages;      /* rows until the gain has settled */
	double *gain;     /* ages x width */
	double *variance; /* ages: of the innovation */
};

struct kalman kalman_new(const struct term *term, size_t count, double white);
void kalman_free(struct kalman *kalman);

static inline double
kalman_baseline(const struct kalman *k, const double *z)
{
	double sum = 0;

	for (size_t i = 0; i < k->width; i += 2)
		sum += z[i];
	return sum;
}

/* next = pole * (z + gain * innovation) */
static inline void
kalman_step(const struct kalman *k, size_t age, const double *z, double innovation, double *next)
{
	const double *gain = k->gain + MIN(age, k->ages - 1) * k->width;

	for (size_t i = 0; i < k->width; i += 2) {
		const double re = z[i] + gain[i] * innovation,
		             im = z[i + 1] + gain[i + 1] * innovation;

		next[i] = k->pole[i] * re - k->pole[i + 1] * im;
		next[i + 1] = k->pole[i + 1] * re + k->pole[i] * im;
	}
}
