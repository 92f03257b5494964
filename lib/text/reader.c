/*
 * The lines at hand are cut into pieces and parsed side by side.  A piece stops at a line that it
 * cannot take, and the batch ends there.  The next batch is one piece, which may add words, settle
 * the decimal mark or fail: so these happen in the file's order, however the work was shared.
 */
#include "text/private.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/base.h"

enum { MAX_FIELDS = 100 * MAX_COLUMNS }; /* in a file that -c chooses from */

/* Gives each piece its own stretch of the batch, long enough for all the rows it could hold. */
static size_t
share_out(struct reader *reader)
{
	struct span spans[WINDOW_PIECES];
	const size_t count = window_spans(&reader->input, spans, reader->alone ? 1 : WINDOW_PIECES);
	size_t row = 0, line = 0;

	for (size_t i = 0; i < count; i++) {
		const size_t lines = span_lines(spans[i]),
		             bytes = (size_t)(spans[i].end - spans[i].start);

		reader->piece[i] =
		    (struct piece){spans[i], row, line, .scratch = reader->piece[i].scratch};
		row += MIN(lines, bytes / reader->layout.fields + 1);
		line += lines;
	}
	if (row >= reader->now.room) {
		reader->now.room = row + row / 8 + 1;
		RESIZE(reader->now.rows.x, reader->now.room * reader->now.rows.d);
		RESIZE(reader->now.rows.mark, reader->now.room);
		RESIZE(reader->now.blanks, reader->now.room);
		RESIZE(reader->now.lines, reader->now.room);
	}
	return count;
}

/* Adds a piece's rows to the batch, after *blanks blank lines. */
static void
append(struct reader *reader, const struct piece *piece, uint32_t *blanks)
{
	struct rows *const rows = &reader->now.rows;
	const size_t to = rows->count, from = piece->row, count = piece->rows;

	if (to != from) {
		memmove(rows->x + to * rows->d, rows->x + from * rows->d,
		        count * rows->d * sizeof *rows->x);
		memmove(rows->mark + to, rows->mark + from, count);
		memmove(reader->now.blanks + to, reader->now.blanks + from,
		        count * sizeof *reader->now.blanks);
		memmove(reader->now.lines + to, reader->now.lines + from,
		        count * sizeof *reader->now.lines);
	}
	if (count) {
		reader->now.blanks[to] += *blanks;
		if (reader->opens & ROW_FILE && reader->touching && !reader->now.blanks[to])
			reader->now.blanks[to] = 1;
		rows->mark[to] |= reader->opens;
		rows->count += count;
		*blanks = reader->opens = 0;
		reader->touching = true;
	}
	if (piece->blanks) {
		*blanks += piece->blanks;
		reader->opens |= ROW_OPENS;
		reader->touching = false;
	}
}

/* The input's first line stopped a piece that was working alone. */
static void
resolve(struct reader *reader, const struct piece *piece)
{
	struct layout *const layout = &reader->layout;
	double value;

	window_check_text(&reader->input, 0);
	if (piece->fault == FAULT_DATE)
		WINDOW_SAY(fail, &reader->input, 0,
		           "field 1: not a date: \"%s\"; if this is a summary, remove it",
		           field_shown(piece->field));
	if (piece->fault == FAULT_SYMBOL)
		WINDOW_SAY(fail, &reader->input, 0,
		           "more than %d distinct symbols, the limit on states", MAX_STATES);
	if (piece->fault == FAULT_NUMBER && layout->point == POINT_OPEN &&
	    field_kind(piece->field, 0, &value) == FIELD_NUMBER && isfinite(value))
		layout_settle_point(layout, &reader->input, piece->field, reader->how.like);
	else if (piece->fault == FAULT_SHAPE ||
	         shape_with(reader->input.text, layout->separator, layout->fields).count !=
	             layout->fields)
		layout_refuse_row(layout, &reader->input, 0);
	else
		layout_refuse_number(layout, &reader->input, 0, piece->index, piece->field);
}

static void
warn(struct reader *reader, const char *line)
{
	WINDOW_SAY(notice, &reader->input, (size_t)(line - reader->input.text), "%s",
	           line_is_comment(line)
	               ? "took this as a comment; if it is a row, quote its first field"
	               : "took a row of empty cells as a time step with no values");
	reader->warned = true;
}

static void
take_turn(void *context, size_t turn)
{
	struct reader *const reader = context;

	if (turn)
		piece_parse(reader, turn - 1);
	else
		chore_do(&reader->input.chore);
}

static double
seconds_of(struct field field)
{
	struct tm date = {0};
	double value;

	if (field_kind(field, 0, &value) != FIELD_STAMP)
		return value;
	const char *rest = strptime(field.text, "%Y-%m-%d", &date);
	if (rest && rest < field.text + field.length && !strptime(rest + 1, "%H:%M:%S", &date))
		strptime(rest + 1, "%H:%M", &date);
	return rest ? (double)timegm(&date) : NAN;
}

/* Takes the fields that are not values from the lines that have just been parsed. */
static void
take_roles(struct reader *reader, const char *text, size_t length)
{
	struct parsed *const now = &reader->now;
	struct columns *const columns = &reader->choice.columns;
	const size_t count = now->rows.count;
	struct field *fields = NEW(reader->layout.fields + 1, struct field);

	now->spelt.length = 0;
	text_add(&now->spelt, text, length + 1);
	text = now->spelt.bytes;
	if (reader->time)
		RESIZE(now->time, count), RESIZE(now->stamp, count);
	if (reader->key)
		RESIZE(now->key, count);
	if (reader->label)
		RESIZE(now->label, count);
	if (reader->keeps)
		RESIZE(now->kept, count * reader->keeps);
	for (size_t t = 0, line = 0; t < count; t++) {
		for (; line < now->lines[t]; line++)
			text = line_after(line_end(text));
		struct cursor cursor = cursor_at(text, reader->layout.separator);
		for (size_t f = 1; f <= reader->layout.fields; f++)
			field_next(&cursor, &fields[f]);
		const struct field key = fields[reader->key], label = fields[reader->label];
		for (size_t k = 0; k < reader->keeps; k++)
			now->kept[t * reader->keeps + k] = fields[reader->kept[k] + 1];
		if (reader->label)
			now->label[t] =
			    field_is_missing(label)
			        ? NAN
			        : (double)words_add(reader->how.labels, label.text, label.length);
		if (reader->key) {
			const size_t known = reader->keys.count;

			now->key[t] = (uint32_t)words_add(&reader->keys, key.text, key.length);
			now->rows.mark[t] |= now->key[t] == known ? ROW_OPENS : 0;
		}
		if (reader->time) {
			now->time[t] = seconds_of(now->stamp[t] = fields[reader->time]);
			if (columns->timing.step == 0 && now->time[t] > reader->last)
				columns->timing.step = now->time[t] - reader->last;
			reader->last = now->time[t];
		}
	}
	free(fields);
}

/* Parses what is at hand; false if that made no batch. */
static bool
parse(struct reader *reader)
{
	struct window *const input = &reader->input;
	const size_t count = share_out(reader);
	const struct piece *piece = reader->piece;
	const char *const start = input->text;
	uint32_t blanks = 0;

	if (count == 1) { /* too little to share; and a piece alone may add words */
		chore_do(&input->chore);
		piece_parse(reader, 0);
	} else {
		parallel(1 + count, take_turn, reader);
	}
	if (piece->fault && !piece->lines && reader->alone)
		resolve(reader, piece);
	reader->now.rows.count = 0;
	reader->first_line = input->line;
	reader->alone = false;
	for (; piece < reader->piece + count && !reader->alone; piece++) {
		append(reader, piece, &blanks);
		if (piece->doubtful && !reader->warned)
			warn(reader, piece->doubtful);
		reader->alone = piece->fault;
		if (piece->lines)
			window_pass(input, (size_t)(piece->span.start - input->text), piece->lines);
	}
	reader->now.blanks[reader->now.rows.count] = blanks;
	if (reader->time || reader->key || reader->label || reader->keeps)
		take_roles(reader, start, (size_t)(input->text - start));
	return reader->now.rows.count || blanks;
}

static void
choice_free(struct choice *choice)
{
	columns_free(&choice->columns);
	free(choice->left_out.bytes);
}

static void
map_columns(struct reader *reader, const struct columns *columns)
{
	RESIZE(reader->column, columns->fields);
	reader->dense = columns->count == columns->fields && !reader->choice.symbols;
	for (size_t f = 0; f < columns->fields; f++)
		reader->column[f] = NOWHERE;
	for (size_t c = 0; c < columns->count; c++) {
		if (reader->column[columns->field[c]] != NOWHERE)
			fail("%s: column %zu is chosen twice", reader->input.name,
			     columns->field[c] + 1);
		reader->column[columns->field[c]] = c;
		reader->dense &= columns->field[c] == c;
	}
	reader->now.rows.d = columns->count;
}

static size_t
field_given(const struct reader *reader, const char *name, size_t otherwise)
{
	size_t count;

	if (!name)
		return otherwise <= reader->layout.fields ? otherwise : 0;
	size_t *fields = list_fields(name, &reader->layout, &reader->input, &count);
	const size_t field = *fields + 1;
	free(fields);
	return field;
}

static void
find_roles(struct reader *reader)
{
	const struct reading *how = &reader->how;
	struct columns *const columns = &reader->choice.columns;
	const struct columns *like = how->like ? how->like : columns;
	const bool same = like->fields == reader->layout.fields;

	reader->time = field_given(reader, how->time, reader->dated ? 1 : same * like->time.field);
	reader->key = field_given(reader, how->by, same * like->key.field);
	reader->label = field_given(reader, how->label, 0);
	columns->time.field = reader->time;
	columns->key.field = reader->key;
	columns->timing = like->timing;
	columns->timing.seconds |= reader->dated || how->dt.amount > 0;
	if (how->dt.amount > 0)
		columns->timing.step = how->dt.amount;
	reader->last = NAN;
	if (!how->keep || reader->kept)
		return;
	reader->kept = list_fields(how->keep, &reader->layout, &reader->input, &reader->keeps);
	reader->kept_name = NEW(reader->keeps, char *);
	for (size_t k = 0; k < reader->keeps; k++) {
		char number[NUMBER_ROOM];

		*number_whole(number, reader->kept[k] + 1) = 0;
		reader->kept_name[k] = string_of(
		    reader->layout.name ? reader->layout.name[reader->kept[k]] : number, SIZE_MAX);
	}
}

/* Settles a file's layout and columns; false if it has no rows.  Later files follow the first. */
static bool
settle(struct reader *reader)
{
	struct window *const input = &reader->input;
	struct layout *const layout = &reader->layout;
	const bool later = reader->now.rows.d;
	struct reading how = reader->how;

	if (later) {
		how.like = how.like ? how.like : &reader->choice.columns;
		how.symbols = reader->choice.symbols ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
	}
	char *const listed = list_first_name(how.list);
	const struct expecting expecting = {
	    .name = listed || !how.like || !how.like->name ? listed : how.like->name[0],
	    .like = how.like,
	    .symbols = how.like && how.symbols,
	    .live = how.like,
	    .most = MAX_FIELDS,
	};
	reader->settled = layout_settle(layout, input, &expecting);
	free(listed);
	if (!reader->settled)
		return false;

	struct choice choice =
	    columns_choose(layout, input, &how, reader->how.like ? "the model" : "the first file");
	if (!later)
		reader->choice = choice;
	map_columns(reader, &choice.columns);
	if (later)
		choice_free(&choice);
	if (layout->header != NOWHERE && layout->fields > 1) {
		const char *const header = input->text + layout->header;

		reader->header = string_of(header, (size_t)(line_end(header) - header));
	}
	reader->dated = shape_with(input->text + layout->first, layout->separator, 0).stamps;
	find_roles(reader);
	layout_enter(layout, input);
	reader->opens = ROW_OPENS | ROW_FILE;
	reader->alone = true;
	return true;
}

static void
close_file(struct reader *reader)
{
	window_close(&reader->input);
	layout_free(&reader->layout);
	free(reader->header);
	reader->header = NULL;
	reader->settled = false;
}

bool
reader_next(struct reader *reader, struct batch *batch)
{
	for (;;) {
		if ((reader->settled || settle(reader)) && window_has(&reader->input, 0)) {
			if (!parse(reader))
				continue;
			*batch =
			    (struct batch){reader->now.rows, reader->now.time,  reader->now.stamp,
			                   reader->now.key,  reader->now.label, reader->now.kept,
			                   reader->keeps,    reader->now.blanks};
			return true;
		}
		chore_do(&reader->input.chore);
		close_file(reader);
		if (!reader->paths_left)
			return false;
		reader->paths_left--;
		reader->input = window_open(*reader->paths++);
	}
}

void
reader_defer(struct reader *reader, void (*run)(void *), void *context)
{
	const struct parsed held = reader->now;

	reader->input.chore = (struct chore){run, context};
	reader->now = reader->spare;
	reader->now.rows.d = held.rows.d;
	reader->spare = held;
}

static struct reader *
reader_of(struct window input, const struct reading *how)
{
	struct reader *reader = NEW(1, struct reader);

	reader->how = *how;
	reader->input = input;
	return reader;
}

struct reader *
reader_open(char *const *paths, size_t count, const struct reading *how)
{
	struct reader *reader = reader_of(window_open(count ? *paths : "-"), how);

	if (count) {
		reader->paths = paths + 1;
		reader->paths_left = count - 1;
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
	return &reader->choice.columns;
}

bool
reader_has_symbols(const struct reader *reader)
{
	return reader->choice.symbols;
}

const char *
reader_left_out(const struct reader *reader)
{
	return reader->choice.left_out.bytes ? reader->choice.left_out.bytes : "";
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
	return reader->input.name;
}

size_t
reader_line(const struct reader *reader, size_t row)
{
	return reader->first_line + reader->now.lines[row];
}

static void
parsed_free(struct parsed *parsed)
{
	FREE(parsed->rows.x, parsed->rows.mark, parsed->blanks, parsed->lines, parsed->time,
	     parsed->label, parsed->stamp, parsed->kept, parsed->key, parsed->spelt.bytes);
}

void
reader_close(struct reader *reader)
{
	close_file(reader);
	choice_free(&reader->choice);
	for (size_t i = 0; i < WINDOW_PIECES; i++)
		free(reader->piece[i].scratch.bytes);
	parsed_free(&reader->now);
	parsed_free(&reader->spare);
	for (size_t k = 0; k < reader->keeps; k++)
		free(reader->kept_name[k]);
	words_free(&reader->keys);
	FREE(reader->kept, reader->kept_name, reader->column, reader);
}
