/* Reads the training rows into a store, and decides from all of them which columns to learn. */
#include <float.h>

#include "input/input.h"

enum {
	LIST = 512,             /* bytes of a message */
	CACHED_VALUES = 1 << 9, /* to go through column by column */
	EXTRA_MEMORY = 2 << 20, /* bytes of an extra column to hold in memory; more of the clock */
};

/* The bytes of rows to hold in memory.  Wide rows take more in the sample and in each thread. */
#define MEMORY(d) ((size_t)((d) <= 32 ? 32 : 8) << 20)

/* The rows on their way to the store, and what is noted of them. */
struct intake {
	struct input in;
	struct batch batch; /* the next */
	struct spool extra[EXTRAS];
	double *low, *high; /* of each stored column */
	size_t filled;      /* the rows up to the last that has a value */
	struct facts *facts;
	const struct reading *how;
};

static void
widen(double *lows, double *highs, struct rows rows)
{
	for (size_t j = 0; j < rows.d; j++) {
		double low = lows[j], high = highs[j];

		for (size_t i = j; i < rows.count * rows.d; i += rows.d) {
			low = rows.x[i] < low ? rows.x[i] : low;
			high = rows.x[i] > high ? rows.x[i] : high;
		}
		lows[j] = low;
		highs[j] = high;
	}
}

static void
take_rows(void *context)
{
	struct intake *k = context;
	const struct rows rows = k->batch.rows;
	size_t end = rows.count * rows.d;

	for (size_t t = 0, some = CACHED_VALUES / rows.d + 1; t < rows.count; t += some)
		widen(k->low, k->high, rows_from(rows, t, some));
	while (end && isnan(rows.x[end - 1]))
		end--;
	k->filled = end ? k->in.store->rows + (end - 1) / rows.d + 1 : k->filled;
	for (size_t e = 0; e < EXTRAS; e++)
		if (k->batch.extra[e])
			spool_add(&k->extra[e], k->batch.extra[e], rows.count * sizeof(double));
	store_add(k->in.store, rows);
	progress("reading: %zu rows", k->in.store->rows);
}

/* Roles. */

static struct store
column_of(const struct intake *k, const struct facts *c)
{
	return c->value != NOWHERE ? store_column(k->in.store, &c->value)
	                           : store_beside(k->in.store, k->extra[c->extra]);
}

/* Follows each open column for as long as it may have a role, and a known clock as long as any. */
static void
watch_columns(struct intake *k)
{
	const struct store *const store = k->in.store;
	struct row_buffer buffer = {0};

	for (struct chunks all = chunks_of(*store, store); chunks_next(&all);) {
		bool undecided = false;

		for (struct facts *c = k->facts; c < k->facts + k->in.columns.fields; c++) {
			const bool open =
			    c->role == ROLE_OPEN && (c->value != NOWHERE || c->extra != NOWHERE);
			const bool clock = c->extra == EXTRA_TIME;
			struct rows rows = all.rows;
			size_t j = c->value;

			if (!all.first && (open || clock))
				*c->movement = (struct movement){0};
			if (!clock && !(open && facts_undecided(c)))
				continue;
			undecided |= open && (j == NOWHERE || k->low[j] < k->high[j]);
			if (j == NOWHERE) {
				const struct store extra = column_of(k, c);

				rows = store_read(&extra, all.first, all.first + rows.count, 0,
				                  &buffer);
				j = 0;
			}
			for (size_t t = 0; t < rows.count; t++)
				movement_add(c->movement, rows.x[t * rows.d + j],
				             rows.mark[t] & ROW_OPENS);
		}
		all.store.rows = undecided ? store->rows : 0;
	}
	row_buffer_free(&buffer);
}

/* The options settle a role for good, and so do dates.  Others like them are only left out. */
static void
find_roles(struct intake *k)
{
	struct columns *const columns = &k->in.columns;
	struct facts *const facts = k->facts;
	const bool timed = columns->time.count || columns->time.declined,
	           keyed = columns->key.count || columns->key.declined;

	if (columns->time.count) {
		facts[*columns->time.field].role = ROLE_TIME;
		facts[*columns->time.field].extra = EXTRA_TIME;
	}
	watch_columns(k);
	roles_find(facts, columns->fields, false);
	for (size_t f = 0; f < columns->fields; f++) {
		const bool read = facts[f].value != NOWHERE || facts[f].extra != NOWHERE;

		if ((facts[f].role == ROLE_TIME && (timed || !read)) ||
		    (facts[f].role == ROLE_KEY && (keyed || !read)))
			facts[f].role = ROLE_COUNTER;
	}
	if (columns->time.count && k->how->time)
		facts[*columns->time.field].role = ROLE_GIVEN;
	if (!keyed)
		columns->key = roles_place(facts, columns->fields, ROLE_KEY);
	if (!timed)
		columns->time = roles_place(facts, columns->fields, ROLE_TIME);
	if (!timed && (columns->timing.clocked = columns->time.count))
		columns->timing.seconds =
		    movement_is_unix_time(facts[*columns->time.field].movement);
}

static void
find_sequences(struct intake *k)
{
	struct columns *const columns = &k->in.columns;
	struct store time = store_beside(k->in.store, k->extra[EXTRA_TIME]), keys[PLACE_FIELDS];
	const bool keyed = k->extra[EXTRA_KEY].size;

	if (columns->time.count && !time.values.size)
		time = column_of(k, &k->facts[*columns->time.field]);
	keys[0] = store_beside(k->in.store, k->extra[EXTRA_KEY]);
	for (size_t i = 0; !keyed && i < columns->key.count; i++)
		keys[i] = column_of(k, &k->facts[columns->key.field[i]]);
	order_rows(k->in.store, columns->time.count ? &time : NULL, keys,
	           keyed ? 1 : columns->key.count, &columns->timing, k->how);
}

/* Keeps the columns that have values and no other role. */
static void
keep_values(struct intake *k, bool chosen)
{
	struct columns *const c = &k->in.columns;
	size_t count = 0;

	for (size_t j = 0; j < c->count; j++) {
		struct facts *const facts = &k->facts[c->field[j]];
		const bool empty = k->low[j] > k->high[j];

		if (empty && (chosen || (!count && j + 1 == c->count)))
			fail("column %zu has no values", c->field[j] + 1);
		facts->content = empty ? HOLDS_NOTHING : facts->content;
		if (!chosen && (empty || facts->role >= ROLE_TIME)) {
			facts->value = NOWHERE;
			free(c->name ? c->name[j] : NULL);
			continue;
		}
		k->in.store->keep[count] = j;
		c->field[count] = c->field[j];
		if (c->name)
			c->name[count] = c->name[j];
		if (c->period)
			c->period[count] = c->period[j];
		count++;
	}
	if (!(k->in.store->d = c->count = count))
		fail("no column has values to learn");
}

static void
list_column(char list[LIST], const struct facts *facts, size_t f, const char *why)
{
	const size_t used = strlen(list);
	const char *const name = facts[f].name;

	snprintf(list + used, LIST - used, "%s%zu (%.40s%s%s)", used ? ", " : "", f + 1, name,
	         *name && *why ? ": " : "", why);
}

static void
tell_of_columns(const struct intake *k)
{
	static const char *const contents[] = {"empty", "numbers", "dates", "text", "row names"};
	char left[LIST] = "", keys[LIST] = "";

	for (size_t f = 0; f < k->in.columns.fields; f++) {
		const struct facts *const c = &k->facts[f];
		const bool counts = c->role >= ROLE_TIME && c->content == HOLDS_NUMBERS;

		if (c->role == ROLE_KEY)
			list_column(keys, k->facts, f, *c->name ? "" : contents[c->content]);
		else if (c->value == NOWHERE && c->role != ROLE_GIVEN && !k->how->list)
			list_column(left, k->facts, f,
			            counts                   ? "a clock or counter"
			            : *c->name && c->content ? ""
			                                     : contents[c->content]);
	}
	if (*left)
		notice("left out column%s %s; choose with -c", strstr(left, "), ") ? "s" : "",
		       left);
	if (*keys)
		notice("gave each value of column%s %s its own sequence; choose with --by, or --by "
		       "none",
		       strstr(keys, "), ") ? "s" : "", keys);
}

/* Sentinels: values that loggers write in place of a missing one. */

/* Three nines or more, -99, a huge number, or the end of a 16-bit or 32-bit integer's range. */
static bool
looks_like_sentinel(double value)
{
	static const double ends[] = {-99,   -32767,    -32768,    32767,
	                              65535, INT32_MIN, INT32_MAX, UINT32_MAX};
	char text[NUMBER_ROOM];

	for (size_t i = 0; i < COUNT(ends); i++)
		if (value == ends[i])
			return true;
	*number_general(text, fabs(value), 15) = 0;
	return fabs(value) >= 1e15 ||
	       (!text[strspn(text, "9.")] && strlen(text) > 2 && fabs(value) >= 99.9);
}

/* What a column holds beside one of its extremes. */
struct rest {
	size_t repeats;   /* of the extreme */
	double next[2];   /* the least and greatest of the other values */
	double low, high; /* the same, of those that do not look like sentinels themselves */
};

static struct rest
rest_of(const struct store *store, const size_t *place, double extreme)
{
	struct rest rest = {0, {INFINITY, -INFINITY}, INFINITY, -INFINITY};

	for (struct chunks c = chunks_of(store_column(store, place), store); chunks_next(&c);) {
		for (size_t t = 0; t < c.rows.count; t++) {
			const double x = c.rows.x[t];

			rest.repeats += x == extreme;
			if (x == extreme || !(x < rest.low || x > rest.high))
				continue;
			rest.next[0] = fmin(rest.next[0], x);
			rest.next[1] = fmax(rest.next[1], x);
			if (looks_like_sentinel(x))
				continue;
			rest.low = fmin(rest.low, x);
			rest.high = fmax(rest.high, x);
		}
	}
	return rest;
}

static void
add_sentinel(struct intake *k, double value, size_t field)
{
	struct store *const store = k->in.store;
	struct text list = {0};
	char number[NUMBER_ROOM];

	*number_exact(number, value) = 0;
	notice(
	    "took %s in column %zu as a missing value; to learn it as a value, use --missing none",
	    number, field + 1);
	store->sentinel[store->sentinels++] = value;
	text_string(&list, k->in.columns.missing ? k->in.columns.missing : "");
	text_string(&list, list.length ? "," : "");
	text_add(&list, number, strlen(number) + 1);
	free(k->in.columns.missing);
	k->in.columns.missing = list.bytes;
}

/*
 * A column's least or greatest value is one if it looks it, repeats, and is further from the rest
 * than they reach, or is their only negative.  The next extreme is then tried in turn.
 */
static void
find_sentinels(struct intake *k, size_t j)
{
	const struct store *const store = k->in.store;
	double *const ends[] = {&k->low[store->keep[j]], &k->high[store->keep[j]]};

	for (size_t side = 0; side < 2; side++)
		for (double x; looks_like_sentinel(x = *ends[side]) &&
		               fabs(*ends[!side] - x) > fabs(x) / 2 &&
		               store->sentinels < COUNT(store->sentinel);) {
			bool known = false;

			for (size_t s = 0; s < store->sentinels; s++)
				known |= x == store->sentinel[s];
			if (known)
				break;
			const struct rest rest = rest_of(store, &store->keep[j], x);
			const double reach = rest.high - rest.low;
			if (rest.repeats < 2 || !(reach > 0) ||
			    !(fmax(rest.low - x, x - rest.high) > reach ||
			      (x < 0 && rest.low >= 0)))
				break;
			add_sentinel(k, x, k->in.columns.field[j]);
			*ends[side] = rest.next[side];
		}
}

/* Says how many sequences there are.  Unless it only adds to a model, the input needs a move. */
static void
check_sequences(const struct intake *k, const char *file)
{
	const struct store *const store = k->in.store;
	const struct reading *const how = k->how;
	const bool enough = how->like || store->marks.size > store->rows; /* with the empty rows */
	size_t sequences = 0, length = 0, longest = 0;
	uint8_t scratch[1 << 14];

	for (size_t first = 0; first < store->rows; first += sizeof scratch) {
		struct rows rows = {.count = MIN(sizeof scratch, store->rows - first)};

		rows.mark = (uint8_t *)spool_read(&store->marks, first, rows.count, scratch);
		for (size_t t = 0, end; t < rows.count; t = end) {
			end = rows_sequence_end(rows, t);
			sequences += rows.mark[t] & ROW_OPENS;
			length = (rows.mark[t] & ROW_OPENS ? 0 : length) + end - t;
			longest = MAX(longest, length);
		}
	}
	if (!enough && store->rows == 1)
		fail("%s: only one row of data; a chain is learnt from a row for each time step",
		     file);
	if (!enough && !how->end && longest == 1)
		fail("%s: every row is a sequence of its own; %s", file,
		     k->in.columns.key.count ? "see --by and --gap"
		                             : "to ignore blank lines and gaps, use --join");
	if (!enough && !how->end && longest <= store->lag)
		fail("%s: no sequence is longer than the lag of %zu rows", file, store->lag);
	if (how->gap.option && !k->in.columns.time.count)
		notice("--gap does nothing, as there is no clock; choose one with --time");
	if (sequences > 1)
		notice("found %zu sequences; no transition is counted between them", sequences);
}

struct input
input_load(struct reader *reader, struct batch batch, const struct reading *how, size_t lag)
{
	const size_t d = batch.rows.d;
	const bool symbols = batch.rows.count && reader_has_symbols(reader);

	if (!batch.rows.count && !how->like)
		fail("%s: no rows of data", reader_file(reader));
	if (!batch.rows.count)
		return (struct input){0};
	if (how->end && !symbols)
		fail("%s: --end needs symbols; to take these numbers as symbols, use --symbols",
		     reader_file(reader));
	struct intake k = {{.store = store_new(d, lag, MEMORY(d))},
	                   batch,
	                   .low = NEW(d, double),
	                   .high = NEW(d, double),
	                   .facts = reader_facts(reader),
	                   .how = how};
	for (size_t j = 0; j < d; j++)
		k.high[j] = -(k.low[j] = INFINITY);
	for (size_t e = 0; e < EXTRAS; e++)
		k.extra[e].room = (size_t)EXTRA_MEMORY * (e == EXTRA_TIME ? 4 : 1);
	do {
		k.batch = batch;
		reader_defer(reader, take_rows, &k);
	} while (reader_next(reader, &batch));

	k.in.columns = columns_copy(reader_columns(reader));
	k.in.store->rows = MAX(k.filled, 1); /* spreadsheets leave empty rows at the end */
	k.in.store->labels = k.extra[EXTRA_LABEL];
	if (!how->like)
		find_roles(&k);
	find_sequences(&k);
	if (!how->like) {
		keep_values(&k, how->list || symbols);
		tell_of_columns(&k);
	}
	check_sequences(&k, reader_file(reader));
	k.in.step = NEW(k.in.store->d, double);
	for (size_t j = 0; j < k.in.store->d; j++) {
		const size_t stored = k.in.store->keep[j];

		if (!how->like && !symbols && !(how->missing && !strcmp(how->missing, "none")))
			find_sentinels(&k, j);
		k.in.step[j] = fmin(fmax(k.high[stored] - k.low[stored], 0), DBL_MAX);
	}
	for (size_t e = 0; e < EXTRAS; e++)
		if (e != EXTRA_LABEL)
			spool_free(&k.extra[e]);
	FREE(k.low, k.high);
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
