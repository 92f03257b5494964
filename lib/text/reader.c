/* The scanner's rows as batches of numbers, with their times, keys, labels and kept fields. */
#include "text/private.h"

enum { MAX_FIELDS = 100 * MAX_COLUMNS }; /* in a file that -c chooses from */

#define FAULT_SYMBOL FAULT_OWN
#define FAULT_TIME (FAULT_OWN + 1)

/* The arrays of a batch, with room to spare.  Those not in use are NULL. */
struct parsed {
	struct rows rows;
	uint32_t *blanks, *line, *key; /* lines are counted from the reader's first_line */
	double *extra[EXTRAS];
	struct field *stamp, *kept, *key_parts;
	char *text; /* a copy of the lines, for those fields to point into */
	size_t room, text_room;
};

/* What a piece has made. */
struct yield {
	size_t rows;
	uint32_t blanks; /* since its last row */
	unsigned orders;
	const char *no_symbol, *no_time; /* the first field that deserves each notice */
};

struct reader {
	struct scanner scanner;
	struct plan first, later, *plan; /* the present file's is one of the two */
	struct facts *facts;             /* of the first file; it owns their names */
	char **kept_name;
	bool dense;  /* every field is a value that stays in its place */
	bool dated;  /* the clock is dates */
	bool parted; /* or hours, minutes and perhaps seconds, each in a field of its own */

	struct sequences *sequences;
	struct words keys;
	/* of a key that is to be numbered; a later file may be the first to have one */
	size_t key_parts;
	struct date_votes votes;
	unsigned orders;
	bool told_of_symbol, told_of_time;

	uint8_t opens; /* the marks due to the next row */
	bool touching; /* no blank line has come since the last row */

	struct parsed now, spare; /* this batch, and one that may still be in use */
	size_t first_line, settled_at;
	struct yield yield[WINDOW_PIECES];
};

/* Tiles to rows.  This runs beside other pieces, so it neither prints nor fails. */

/* The fields of a place as one, joined by a mark.  Of words, any missing part makes it empty. */
static struct field
join_parts(struct piece *piece, size_t row, const struct place *place, char mark)
{
	piece->joint.length = 0;
	for (size_t i = 0; i < place->count; i++) {
		const struct field part =
		    field_unquoted(tile_field(&piece->tile, row, place->field[i]), &piece->scratch);

		if (mark != ',' && field_is_missing(part))
			return field_of("");
		if (i)
			text_char(&piece->joint,
			          (char)(mark == '-' && !is_digit(*part.text) ? ' ' : mark));
		for (size_t k = 0; k < part.length; k++) {
			if (part.text[k] == '+' && mark == '+')
				text_char(&piece->joint, '\\');
			text_char(&piece->joint, part.text[k]);
		}
	}
	*text_room(&piece->joint, 1) = 0;
	return (struct field){piece->joint.bytes, piece->joint.length, 0};
}

static inline struct field
joined(struct piece *piece, size_t row, const struct place *place, char mark)
{
	return place->count == 1 ? tile_field(&piece->tile, row, *place->field)
	                         : join_parts(piece, row, place, mark);
}

static void
take_numbers(const struct scanner *s, struct piece *piece, size_t f, double *x, size_t stride)
{
	const struct tile *const tile = &piece->tile;

	for (size_t row = 0; row < tile->rows; row++, x += stride)
		if (isnan(*x = tile->value[row * tile->fields + f]) &&
		    (!tile_number(s, tile, row, f, x) || isinf(*x)))
			piece_stop(piece, row, f, FAULT_NUMBER);
}

/* Only a piece that is alone may add to a dictionary.  It may hold one word more, for a header. */
static void
take_words(const struct reader *reader, struct piece *piece, struct yield *yield,
           const struct place *place, struct words *words, double *x)
{
	const struct scanner *const s = &reader->scanner;
	const bool closed = s->how.closed && words == s->how.words;

	for (size_t row = 0; row < piece->tile.rows; row++) {
		const struct field spelt = joined(piece, row, place, '+'),
		                   word =
		                       spelt.quote ? field_unquoted(spelt, &piece->scratch) : spelt;

		x[row] = NAN;
		if (s->missing.count && scanner_is_missing(s, word))
			continue;
		if (field_is_missing(word)) {
			if (!yield->no_symbol && word.length == 2 && words == s->how.words)
				yield->no_symbol = spelt.text;
			continue;
		}
		const size_t number = words_find(words, word.text, word.length);
		x[row] = (double)number;
		if (number < words->count || closed)
			continue;
		if (!s->alone || words->count > MAX_STATES || memchr(word.text, 0, word.length) ||
		    memchr(word.text, INNER_BREAK, word.length) ||
		    memchr(word.text, INNER_CR, word.length))
			piece_stop(piece, row, *place->field, FAULT_SYMBOL);
		else
			words_add(words, word.text, word.length);
	}
}

/* "Total" in place of a date marks a row that is no time step. */
static void
take_times(const struct reader *reader, struct piece *piece, struct yield *yield,
           struct calendar *calendar, double *time)
{
	const struct scanner *const s = &reader->scanner;
	const struct place *const place = &reader->plan->extra[EXTRA_TIME];
	const struct tile *const tile = &piece->tile;
	const size_t f = *place->field;

	for (size_t row = 0; row < tile->rows; row++) {
		if (reader->parted) {
			time[row] = 0;
			for (size_t i = 0; i < 3; i++)
				time[row] = 60 * time[row] +
				            (i < place->count
				                 ? tile->value[row * tile->fields + place->field[i]]
				                 : 0);
			continue;
		}
		if (!reader->dated && !isnan(time[row] = tile->value[row * tile->fields + f]))
			continue;
		const struct field field = joined(piece, row, place, '-');
		if (reader->dated && !isnan(time[row] = date_parse(field, calendar))) {
			if (place->field[place->count - 1] == f + place->count - 1)
				row = dates_follow(tile, f, place->count, row, time);
			continue;
		}
		const enum kind kind = scanner_kind(s, field, 0, &time[row]);
		if (kind == FIELD_STAMP)
			time[row] = date_parse(field, calendar);
		if (kind == FIELD_MISSING || kind == FIELD_STAMP ||
		    (!reader->dated && isfinite(time[row])))
			continue;
		time[row] = NAN;
		if (s->how.time || (reader->dated && !f && !is_digit(*field.text)))
			piece_stop(piece, row, f, FAULT_TIME);
		else if (!yield->no_time)
			yield->no_time = tile_field(tile, row, f).text;
	}
}

/* A key, or a column that may yet have a role. */
static void
take_extra(const struct reader *reader, struct piece *piece, size_t e, double *x)
{
	const struct place *const place = &reader->plan->extra[e];
	const struct tile *const tile = &piece->tile;
	const size_t f = *place->field;
	const bool words =
	    e == EXTRA_KEY || reader->facts[*reader->first.extra[e].field].content == HOLDS_WORDS;

	for (size_t row = 0; row < tile->rows; row++)
		if (words)
			x[row] = word_value(joined(piece, row, place, ','));
		else if (isnan(x[row] = tile->value[row * tile->fields + f]))
			field_kind(tile_field(tile, row, f), 0, &x[row]);
}

/* Points at the batch's copy of the text from the first field to the last, in each row. */
static void
take_spelt(const struct reader *reader, const struct tile *tile, size_t first, size_t last,
           struct field *to, size_t stride)
{
	for (size_t row = 0; row < tile->rows; row++, to += stride) {
		const struct field end = tile_field(tile, row, last);

		*to = tile_field(tile, row, first);
		if (last != first && end.text > to->text)
			*to =
			    (struct field){to->text, (size_t)(end.text + end.length - to->text), 0};
		to->text =
		    to->length ? reader->now.text + (to->text - reader->scanner.input.text) : "";
	}
}

static void
take_fields(const struct reader *reader, const struct tile *tile, size_t t)
{
	const struct parsed *const now = &reader->now;
	const struct plan *const plan = reader->plan;
	const struct place *const time = &plan->extra[EXTRA_TIME], *const key =
	                                                               &plan->extra[EXTRA_KEY];
	const size_t parts = reader->key_parts;
	size_t first = NOWHERE, last = 0;

	for (size_t i = 0; i < time->count; i++) {
		first = MIN(first, time->field[i]);
		last = MAX(last, time->field[i]);
	}
	if (now->stamp && time->count)
		take_spelt(reader, tile, first, last, now->stamp + t, 1);
	for (size_t k = 0; k < reader->first.keeps && k < plan->keeps; k++)
		take_spelt(reader, tile, plan->kept[k], plan->kept[k],
		           now->kept + t * reader->first.keeps + k, reader->first.keeps);
	for (size_t i = 0; now->key_parts && i < key->count; i++)
		take_spelt(reader, tile, key->field[i], key->field[i],
		           now->key_parts + t * parts + i, parts);
	for (size_t row = t; now->stamp && !time->count && row < t + tile->rows; row++)
		now->stamp[row] = field_of("");
}

static void
take_values(const struct reader *reader, struct piece *piece, struct yield *yield, double *x)
{
	const struct scanner *const s = &reader->scanner;
	const struct columns *const columns = &reader->plan->columns;
	const size_t d = columns->count;

	if (reader->plan->symbols) {
		const struct place one = {.count = 1, .field = {*columns->field}};

		take_words(reader, piece, yield, columns->symbol.count ? &columns->symbol : &one,
		           s->how.words, x);
		return;
	}
	if (reader->dense && piece->tile.plain)
		memcpy(x, piece->tile.value, piece->tile.rows * d * sizeof *x);
	else
		for (size_t c = 0; c < d; c++)
			take_numbers(s, piece, columns->field[c], x + c, d);
	for (size_t m = 0; m < s->missing.count; m++)
		for (size_t i = 0; !isnan(s->sentinel[m]) && i < piece->tile.rows * d; i++)
			x[i] = x[i] == s->sentinel[m] ? NAN : x[i];
}

static void
parse_piece(void *self, size_t i, struct piece *piece)
{
	struct reader *const reader = self;
	const struct scanner *const s = &reader->scanner;
	const struct parsed *const now = &reader->now;
	const struct place *const extra = reader->plan->extra;
	const struct tile *const tile = &piece->tile;
	struct calendar calendar = {0};
	struct yield yield = {0};

	if (now->text)
		memcpy(now->text + (piece->at - s->input.text), piece->at,
		       (size_t)(piece->end - piece->at));
	for (size_t t = piece->first_row; piece_next(s, piece); t += tile->rows) {
		yield.blanks += tile->kind == LINE_BLANK && !s->how.join;
		for (size_t e = 0; e < EXTRAS; e++) {
			for (size_t row = 0; now->extra[e] && !extra[e].count && row < tile->rows;
			     row++)
				now->extra[e][t + row] = NAN;
			if (!now->extra[e] || !extra[e].count)
				continue;
			if (e == EXTRA_TIME)
				take_times(reader, piece, &yield, &calendar, now->extra[e] + t);
			else if (e == EXTRA_LABEL)
				take_words(reader, piece, &yield, &extra[e], s->how.labels,
				           now->extra[e] + t);
			else
				take_extra(reader, piece, e, now->extra[e] + t);
		}
		take_values(reader, piece, &yield, now->rows.x + t * now->rows.d);
		if (!tile->rows)
			continue;
		if (now->text)
			take_fields(reader, tile, t);
		memset(now->rows.mark + t, 0, tile->rows);
		memset(now->blanks + t, 0, tile->rows * sizeof *now->blanks);
		for (size_t row = 0, rows = tile->rows, line = tile->line; row < rows; row++)
			now->line[t + row] = (uint32_t)(line + row);
		now->rows.mark[t] = yield.blanks ? ROW_OPENS : 0;
		now->blanks[t] = yield.blanks;
		yield.blanks = 0;
		yield.rows += tile->rows;
	}
	yield.orders = calendar.orders;
	reader->yield[i] = yield;
}

/* Pieces to a batch. */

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
static void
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

/* Parses what is at hand; false if that made no batch. */
static bool
parse(struct reader *reader)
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

/* Files. */

/* The model's timing holds if it is in the units of this file's clock. */
static void
begin_timing(struct reader *reader)
{
	const struct scanner *const s = &reader->scanner;
	const struct place *const time = &reader->first.extra[EXTRA_TIME];
	const struct facts *const clock = &s->layout.facts[*time->field];
	struct timing *const timing = &reader->first.columns.timing;

	timing->clocked = time->count;
	timing->seconds = time->count && (reader->dated || reader->parted ||
	                                  movement_is_unix_time(clock->movement));
	if (s->trained && s->how.like->timing.step > 0 &&
	    (!time->count ||
	     (s->how.like->time.count && (s->how.like->timing.seconds || !reader->dated)))) {
		*timing = s->how.like->timing;
		timing->clocked = time->count;
	}
	if (s->how.unordered)
		return;
	if (time->count || reader->key_parts)
		reader->sequences = sequences_new(&s->how, timing);
	timing_settle(timing, NULL, 0, 0, &s->how);
}

/* Keeps what later files, and the caller, will want to know of the first. */
static void
begin(struct reader *reader)
{
	const struct scanner *const s = &reader->scanner;
	struct columns *const columns = &reader->first.columns;
	struct text missing = {0};

	reader->facts = COPY(s->layout.facts, s->layout.fields);
	for (size_t f = 0; f < s->layout.fields; f++) {
		reader->facts[f].name = string_of(reader->facts[f].name, SIZE_MAX);
		reader->facts[f].movement = COPY(reader->facts[f].movement, 1);
	}
	reader->kept_name = NEW(reader->first.keeps, char *);
	for (size_t k = 0; k < reader->first.keeps; k++) {
		const size_t f = reader->first.kept[k];
		char number[NUMBER_ROOM];

		*number_whole(number, f + 1) = 0;
		reader->kept_name[k] =
		    string_of(s->layout.name ? s->layout.name[f] : number, SIZE_MAX);
	}
	for (size_t m = 0; m < s->missing.count; m++) {
		text_string(&missing, s->missing.word[m]);
		text_char(&missing, m + 1 < s->missing.count ? ',' : 0);
	}
	columns->missing = missing.bytes;
	const char *const end = s->how.end || !s->trained ? s->how.end : s->how.like->end;
	columns->end = end ? string_of(end, SIZE_MAX) : NULL;
	reader->key_parts = s->how.unordered ? 0 : reader->first.extra[EXTRA_KEY].count;
	if (!s->how.unordered && !reader->key_parts && s->trained && s->paths_left && !s->how.by)
		reader->key_parts = s->how.like->key.count;
	begin_timing(reader);
}

/* Settles a file's layout and columns; false if it has no rows.  Later files follow the first. */
static bool
settle(struct reader *reader)
{
	struct scanner *const s = &reader->scanner;
	const bool later = reader->plan;

	if (later && !s->how.no_values) {
		s->how.like = s->how.like ? s->how.like : &reader->first.columns;
		s->how.symbols = reader->first.symbols ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
	}
	s->live = s->how.like;
	if (!(s->settled = layout_settle(s)))
		return false;
	plan_free(&reader->later);
	reader->later = (struct plan){0};
	reader->plan = later ? &reader->later : &reader->first;
	*reader->plan = plan_choose(s, later ? &reader->first : NULL);

	const struct columns *const columns = &reader->plan->columns;
	const struct place *const time = &reader->plan->extra[EXTRA_TIME];
	const struct facts *const clock = &s->layout.facts[*time->field];
	const struct columns *const like = s->how.like;
	const bool compact = clock->compact && (!like || like->timing.seconds || !like->time.count);

	reader->parted =
	    time->count > 1 && clock->content == HOLDS_NUMBERS && clock->movement->high <= 24;
	reader->dated = time->count && !reader->parted &&
	                (time->count > 1 || clock->content == HOLDS_DATES || compact);
	reader->dense = columns->count == columns->fields;
	for (size_t c = 0; c < columns->count; c++)
		reader->dense &= columns->field[c] == c;
	if (!later)
		begin(reader);
	reader->settled_at = s->input.line;
	layout_enter(s);
	reader->opens = ROW_OPENS | ROW_FILE;
	s->alone = true;
	return true;
}

bool
reader_next(struct reader *reader, struct batch *batch)
{
	struct scanner *const s = &reader->scanner;
	const struct parsed *const now = &reader->now;

	for (;;) {
		if (!(s->settled || settle(reader)) || !window_has(&s->input, 0)) {
			if (scanner_next_file(s))
				continue;
			tell_of_dates(reader);
			reader->orders = 0;
			return false;
		}
		if (parse(reader)) {
			*batch = (struct batch){now->rows,
			                        now->extra[EXTRA_TIME],
			                        now->stamp,
			                        now->key,
			                        now->extra[EXTRA_LABEL],
			                        now->kept,
			                        reader->first.keeps,
			                        .blanks = now->blanks};
			memcpy(batch->extra, now->extra, sizeof now->extra);
			return true;
		}
	}
}

void
reader_defer(struct reader *reader, void (*run)(void *), void *context)
{
	const struct parsed held = reader->now;

	reader->scanner.input.deferred = (struct deferred){run, context};
	reader->now = reader->spare;
	reader->spare = held;
}

static struct reader *
reader_of(struct window input, const struct reading *how)
{
	struct reader *reader = NEW(1, struct reader);
	struct scanner *const s = &reader->scanner;

	s->how = *how;
	s->trained = how->like;
	s->most = MAX_FIELDS;
	s->input = input;
	scanner_add_missing(s, how->like ? how->like->missing : NULL);
	scanner_add_missing(s, how->missing);
	return reader;
}

struct reader *
reader_open(char *const *paths, size_t count, const struct reading *how)
{
	struct reader *reader = reader_of(window_open(count ? *paths : "-"), how);

	if (count) {
		reader->scanner.paths = paths + 1;
		reader->scanner.paths_left = count - 1;
	}
	return reader;
}

struct reader *
reader_open_text(const char *name, size_t line, const char *text, size_t length,
                 const struct reading *how)
{
	return reader_of(window_of_text(name, line, text, length), how);
}

const struct columns *
reader_columns(const struct reader *reader)
{
	return &reader->first.columns;
}

struct facts *
reader_facts(struct reader *reader)
{
	return reader->facts;
}

bool
reader_has_symbols(const struct reader *reader)
{
	return reader->first.symbols;
}

const char *
reader_kept_name(const struct reader *reader, size_t k)
{
	return reader->kept_name[k];
}

const char *
reader_key(const struct reader *reader, uint32_t key)
{
	return reader->keys.word[key];
}

const char *
reader_file(const struct reader *reader)
{
	return reader->scanner.input.name;
}

size_t
reader_line(const struct reader *reader, size_t row)
{
	return reader->first_line + reader->now.line[row];
}

static void
parsed_free(const struct reader *reader, struct parsed *parsed)
{
	struct array array[ARRAYS];

	list_arrays(reader, parsed, array);
	for (size_t a = 0; a < ARRAYS; a++)
		free(bytes_of(array[a]));
	free(parsed->text);
}

void
reader_close(struct reader *reader)
{
	scanner_close(&reader->scanner);
	parsed_free(reader, &reader->now);
	parsed_free(reader, &reader->spare);
	for (size_t f = 0; f < reader->first.columns.fields; f++)
		FREE((char *)reader->facts[f].name, reader->facts[f].movement);
	for (size_t k = 0; k < reader->first.keeps; k++)
		free(reader->kept_name[k]);
	plan_free(&reader->first);
	plan_free(&reader->later);
	sequences_free(reader->sequences);
	words_free(&reader->keys);
	FREE(reader->facts, reader->kept_name, reader);
}
