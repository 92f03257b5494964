#include "text/private.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static struct field
first_field(const char *line, char separator)
{
	struct cursor cursor = cursor_at(line, separator);
	struct field field = {line, 0, 0};

	field_next(&cursor, &field);
	return field;
}

static bool
is_count(struct field field)
{
	return field.length && strspn(field.text, "0123456789") >= field.length;
}

/* A line one field short is a header above row names, or else a title that happens to fit. */
static bool
has_row_names(const struct layout *layout, struct window *input)
{
	const struct field name = first_field(input->text + layout->first, layout->separator);
	const size_t next = window_after(input, layout->first);
	double value, following;

	if (field_kind(name, 0, &value) != FIELD_NUMBER || name.quote)
		return name.length &&
		       (name.quote || layout->fields > 2 || layout->separator == ' ');
	if (!is_count(name))
		return false;
	if (layout->separator != ' ' && layout->fields > 2)
		return true;
	return window_has(input, next) &&
	       field_kind(first_field(input->text + next, layout->separator), 0, &following) ==
	           FIELD_NUMBER &&
	       following == value + 1;
}

/* The line gives the names of the last `count` fields. */
static void
take_names(struct layout *layout, const char *line, char separator, size_t count)
{
	struct cursor cursor = cursor_at(line, separator);
	struct field field = {"", 0, 0};

	layout->name = NEW(layout->fields, char *);
	for (size_t f = 0; f < layout->fields; f++) {
		if (f + count >= layout->fields)
			field_next(&cursor, &field);
		layout->name[f] = field_string(field);
	}
}

/* Splits a line as the rows are split, unless its own separator gives the better count. */
static struct shape
as_header(const struct layout *layout, const struct window *input, const struct shape *own)
{
	struct shape shape =
	    shape_with(input->text + own->at, layout->separator, layout->fields + 1);

	shape.at = own->at;
	return own->separator != ' ' && own->count == layout->fields ? *own : shape;
}

static bool
has_every_name(const struct shape *header, const struct shape *row)
{
	return header->filled >= row->filled && header->filled <= row->count;
}

/* "x" above "1,5" is what a spreadsheet makes of one column with decimal commas. */
static bool
is_split_number(const struct window *input, const struct shape *header, const struct shape *row)
{
	const struct shape whole = shape_with(input->text + row->at, ' ', 1);

	return header->count == 1 && row->separator == ',' && whole.count == 1 &&
	       whole.numbers == 1 && shape_with(input->text + header->at, ',', 1).words == 1;
}

static bool
try_header(struct layout *layout, struct window *input, struct shape header,
           const struct shape *row, bool known)
{
	if (is_split_number(input, &header, row)) {
		layout->separator = ' ';
		layout->fields = 1;
	} else if (has_every_name(&header, row)) {
		layout->fields = header.filled; /* any more are trailing separators */
	} else if (header.count == row->count && header.words > 1 &&
	           2 * header.words > header.count) {
		header.filled = header.count; /* the last columns have no names */
	} else if (header.filled + 1 == row->filled && (known || has_row_names(layout, input))) {
		layout->fields = row->filled;
	} else {
		return false;
	}
	layout->header = header.at;
	take_names(layout, input->text + header.at, header.separator, header.filled);
	return true;
}

/* pandas calls unnamed columns 0, 1, 2, after an empty field above the row names. */
static bool
is_numbering(const char *line, char separator)
{
	struct cursor cursor = cursor_at(line, separator);
	struct field field;
	double value, due = -1;

	for (; field_next(&cursor, &field); due++)
		if (due < 0 ? field.length > 0
		            : !is_count(field) || !field_kind(field, 0, &value) || value != due)
			return false;
	return due > 0;
}

/* GROMACS names the first column by the x axis, and the others by their legends. */
static void
take_legends(struct layout *layout, const struct window *input)
{
	for (size_t at = 0; at < layout->first; at = window_after(input, at)) {
		struct cursor cursor = cursor_at(input->text + at, ' ');
		struct field word[4];
		size_t count = 0;

		while (count < COUNT(word) && field_next(&cursor, &word[count]))
			count++;
		if (count < COUNT(word) || *word[0].text != '@' || !word[3].quote)
			continue;
		const bool legend = *word[1].text == 's' && !strncmp(word[2].text, "legend", 6);
		const size_t f = legend ? strtoul(word[1].text + 1, NULL, 10) + 1 : 0;
		if (f >= layout->fields || (!legend && strncmp(word[1].text, "xaxis", 5)))
			continue;
		if (!layout->name)
			take_names(layout, "\n", ' ', 0);
		free(layout->name[f]);
		layout->name[f] = field_string(word[3]);
	}
}

/* PLUMED's "#! FIELDS", or the last comment, if it has a word for each field. */
static void
take_comment(struct layout *layout, const struct window *input)
{
	const char *names = NULL;

	for (size_t at = 0; at < layout->first; at = window_after(input, at)) {
		const char *const line = skip_blanks(input->text + at);

		if (!strncmp(line, "#! FIELDS ", 10)) {
			names = line + 10;
			break;
		}
		if (line_is_comment(line) && !is_line_end(line[strspn(line, "#%-= \t")]))
			names = *line == '@' ? NULL : line + strspn(line, "#% ");
	}
	if (!names) {
		take_legends(layout, input);
		return;
	}
	const struct shape shape = shape_of(names, layout->fields);
	if (shape.count == layout->fields && shape.words && !shape_values(&shape))
		take_names(layout, names, shape.separator, shape.count);
}

void
header_find(struct layout *layout, struct window *input, const struct shape *above, size_t count,
            const struct shape *row, bool known)
{
	if (!count && is_numbering(input->text + layout->first, layout->separator) &&
	    window_has(input, window_after(input, layout->first))) {
		layout->header = layout->first;
		take_names(layout, input->text + layout->header, layout->separator, layout->fields);
		layout->first = window_after(input, layout->first);
	}
	/* The nearest line that fits, but a line of units yields to the one above it. */
	for (size_t i = count; i-- && !layout->name;) {
		const struct shape header = as_header(layout, input, &above[i]);
		const struct shape upper = as_header(layout, input, &above[i ? i - 1 : 0]);

		if (i && window_after(input, upper.at) == header.at &&
		    upper.count == header.count && !upper.numbers && has_every_name(&upper, row) &&
		    is_units(input->text + header.at, header.separator))
			continue;
		if (header.words && (known || header.words > header.numbers))
			try_header(layout, input, header, row, known);
	}
	layout->row_names = layout->name && layout->fields > 1 && !*layout->name[0];
	if (!layout->name)
		take_comment(layout, input);
}
