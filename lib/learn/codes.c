#include "learn/codes.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "learn/sample.h"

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

struct model *
codes_model(const struct model *blank, struct pass pass, size_t most)
{
	const struct rows rows = sample_rows(pass.store);
	label *given = NEW(label, rows.count);
	size_t *first = NEW(size_t, most + 1), *from = NEW(size_t, most);
	const size_t n = number_rows(rows, most, given, first);
	struct model *m = NULL;

	if (n > 0 && n <= most) {
		m = model_select(blank, from, n);
		for (size_t i = 0; i < n; i++)
			memcpy(m->W + i * m->d, rows.x + first[i] * m->d, m->d * sizeof *m->W);
		pass.given = given;
		relearn(m, pass);
	}
	FREE(given, first, from);
	return m;
}
