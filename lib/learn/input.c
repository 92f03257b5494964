#include "learn/private.h"

#include <math.h>
#include <string.h>

#include "base/base.h"

enum { LIST = 512 };

/* The bytes of rows to hold in memory.  Wide rows take more in the sample and in each thread. */
#define MEMORY(d) ((size_t)((d) <= 32 ? 32 : 8) << 20)

/* Watches a column for being a clock or counter. */
struct clock {
	bool fell, rose, paused;
	size_t ticks, run, longest_run; /* moves: in all, in this sequence, and in any */
	double last;
};

void
census_add(struct census *census, struct rows rows)
{
	struct census c = *census;

	for (size_t t = 0, end; t < rows.count; t = end) {
		const bool opens = rows.mark[t] & ROW_OPENS;

		end = rows_sequence_end(rows, t);
		c.sequences += opens;
		c.length = (opens ? 0 : c.length) + end - t;
		c.longest = MAX(c.longest, c.length);
	}
	c.rows += rows.count;
	*census = c;
	progress("reading: %zu rows", c.rows);
}

void
census_report(const struct census *c, const struct reader *reader, const char *also, size_t lag,
              bool adding)
{
	const char *file = reader_file(reader), *text = adding ? "" : reader_left_out(reader);
	const bool both = *text && *also;

	if (!adding && c->rows == 0)
		fail("%s: no rows of data", file);
	if (!adding && c->rows == 1)
		fail("%s: only one row of data; a chain is learnt from a row for each time step",
		     file);
	if (!adding && c->longest == 1)
		fail("%s: every row is a sequence of its own; to ignore blank lines, use --join",
		     file);
	if (!adding && c->longest <= lag)
		fail("%s: no sequence is longer than the lag of %zu rows", file, lag);
	if (*text || *also)
		notice("left out column%s %s%s%s; choose with -c",
		       both || strchr(text, ',') || strchr(also, ',') ? "s" : "", text,
		       both ? ", " : "", also);
	if (c->sequences > 1)
		notice("found %zu sequences; no transition is counted between them", c->sequences);
}

static void
watch_clock(struct clock *c, struct rows rows, size_t j)
{
	for (size_t t = 0; t < rows.count && !(c->fell && c->rose); t++) {
		const double now = rows.x[t * rows.d + j];

		if (rows.mark[t] & ROW_OPENS) {
			c->last = NAN;
			c->run = 0;
		}
		const bool moves = now < c->last || now > c->last;
		c->fell |= now < c->last;
		c->rose |= now > c->last;
		c->paused |= now == c->last;
		c->ticks += moves;
		c->run += moves;
		c->longest_run = MAX(c->longest_run, c->run);
		c->last = isnan(now) ? c->last : now;
	}
}

/* Short sequences need not show many values each, if the column moves at every row. */
static bool
goes_one_way(const struct clock *c)
{
	return c->fell != c->rose && (c->paused ? c->longest_run : c->ticks) >= MANY_TICKS;
}

/* Notes each column's first value and first change, and looks no further at one that has both. */
static void
watch_values(double *first, double *step, struct rows rows)
{
	for (size_t j = 0; j < rows.d; j++)
		for (size_t t = 0; t < rows.count && step[j] == 0; t++) {
			const double x = rows.x[t * rows.d + j];

			first[j] = isnan(first[j]) ? x : first[j];
			step[j] = isnan(x) ? 0 : fabs(x - first[j]);
		}
}

/* How many rows there are up to the last that has a value. */
static size_t
rows_filled(struct rows rows)
{
	size_t end = rows.count * rows.d;

	while (end && isnan(rows.x[end - 1]))
		end--;
	return end ? (end - 1) / rows.d + 1 : 0;
}

/* Takes column j out of use, and adds it to a list of those left out. */
static void
leave_out(struct input *in, size_t j, const char *why, char list[LIST])
{
	struct columns *c = &in->columns;
	const size_t used = strlen(list), after = --c->count - j;

	snprintf(list + used, LIST - used, "%s%zu (%s%s%s)", used ? ", " : "", c->field[j] + 1,
	         c->name ? c->name[j] : "", c->name ? ": " : "", why);
	if (c->name) {
		free(c->name[j]);
		memmove(c->name + j, c->name + j + 1, after * sizeof *c->name);
	}
	memmove(c->field + j, c->field + j + 1, after * sizeof *c->field);
	memmove(in->step + j, in->step + j + 1, after * sizeof *in->step);
	memmove(in->store->keep + j, in->store->keep + j + 1, after * sizeof *in->store->keep);
	in->store->d--;
}

static void
choose_columns(struct input *in, const double *first, const struct clock *clocks, bool chosen,
               char list[LIST])
{
	for (size_t j = 0; j < in->store->d;) {
		if (!isnan(first[in->store->keep[j]]))
			j++;
		else if (chosen || in->store->d == 1)
			fail("column %zu has no values", in->columns.field[j] + 1);
		else
			leave_out(in, j, "empty", list);
	}
	if (chosen || in->store->d == 1)
		return;
	if (goes_one_way(&clocks[in->store->keep[0]]) && clocks[in->store->keep[0]].rose)
		leave_out(in, 0, "a clock or counter", list);
	for (size_t j = 0; j < in->store->d; j++) {
		const struct clock *c = &clocks[in->store->keep[j]];

		if (!goes_one_way(c))
			continue;
		notice("column %zu never %s; if it is a clock, %sleave it out with -c",
		       in->columns.field[j] + 1, c->rose ? "falls" : "rises",
		       c->rose ? "" : "reverse the rows, or ");
		return;
	}
}

/* What is noted of the rows on their way to the store. */
struct intake {
	struct input in;
	struct rows rows; /* the next */
	struct census census;
	struct clock *clocks;
	double *first;
	size_t filled;
	const double *label;
};

static void
take_rows(void *context)
{
	struct intake *k = context;
	const size_t filled = rows_filled(k->rows);

	census_add(&k->census, k->rows);
	for (size_t j = 0; j < k->rows.d; j++)
		watch_clock(&k->clocks[j], k->rows, j);
	watch_values(k->first, k->in.step, k->rows);
	k->filled = filled ? k->in.store->rows + filled : k->filled;
	if (!k->label) {
		store_add(k->in.store, k->rows);
		return;
	}
	const size_t d = k->rows.d;
	struct rows wider = {k->rows.count, d + 1, NEW(k->rows.count * (d + 1), double),
	                     k->rows.mark};
	for (size_t t = 0; t < wider.count; t++) {
		memcpy(wider.x + t * wider.d, k->rows.x + t * d, d * sizeof *wider.x);
		wider.x[t * wider.d + d] = k->label[t];
	}
	store_add(k->in.store, wider);
	free(wider.x);
}

struct input
input_load(struct reader *reader, struct batch batch, const struct reading *how, size_t lag)
{
	const size_t d = batch.rows.d;
	struct intake k = {0};
	char left_out[LIST] = "";

	if (batch.rows.count) {
		k = (struct intake){{store_new(d + !!how->label, lag, MEMORY(d)),
		                     columns_copy(reader_columns(reader)), NEW(d, double)},
		                    .clocks = NEW(d, struct clock),
		                    .first = NEW(d, double)};
		for (size_t j = 0; j < d; j++)
			k.first[j] = NAN;
		k.in.store->d = k.in.store->label = d;
		do {
			k.rows = batch.rows;
			k.label = batch.label;
			reader_defer(reader, take_rows, &k);
		} while (reader_next(reader, &batch));
		/* Spreadsheets leave empty rows at the end, and those say nothing. */
		k.in.store->rows = MAX(k.filled, 1);
		if (!how->like)
			choose_columns(&k.in, k.first, k.clocks, how->list, left_out);
		FREE(k.first, k.clocks);
	}
	census_report(&k.census, reader, left_out, lag, how->like);
	return k.in;
}

void
input_free(struct input *in)
{
	if (in->store)
		store_free(in->store);
	columns_free(&in->columns);
	free(in->step);
}
