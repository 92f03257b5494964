#include "base/cholesky.h"

#include <math.h>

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
