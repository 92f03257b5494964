#include "input/input.h"

#include <math.h>

enum {
	STRETCH = 256,
	FEWEST_STEPS = 8,
	SPARSE = 5 /* rows with values, for each that follows another */
};

void
sample_add(struct store *sample, struct rows rows)
{
	for (size_t t = 0; t < rows.count; t++)
		rows.mark[t] &= ROW_BREAK;
	if (!(rows.mark[0] & ROW_OPENS))
		rows.mark[0] |= ROW_CUT;
	store_add(sample, rows);
}

struct store *
sample_new(const struct store *store, size_t rows, size_t spare)
{
	return sample_of(store, rows, MAX(STRETCH, FEWEST_STEPS * store->lag), spare);
}

struct store *
sample_of(const struct store *store, size_t rows, size_t length, size_t spare)
{
	const size_t whole = store->rows / length;
	const size_t room = rows < store->rows ? rows + length + spare : store->rows;
	struct store *sample = store_new(store->d, 1, room * store->d * sizeof(double));
	size_t stride = (size_t)(0.6180339887 * (double)whole);
	struct row_buffer buffer = {0};

	/* Steps of the golden ratio fall evenly however few they are, and fit no period. */
	while (whole && common_divisor(whole, stride) != 1)
		stride++;
	for (size_t turn = 0; sample->rows < MIN(rows, store->rows); turn++) {
		const size_t first = length * (turn < whole ? turn * stride % whole : whole);

		sample_add(sample,
		           store_read(store, first, MIN(first + length, store->rows), 0, &buffer));
	}
	row_buffer_free(&buffer);
	return sample;
}

struct rows
sample_rows(const struct store *sample)
{
	return (struct rows){sample->rows, sample->d, (double *)sample->values.memory,
	                     (uint8_t *)sample->marks.memory};
}

static bool
is_empty(struct rows rows, size_t t)
{
	for (size_t j = 0; j < rows.d; j++)
		if (!isnan(rows.x[t * rows.d + j]))
			return false;
	return true;
}

bool
sample_close_gaps(struct store *sample)
{
	const struct rows rows = sample_rows(sample);
	size_t filled = 0, pairs = 0, kept = 0;
	uint8_t pending = 0;

	for (size_t t = 0; t < rows.count; t++)
		if (!is_empty(rows, t)) {
			filled++;
			pairs += t == 0 || !is_empty(rows, t - 1);
		}
	if (SPARSE * pairs >= filled)
		return false;
	for (size_t t = 0; t < rows.count; t++) {
		pending |= rows.mark[t];
		if (is_empty(rows, t))
			continue;
		memmove(rows.x + kept * rows.d, rows.x + t * rows.d, rows.d * sizeof *rows.x);
		rows.mark[kept++] = pending;
		pending = 0;
	}
	sample->rows = kept;
	return true;
}

void
sample_place(const struct store *sample, size_t t, double *vector)
{
	const double *x = sample_rows(sample).x + t * sample->d;

	for (size_t j = 0; j < sample->d; j++)
		vector[j] = isnan(x[j]) ? vector[j] : x[j];
}

double
sample_distance(const struct store *sample, size_t t, size_t u, const double *scale)
{
	const double *x = sample_rows(sample).x;
	double sum = 0;

	for (size_t j = 0; j < sample->d; j++) {
		const double gap = (x[t * sample->d + j] - x[u * sample->d + j]) / scale[j];

		sum += isnan(gap) ? 0 : gap * gap;
	}
	return MIN(sum, 1e100);
}
