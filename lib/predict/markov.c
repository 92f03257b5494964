/* Pearson's test of the Markov property of a path. */
#include "predict/private.h"

struct triple {
	label before, now, after;
	double count;
};

static struct triple *
slot_of(const struct triples *t, label before, label now, label after)
{
	size_t at =
	    ((uint64_t)before << 32 | (uint64_t)now << 16 | after) * 0x9e3779b97f4a7c15 >> 32;

	for (;; at++) {
		struct triple *x = &t->slot[at & (t->slots - 1)];

		if (x->count == 0 || (x->before == before && x->now == now && x->after == after))
			return x;
	}
}

void
triples_add(struct triples *t, label before, label now, label after)
{
	if (2 * t->used >= t->slots) {
		const struct triples old = *t;

		t->slots = MAX(2 * t->slots, 1024);
		t->slot = NEW(t->slots, struct triple);
		for (const struct triple *x = old.slot; old.slots && x < old.slot + old.slots; x++)
			if (x->count > 0)
				*slot_of(t, x->before, x->now, x->after) = *x;
		free(old.slot);
	}
	struct triple *x = slot_of(t, before, now, after);
	t->used += x->count == 0;
	*x = (struct triple){before, now, after, x->count + 1};
}

/* By the middle neuron first, and with the empty slots last. */
static int
by_neurons(const void *a, const void *b)
{
	const struct triple *x = a, *y = b;

	return (x->count == 0) != (y->count == 0) ? (x->count == 0) - (y->count == 0)
	       : x->now != y->now                 ? x->now - y->now
	       : x->before != y->before           ? x->before - y->before
	                                          : x->after - y->after;
}

/* Sums one neuron's table by rows and by columns, and returns its total. */
static double
margins(const struct triple *table, size_t cells, size_t n, double *before, double *after)
{
	memset(before, 0, n * sizeof *before);
	memset(after, 0, n * sizeof *after);
	for (const struct triple *x = table; x < table + cells; x++) {
		before[x->before] += x->count;
		after[x->after] += x->count;
	}
	return total(before, n);
}

static void
test_table(struct markov_test *test, struct triple *table, size_t cells, size_t n, double *before)
{
	double *after = before + n, rows = 0, columns = 0;
	const double least = sqrt(2 * margins(table, cells, n, before, after));

	/* The test holds only where every cell expects a count or more, so rare neighbours go. */
	for (struct triple *x = table; x < table + cells; x++)
		x->count = fmin(before[x->before], after[x->after]) >= least ? x->count : 0;
	const double all = margins(table, cells, n, before, after);
	for (const struct triple *x = table; x < table + cells; x++)
		if (x->count > 0)
			test->chi2 +=
			    x->count * (x->count * all / (before[x->before] * after[x->after]) - 1);
	for (size_t i = 0; i < n; i++) {
		rows += before[i] > 0;
		columns += after[i] > 0;
	}
	test->freedom += rows > 0 ? (rows - 1) * (columns - 1) : 0;
}

struct markov_test
markov_test(struct triples *t, size_t n)
{
	struct markov_test test = {0, 0, 1};
	double *scratch = NEW(2 * n, double);

	if (t->slots)
		qsort(t->slot, t->slots, sizeof *t->slot, by_neurons);
	for (size_t first = 0, end = 0; first < t->used; first = end) {
		while (end < t->used && t->slot[end].now == t->slot[first].now)
			end++;
		test_table(&test, t->slot + first, end - first, n, scratch);
	}
	test.chi2 = fmax(test.chi2, 0);
	/* Wilson and Hilferty: the cube root of chi-squared is nearly normal. */
	if (test.freedom > 0) {
		const double variance = 2 / (9 * test.freedom);

		test.p =
		    erfc((cbrt(test.chi2 / test.freedom) - 1 + variance) / sqrt(2 * variance)) / 2;
	}
	FREE(scratch, t->slot);
	return test;
}
