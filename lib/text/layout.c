/*
 * Lines are gathered until one is surely a row.  The first line that is like that one is the first
 * row, and the header is among the lines above it.
 */
#include "text/private.h"

#include <math.h>
#include <string.h>

enum { LOOK = 100 }; /* the most lines to gather */

struct opening {
	struct shape line[LOOK];
	size_t count;
	size_t named; /* the line that holds the expected name, or NOWHERE */
};

static bool
holds_name(const char *line, char separator, const char *name)
{
	struct cursor cursor = cursor_at(line, separator);
	bool found = false;

	for (struct field field; !found && field_next(&cursor, &field);) {
		char *word = field_string(field);

		found = !strcmp(word, name);
		free(word);
	}
	return found;
}

/* Whether the line has the model's fields, and no word where the model has numbers. */
static bool
fits(const char *line, const struct shape *shape, const struct expecting *expecting)
{
	const struct columns *like = expecting->like;
	struct cursor cursor = cursor_at(line, shape->separator);
	bool some = shape->stamps;
	struct field field;
	double value;

	if (expecting->symbols)
		return shape->count == 1 || shape->count == like->fields;
	if (shape->count != like->fields && shape->filled != like->fields)
		return false;
	for (size_t f = 0; shape->words && field_next(&cursor, &field); f++)
		for (size_t c = 0; c < like->count; c++) {
			if (like->field[c] == f && field_kind(field, 0, &value) == FIELD_WORD)
				return false;
			some |= like->field[c] == f && field.length;
		}
	return some;
}

/* Words beside numbers may be a labelled row or a title, and only later lines can tell. */
static bool
is_sure(const struct opening *opening, const char *line, const struct expecting *expecting)
{
	const struct shape *shape = &opening->line[opening->count - 1];
	const struct shape *above = opening->count > 1 ? shape - 1 : NULL;

	if (!shape->words && shape->filled && (shape->numbers || !shape->stamps))
		return true;
	if (opening->named != NOWHERE &&
	    (shape_values(shape) || (expecting->live && expecting->symbols)) &&
	    shape->count - opening->line[opening->named].count <= 1)
		return true;
	if (!expecting->live)
		return false;
	if (expecting->like && (expecting->like->fields || expecting->symbols))
		return fits(line, shape, expecting);
	return shape_values(shape) > shape->words ||
	       (above && above->separator == shape->separator && above->count == shape->count &&
	        (shape_values(shape) || (opening->count > 2 && above[-1].count == shape->count)));
}

/* The last line of the usual shape.  Later lines and those with values weigh more than titles. */
static size_t
typical(const struct opening *opening)
{
	size_t best = 0, most = 0;

	for (size_t i = 0; i < opening->count; i++) {
		const struct shape *shape = &opening->line[i];
		size_t weight = 0;

		for (size_t k = 0; k < opening->count; k++) {
			const struct shape *other = &opening->line[k];

			if (other->separator == shape->separator && other->count == shape->count &&
			    other->words == shape->words)
				weight += (k + 1) * (shape_values(other) ? 4 : 1);
		}
		if (weight >= most) {
			most = weight;
			best = i;
		}
	}
	return best;
}

/* Blanks inside a dated row do not split it, if it has the fields of the line above. */
static struct shape
shape_below(const char *line, const struct shape *above, size_t most)
{
	const struct shape own = shape_of(line, most);

	if (!above || above->separator == ' ' || own.separator != ' ')
		return own;
	const struct shape alike = shape_with(line, above->separator, most);
	return alike.count == above->count && alike.stamps ? alike : own;
}

/* Returns the index of the line to go by. */
static size_t
gather(struct opening *opening, struct window *input, const struct expecting *expecting)
{
	opening->count = 0;
	opening->named = NOWHERE;
	for (size_t at = 0; window_has(input, at); at = window_after(input, at)) {
		const char *const line = input->text + at;

		window_check_text(input, at);
		if (is_line_end(*skip_blanks(line)) || line_is_comment(line))
			continue;
		struct shape *shape = &opening->line[opening->count++];
		*shape = shape_below(line, opening->count > 1 ? shape - 1 : NULL, expecting->most);
		shape->at = at;
		if (shape->count > expecting->most)
			WINDOW_SAY(fail, input, at, "more than %zu fields; the limit is %d columns",
			           expecting->most, MAX_COLUMNS);
		if (opening->named == NOWHERE && expecting->name && shape->words &&
		    holds_name(line, shape->separator, expecting->name))
			opening->named = opening->count - 1;
		else if (is_sure(opening, line, expecting))
			return opening->count - 1;
		if (opening->count == LOOK || at - opening->line[0].at > WINDOW_BLOCK)
			break;
	}
	return typical(opening);
}

enum likeness { UNLIKE, HEADER_LIKE, PARTLY_ALIKE, ALIKE };

static enum likeness
compare_fields(const char *line, const char *row, char separator)
{
	struct cursor ours = cursor_at(line, separator), theirs = cursor_at(row, separator);
	size_t agreeing = 0, clashing = 0, index = 0;
	bool cornered = false; /* the first field is empty, as above row names */
	double value;

	for (struct field a, b; field_next(&ours, &a) && field_next(&theirs, &b); index++) {
		const enum kind kind = field_kind(a, 0, &value), wanted = field_kind(b, 0, &value);

		cornered |= !index && !a.length && b.length;
		if (kind == FIELD_WORD && wanted == FIELD_STAMP && !is_digit(a.text[a.length - 1]))
			return HEADER_LIKE;
		clashing += kind == FIELD_WORD && (wanted != FIELD_WORD || (cornered && !agreeing));
		agreeing += kind == FIELD_WORD      ? wanted == FIELD_NUMBER && is_mistyped(a)
		            : kind == FIELD_MISSING ? a.length > 0
		                                    : kind == wanted || (kind == FIELD_NUMBER &&
		                                                         wanted == FIELD_MISSING);
	}
	if (!clashing)
		return ALIKE;
	return agreeing && (clashing == 1 || clashing <= agreeing) ? PARTLY_ALIKE : HEADER_LIKE;
}

static enum likeness
likeness(const struct window *input, const struct shape *own, const struct shape *row)
{
	const char *const line = input->text + own->at;
	const struct shape shape = shape_with(line, row->separator, row->count + 1);

	if (!own->filled)
		return shape.count == row->count ? PARTLY_ALIKE : UNLIKE;
	if (MAX(shape.filled, row->filled) <= MIN(shape.count, row->count) &&
	    (shape.count == row->count || shape.filled == row->filled)) {
		const enum likeness found =
		    compare_fields(line, input->text + row->at, row->separator);

		/* A title that a spreadsheet padded with separators has nothing to clash with. */
		return found == ALIKE && shape.filled == 1 && row->filled > 1 && shape.words
		           ? PARTLY_ALIKE
		           : found;
	}
	if (!shape.numbers && shape.count + 1 == row->count && shape_values(row) && shape.count > 1)
		return HEADER_LIKE;
	/* A ragged row is not a title. */
	return own->numbers > own->words || (!shape_values(row) && row->separator == ' ')
	           ? PARTLY_ALIKE
	           : UNLIKE;
}

/* A line that is only partly like a row is a row with a fault, unless a header comes after it. */
static size_t
first_row(const struct opening *opening, const struct window *input, size_t row)
{
	size_t first = NOWHERE;

	for (size_t i = opening->named < row ? opening->named + 1 : 0; i < row; i++) {
		const enum likeness found = likeness(input, &opening->line[i], &opening->line[row]);

		/* Below a known header, only a line of units is not a row. */
		if (found == HEADER_LIKE && opening->named < row &&
		    !is_units(input->text + opening->line[i].at, opening->line[row].separator))
			return MIN(first, i);
		first = found == HEADER_LIKE ? NOWHERE : found == UNLIKE ? first : MIN(first, i);
		if (found == ALIKE)
			break;
	}
	return MIN(first, row);
}

bool
layout_settle(struct layout *layout, struct window *input, const struct expecting *expecting)
{
	struct opening opening;
	const size_t row = gather(&opening, input, expecting);

	*layout = (struct layout){.point = POINT_OPEN, .header = NOWHERE};
	if (!opening.count || (opening.named == opening.count - 1))
		return false;
	const size_t like = opening.named == NOWHERE ? row : MAX(row, opening.named + 1);
	const size_t first = first_row(&opening, input, like);

	layout->separator = opening.line[like].separator;
	layout->fields = opening.line[like].count;
	layout->top = opening.line[0].at;
	layout->first = opening.line[first].at;
	const bool named = opening.named != NOWHERE;
	header_find(layout, input, opening.line + (named ? opening.named : 0), named ? 1 : first,
	            &opening.line[like], named);
	return true;
}

static bool
could_be_row(const struct layout *layout, const char *line)
{
	const struct shape own = shape_of(line, layout->fields);

	if (line_is_comment(line) || !own.filled)
		return false;
	if (own.numbers || layout->fields == 1)
		return true;
	return own.separator != ' ' && own.filled > 1 && !is_units(line, own.separator) &&
	       (own.count == layout->fields || !layout->name);
}

void
layout_enter(const struct layout *layout, struct window *input)
{
	size_t doubtful = NOWHERE, count = 0;

	if (layout->top == layout->first)
		return;
	for (size_t at = layout->top; at < layout->first; at = window_after(input, at)) {
		const char *const line = input->text + at;

		if (at != layout->header && could_be_row(layout, line)) {
			doubtful = MIN(doubtful, at);
			count++;
		}
		if (at == layout->header &&
		    (shape_with(line, layout->separator, layout->fields).numbers ||
		     is_digit(*skip_blanks(line))))
			WINDOW_SAY(
			    notice, input, at, "took \"%s\" as the header",
			    field_shown((struct field){line, (size_t)(line_end(line) - line), 0}));
	}
	if (count)
		WINDOW_SAY(notice, input, doubtful,
		           "passed over %zu line%s as title: the rows begin at line %zu", count,
		           plural((double)count), window_line(input, layout->first));
	window_pass(input, layout->first, window_line(input, layout->first) - input->line);
}

bool
layout_is_blank(const struct layout *layout, const char *line)
{
	size_t tabs = 0;

	for (; is_blank(*line); line++)
		tabs += *line == '\t';
	return is_line_end(*line) &&
	       (layout->separator != '\t' || !tabs || tabs + 1 < layout->fields);
}

void
layout_free(struct layout *layout)
{
	for (size_t f = 0; layout->name && f < layout->fields; f++)
		free(layout->name[f]);
	free(layout->name);
	layout->name = NULL;
}
