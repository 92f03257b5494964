/*
 * A sample in time order, for the search for regimes: long stretches, and the unusual among them.
 */
#include <float.h>

#include "learn/private.h"

enum {
	STRETCHES = 16,      /* at most */
	STRETCH_ROWS = 1024, /* at least */
	ROUGH_COLUMNS = 8,   /* that describe a stretch */
	ROUGH_LAGS = 3,
	ROUGH_STRIDE = 3, /* rows: every third is enough */
};

#define NOVEL 4.0 /* times the upper quartile of the gaps' squared distances */

/* A rough description of a stretch: the log of each column's mean change over 1, 4 and 16 rows. */
struct roughness {
	double change[ROUGH_COLUMNS][ROUGH_LAGS];
};

static struct roughness
roughness_of(struct rows rows)
{
	struct roughness r = {0};

	for (size_t j = 0; j < MIN(rows.d, ROUGH_COLUMNS); j++)
		for (size_t i = 0, lag = 1; i < ROUGH_LAGS; i++, lag *= 4) {
			double sum = 0;

			for (size_t t = lag; t < rows.count; t += ROUGH_STRIDE) {
				const double change =
				    fabs(rows.x[t * rows.d + j] - rows.x[(t - lag) * rows.d + j]);

				sum += isnan(change) ? 0 : change;
			}
			r.change[j][i] = log(sum + DBL_MIN);
		}
	return r;
}

/* The squared distance to the nearest of the known. */
static double
novelty(struct roughness r, const struct roughness *known, size_t count)
{
	double least = INFINITY;

	for (size_t k = 0; k < count; k++) {
		double sum = 0;

		for (size_t j = 0; j < ROUGH_COLUMNS; j++)
			for (size_t i = 0; i < ROUGH_LAGS; i++)
				sum += pow(r.change[j][i] - known[k].change[j][i], 2);
		least = fmin(least, sum);
	}
	return least;
}

/*
 * So that a rare regime is sampled too: finds the stretch least like the chosen ones in each gap
 * between them, and moves the one before it there if it stands out among the gaps.
 */
static void
seek_novelty(const struct store *store, size_t *first, size_t stretches, size_t length,
             struct row_buffer *buffer)
{
	struct roughness known[STRETCHES];
	double most[STRETCHES] = {0}, sorted[STRETCHES];
	size_t place[STRETCHES] = {0};

	for (size_t i = 0; i < stretches; i++)
		known[i] = roughness_of(store_read(store, first[i], first[i] + length, 0, buffer));
	for (size_t i = 0; i + 1 < stretches; i++)
		for (size_t t = first[i] + length; t + length <= first[i + 1]; t += length) {
			const double distance =
			    novelty(roughness_of(store_read(store, t, t + length, 0, buffer)),
			            known, stretches);

			place[i] = distance > most[i] ? t : place[i];
			most[i] = fmax(most[i], distance);
		}
	memcpy(sorted, most, sizeof sorted);
	sort(sorted, stretches);
	for (size_t i = 0; i < stretches; i++)
		if (most[i] > NOVEL * sorted[stretches * 3 / 4])
			first[i] = place[i];
}

struct store *
sample_in_order(const struct store *store, size_t rows)
{
	const size_t stretches =
	    rows < store->rows ? MIN(MAX(rows / STRETCH_ROWS, 2), STRETCHES) : 1;
	const size_t length = rows / stretches;
	struct store *sample = store_new(store->d, 1, rows * store->d * sizeof(double));
	struct row_buffer buffer = {0};
	size_t first[STRETCHES] = {0};

	for (size_t i = 1; i < stretches; i++)
		first[i] = i * (store->rows - length) / (stretches - 1);
	if (stretches == STRETCHES)
		seek_novelty(store, first, stretches, length, &buffer);
	for (size_t i = 0; i < stretches; i++)
		sample_add(sample, store_read(store, first[i], first[i] + length, 0, &buffer));
	row_buffer_free(&buffer);
	return sample;
}
