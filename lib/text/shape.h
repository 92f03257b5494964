/* What one line looks like, taken by itself. */
#pragma once

#include "text/fields.h"

struct shape {
	size_t at; /* the line's offset in its input */
	char separator;
	size_t count, filled;          /* fields: all, and up to the last that is not empty */
	size_t numbers, stamps, words; /* fields of each kind */
	size_t crowded;                /* words that are several numbers with blanks between */
};

/* Counting stops past `most` fields. */
struct shape shape_with(const char *line, char separator, size_t most);

/* The same, with the separator that explains the line best. */
struct shape shape_of(const char *line, size_t most);

static inline size_t
shape_values(const struct shape *shape)
{
	return shape->numbers + shape->stamps;
}

/* A number but for one character, such as 1.x or O.5, but not a name such as x1. */
bool is_mistyped(struct field field);

/* Digits in groups of three, such as 1,234.5 or 1 234 or 1'234. */
bool is_grouped(struct field field);

/* Whether half the line's fields look like units of measure. */
bool is_units(const char *line, char separator);
