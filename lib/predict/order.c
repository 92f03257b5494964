/* Lines that are made out of turn, printed in the order of the input. */
#include "predict/private.h"

enum { IN_MEMORY = 8 << 20 }; /* bytes of lines that wait; the rest go to a file */

/* The text of one row or more; a length of 0 means that it is still to come. */
struct piece {
	size_t serial, start, length;
};

struct order {
	/* The rows since the last flush, from this serial on. */
	size_t first, count, room;
	struct piece *fresh;
	struct text text;

	/* Earlier ones, from the first that is still to come. */
	size_t printed, waiting, waiting_room;
	struct piece *piece;
	struct spool spool;
};

struct order *
order_new(size_t first)
{
	struct order *o = NEW(1, struct order);

	o->first = first;
	o->spool.room = IN_MEMORY;
	return o;
}

void
order_free(struct order *o)
{
	spool_free(&o->spool);
	FREE(o->fresh, o->text.bytes, o->piece, o);
}

static int
by_serial(const void *serial, const void *piece)
{
	const size_t a = *(const size_t *)serial, b = ((const struct piece *)piece)->serial;

	return (a > b) - (a < b);
}

static void
extend(struct order *o, size_t rows)
{
	RESERVE(o->fresh, o->room, rows - o->first);
	for (; o->first + o->count < rows; o->count++)
		o->fresh[o->count].length = 0;
}

void
order_add(struct order *o, size_t serial, struct text *line)
{
	if (serial >= o->first) {
		extend(o, serial + 1);
		o->fresh[serial - o->first] = (struct piece){serial, o->text.length, line->length};
		text_add(&o->text, line->bytes, line->length);
	} else {
		struct piece *piece =
		    bsearch(&serial, o->piece, o->waiting, sizeof *piece, by_serial);

		*piece = (struct piece){serial, o->spool.size, line->length};
		spool_add(&o->spool, line->bytes, line->length);
	}
	line->length = 0;
}

/* Adds a piece after the others: its text is printed unless one of them is still to come. */
static void
append(struct order *o, size_t serial, struct text *text)
{
	if (text->length && !o->waiting) {
		output_text(text);
		return;
	}
	RESERVE(o->piece, o->waiting_room, o->waiting + 1);
	o->piece[o->waiting++] = (struct piece){serial, o->spool.size, text->length};
	if (text->length)
		spool_add(&o->spool, text->bytes, text->length);
	text->length = 0;
}

/* Prints the waiting pieces that can be.  Once that is half of them, the rest start a new spool. */
static void
print_waiting(struct order *o, struct text *text)
{
	for (; o->printed < o->waiting && o->piece[o->printed].length; o->printed++) {
		const struct piece piece = o->piece[o->printed];

		output_text(&(struct text){(char *)spool_read(&o->spool, piece.start, piece.length,
		                                              text_room(text, piece.length)),
		                           piece.length, 0});
	}
	if (!o->printed || 2 * o->printed < o->waiting)
		return;
	struct spool spool = {.room = IN_MEMORY};
	for (size_t i = o->printed; i < o->waiting; i++) {
		const struct piece piece = o->piece[i];

		o->piece[i - o->printed] = (struct piece){piece.serial, spool.size, piece.length};
		if (piece.length)
			spool_add(&spool,
			          spool_read(&o->spool, piece.start, piece.length,
			                     text_room(text, piece.length)),
			          piece.length);
	}
	spool_free(&o->spool);
	o->spool = spool;
	o->waiting -= o->printed;
	o->printed = 0;
}

void
order_flush(struct order *o, size_t rows)
{
	struct text text = {0};

	print_waiting(o, &text);
	extend(o, rows);
	for (size_t i = 0; i < o->count; i++) {
		const struct piece line = o->fresh[i];

		if (line.length)
			text_add(&text, o->text.bytes + line.start, line.length);
		if (!line.length || i + 1 == o->count || !o->fresh[i + 1].length)
			append(o, o->first + i, &text);
	}
	o->first = rows;
	o->count = o->text.length = 0;
	free(text.bytes);
}
