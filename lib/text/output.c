/* Standard output. */
#include "text/text.h"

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

struct printing {
	const double *x;
	size_t columns, kinds;
	const struct digits *digits;
};

static void
format_rows(void *context, size_t first, size_t last, struct text *text)
{
	const struct printing *p = context;

	for (size_t i = first; i < last; i++)
		for (size_t j = 0; j < p->columns; j++) {
			const struct digits digits = p->digits[p->kinds > 1 ? j : 0];
			const double x = p->x[i * p->columns + j];
			char *to = text_room(text, NUMBER_ROOM + 1);

			to = digits.significant ? number_print(to, x, digits) : number_exact(to, x);
			*to++ = j + 1 < p->columns ? ' ' : '\n';
			text_end(text, to);
		}
}

void
output_matrix(const double *x, size_t rows, size_t columns, const struct digits *digits,
              size_t kinds)
{
	output_items(rows, columns, format_rows, &(struct printing){x, columns, kinds, digits});
}

void
output_flush(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail("standard output:");
}
