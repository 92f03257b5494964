/* Standard output: text built in memory, in parallel, and written in order. */
#pragma once

#include <stddef.h>

#include "base/base.h"
#include "text/number.h"

struct text {
	char *bytes;
	size_t length, room;
};

/* Where to write up to `more` further bytes; text_end() then takes in what was written. */
static inline char *
text_room(struct text *text, size_t more)
{
	RESERVE(text->bytes, text->room, text->length + more);
	return text->bytes + text->length;
}

static inline void
text_end(struct text *text, const char *end)
{
	text->length = (size_t)(end - text->bytes);
}

static inline void
text_char(struct text *text, char c)
{
	*text_room(text, 1) = c;
	text->length++;
}

static inline void
text_number(struct text *text, double value, struct digits digits)
{
	text_end(text, number_print(text_room(text, NUMBER_ROOM), value, digits));
}

void text_add(struct text *text, const char *bytes, size_t length);

/* Writes the text out, and empties it. */
void output_text(struct text *text);

/*
 * Writes `count` items in order.  format() appends items first to last-1 to a text, and is called
 * from several threads.  `weight` is roughly the numbers in an item; it sizes the pieces.
 */
void output_items(size_t count, size_t weight,
                  void (*format)(void *context, size_t first, size_t last, struct text *text),
                  void *context);

#define EXACT_DIGITS ((struct digits){-1, 0})

/* There are `kinds` of digits: one for all the columns, or one for each. */
void output_matrix(const double *x, size_t rows, size_t columns, const struct digits *digits,
                   size_t kinds);

/* Flushes standard output, and fails if anything written to it was lost. */
void output_flush(void);
