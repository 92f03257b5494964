/* The names of the fields: from a header line, or failing that from comments. */
#include "text/private.h"

static bool
is_count(struct field field)
{
	return field.length && strspn(field.text, "0123456789") >= field.length;
}

/* A line one field short is a header above row names, or else a title that happens to fit. */
static bool
has_row_names(struct scanner *s)
{
	const struct layout *const layout = &s->layout;
	const struct field name = field_at(s->input.text + layout->first, layout->separator);
	const size_t next = window_after(&s->input, layout->first);
	double value, following;

	if (field_kind(name, 0, &value) != FIELD_NUMBER || name.quote)
		return name.length &&
		       (name.quote || layout->fields > 2 || layout->separator == ' ');
	if (!is_count(name))
		return false;
	if (layout->separator != ' ' && layout->fields > 2)
		return true;
	return scanner_has(s, next) &&
	       field_kind(field_at(s->input.text + next, layout->separator), 0, &following) ==
	           FIELD_NUMBER &&
	       following == value + 1;
}

static void
set_name(struct layout *layout, size_t f, struct field name)
{
	if (!layout->name) {
		layout->name = NEW(layout->fields, char *);
		for (size_t i = 0; i < layout->fields; i++)
			layout->name[i] = string_of("", 0);
	}
	free(layout->name[f]);
	layout->name[f] = field_string(name);
}

/* The line gives the names of the last `count` fields. */
static void
take_names(struct layout *layout, struct cursor cursor, size_t count)
{
	struct field field;

	for (size_t f = layout->fields - count; f < layout->fields && field_next(&cursor, &field);
	     f++)
		set_name(layout, f, field);
}

/* Splits a line as the rows are split, unless its own separator gives the better count. */
static struct shape
as_header(const struct scanner *s, const struct shape *own)
{
	const size_t fields = s->layout.fields;

	return shape_with(s, own->at,
	                  (char)(own->separator != ' ' && own->count == fields
	                             ? own->separator
	                             : s->layout.separator),
	                  fields);
}

static bool
has_every_name(const struct shape *header, const struct shape *row)
{
	return header->filled >= row->filled && header->filled <= row->count;
}

/* "x" above "1,5" is what a spreadsheet makes of one column with decimal commas. */
static bool
is_split_number(const struct scanner *s, const struct shape *header, const struct shape *row)
{
	const struct shape whole = shape_with(s, row->at, ' ', 1);

	return header->count == 1 && row->separator == ',' && whole.count == 1 &&
	       whole.numbers == 1 && shape_with(s, header->at, ',', 1).words == 1;
}

static void
try_header(struct scanner *s, struct shape header, const struct shape *row, bool known)
{
	struct layout *const layout = &s->layout;

	if (is_split_number(s, &header, row)) {
		layout->separator = ' ';
		layout->fields = 1;
	} else if (has_every_name(&header, row)) {
		layout->fields = header.filled; /* any more are trailing separators */
	} else if (header.count == row->count && header.words > 1 &&
	           2 * header.words > header.count) {
		header.filled = header.count; /* the last columns have no names */
	} else if (header.filled + 1 == row->filled && (known || has_row_names(s))) {
		layout->fields = row->filled;
	} else {
		return;
	}
	layout->header = header.at;
	take_names(layout, shape_cursor(s, &header), header.filled);
}

/* pandas calls unnamed columns 0, 1, 2, after an empty field above the row names. */
static bool
is_numbering(struct cursor cursor)
{
	struct field field;
	double value, due = -1;

	for (; field_next(&cursor, &field); due++)
		if (due < 0 ? field.length > 0
		            : !is_count(field) || !field_kind(field, 0, &value) || value != due)
			return false;
	return due > 0;
}

static bool
has_twin_names(const struct scanner *s, const struct shape *header)
{
	struct cursor cursor = shape_cursor(s, header);
	struct words seen = {0};

	for (struct field field; field_next(&cursor, &field);)
		words_add(&seen, field.text, field.length);
	const bool twins = seen.count < header->filled;
	words_free(&seen);
	return twins;
}

/* Whether the line just above a header could be one too. */
static bool
is_rival(const struct scanner *s, const struct shape *upper, const struct shape *header,
         const struct shape *row)
{
	return window_after(&s->input, upper->at) == header->at && upper->count == header->count &&
	       !upper->numbers && has_every_name(upper, row) &&
	       !line_is_comment(s->input.text + upper->at);
}

/*
 * The nearest line that fits.  It yields to a rival if it holds units or repeats a name, or if it
 * stands above a line that names only the index, as pandas stacks them.
 */
static void
take_header(struct scanner *s, const struct shape *above, size_t count, const struct shape *row,
            bool known)
{
	const bool stacked = count > 1 && above[count - 1].filled == 1 &&
	                     above[count - 1].count == row->count && row->count > 1;

	for (size_t i = count; i-- && !s->layout.name;) {
		const struct shape header = as_header(s, &above[i]),
		                   upper = as_header(s, &above[i ? i - 1 : 0]);
		const bool outdone =
		    (stacked || has_twin_names(s, &header)) && !has_twin_names(s, &upper);

		if (is_rival(s, &upper, &header, row) && (outdone || shape_is_units(s, &header)))
			continue;
		if (!line_is_comment(s->input.text + header.at) &&
		    (known || header.words > header.numbers))
			try_header(s, header, row, known);
	}
	if (stacked && s->layout.name && s->layout.header != above[count - 1].at)
		set_name(&s->layout, 0,
		         field_at(s->input.text + above[count - 1].at, row->separator));
}

/* GROMACS names the first column by the x axis, and the others by their legends. */
static void
take_legend(struct layout *layout, const char *line)
{
	const char *const quote = line + strcspn(line, "\"\r\n");
	char *const command = string_of(line, MIN((size_t)(quote - line), 64));
	const char *const number = strpbrk(command, "0123456789");
	const size_t f = number && strstr(command, "legend") ? strtoul(number, NULL, 10) + 1
	                 : strstr(command, "xaxis") && strstr(command, "label") ? 0
	                                                                        : NOWHERE;

	if (*quote == '"' && f < layout->fields)
		set_name(layout, f, field_at(quote, ' '));
	free(command);
}

/* A bound such as -pi, 2*pi or 180. */
static double
bound_of(const char *text)
{
	char *end;
	const double factor = strtod(text, &end);

	if (end == text)
		return strncmp(text + is_among(*text, "+-"), "pi", 2) ? NAN
		       : *text == '-'                                 ? -M_PI
		                                                      : M_PI;
	return strncmp(end + (*end == '*'), "pi", 2) ? factor : factor * M_PI;
}

/* PLUMED's "#! SET min_phi -pi" and "#! SET max_phi pi", given what follows the SET. */
static void
take_bound(struct layout *layout, const char *setting)
{
	if (strncmp(setting, "min_", 4) && strncmp(setting, "max_", 4))
		return;
	const struct field name = field_at(setting + 4, ' ');
	const size_t f = field_named(layout, name, 0);
	const double bound = bound_of(skip_blanks(name.text + name.length));

	if (f == NOWHERE || !(fabs(bound) < 1e100))
		return;
	layout->period = layout->period ? layout->period : NEW(layout->fields, double);
	layout->period[f] += setting[1] == 'i' ? -bound : bound;
}

/* A comment names the fields if it has a word for each, units in brackets aside. */
static void
take_comment(struct scanner *s, size_t at)
{
	struct layout *const layout = &s->layout;
	struct shape shape = shape_of(s, at);

	if (shape.count != layout->fields)
		shape = shape_with(s, at, layout->separator, layout->fields);
	if (shape.count != layout->fields)
		shape = shape_with(s, at, ' ', layout->fields);
	struct cursor cursor = shape_cursor(s, &shape);
	struct field *const names = NEW(shape.count + 1, struct field);
	size_t count = 0;

	while (count < shape.count && field_next(&cursor, &names[count]))
		count += shape.count == layout->fields || !is_among(*names[count].text, "([");
	for (size_t f = 0;
	     count == layout->fields && shape.words && !shape.numbers && !shape.stamps && f < count;
	     f++)
		set_name(layout, f, names[f]);
	free(names);
}

/* PLUMED's "#! FIELDS", GROMACS's legends, or the last comment. */
static void
take_comments(struct scanner *s)
{
	struct layout *const layout = &s->layout;
	const char *const text = s->input.text, *names = NULL;

	for (size_t at = 0; at < layout->first; at = window_after(&s->input, at)) {
		const char *const line = skip_blanks(text + at);

		if (!strncmp(line, "#! FIELDS ", 10))
			take_comment(s, (size_t)(line - text) + 10);
		else if (!strncmp(line, "#! SET ", 7))
			take_bound(layout, skip_blanks(line + 7));
		else if (*line == '@')
			take_legend(layout, line);
		if (line_is_comment(line) && !is_line_end(line[strspn(line, "#%-= \t")]))
			names = *line == '@' ? NULL : line + strspn(line, "#% ");
	}
	if (names && !layout->name)
		take_comment(s, (size_t)(names - text));
}

void
header_find(struct scanner *s, const struct shape *above, size_t count, const struct shape *row,
            bool known)
{
	struct layout *const layout = &s->layout;
	const size_t next = window_after(&s->input, layout->first);

	if (!count && is_numbering(cursor_at(s->input.text + layout->first, layout->separator)) &&
	    scanner_has(s, next)) {
		take_names(layout, cursor_at(s->input.text + layout->first, layout->separator),
		           layout->fields);
		layout->header = layout->first;
		layout->first = next;
	}
	take_header(s, above, count, row, known);
	layout->row_names =
	    layout->name && layout->fields > 1 && (!*layout->name[0] || s->how.labelled);
	if (!layout->name)
		take_comments(s);
}
