#include "learn/private.h"

#include <math.h>
#include <string.h>

#include "base/base.h"
#include "hmm/hmm.h"

struct counter {
	struct model *model; /* with room to spare */
	size_t lag, row;
	double *past;        /* the last `lag` symbols; NaN for none */
	double file_openers; /* how often the first symbol began a file */
};

struct model *
symbols_model(const struct words *words, const struct columns *columns, size_t lag)
{
	struct model *m = model_new(words->count, 1, SPREAD_DIAG);

	m->columns = columns_copy(columns);
	m->lag = lag;
	m->scaling.floor[0] = 1e-3;
	m->emission.symbolic = true;
	m->states.name = NEW(m->n, char *);
	for (size_t i = 0; i < m->n; i++) {
		m->states.name[i] = string_of(words->word[i], strlen(words->word[i]));
		m->emission.W[i] = (double)i;
	}
	return m;
}

static void
count_rows(struct counter *c, struct rows rows, size_t symbols)
{
	if (symbols > c->model->n) {
		struct model *wider = model_new(MIN(2 * symbols, MAX_STATES + 1), 1, SPREAD_DIAG);

		model_pool(wider, c->model, NULL);
		model_free(c->model);
		c->model = wider;
	}
	struct model *m = c->model;
	for (size_t t = 0, slot = c->row % c->lag; t < rows.count; t++) {
		if (rows.mark[t] & ROW_OPENS)
			slot = c->row = 0;
		const double before = c->row++ < c->lag ? NAN : c->past[slot];

		c->past[slot] = rows.x[t];
		slot = slot + 1 < c->lag ? slot + 1 : 0;
		if (isnan(rows.x[t]))
			continue;
		const size_t i = (size_t)rows.x[t];
		m->chain.visits[i]++;
		m->chain.starts[i] += c->row == 1;
		c->file_openers += i == 0 && rows.mark[t] & ROW_FILE;
		if (!isnan(before))
			m->chain.counts[(size_t)before * m->n + i]++;
	}
}

/* NaN if the word is not a number. */
static double
value_of(const char *word)
{
	char *end;
	const double value = strtod(word, &end);

	return *end || end == word ? NAN : value;
}

static int
by_spelling(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Numbers in their order, and then words in theirs. */
static int
by_value(const void *a, const void *b)
{
	const double x = value_of(*(char *const *)a), y = value_of(*(char *const *)b);

	if (!isnan(x) != !isnan(y))
		return isnan(x) ? 1 : -1;
	return x < y ? -1 : x > y ? 1 : by_spelling(a, b);
}

void
symbols_sort(char **words, size_t count)
{
	qsort(words, count, sizeof *words, by_value);
}

/* The counts as a model of the given words, which may be fewer and in another order. */
static struct model *
counted_model(const struct counter *c, const struct words *all, char **chosen, size_t n,
              const struct columns *columns)
{
	struct model *m =
	    symbols_model(&(struct words){.count = n, .word = chosen}, columns, c->lag);
	size_t *from = NEW(n, size_t);

	for (size_t i = 0; i < n; i++)
		from[i] = words_find(all, chosen[i], strlen(chosen[i]));
	struct model *counts = model_select(c->model, from, n);
	model_pool(m, counts, NULL);
	model_free(counts);
	free(from);
	return m;
}

/* In a bare column of words, the first is a header if it never comes again. */
static struct model *
sorted_model(const struct counter *c, const struct words *words, const struct reader *reader)
{
	struct columns columns = *reader_columns(reader);
	struct model *seen = c->model;
	const bool header = columns.fields == 1 && !columns.name && words->count > 1 &&
	                    seen->chain.visits[0] == c->file_openers &&
	                    isnan(value_of(words->word[0]));
	const size_t n = words->count - header;

	if (header) {
		notice("took \"%s\" for a header, as it never comes again in a file",
		       words->word[0]);
		columns.name = words->word;
		for (size_t i = 1; i < words->count; i++)
			seen->chain.starts[i] += seen->chain.counts[i];
	}
	char **sorted = COPY(words->word + header, n);
	symbols_sort(sorted, n);
	struct model *m = counted_model(c, words, sorted, n, &columns);
	if (total(m->chain.counts, n * n) == 0)
		fail("%s: no symbol is followed by another", reader_file(reader));
	free(sorted);
	return m;
}

struct model *
symbols_count(struct reader *reader, struct batch batch, const struct reading *how, size_t lag)
{
	struct counter c = {model_new(1, 1, SPREAD_DIAG), lag, 0, NEW(lag, double), 0};
	const struct words *words = how->words;
	struct census census = {0};

	do {
		census_add(&census, batch.rows);
		count_rows(&c, batch.rows, words->count);
	} while (batch.rows.count + census.rows && reader_next(reader, &batch));
	census_report(&census, reader, "", lag, how->like);

	struct model *m = how->like ? counted_model(&c, words, words->word, words->count, how->like)
	                            : sorted_model(&c, words, reader);
	if (m->n > MAX_STATES)
		fail("%s: more than the limit of %d symbols", reader_file(reader), MAX_STATES);
	model_free(c.model);
	free(c.past);
	return m;
}
