/* A line as fields, and what a field holds.  Lines end in LF, CR LF or CR, and never in nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "text/output.h"

struct field {
	const char *text; /* without the blanks and quotes around it */
	size_t length;
	char quote; /* the one it stood in, which is doubled inside; else 0 */
};

/* A place in a line.  The separator ' ' stands for any run of blanks. */
struct cursor {
	const char *at;
	char separator;
	bool done;     /* `at` is then the line's end, or the comment that ends it */
	bool unclosed; /* a quote was */
};

enum kind {
	FIELD_MISSING,
	FIELD_NUMBER, /* perhaps infinite */
	FIELD_TRUTH,  /* true or false */
	FIELD_STAMP,  /* a date or time */
	FIELD_WORD,
};

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool
is_line_end(char c)
{
	return c == '\n' || c == '\r';
}

static inline const char *
skip_blanks(const char *p)
{
	while (is_blank(*p))
		p++;
	return p;
}

/* The start of the next line, given the end of this one. */
static inline const char *
line_after(const char *end)
{
	return end + 1 + (end[0] == '\r' && end[1] == '\n');
}

const char *line_end(const char *p);
bool line_is_comment(const char *line);

static inline struct cursor
cursor_at(const char *line, char separator)
{
	return (struct cursor){line, separator, false, false};
}

/* Takes the next field; false if there is none. */
bool field_next(struct cursor *cursor, struct field *field);

/* Whether nothing but separators is left. */
bool fields_are_empty(struct cursor cursor);

/* Also sets *value: NaN unless it is a number or a truth.  A point of 0 is either mark. */
enum kind field_kind(struct field field, char point, double *value);

/* Whether it stands for no symbol.  Quotes make a word of anything but nothing. */
bool field_is_missing(struct field field);

/* The field with its inner quotes made single; the text may then lie in scratch. */
struct field field_unquoted(struct field field, struct text *scratch);

/* The same as a new string. */
char *field_string(struct field field);

/* Its first bytes, fit to stand in a message; valid until the next call. */
const char *field_shown(struct field field);
