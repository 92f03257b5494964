/*
 * The lines at hand are cut into pieces and parsed side by side.  A piece stops at a line that it
 * cannot take, and the later pieces are dropped.  The next round is one piece, which may add words,
 * settle the decimal mark or fail: so these happen in the file's order, however the work was
 * shared.
 */
#include <ctype.h>

#include "text/private.h"

enum { TILE_FIELDS = 2048 }; /* what stays in the first-level cache */

/* Missing values. */

void
scanner_add_missing(struct scanner *s, const char *list)
{
	for (size_t length; list && *list && strcmp(list, "none");
	     list += length + (list[length] == ',')) {
		const struct field word =
		    field_between(list, list + (length = strcspn(list, ",")), 0);
		const size_t i = words_add(&s->missing, word.text, word.length);

		RESIZE(s->sentinel, s->missing.count);
		field_kind(word, '.', &s->sentinel[i]);
	}
}

bool
scanner_is_missing(const struct scanner *s, struct field field)
{
	return s->missing.count &&
	       words_find(&s->missing, field.text, field.length) < s->missing.count;
}

enum kind
scanner_kind(const struct scanner *s, struct field field, char point, double *value)
{
	if (!scanner_is_missing(s, field))
		return field_kind(field, point, value);
	*value = NAN;
	return FIELD_MISSING;
}

/* Files and lines. */

bool
scanner_next_file(struct scanner *s)
{
	deferred_run(&s->input.deferred);
	window_close(&s->input);
	layout_free(&s->layout);
	s->settled = false;
	if (!s->paths_left)
		return false;
	s->paths_left--;
	s->input = window_open(*s->paths++);
	return true;
}

void
scanner_close(struct scanner *s)
{
	s->paths_left = 0;
	scanner_next_file(s);
	words_free(&s->missing);
	free(s->sentinel);
}

static bool
opens_block(const struct scanner *s, const char *line)
{
	return s->blocks && (block_opened(line, s->blocks) != BLOCK_BARE || model_opened(line));
}

bool
scanner_has(struct scanner *s, size_t at)
{
	return window_has(&s->input, at) && !opens_block(s, s->input.text + at);
}

/* Among rows that start with a word, such as @bo or #ff0000, a line that fits is no comment. */
static bool
fits_table(const struct scanner *s, const char *line)
{
	const struct layout *const layout = &s->layout;
	struct cursor cursor = {line, layout->separator, .strict = true};
	size_t f = 0, filled = 0;
	double value;

	if (!layout->facts || layout->facts->content == HOLDS_NUMBERS ||
	    layout->facts->content == HOLDS_DATES)
		return false;
	for (struct field field; field_next(&cursor, &field); f++) {
		filled += field.length > 0;
		if (f >= layout->fields ? field.length > 0
		                        : layout->facts[f].content == HOLDS_NUMBERS &&
		                              scanner_kind(s, field, 0, &value) > FIELD_TRUTH)
			return false;
	}
	const bool attached = isalnum((unsigned char)line[1]) || line[1] & 0x80 || line[1] == '_';
	return f >= layout->fields && (attached || (layout->separator != ' ' && filled > 1));
}

enum line_kind
scanner_line_kind(const struct scanner *s, const char *line)
{
	const struct layout *const layout = &s->layout;
	const char *const start = skip_blanks(line), *const heading = layout->heading;

	if (is_line_end(*start)) { /* unless it has the tabs of an empty row */
		size_t tabs = 0;

		for (const char *p = line; p < start; p++)
			tabs += *p == '\t';
		return layout->separator == '\t' && tabs + 1 >= layout->fields ? LINE_ROW
		                                                               : LINE_BLANK;
	}
	line += *line == '\xef' && !strncmp(line, "\xef\xbb\xbf", 3) ? 3 : 0;
	if (heading && *heading == *line && !strncmp(line, heading, strlen(heading)) &&
	    is_line_end(line[strlen(heading)]))
		return LINE_BLANK;
	if (*start == '&' && is_line_end(*skip_blanks(start + 1)) && /* as in xvg files */
	    !(layout->fields == 1 && layout->facts && layout->facts->content == HOLDS_WORDS))
		return LINE_BLANK;
	if ((unsigned char)*start > '@' || !line_is_comment(start))
		return LINE_ROW;
	if (opens_block(s, line) || !strncmp(start, "#! FIELDS ", 10))
		return LINE_HEADING;
	return fits_table(s, start) ? LINE_ROW : LINE_COMMENT;
}

/* Rows to fields. */

/* Adds a line to the tile, and returns where its last field ends; NULL if it does not fit. */
static inline __attribute__((always_inline)) const char *
split_line(const struct scanner *s, struct tile *tile, const char *p, bool strict)
{
	const char separator = tile->separator;
	const char point = (char)(s->layout.point == separator ? POINT_OPEN : s->layout.point);
	const size_t fields = tile->fields;
	uint32_t *const edge = tile->edge + tile->rows * fields + 1;
	double *const value = tile->value + tile->rows * fields;
	struct field field = {0};
	const char *end = p;
	size_t f = 0;

	for (bool done = false; f < fields && !done; f++, p = end + 1) {
		while (*p == ' ')
			p++;
		end = scan_number(p, point, &value[f]);
		done = end && is_line_end(*end);
		if (!end || (*end != separator && !done)) {
			struct cursor cursor = {p, separator, .strict = strict};

			if (!field_next(&cursor, &field) || cursor.unclosed)
				return NULL;
			done = cursor.done;
			end = cursor.at - !done;
			value[f] = NAN;
			tile->plain = false;
			if (strict && f + 1 == fields && !field.quote &&
			    memchr(field.text, '#', field.length) &&
			    !(s->layout.facts && s->layout.facts[f].content == HOLDS_WORDS))
				return NULL;
		}
		edge[f] = (uint32_t)(end + 1 - tile->text);
	}
	/* A logger's ERR may stand for the rest of a row. */
	for (; f < fields && isnan(value[f - 1]) && scanner_is_missing(s, field); f++) {
		edge[f] = edge[f - 1];
		value[f] = NAN;
	}
	if (f < fields ||
	    !(is_line_end(*end) || *end == '#' || fields_are_empty(cursor_at(p, separator))))
		return NULL;
	tile->rows++;
	return end;
}

/* What is valid CSV is read as such. */
static const char *
add_row(const struct scanner *s, struct tile *tile, const char *line)
{
	for (int strict = 1; strict >= 0; strict--) {
		const char *const end = split_line(s, tile, line, strict);

		if (end)
			return end;
	}
	return NULL;
}

static void
tile_begin(const struct scanner *s, struct tile *tile, const char *text, size_t room)
{
	if (!tile->edge) {
		tile->edge = NEW(room + TILE_SPARE, uint32_t);
		RESIZE(tile->value, room + TILE_SPARE);
	}
	tile->kind = LINE_ROW;
	tile->text = text;
	tile->rows = 0;
	tile->fields = s->layout.fields;
	tile->separator = s->layout.separator;
	tile->plain = true;
}

bool
scanner_split(const struct scanner *s, const char *line, struct tile *tile)
{
	tile_begin(s, tile, line, s->layout.fields);
	return add_row(s, tile, line);
}

void
tile_free(struct tile *tile)
{
	FREE(tile->edge, tile->value);
}

bool
tile_number(const struct scanner *s, const struct tile *tile, size_t row, size_t f, double *value)
{
	const struct field field = tile_field(tile, row, f);

	return scan_number(field.text, s->layout.point, value) == field.text + field.length ||
	       scanner_kind(s, field, s->layout.point, value) <= FIELD_TRUTH;
}

static const char *
row_start(const struct tile *tile, size_t row)
{
	const char *const p = tile->text + tile->edge[row * tile->fields];

	return p + (row && p[-1] == '\r' && *p == '\n');
}

static bool
starts_number(char c)
{
	return (unsigned char)(c - '-') <= '9' - '-';
}

/* Ends the kernel's tile before any line that only looks like a row. */
static void
check_rows(const struct scanner *s, struct piece *piece)
{
	struct tile *const tile = &piece->tile;
	const char heading = (char)(s->layout.heading ? *s->layout.heading : 0);

	for (size_t row = 0; !tile->plain && row < tile->rows; row++) {
		const char *const line = row_start(tile, row);

		if (*line != heading && (starts_number(*line) || *line > '@' || *line == '"') &&
		    *line != tile->separator)
			continue;
		if (scanner_line_kind(s, line) != LINE_ROW)
			tile->rows = row;
		else if (!piece->doubtful && *line == tile->separator &&
		         fields_are_empty(cursor_at(line, *line)))
			piece->doubtful = line;
	}
}

/* Splits lines one by one, until one ends in more than its last field. */
static void
add_rows_slowly(const struct scanner *s, struct piece *piece, size_t most)
{
	struct tile *const tile = &piece->tile;

	for (const char *end, *line;
	     (line = piece->at) < piece->end && (tile->rows + 1) * tile->fields <= most;) {
		if ((tile->rows && scanner_line_kind(s, line) != LINE_ROW) ||
		    !(end = add_row(s, tile, line)))
			return;
		if (!piece->doubtful && *line == tile->separator &&
		    fields_are_empty(cursor_at(line, *line)))
			piece->doubtful = line;
		piece->at = line_after(is_line_end(*end) ? end : line_end(end));
		if (!is_line_end(*end) ||
		    (s->input.joined && memchr(line, INNER_BREAK, (size_t)(end - line))))
			return;
	}
}

bool
piece_next(const struct scanner *s, struct piece *piece)
{
	struct tile *const tile = &piece->tile;
	const size_t most = MAX(TILE_FIELDS, s->layout.fields);

	if (piece->fault || piece->at == piece->end)
		return false;
	if (tile->text)
		tile->line +=
		    s->input.joined ? lines_between(tile->text, piece->at) : MAX(tile->rows, 1);
	tile_begin(s, tile, piece->at, most);
	tile->kind = scanner_line_kind(s, piece->at);
	if (tile->kind == LINE_HEADING) {
		piece->fault = FAULT_HEADING;
	} else if (tile->kind != LINE_ROW) {
		piece->at = line_after(line_end(piece->at));
	} else {
		if (text_kernels()->split && !piece->untidy)
			text_kernels()->split(tile, piece->end, s->layout.point, most);
		check_rows(s, piece);
		piece->at = row_start(tile, tile->rows);
		/* The kernel gains nothing on long numbers.  It is tried again now and then. */
		piece->untidy =
		    tile->rows ? isnan(tile->value[tile->fields - 1]) &&
		                     s->layout.facts[tile->fields - 1].content == HOLDS_NUMBERS &&
		                     tile->edge[tile->fields] - tile->edge[tile->fields - 1] > 12
		               : !piece->untidy || tile->line % 16;
		if (!tile->rows)
			add_rows_slowly(s, piece, most);
		piece->fault = tile->rows ? FAULT_NONE : FAULT_SHAPE;
	}
	return !piece->fault;
}

void
piece_stop(struct piece *piece, size_t row, size_t index, enum fault fault)
{
	piece->field = tile_field(&piece->tile, row, index);
	piece->index = index;
	piece->fault = fault;
	piece->at = row_start(&piece->tile, row);
	piece->tile.rows = row;
}

/* Rounds of pieces. */

static void
count_lines(void *context, size_t i)
{
	struct piece *const piece = &((struct scanner *)context)->piece[i];

	piece->lines = lines_between(piece->at, piece->end);
}

size_t
scanner_cut(struct scanner *s)
{
	const struct window *const input = &s->input;
	size_t rows = 0, lines = 0;

	s->pieces = 0;
	for (size_t at = 0, end; at < input->whole && s->pieces < (s->alone ? 1 : WINDOW_PIECES);
	     at = end) {
		end = window_after(input, MIN(at + WINDOW_PIECE, input->whole - 1));
		s->piece[s->pieces++] =
		    (struct piece){.at = input->text + at, .end = input->text + end};
	}
	s->alone = s->pieces == 1;
	parallel(s->pieces, count_lines, s);
	for (struct piece *piece = s->piece; piece < s->piece + s->pieces; piece++) {
		const size_t bytes = (size_t)(piece->end - piece->at);

		piece->first_line = piece->tile.line = lines;
		piece->first_row = rows;
		piece->rows = s->missing.count ? piece->lines
		                               : MIN(piece->lines, bytes / s->layout.fields + 1);
		lines += piece->lines;
		rows += piece->rows;
	}
	return rows;
}

struct round {
	struct scanner *s;
	void (*parse)(void *, size_t, struct piece *);
	void *self;
};

static void
take_turn(void *context, size_t turn)
{
	const struct round *const round = context;

	if (!turn) {
		deferred_run(&round->s->input.deferred);
		return;
	}
	struct piece piece = round->s->piece[turn - 1]; /* off the shared cache lines */
	round->parse(round->self, turn - 1, &piece);
	tile_free(&piece.tile);
	FREE(piece.scratch.bytes, piece.joint.bytes);
	round->s->piece[turn - 1] = piece;
}

void
scanner_parse(struct scanner *s, void (*parse)(void *, size_t, struct piece *), void *self)
{
	struct round round = {s, parse, self};

	for (size_t turn = 0; s->alone && turn < 2; turn++)
		take_turn(&round, turn);
	parallel(s->alone ? 0 : 1 + s->pieces, take_turn, &round);
	for (size_t i = 0; i < s->pieces; i++)
		if (s->piece[i].fault)
			s->pieces = i + 1;
}

enum fault
scanner_advance(struct scanner *s)
{
	struct window *const input = &s->input;
	const struct piece *const last = &s->piece[s->pieces - 1];
	const bool stuck = s->alone && last->at == input->text;

	for (const struct piece *piece = s->piece; piece <= last && !s->warned; piece++)
		if ((s->warned = piece->doubtful && piece->doubtful < piece->at))
			WINDOW_SAY(notice, input, (size_t)(piece->doubtful - input->text), "%s",
			           "took a row of empty cells as a time step with no values");
	window_skip(input, (size_t)(last->at - input->text),
	            last->first_line + last->lines - lines_between(last->at, last->end));
	s->alone = last->fault;
	return stuck ? last->fault : FAULT_NONE;
}

/* The decimal mark, and refusals. */

/* The decimal mark that the field proves, or 0: 1,234 may be over a thousand, as may 1.234;5. */
static char
mark_in(struct field field, char separator)
{
	double value;

	if (field_kind(field, 0, &value) != FIELD_NUMBER)
		return 0;
	const char mark = memchr(field.text, ',', field.length) ? ',' : '.';
	const bool doubtful =
	    (mark == '.') == (separator == ';') && field_is_grouped(field) && fabs(value) >= 1;
	return (char)(doubtful || !memchr(field.text, mark, field.length) ? 0 : mark);
}

static void
settle_point(struct scanner *s, struct field number)
{
	struct window *const input = &s->input;
	const char *const shown = field_shown(number), separator = s->layout.separator;
	const char own = memchr(number.text, ',', number.length) ? ',' : '.';
	const size_t reach = s->live && own == '.' ? 1 : WINDOW_PIECE;
	char proven = mark_in(number, separator);

	for (size_t at = 0; !proven && at < reach && window_has(input, at);
	     at = window_after(input, at)) {
		struct cursor cursor = cursor_at(input->text + at, separator);

		cursor.done = line_is_comment(cursor.at);
		for (struct field field; !proven && field_next(&cursor, &field);)
			proven = mark_in(field, separator);
	}
	if (proven != own && (proven || own == ','))
		WINDOW_SAY(fail, input, 0,
		           "the mark in \"%s\" may be a decimal mark or a thousands separator: "
		           "remove it, or write all numbers with a decimal point",
		           shown);
	if (!proven && !s->live)
		WINDOW_SAY(
		    notice, input, 0,
		    "read the point in \"%s\" as a decimal mark, not as a thousands separator",
		    shown);
	if (own == ',' && s->layout.fields == 1)
		WINDOW_SAY(notice, input, 0, "read \"%s\" as one number, with a decimal comma",
		           shown);
	s->layout.point = own;
}

static _Noreturn void
refuse_row(const struct scanner *s, const char *hint)
{
	const struct shape shape = shape_with(s, 0, s->layout.separator, s->layout.fields);
	struct cursor cursor = shape_cursor(s, &shape);
	size_t count = 0;

	for (struct field field; field_next(&cursor, &field); count++)
		if (cursor.unclosed)
			WINDOW_SAY(fail, &s->input, 0, "field %zu: the quote is not closed",
			           count + 1);
	WINDOW_SAY(fail, &s->input, 0, "expected %zu field%s, found %zu%s", s->layout.fields,
	           plural((double)s->layout.fields), count, hint);
}

void
scanner_resolve(struct scanner *s, const char *hint)
{
	const struct field field = s->piece->field;
	const size_t index = s->piece->index + 1;
	double value;

	window_check_text(&s->input, 0);
	if (s->piece->fault == FAULT_SHAPE)
		refuse_row(s, hint);
	const bool number = field_kind(field, 0, &value) == FIELD_NUMBER;
	if (isinf(value) ||
	    (field.length && strspn(field.text, "0123456789+-.eEdD") >= field.length &&
	     isinf(strtod(field.text, NULL))))
		WINDOW_SAY(fail, &s->input, 0, "field %zu: infinite value: \"%s\"", index,
		           field_shown(field));
	if (number && s->layout.point == POINT_OPEN) {
		settle_point(s, field);
		return;
	}
	WINDOW_SAY(fail, &s->input, 0, "field %zu: not a number: \"%s\"%s", index,
	           field_shown(field),
	           number && s->layout.point == ',' ? " (other numbers have a decimal comma)"
	           : number                         ? " (other numbers have a decimal point)"
	           : field_is_grouped(field)        ? " (remove the thousands separators)"
	           : strpbrk(field_shown(field), "0123456789")
	               ? ""
	               : " (if it marks a missing value, use --missing)");
}
