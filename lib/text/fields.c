/* A line as fields, and what a field holds. */
#include <strings.h>

#include "text/private.h"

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
	while (!is_line_end(*(p += strcspn(p, "\r\n"))))
		p++; /* past a NUL */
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

const char *
closing_quote(const char *p, char escape)
{
	const char quote = *p;

	for (p++; !is_line_end(*p); p++)
		if (*p == quote ? p[1] == quote : *p == escape && escape && p[1] == quote)
			p++;
		else if (*p == quote)
			return p;
	return NULL;
}

/* Returns what follows the field that opens with a quote at p, or NULL if it is not quoted. */
static const char *
quoted_end(struct cursor *cursor, const char *p, char escape)
{
	const char *const close = closing_quote(p, escape);

	cursor->unclosed |= !close && !escape && *p == '"';
	if (!close)
		return NULL;
	const char *const after = skip_padding(close + 1, cursor->separator);
	if (is_line_end(*after) || (*after == '#' && !cursor->strict))
		return after;
	if (cursor->separator == ' ')
		return after > close + 1 ? close + 1 : NULL;
	return *after == cursor->separator ? after : NULL;
}

static const char *
bare_end(const struct cursor *cursor, const char *start)
{
	const char separator = cursor->separator, *p = start;

	for (bool hash = cursor->strict; *p != separator; p++) {
		if ((unsigned char)*p > '#')
			continue;
		if ((separator == ' ' && *p == '\t') || is_line_end(*p))
			break;
		if (*p == '#' && !hash && comment_within(start, p, separator))
			break;
		hash |= *p == '#';
	}
	return p;
}

bool
field_next(struct cursor *cursor, struct field *field)
{
	if (cursor->done)
		return false;
	const char *const start = skip_padding(cursor->at, cursor->separator), *end = NULL;

	if (*start == '"' && !cursor->strict) /* R writes \" for a quote */
		end = quoted_end(cursor, start, '\\');
	if (!end && (*start == '"' || (*start == '\'' && !cursor->strict)))
		end = quoted_end(cursor, start, 0);
	end = end ? end : bare_end(cursor, start);
	*field = field_between(start, end, cursor->separator);
	cursor->done = is_line_end(*end) || *end == '#';
	cursor->at = end + !cursor->done;
	return end > start || cursor->separator != ' ';
}

struct field
field_at(const char *p, char separator)
{
	struct cursor cursor = cursor_at(p, separator);
	struct field field = {p, 0, 0};

	field_next(&cursor, &field);
	return field;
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
	const char first = (char)(field.length ? *field.text | 0x20 : 0);

	if (field.quote || field.length > 4 || (first >= 'a' && first != 'n'))
		return !field.length;
	return !field.length || spelt(field, "NA") || spelt(field, "?") || spelt(field, "#N/A") ||
	       spelt(field, "<NA>") || spelt(field, "NaT") || spelt_in_any_case(field, "n/a") ||
	       spelt_in_any_case(without_sign(field), "nan");
}

/* Numbers with only blanks between are not a date, nor is 1-2-3. */
static bool
is_stamp(struct field field)
{
	size_t digits = 0, marks = 0;

	for (size_t i = 0; i < field.length; i++) {
		digits += is_digit(field.text[i]);
		marks += !is_digit(field.text[i]) && !is_among(field.text[i], " ,");
	}
	return marks && digits > (marks > 2 ? 0U : 2U) + (marks == 2) &&
	       !isnan(date_parse(field, &(struct calendar){0}));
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

bool
field_is_formula(struct field field)
{
	size_t i = 0;
	double value;

	while (i < field.length && field.text[i] == '\'')
		i++;
	return field.length > i + 1 && is_among(field.text[i], "=+-@\t") &&
	       (i || field_kind(field, 0, &value) != FIELD_NUMBER);
}

bool
field_is_mistyped(struct field field)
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
field_is_grouped(struct field field)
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

struct field
field_unquoted(struct field field, struct text *scratch)
{
	const char *const end = field.text + field.length;

	if (!field.quote || (!memchr(field.text, field.quote, field.length) &&
	                     !memchr(field.text, INNER_BREAK, field.length)))
		return field;
	scratch->length = 0;
	for (const char *p = field.text; p < end; p++) {
		const bool escapes =
		    end - p > 1 && p[1] == field.quote &&
		    (*p == field.quote || (*p == '\\' && (end - p == 2 || p[2] != p[1])));

		p += escapes;
		if (*p != INNER_CR)
			text_char(scratch, (char)(*p == INNER_BREAK ? ' ' : *p));
	}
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
