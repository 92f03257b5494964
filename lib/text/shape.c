#include "text/private.h"

#include <stdio.h>
#include <string.h>

static bool
is_crowded(struct field field)
{
	const char *const end = field.text + field.length;
	double value;

	for (const char *p = field.text, *start; p < end; p = skip_blanks(p)) {
		for (start = p; p < end && !is_blank(*p);)
			p++;
		if (field_kind((struct field){start, (size_t)(p - start), 0}, 0, &value) !=
		    FIELD_NUMBER)
			return false;
	}
	return !field.quote;
}

struct shape
shape_with(const char *line, char separator, size_t most)
{
	struct cursor cursor = cursor_at(line, separator);
	struct shape shape = {.separator = separator};
	double value;

	for (struct field field; shape.count <= most && field_next(&cursor, &field);) {
		const enum kind kind = field_kind(field, 0, &value);

		shape.count++;
		shape.filled = field.length ? shape.count : shape.filled;
		shape.numbers += kind == FIELD_NUMBER;
		shape.stamps += kind == FIELD_STAMP;
		shape.words += kind == FIELD_WORD;
		shape.crowded += kind == FIELD_WORD && is_crowded(field);
	}
	return shape;
}

static bool
holds_unquoted(const char *line, char c)
{
	for (bool quoted = false; !is_line_end(*line); line++) {
		quoted ^= *line == '"';
		if (*line == c && !quoted)
			return true;
	}
	return false;
}

struct shape
shape_of(const char *line, size_t most)
{
	const struct shape blanks = shape_with(line, ' ', most);
	struct shape best = {.count = 1};

	/* On a tie the comma loses, as it may be a decimal mark. */
	for (const char *separator = ";\t|,"; blanks.count <= most && *separator; separator++) {
		if (!holds_unquoted(line, *separator))
			continue;
		const struct shape shape = shape_with(line, *separator, most);
		if (shape.count > 1 && (shape_values(&shape) > shape_values(&best) ||
		                        (!shape_values(&best) && shape.count > best.count)))
			best = shape;
	}
	/* "1,5 2,5" is two numbers, but "Room 1,20" is a label and a number. */
	const bool blanks_explain =
	    best.words && (!blanks.words || best.crowded || !shape_values(&best));
	if (best.count == 1 || (blanks_explain && shape_values(&blanks) > shape_values(&best)))
		return blanks;
	return best;
}

bool
is_mistyped(struct field field)
{
	size_t digits = 0, foreign = 0;

	for (size_t i = 0; i < field.length; i++) {
		digits += is_digit(field.text[i]);
		foreign += !strchr("0123456789+-.,eE", field.text[i]);
	}
	return digits && foreign <= 1 &&
	       (strchr("0123456789+-.", *field.text) ||
	        memchr(field.text, '.', field.length) != NULL) &&
	       !field.quote;
}

bool
is_grouped(struct field field)
{
	size_t i = field.length && *field.text == '-', run = 0, groups = 0;

	for (; i < field.length; i++) {
		const unsigned char c = (unsigned char)field.text[i];

		if (is_digit((char)c)) {
			run++;
		} else if ((c & 0xc0) != 0x80) { /* a narrow or no-break space is one mark */
			if (!(strchr(",.'_ ", c) || c > 0x7f) ||
			    (groups ? run != 3 : run < 1 || run > 3))
				return false;
			groups++;
			run = 0;
		}
	}
	return (groups > 1 && run) || (groups == 1 && run == 3);
}

bool
is_units(const char *line, char separator)
{
	static const char symbols[] =
	    " - s ms us ns ps sec min h m mm cm km nm g kg C F K degC deg rad "
	    "V mV A mA pA W kW Hz Pa kPa hPa bar N ppm lux rpm unit units ";
	struct cursor cursor = cursor_at(line, separator);
	size_t count = 0, units = 0;

	for (struct field field; field_next(&cursor, &field); count++) {
		char word[16];

		snprintf(word, sizeof word, " %.*s ", (int)MIN(field.length, sizeof word),
		         field.text);
		units += !field.length || strstr(symbols, word) || strchr("-([%\xc2", word[1]) ||
		         (strchr(word, '/') && !strpbrk(word, "(["));
	}
	return 2 * units >= count;
}
