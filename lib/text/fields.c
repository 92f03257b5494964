#include "text/private.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static bool
spelt(struct field field, const char *word)
{
	return field.length == strlen(word) && !memcmp(field.text, word, field.length);
}

static bool
spelt_in_any_case(struct field field, const char *word)
{
	return field.length == strlen(word) && !strncasecmp(field.text, word, field.length);
}

static struct field
without_sign(struct field field)
{
	const bool sign = field.length && (*field.text == '-' || *field.text == '+');

	return (struct field){field.text + sign, field.length - sign, 0};
}

const char *
line_end(const char *p)
{
	while (!is_line_end(*p))
		p++;
	return p;
}

/* Spreadsheets write their errors as #N/A or #DIV/0!, and those are cells. */
static bool
opens_comment(const char *p)
{
	if (*p != '#')
		return false;
	const size_t capitals = strspn(p + 1, "ADEFILMNRUV/0");
	return strncmp(p, "#N/A", 4) && (capitals < 3 || !strchr("!?", p[1 + capitals]));
}

bool
line_is_comment(const char *line)
{
	line = skip_blanks(line);
	return *line == '%' || *line == '@' || opens_comment(line);
}

/* A # inside a line may be text, as in C# or "item #3"; it is not after a number, or alone. */
static bool
comment_within(const char *start, const char *p, char separator)
{
	const char *end = p;
	double value;

	if (p == start)
		return separator == ' ' ? opens_comment(p) : is_blank(p[1]);
	while (is_blank(end[-1]))
		end--;
	return (end < p && is_blank(p[1])) ||
	       number_parse(start, (size_t)(end - start), '.', &value);
}

static const char *
skip_padding(const char *p, char separator)
{
	while (*p == ' ' || (*p == '\t' && separator != '\t'))
		p++;
	return p;
}

/* Returns what follows the field that opens with a quote at p, or NULL if it is not quoted. */
static const char *
take_quoted(struct cursor *cursor, const char *p, struct field *field)
{
	const char *close = p + 1;

	for (; *close != *p || close[1] == *p; close += 1 + (*close == *p))
		if (is_line_end(*close)) {
			cursor->unclosed |= *p == '"';
			return NULL;
		}
	const char *after = skip_padding(close + 1, cursor->separator);
	*field = (struct field){p + 1, (size_t)(close - p - 1), *p};
	if (is_line_end(*after) || *after == '#')
		return after;
	if (cursor->separator == ' ')
		return after > close + 1 ? close + 1 : NULL;
	return *after == cursor->separator ? after : NULL;
}

static const char *
take_bare(const char *start, char separator, struct field *field)
{
	const bool blanks = separator == ' ';
	const char *p = start, *end;

	for (bool hash = false; *p != separator; p++) {
		if ((unsigned char)*p > '#')
			continue;
		if ((blanks && *p == '\t') || is_line_end(*p))
			break;
		if (*p == '#' && !hash && comment_within(start, p, separator))
			break;
		hash |= *p == '#';
	}
	for (end = p; end > start && is_blank(end[-1]);)
		end--;
	*field = (struct field){start, (size_t)(end - start), 0};
	return p;
}

bool
field_next(struct cursor *cursor, struct field *field)
{
	if (cursor->done)
		return false;
	const char *start = skip_padding(cursor->at, cursor->separator);
	const char *end =
	    *start == '"' || *start == '\'' ? take_quoted(cursor, start, field) : NULL;

	if (!end)
		end = take_bare(start, cursor->separator, field);
	cursor->done = is_line_end(*end) || *end == '#';
	cursor->at = end + !cursor->done;
	return end > start || cursor->separator != ' ';
}

bool
fields_are_empty(struct cursor cursor)
{
	for (struct field field; field_next(&cursor, &field);)
		if (field.length || cursor.separator == ' ')
			return false;
	return true;
}

bool
field_is_missing(struct field field)
{
	if (field.quote || field.length > 4)
		return !field.length;
	return !field.length || spelt(field, "NA") || spelt(field, "?") || spelt(field, "#N/A") ||
	       spelt(field, "<NA>") || spelt_in_any_case(field, "n/a") ||
	       spelt_in_any_case(without_sign(field), "nan");
}

/* 2024-01-31, 1/31/24, 31.1.2024, 31-Jan-2024, 2024-01 or 12:30, and then perhaps the time. */
static bool
is_stamp(struct field field)
{
	size_t marks = 0, i;

	if (field.length < 4 || !is_digit(*field.text))
		return false;
	for (i = 1; i < field.length && !is_blank(field.text[i]); i++) {
		const char c = field.text[i];

		marks += c == ':' || (c == '-' && i == 4) ? 2 : c == '-' || c == '/' || c == '.';
	}
	return marks >= 2 && (i == field.length || memchr(field.text + i, ':', field.length - i) ||
	                      !is_digit(field.text[field.length - 1]));
}

enum kind
field_kind(struct field field, char point, double *value)
{
	if (!point)
		point = memchr(field.text, ',', field.length) ? ',' : '.';
	if (field.length && field.text[field.length - 1] != ',' &&
	    number_parse(field.text, field.length, point, value))
		return FIELD_NUMBER;
	*value = NAN;
	field.quote = 0;
	if (field_is_missing(field) || spelt_in_any_case(field, "null") || spelt(field, "None"))
		return FIELD_MISSING;
	if (spelt_in_any_case(without_sign(field), "inf") ||
	    spelt_in_any_case(without_sign(field), "infinity")) {
		*value = *field.text == '-' ? -INFINITY : INFINITY;
		return FIELD_NUMBER;
	}
	if (spelt_in_any_case(field, "true") || spelt_in_any_case(field, "false")) {
		*value = field.length == strlen("true");
		return FIELD_TRUTH;
	}
	return is_stamp(field) ? FIELD_STAMP : FIELD_WORD;
}

struct field
field_unquoted(struct field field, struct text *scratch)
{
	if (!field.quote || !memchr(field.text, field.quote, field.length))
		return field;
	scratch->length = 0;
	for (size_t i = 0; i < field.length; i += field.text[i] == field.quote ? 2 : 1)
		text_char(scratch, field.text[i]);
	return (struct field){scratch->bytes, scratch->length, field.quote};
}

char *
field_string(struct field field)
{
	struct text scratch = {0};

	field = field_unquoted(field, &scratch);
	char *string = string_of(field.text, field.length);
	free(scratch.bytes);
	return string;
}

const char *
field_shown(struct field field)
{
	enum { MOST = 40 };
	static char shown[MOST + sizeof "..."];
	size_t length = MIN(field.length, MOST);

	while (length && length < field.length && (field.text[length] & 0xc0) == 0x80)
		length--; /* not inside a UTF-8 character */
	for (size_t i = 0; i < length; i++)
		shown[i] = (char)((unsigned char)field.text[i] < ' ' ? '?' : field.text[i]);
	memcpy(shown + length, length < field.length ? "..." : "\0\0\0", sizeof "...");
	return shown;
}
