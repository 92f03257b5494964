#include "search/private.h"

#include <math.h>
#include <string.h>

/* 0 if a value is missing. */
static uint64_t
hash_of(const double *x, size_t d)
{
	struct random hash = {0};

	for (size_t j = 0; j < d; j++) {
		const double value = x[j] + 0.0; /* -0 is 0 */
		uint64_t raw;

		if (isnan(value))
			return 0;
		memcpy(&raw, &value, sizeof raw);
		hash.state ^= raw;
		hash.state = random_bits(&hash);
	}
	return hash.state | 1;
}

/* Numbers the distinct rows, and notes where each first stands.  Stops when there are too many. */
static size_t
number_rows(struct rows rows, size_t most, label *given, size_t *first)
{
	const size_t slots = 4 * most + 1;
	struct {
		uint64_t hash;
		label state;
	} *table = allocate(slots, sizeof *table);
	size_t n = 0;

	for (size_t t = 0; t < rows.count && n <= most; t++) {
		const uint64_t hash = hash_of(rows.x + t * rows.d, rows.d);
		size_t at = hash % slots;

		while (table[at].hash && table[at].hash != hash)
			at = (at + 1) % slots;
		if (hash && !table[at].hash) {
			table[at].hash = hash;
			first[table[at].state = (label)n++] = t;
		}
		given[t] = hash ? table[at].state : NO_STATE;
	}
	free(table);
	return n;
}

/* State i starts at row first[i], and is fitted to the rows that the pass gives it. */
static struct model *
fitted(const struct model *blank, struct pass pass, const size_t *first, size_t n)
{
	size_t *from = NEW(n, size_t);
	struct model *m = model_select(blank, from, n);

	for (size_t i = 0; i < n; i++)
		sample_place(pass.store, first[i], m->emission.W + i * m->d);
	em_step(m, pass);
	free(from);
	return m;
}

struct model *
seeds_distinct(const struct model *blank, struct pass pass, size_t most)
{
	label *given = NEW(pass.store->rows, label);
	size_t *first = NEW(most + 1, size_t);
	const size_t n = number_rows(sample_rows(pass.store), most, given, first);

	pass.given = given;
	struct model *m = n > 0 && n <= most ? fitted(blank, pass, first, n) : NULL;
	FREE(given, first);
	pass.given = NULL;
	if (m && em_step(m, pass).outliers > 0) { /* a row with a gap matches none of them */
		model_free(m);
		return NULL;
	}
	return m;
}

/* Each row is drawn by its squared distance from those drawn before. */
size_t
seeds_draw(const struct model *blank, const struct store *sample, size_t most,
           struct random *random, size_t *first, label *nearest)
{
	const size_t rows = sample->rows;
	double *squares = NEW(rows, double), sum = 1;
	size_t n = 0;

	for (size_t row = 0; n < most && sum > 0; first[n++] = row) {
		double rest = random_uniform(random) * sum;

		for (row = 0; n && row + 1 < rows && (rest -= squares[row]) >= 0;)
			row++;
		for (size_t t = 0; t < rows; t++) {
			const double distance =
			    sample_distance(sample, t, row, blank->scaling.scale);

			if (!n || distance < squares[t]) {
				squares[t] = distance;
				nearest[t] = (label)n;
			}
		}
		sum = total(squares, rows);
	}
	free(squares);
	return n;
}

struct model *
seeds_scattered(const struct model *blank, struct pass pass, size_t most, struct random *random)
{
	label *nearest = NEW(pass.store->rows, label);
	size_t *first = NEW(most, size_t);
	const size_t n = seeds_draw(blank, pass.store, most, random, first, nearest);

	pass.given = nearest;
	struct model *m = fitted(blank, pass, first, n);
	FREE(nearest, first);
	return m;
}
