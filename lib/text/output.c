#include "text/output.h"

#include <stdio.h>
#include <string.h>

#include "base/message.h"
#include "base/parallel.h"

enum { PIECES = 16, PIECE_WEIGHT = 16384 };

struct round {
	void (*format)(void *, size_t, size_t, struct text *);
	void *context;
	size_t first, count, step;
};

static struct text pieces[PIECES]; /* kept, as fresh pages cost more than the formatting */

void
text_add(struct text *text, const char *bytes, size_t length)
{
	memcpy(text_room(text, length + 1), bytes, length);
	text->length += length;
}

void
output_text(struct text *text)
{
	if (text->length && !fwrite(text->bytes, text->length, 1, stdout))
		fail("standard output:");
	text->length = 0;
}

static void
format_piece(void *context, size_t i)
{
	const struct round *round = context;
	const size_t first = round->first + i * round->step;
	struct text text = {pieces[i].bytes, 0, pieces[i].room}; /* off the shared cache line */

	round->format(round->context, first, MIN(first + round->step, round->count), &text);
	pieces[i] = text;
}

void
output_items(size_t count, size_t weight, void (*format)(void *, size_t, size_t, struct text *),
             void *context)
{
	struct round round = {format, context, 0, count, MAX(PIECE_WEIGHT / MAX(weight, 1), 1)};

	for (; round.first < count; round.first += PIECES * round.step) {
		const size_t used = MIN((count - round.first - 1) / round.step + 1, PIECES);

		parallel(used, format_piece, &round);
		for (size_t i = 0; i < used; i++)
			output_text(&pieces[i]);
	}
}

void
output_flush(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail("standard output:");
}
