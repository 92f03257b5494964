#include "search/private.h"

#include <math.h>

/* Each way scores the rows; those above 0 begin in the second half. */

/* Kurtosis less squared skewness is least for two points, which lie either side of skewness / 2. */
static void
by_bimodality(const struct halves *h, const double *z, double *score)
{
	double(*powers)[3] = allocate(h->d, sizeof *powers), least = INFINITY, middle = 0;
	size_t best = 0;

	for (size_t t = 0; t < h->rows; t++)
		for (size_t j = 0; j < h->d; j++) {
			const double x = z[t * h->d + j], square = x * x;

			powers[j][0] += square;
			powers[j][1] += square * x;
			powers[j][2] += square * square;
		}
	for (size_t j = 0; j < h->d; j++) {
		const double *p = powers[j], humps = (p[2] - p[1] * p[1] / p[0]) / (p[0] * p[0]);

		if (p[0] > 1e-6 && humps < least) {
			least = humps;
			best = j;
			middle = p[1] / p[0] / 2;
		}
	}
	for (size_t t = 0; t < h->rows; t++)
		score[t] = z[t * h->d + best] - middle;
	free(powers);
}

/* Replaces each stay's score by the mean of the stays that share its context, less the overall. */
static void
average_over(const uint16_t *context, size_t contexts, double *score, size_t stays)
{
	double *sum = NEW(2 * contexts, double), *count = sum + contexts;
	const double mean = total(score, stays) / (double)stays;

	for (size_t s = 0; s < stays; s++) {
		sum[context[s]] += score[s] - mean;
		count[context[s]]++;
	}
	for (size_t k = 0; k < contexts; k++)
		sum[k] /= count[k] + 2;
	for (size_t s = 0; s < stays; s++)
		score[s] = sum[context[s]];
	free(sum);
}

/*
 * Two states at one place show as a link between where a stay came from and where it goes.
 * Reciprocal averaging finds the strongest such link.
 */
static void
by_context(const struct halves *h, struct random *random, double *score)
{
	uint16_t *from = NEW(h->rows, uint16_t), *to = NEW(h->rows, uint16_t);
	size_t stays = 0;

	for (size_t t = 0; t < h->rows; t++) {
		if (h->from[t] != CONTEXT_OWN) {
			score[stays] = random_uniform(random);
			from[stays++] = h->from[t];
		}
		to[stays - 1] = h->to[t];
	}
	for (int round = 0; round < 7; round++)
		average_over(round % 2 ? to : from, h->contexts, score, stays);
	for (size_t t = h->rows; t--; stays -= h->from[t] != CONTEXT_OWN)
		score[t] = score[stays - 1];
	FREE(from, to);
}

static void
by_outliers(const struct halves *h, const double *z, double *score)
{
	for (size_t t = 0; t < h->rows; t++)
		score[t] = dot(z + t * h->d, z + t * h->d, h->d);
	const double mean = total(score, h->rows) / (double)h->rows,
	             most = score[largest(score, h->rows)];
	const double far = fmin(mean + 3 * sqrt(2 * mean) + 3, (mean + 3 * most) / 4);
	for (size_t t = 0; t < h->rows; t++)
		score[t] -= far;
}

void
split_starts(const struct halves *h, struct random *random, vec *chance)
{
	const size_t rows = h->rows;
	double *z = NEW(rows * h->d, double), *score = NEW(LANES * rows, double);

	for (size_t t = 0; t < rows; t++)
		for (size_t j = 0; j < h->d; j++) {
			const double x = h->x[t * h->d + j];

			z[t * h->d + j] = isnan(x) ? 0 : x - h->half[j][0].centre[0];
		}
	by_outliers(h, z, score + 3 * rows);
	by_context(h, random, score + 2 * rows);
	by_bimodality(h, z, score + rows);
	principal_component(z, rows, h->d, h->d > 1 ? 3 : 0, score);
	for (size_t t = 0; t < rows; t++) {
		const vec scores = {score[t], score[rows + t], score[2 * rows + t],
		                    score[3 * rows + t]};

		chance[t] = only(scores > 0, splat(1));
	}
	FREE(z, score);
}
