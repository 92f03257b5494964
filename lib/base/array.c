/* Sums, shares and orders of arrays of doubles. */
#include "base/base.h"

struct keyed {
	double key;
	size_t index;
};

double
total(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum;
}

double
normalise(double *values, size_t count)
{
	const double sum = total(values, count);

	for (size_t i = 0; sum != 0 && i < count; i++)
		values[i] /= sum;
	return sum;
}

size_t
largest(const double *values, size_t count)
{
	size_t best = 0;
	double most = values[0];

	for (size_t i = 1; i < count; i++) { /* written so as to need no branch */
		best ^= (best ^ i) & (0 - (size_t)(values[i] > most));
		most = values[i] > most ? values[i] : most;
	}
	return best;
}

static int
by_value(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

void
sort(double *values, size_t count)
{
	qsort(values, count, sizeof *values, by_value);
}

static int
by_key(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;
	const int order = by_value(&a->key, &b->key);

	return order ? order : (a->index > b->index) - (a->index < b->index);
}

size_t *
ranking(const double *keys, size_t count)
{
	struct keyed *pairs = NEW(count, struct keyed);
	size_t *order = NEW(count, size_t);

	for (size_t i = 0; i < count; i++)
		pairs[i] = (struct keyed){keys[i], i};
	qsort(pairs, count, sizeof *pairs, by_key);
	for (size_t i = 0; i < count; i++)
		order[i] = pairs[i].index;
	free(pairs);
	return order;
}

double
entropy_of(const double *counts, size_t count)
{
	const double sum = total(counts, count);
	double entropy = 0;

	for (size_t i = 0; i < count; i++)
		if (counts[i] > 1e-100)
			entropy -= counts[i] * log(counts[i] / sum);
	return entropy;
}

void
order_by(size_t *things, size_t count, const double *key_of)
{
	double *keys = NEW(count, double);
	size_t *old = COPY(things, count);

	for (size_t i = 0; i < count; i++)
		keys[i] = key_of[things[i]];
	size_t *order = ranking(keys, count);
	for (size_t i = 0; i < count; i++)
		things[i] = old[order[i]];
	FREE(keys, old, order);
}

/* Quickselect, with Lomuto's scheme in a form without branches. */
void
partition(double *values, size_t count, size_t k)
{
	struct random random = {count};

	while (count > 1) {
		const double pivot = values[random_bits(&random) % count];
		size_t end[2];

		/*
		 * First those less than the pivot go to the front and then, if need be, its equals.
		 */
		for (size_t pass = 0, front = 0; pass < 2; end[pass++] = front)
			for (size_t i = front; i < count && k >= (pass ? end[0] : 0); i++) {
				const double value = values[i];

				values[i] = values[front];
				values[front] = value;
				front += pass ? !(value > pivot) : value < pivot;
			}
		if (k < end[0]) {
			count = end[0];
		} else if (k < end[1]) {
			return;
		} else {
			values += end[1];
			count -= end[1];
			k -= end[1];
		}
	}
}
