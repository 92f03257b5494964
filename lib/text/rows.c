/* A piece's fields as rows of numbers, with their times, keys, labels and kept fields. */
#include "text/reader.h"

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

void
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
