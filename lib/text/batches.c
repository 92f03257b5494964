/* Joins the rows of pieces into a batch, settles its dates and sequences, and reports faults. */
#include "text/reader.h"

/* One of a batch's arrays, and the bytes that it has for each row: none if it is not in use. */
struct array {
	void *pointer;
	size_t size;
};

enum { ARRAYS = EXTRAS + 8 };

static void
list_arrays(const struct reader *reader, struct parsed *p, struct array array[ARRAYS])
{
	const struct reading *const how = &reader->scanner.how;
	const struct place *const extra = reader->first.extra;
	const size_t parts = reader->key_parts, field = sizeof(struct field);
	const struct array own[] = {
	    {&p->rows.x, MAX(reader->first.columns.count, 1) * sizeof(double)},
	    {&p->rows.mark, 1},
	    {&p->blanks, sizeof(uint32_t)},
	    {&p->line, sizeof(uint32_t)},
	    {&p->key, parts ? sizeof(uint32_t) : 0},
	    {&p->key_parts, parts * field},
	    {&p->stamp, how->stamps && extra[EXTRA_TIME].count ? field : 0},
	    {&p->kept, reader->first.keeps * field},
	};

	memcpy(array + EXTRAS, own, sizeof own);
	for (size_t e = 0; e < EXTRAS; e++)
		array[e] = (struct array){&p->extra[e], extra[e].count && !(e == EXTRA_KEY && parts)
		                                            ? sizeof(double)
		                                            : 0};
}

static char *
bytes_of(struct array array)
{
	char *bytes;

	memcpy(&bytes, array.pointer, sizeof bytes);
	return bytes;
}

static void
make_room(struct reader *reader, const struct array *array, size_t rows)
{
	struct parsed *const now = &reader->now;

	if (rows >= now->room) {
		now->room = rows + rows / 8 + 1;
		for (size_t a = 0; a < ARRAYS; a++) {
			free(bytes_of(array[a]));
			const char *const bytes =
			    array[a].size ? reallocate(NULL, now->room, array[a].size) : NULL;
			memcpy(array[a].pointer, &bytes, sizeof bytes);
		}
	}
	if (now->stamp || now->kept || now->key_parts)
		RESERVE(now->text, now->text_room, reader->scanner.input.whole);
	now->rows = (struct rows){0, reader->first.columns.count, now->rows.x, now->rows.mark};
}

/* Adds a piece's rows to the batch, after *blanks blank lines. */
static void
append(struct reader *reader, const struct array *array, size_t i, uint32_t *blanks)
{
	const struct yield *const yield = &reader->yield[i];
	const struct window *const input = &reader->scanner.input;
	struct parsed *const now = &reader->now;
	const size_t to = now->rows.count, from = reader->scanner.piece[i].first_row;

	for (size_t a = 0; to != from && a < ARRAYS; a++)
		if (array[a].size)
			memmove(bytes_of(array[a]) + to * array[a].size,
			        bytes_of(array[a]) + from * array[a].size,
			        yield->rows * array[a].size);
	if (yield->rows) {
		now->blanks[to] += *blanks;
		if (reader->opens & ROW_FILE && reader->touching && !now->blanks[to])
			now->blanks[to] = 1;
		now->rows.mark[to] |= reader->opens;
		now->rows.count += yield->rows;
		*blanks = reader->opens = 0;
		reader->touching = true;
	}
	if (yield->blanks) {
		*blanks += yield->blanks;
		reader->opens |= ROW_OPENS;
		reader->touching = false;
	}
	reader->orders |= yield->orders;
	if (yield->no_symbol && !reader->told_of_symbol)
		WINDOW_SAY(notice, input, (size_t)(yield->no_symbol - input->text), "%s",
		           "took NA as a missing value; if it is a symbol, put it in quotes");
	if (yield->no_time && !reader->told_of_time)
		WINDOW_SAY(notice, input, (size_t)(yield->no_time - input->text),
		           "cannot read the time \"%s\", so took it as missing",
		           field_shown(field_at(yield->no_time, reader->scanner.layout.separator)));
	reader->told_of_symbol |= yield->no_symbol != NULL;
	reader->told_of_time |= yield->no_time != NULL;
}

/* A day above 12 proves the order of day and month; else the model does, or the smoother steps. */
static void
order_dates(struct reader *reader)
{
	const struct reading *const how = &reader->scanner.how;
	const unsigned proved = reader->orders & ~(1U << ORDER_UNKNOWN);
	const enum date_order known =
	    reader->scanner.trained ? how->like->timing.order : ORDER_UNKNOWN;
	enum date_order *const order = &reader->first.columns.timing.order;
	const bool was_swapped = *order == MONTH_FIRST;
	double *const time = reader->now.extra[EXTRA_TIME];

	if (proved == (1U << DAY_FIRST | 1U << MONTH_FIRST))
		fail("%s: some dates have the day first and others the month; write them all one "
		     "way",
		     reader->scanner.input.name);
	if (!proved && !known)
		date_votes_add(&reader->votes, time, reader->now.rows.count);
	*order = proved  ? (proved >> MONTH_FIRST ? MONTH_FIRST : DAY_FIRST)
	         : known ? known
	         : reader->votes.roughness[0] == reader->votes.roughness[1] ? ORDER_UNKNOWN
	         : reader->votes.roughness[1] < reader->votes.roughness[0]  ? MONTH_FIRST
	                                                                    : DAY_FIRST;
	if (reader->sequences && was_swapped != (*order == MONTH_FIRST))
		sequences_swap(reader->sequences);
	if (reader->sequences && *order == MONTH_FIRST)
		dates_swap(time, reader->now.rows.count);
}

/* A row a day within twelve days could as well be a row a month. */
void
tell_of_dates(const struct reader *reader)
{
	const struct date_votes *const votes = &reader->votes;

	if (reader->orders == 1U << ORDER_UNKNOWN && votes->days > 1 && votes->days <= 12 &&
	    votes->rows < 2 * votes->days)
		notice("%s: the dates could have the day or the month first; took the %s, which "
		       "gives the shorter steps",
		       reader->scanner.input.name,
		       reader->first.columns.timing.order == MONTH_FIRST ? "month" : "day");
}

static void
number_keys(struct reader *reader)
{
	const struct parsed *const now = &reader->now;
	const size_t parts = reader->key_parts, here = reader->plan->extra[EXTRA_KEY].count;
	struct text key = {0}, scratch = {0};

	for (size_t t = 0; t < now->rows.count; t++, key.length = 0) {
		for (size_t i = 0; i < here; i++) {
			const struct field part =
			    field_unquoted(now->key_parts[t * parts + i], &scratch);

			text_add(&key, ",", i > 0);
			text_add(&key, part.text, strnlen(part.text, part.length));
		}
		now->key[t] = (uint32_t)words_add(&reader->keys, here ? key.bytes : "", key.length);
	}
	FREE(key.bytes, scratch.bytes);
}

static void
find_sequences(struct reader *reader)
{
	const struct parsed *const now = &reader->now;

	if (now->key)
		number_keys(reader);
	const size_t t =
	    sequences_mark(reader->sequences, now->rows, now->extra[EXTRA_TIME], now->key);
	if (t < now->rows.count)
		fail("%s:%zu: the rows are not in time order; if the newest come first, turn the "
		     "file with "
		     "(head -n 1 FILE; tail -n +2 FILE | tac); to take them as they are, use "
		     "--time none",
		     reader_file(reader), reader_line(reader, t));
}

static void
resolve(struct reader *reader, enum fault fault)
{
	struct scanner *const s = &reader->scanner;
	const struct piece *const piece = s->piece;
	const struct shape shape = shape_of(s, 0);
	bool header = s->layout.header != NOWHERE && shape.count == s->layout.fields &&
	              shape.words == shape.count;
	struct cursor cursor = shape_cursor(s, &shape);

	/* The same names in another order begin another file. */
	for (struct field field; header && field_next(&cursor, &field);)
		header = field_named(&s->layout, field, 0) != NOWHERE;
	window_check_text(&s->input, 0);
	if (fault == FAULT_HEADING || (header && s->input.line > reader->settled_at))
		s->settled = false;
	else if (fault == FAULT_TIME)
		WINDOW_SAY(fail, &s->input, 0, "field %zu: not a %s: \"%s\"%s", piece->index + 1,
		           reader->dated ? "date" : "time", field_shown(piece->field),
		           is_digit(*piece->field.text) ? "" : "; if this is a summary, remove it");
	else if (fault == FAULT_SYMBOL && strcspn(piece->field.text, "\v\f") < piece->field.length)
		WINDOW_SAY(fail, &s->input, 0,
		           "field %zu: a symbol may not hold a vertical tab or form feed",
		           piece->index + 1);
	else if (fault == FAULT_SYMBOL)
		WINDOW_SAY(fail, &s->input, 0, "more than %d distinct symbols, the limit on states",
		           MAX_STATES);
	else
		scanner_resolve(s,
		                !s->layout.name && s->how.symbols && !shape.numbers ? RECIPE : "");
}

bool
parse_batch(struct reader *reader)
{
	struct scanner *const s = &reader->scanner;
	struct parsed *const now = &reader->now;
	struct array array[ARRAYS];
	uint32_t blanks = 0;

	list_arrays(reader, now, array);
	make_room(reader, array, scanner_cut(s));
	scanner_parse(s, parse_piece, reader);
	for (size_t i = 0; i < s->pieces; i++)
		append(reader, array, i, &blanks);
	now->blanks[now->rows.count] = blanks;
	reader->first_line = s->input.line;
	if (reader->orders)
		order_dates(reader);
	if (reader->sequences)
		find_sequences(reader);
	const enum fault fault = scanner_advance(s);
	if (fault)
		resolve(reader, fault);
	return now->rows.count || blanks;
}

void
parsed_free(const struct reader *reader, struct parsed *parsed)
{
	struct array array[ARRAYS];

	list_arrays(reader, parsed, array);
	for (size_t a = 0; a < ARRAYS; a++)
		free(bytes_of(array[a]));
	free(parsed->text);
}
