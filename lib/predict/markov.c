/* Pearson's test of the Markov property of a path. */
#include "predict/private.h"

/* The totals of each state's table. */
struct margins {
	double *before, *after; /* n x n, by the state in the middle */
	double *all;            /* n */
};

void
triples_add(struct triples *t, label before, label now, label after)
{
	const label states[3] = {before, now, after};
	char word[6];

	for (size_t i = 0; i < sizeof word; i++)
		word[i] = (char)('0' + (states[i / 2] >> i % 2 * 6 & 63));
	const size_t known = t->seen.count, i = words_add(&t->seen, word, sizeof word);
	if (i == known) {
		RESERVE(t->triple, t->room, i + 1);
		t->triple[i] = (struct triple){before, now, after, 0};
	}
	t->triple[i].count++;
}

void
triples_free(struct triples *t)
{
	words_free(&t->seen);
	free(t->triple);
}

/* The test holds only where every cell expects a count or more, so rare neighbours are left out. */
static bool
common(const struct margins *m, struct triple x, size_t n)
{
	return !m || fmin(m->before[x.now * n + x.before], m->after[x.now * n + x.after]) >=
	                 sqrt(2 * m->all[x.now]);
}

static struct margins
margins_of(const struct triples *t, size_t n, const struct margins *whole)
{
	const struct margins m = {NEW(n * n, double), NEW(n * n, double), NEW(n, double)};

	for (size_t i = 0; i < t->seen.count; i++) {
		const struct triple x = t->triple[i];

		if (common(whole, x, n)) {
			m.before[x.now * n + x.before] += x.count;
			m.after[x.now * n + x.after] += x.count;
			m.all[x.now] += x.count;
		}
	}
	return m;
}

struct markov_test
markov_test(const struct triples *t, size_t n)
{
	const struct margins whole = margins_of(t, n, NULL), m = margins_of(t, n, &whole);
	struct markov_test test = {0, 0, 1};

	for (size_t i = 0; i < t->seen.count; i++) {
		const struct triple x = t->triple[i];

		if (common(&whole, x, n))
			test.chi2 +=
			    x.count *
			    (x.count * m.all[x.now] /
			         (m.before[x.now * n + x.before] * m.after[x.now * n + x.after]) -
			     1);
	}
	for (size_t now = 0; now < n; now++) {
		double rows = 0, columns = 0;

		for (size_t i = now * n; i < (now + 1) * n; i++) {
			rows += m.before[i] > 0;
			columns += m.after[i] > 0;
		}
		test.freedom += rows > 0 ? (rows - 1) * (columns - 1) : 0;
	}
	test.chi2 = fmax(test.chi2, 0);
	/* Wilson and Hilferty: the cube root of chi-squared is nearly normal. */
	if (test.freedom > 0) {
		const double variance = 2 / (9 * test.freedom);

		test.p =
		    erfc((cbrt(test.chi2 / test.freedom) - 1 + variance) / sqrt(2 * variance)) / 2;
	}
	FREE(whole.before, whole.after, whole.all, m.before, m.after, m.all);
	return test;
}
