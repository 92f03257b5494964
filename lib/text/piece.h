/* Inside the reader: its state, and the parsing of one piece of the lines at hand into rows. */
#pragma once

#include "text/columns.h"

enum fault { FAULT_NONE, FAULT_SHAPE, FAULT_NUMBER, FAULT_SYMBOL, FAULT_DATE };

struct piece {
	struct span span;     /* what is left of it */
	size_t row, line;     /* where it starts in the batch */
	size_t rows, lines;   /* taken so far */
	uint32_t blanks;      /* since its last row */
	const char *doubtful; /* the first line that deserves a notice */
	bool untidy;          /* a row was more than plain numbers, so others will be */
	struct text scratch;
	enum fault fault; /* of the line that it stopped at */
	size_t index;
	struct field field;
};

/* A batch, with room to spare. */
struct parsed {
	struct rows rows;
	uint32_t *blanks, *lines; /* the latter counted from the reader's first_line */
	size_t room;
};

struct reader {
	char *const *paths;
	size_t paths_left;
	struct reading how;
	struct choice choice; /* of the first file with rows */

	/* Of the present file. */
	struct window input;
	struct layout layout;
	size_t *column; /* for each field, its place in a row, or NOWHERE */
	char *header;   /* its line, which ends a sequence if it comes again */
	bool dense;     /* every field is a number that stays in its place */
	bool dated;     /* the first field is a date, and not in use */
	bool settled, alone, warned;

	uint8_t opens; /* the marks due to the next row */
	bool touching; /* no blank line has come since the last row */

	struct parsed now, spare; /* this batch, and one that may still be in use */
	size_t first_line;
	struct piece piece[WINDOW_PIECES];
};

/* Safe beside others: it neither prints nor fails. */
void piece_parse(struct reader *reader, size_t i);
