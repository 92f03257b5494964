/* Chains of symbols, which are counted exactly. */
#include <ctype.h>

#include "learn/private.h"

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

/* The last `lag` states of the sequence under way. */
struct counter {
	struct model *model;
	size_t *past, row; /* NOWHERE where a symbol is missing */
	size_t end;        /* the state that closes every sequence, or NOWHERE */
};

/* With an end state, each of a sequence's last `lag` rows moves to it. */
static void
close_sequence(struct counter *c)
{
	struct chain *const chain = &c->model->chain;

	if (c->end != NOWHERE && c->row)
		chain->visits[c->end]++;
	for (size_t k = 0; c->end != NOWHERE && k < MIN(c->row, c->model->lag); k++)
		if (c->past[k] != NOWHERE)
			chain->counts[c->past[k] * c->model->n + c->end]++;
	c->row = 0;
}

/* state[] has that of each word, or NOWHERE for a header. */
static void
count_rows(struct counter *c, struct rows rows, const size_t *state)
{
	const struct chain chain = c->model->chain;
	const size_t n = c->model->n, lag = c->model->lag;

	for (size_t t = 0, slot = c->row % lag; t < rows.count; t++) {
		const size_t i = isnan(rows.x[t]) ? NOWHERE : state[(size_t)rows.x[t]];

		if (rows.mark[t] & ROW_OPENS || (i == c->end && i != NOWHERE)) {
			close_sequence(c);
			slot = 0;
		}
		if (!isnan(rows.x[t]) && (i == NOWHERE || i == c->end))
			continue;
		const size_t before = c->row++ < lag ? NOWHERE : c->past[slot];
		c->past[slot] = i;
		slot = slot + 1 < lag ? slot + 1 : 0;
		if (i == NOWHERE)
			continue;
		chain.visits[i]++;
		chain.starts[i] += c->row == 1;
		if (before != NOWHERE)
			chain.counts[before * n + i]++;
	}
}

/* In a bare column of words, the first is a header if it only ever opens a file. */
static bool
has_header(const struct input *in, const struct words *words)
{
	bool header = in->columns.fields == 1 && !in->columns.name && words->count > 1 &&
	              isnan(value_of(*words->word));

	for (struct chunks c = chunks_of(*in->store, in->store); chunks_next(&c);
	     c.store.rows *= header)
		for (size_t t = 0; t < c.rows.count; t++)
			header &= c.rows.x[t] != 0 || c.rows.mark[t] & ROW_FILE;
	if (header)
		notice("took \"%s\" for a header, as it never comes again in a file", *words->word);
	return header;
}

/* "Home" and "home." may be slips for "home". */
static void
tell_of_likeness(const struct words *words)
{
	struct words folded = {0};

	for (size_t i = 0; i < words->count && folded.count == i; i++) {
		char *const word = string_of(words->word[i], SIZE_MAX);
		size_t length = 0;

		for (; word[length]; length++)
			word[length] = (char)tolower(word[length]);
		length -= length > 2 && word[length - 1] == '.';
		const size_t like = words_add(&folded, word, length);
		if (like < i && length > 1)
			notice("took \"%s\" and \"%s\" as different symbols", words->word[like],
			       words->word[i]);
		free(word);
	}
	words_free(&folded);
}

struct model *
symbols_count(struct reader *reader, struct batch batch, const struct reading *how, size_t lag)
{
	struct input in = input_load(reader, batch, how, lag);
	struct words *const words = how->words;
	const bool header = !how->like && has_header(&in, words);
	struct columns columns = how->like ? *how->like : in.columns;

	if (how->like && how->end && (!columns.end || strcmp(columns.end, how->end)))
		fail("the model was not trained with --end %s", how->end);
	const size_t end =
	    columns.end ? words_add(words, columns.end, strlen(columns.end)) : NOWHERE;
	const struct words chosen = {.count = words->count - header,
	                             .word = COPY(words->word + header, words->count - header)};
	size_t *const state = NEW(words->count, size_t);

	if (chosen.count > MAX_STATES)
		fail("%s: more than the limit of %d symbols", reader_file(reader), MAX_STATES);
	if (!how->like)
		symbols_sort(chosen.word, chosen.count);
	tell_of_likeness(&chosen);
	*state = NOWHERE;
	for (size_t i = 0; i < chosen.count; i++)
		state[words_find(words, chosen.word[i], strlen(chosen.word[i]))] = i;
	columns.name = header ? words->word : columns.name;

	struct counter c = {symbols_model(&chosen, &columns, lag), NEW(lag, size_t), 0,
	                    columns.end ? state[end] : NOWHERE};
	if (in.store)
		for (struct chunks all = chunks_of(*in.store, in.store); chunks_next(&all);)
			count_rows(&c, all.rows, state);
	close_sequence(&c);
	if (!how->like && total(c.model->chain.counts, chosen.count * chosen.count) == 0)
		fail("%s: no symbol is followed by another", reader_file(reader));
	input_free(&in);
	FREE(chosen.word, state, c.past);
	return c.model;
}
