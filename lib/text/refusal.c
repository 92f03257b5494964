#include "text/private.h"

#include <math.h>
#include <string.h>

/* The decimal mark that the field proves, or 0: 1,234 may be over a thousand, as may 1.234;5. */
static char
mark_in(struct field field, char separator)
{
	double value;

	if (field_kind(field, 0, &value) != FIELD_NUMBER)
		return 0;
	const char mark = memchr(field.text, ',', field.length) ? ',' : '.';
	const bool doubtful =
	    (mark == '.') == (separator == ';') && is_grouped(field) && fabs(value) >= 1;
	if (doubtful || !memchr(field.text, mark, field.length))
		return 0;
	return mark;
}

static char
mark_ahead(struct window *input, char separator, bool live)
{
	char mark = 0;

	for (size_t at = 0; !mark && at < (live ? 1 : WINDOW_PIECE) && window_has(input, at);
	     at = window_after(input, at)) {
		struct cursor cursor = cursor_at(input->text + at, separator);

		cursor.done = line_is_comment(cursor.at);
		for (struct field field; !mark && field_next(&cursor, &field);)
			mark = mark_in(field, separator);
	}
	return mark;
}

void
layout_settle_point(struct layout *layout, struct window *input, struct field number, bool live)
{
	const char *const shown = field_shown(number);
	const char own = memchr(number.text, ',', number.length) ? ',' : '.';
	char proven = mark_in(number, layout->separator);

	if (!proven)
		proven = mark_ahead(input, layout->separator, live && own == '.');
	if (proven != own && (proven || own == ','))
		WINDOW_SAY(fail, input, 0,
		           "the mark in \"%s\" may be a decimal mark or a thousands separator: "
		           "remove it, or write all numbers with a decimal point",
		           shown);
	if (!proven && !live)
		WINDOW_SAY(
		    notice, input, 0,
		    "read the point in \"%s\" as a decimal mark, not as a thousands separator",
		    shown);
	if (own == ',' && layout->fields == 1)
		WINDOW_SAY(notice, input, 0, "read \"%s\" as one number, with a decimal comma",
		           shown);
	layout->point = own;
}

void
layout_refuse_row(const struct layout *layout, const struct window *input, size_t at)
{
	struct cursor cursor = cursor_at(input->text + at, layout->separator);
	size_t count = 0;

	window_check_text(input, at);
	for (struct field field; field_next(&cursor, &field); count++)
		if (cursor.unclosed)
			WINDOW_SAY(fail, input, at,
			           "field %zu: the quote is not closed on this line", count + 1);
	WINDOW_SAY(fail, input, at, "expected %zu field%s, found %zu", layout->fields,
	           plural((double)layout->fields), count);
}

void
layout_refuse_number(const struct layout *layout, const struct window *input, size_t at,
                     size_t index, struct field field)
{
	double value;
	const bool number = field_kind(field, 0, &value) == FIELD_NUMBER;
	const bool huge = field.length && strspn(field.text, "0123456789+-.eEdD") >= field.length &&
	                  isinf(strtod(field.text, NULL));
	const char *hint = "";

	window_check_text(input, at);
	if (isinf(value) || huge)
		WINDOW_SAY(fail, input, at, "field %zu: infinite value: \"%s\"", index + 1,
		           field_shown(field));
	if (number)
		hint = layout->point == ',' ? " (other numbers have a decimal comma)"
		                            : " (other numbers have a decimal point)";
	else if (is_grouped(field))
		hint = " (remove the thousands separators)";
	WINDOW_SAY(fail, input, at, "field %zu: not a number: \"%s\"%s", index + 1,
	           field_shown(field), hint);
}
