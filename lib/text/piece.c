#include "text/private.h"

#include <math.h>
#include <string.h>

static enum fault
take_symbol(const struct reader *reader, struct piece *piece, double *value)
{
	struct words *const words = reader->how.words;
	const struct field word = field_unquoted(piece->field, &piece->scratch);

	*value = NAN;
	if (field_is_missing(word))
		return FAULT_NONE;
	const size_t number = words_find(words, word.text, word.length);
	*value = (double)number;
	if (number < words->count)
		return FAULT_NONE;
	if (memchr(word.text, 0, word.length))
		return FAULT_SYMBOL;
	if (reader->how.closed)
		return FAULT_NONE;
	if (!reader->alone || words->count > MAX_STATES) /* one more may be a header */
		return FAULT_SYMBOL;
	words_add(words, word.text, word.length);
	return FAULT_NONE;
}

/* Takes a field of any kind. */
static enum fault
take_field(const struct reader *reader, struct piece *piece, struct cursor *cursor, size_t f,
           double *x)
{
	const size_t c = reader->column[f];

	piece->index = f;
	if (!field_next(cursor, &piece->field) || cursor->unclosed)
		return FAULT_SHAPE;
	if (c == NOWHERE) /* "Total" in place of a date marks a row that is no time step */
		return !f && reader->dated && !is_digit(*piece->field.text) &&
		               field_kind(piece->field, 0, &(double){0}) == FIELD_WORD
		           ? FAULT_DATE
		           : FAULT_NONE;
	if (reader->choice.symbols)
		return take_symbol(reader, piece, &x[c]);
	const enum kind kind = field_kind(piece->field, reader->layout.point, &x[c]);
	return kind > FIELD_TRUTH || isinf(x[c]) ? FAULT_NUMBER : FAULT_NONE;
}

/*
 * Takes a line of plain numbers and returns its end; NULL if it is anything else.  Kept apart from
 * its caller, the loop fits in the registers.
 */
static __attribute__((noinline)) const char *
take_numbers(const char *p, double *x, const double *last, char separator, char point)
{
	for (;; p++, x++) {
		while (*p == ' ')
			p++;
		if (!(p = scan_number(p, point, x)))
			return NULL;
		if (x == last)
			return is_line_end(*p) ? p : NULL;
		if (*p != separator)
			return NULL;
	}
}

/* Returns the end of the line, or NULL after setting the piece's fault. */
static inline __attribute__((always_inline)) const char *
take_row(const struct reader *reader, struct piece *piece, const char *p, double *x)
{
	const char separator = reader->layout.separator;
	const char point =
	    (char)(reader->layout.point == separator ? POINT_OPEN : reader->layout.point);
	const size_t fields = reader->layout.fields, *const column = reader->column;
	const size_t numbers = reader->choice.symbols ? 0 : reader->now.rows.d;
	bool done = false;
	const char *end;
	size_t f = 0;

	if (reader->dense && !piece->untidy) {
		if ((end = take_numbers(p, x, x + fields - 1, separator, point)))
			return end;
		piece->untidy = true;
	}
	for (; f < fields && !done; f++) {
		while (*p == ' ')
			p++;
		end = column[f] < numbers ? scan_number(p, point, &x[column[f]]) : NULL;
		if (end && *end == separator) {
			p = end + 1;
		} else if (end && is_line_end(*end)) {
			p = end;
			done = true;
		} else {
			struct cursor cursor = cursor_at(p, separator);

			if ((piece->fault = take_field(reader, piece, &cursor, f, x)))
				return NULL;
			p = cursor.at;
			done = cursor.done;
		}
	}
	if (f == fields && (done || is_line_end(*p) || fields_are_empty(cursor_at(p, separator))))
		return is_line_end(*p) ? p : line_end(p);
	piece->fault = FAULT_SHAPE;
	return NULL;
}

/* A label such as #12 or @home makes its row a comment, and that should not go unsaid. */
static bool
is_like_row(const struct reader *reader, const char *comment)
{
	const struct layout *layout = &reader->layout;

	if (is_blank(comment[1]) || (reader->column[0] != NOWHERE && !reader->choice.symbols))
		return false;
	const struct shape shape = shape_with(comment + 1, layout->separator, layout->fields);
	return shape.count == layout->fields &&
	       (reader->choice.symbols || shape.numbers >= reader->now.rows.d);
}

/* Deals with a line that is not a row, if this is one. */
static bool
take_other(const struct reader *reader, struct piece *piece, const char *line)
{
	const char *const header = reader->header, *const start = skip_blanks(line);

	if (line_is_comment(start)) {
		if (!piece->doubtful && !reader->warned && is_like_row(reader, start))
			piece->doubtful = line;
		return true;
	}
	if (!piece->doubtful && *start == reader->layout.separator &&
	    fields_are_empty(cursor_at(line, *start)))
		piece->doubtful = line;
	if (!layout_is_blank(&reader->layout, line) &&
	    !(header && *header == *line && !strncmp(line, header, strlen(header)) &&
	      is_line_end(line[strlen(header)])))
		return false;
	piece->blanks += !reader->how.join;
	return true;
}

void
piece_parse(struct reader *reader, size_t i)
{

	struct piece piece = reader->piece[i]; /* off the shared cache lines */
	const char *p = piece.span.start;
	size_t row = piece.row, line = piece.line;

	for (const char *end; p < piece.span.end; p = line_after(end), line++) {
		if ((unsigned char)(*p - '-') > '9' - '-' && take_other(reader, &piece, p)) {
			end = line_end(p);
			continue;
		}
		if (!(end = take_row(reader, &piece, p,
		                     reader->now.rows.x + row * reader->now.rows.d)))
			break;
		reader->now.rows.mark[row] = piece.blanks ? ROW_OPENS : 0;
		reader->now.blanks[row] = piece.blanks;
		reader->now.lines[row++] = (uint32_t)line;
		piece.blanks = 0;
	}
	piece.span.start = p;
	piece.rows = row - piece.row;
	piece.lines = line - piece.line;
	reader->piece[i] = piece;
}
