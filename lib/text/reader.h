/* The state of a reader, which reader.c, batches.c and rows.c share. */
#pragma once

#include "text/private.h"

#define FAULT_SYMBOL FAULT_OWN
#define FAULT_TIME (FAULT_OWN + 1)

/* The arrays of a batch, with room to spare.  Those not in use are NULL. */
struct parsed {
	struct rows rows;
	uint32_t *blanks, *line, *key; /* lines are counted from the reader's first_line */
	double *extra[EXTRAS];
	struct field *stamp, *kept, *key_parts;
	char *text; /* a copy of the lines, for those fields to point into */
	size_t room, text_room;
};

/* What a piece has made. */
struct yield {
	size_t rows;
	uint32_t blanks; /* since its last row */
	unsigned orders;
	const char *no_symbol, *no_time; /* the first field that deserves each notice */
};

struct reader {
	struct scanner scanner;
	struct plan first, later, *plan; /* the present file's is one of the two */
	struct facts *facts;             /* of the first file; it owns their names */
	char **kept_name;
	bool dense;  /* every field is a value that stays in its place */
	bool dated;  /* the clock is dates */
	bool parted; /* or hours, minutes and perhaps seconds, each in a field of its own */

	struct sequences *sequences;
	struct words keys;
	/* of a key that is to be numbered; a later file may be the first to have one */
	size_t key_parts;
	struct date_votes votes;
	unsigned orders;
	bool told_of_symbol, told_of_time;

	uint8_t opens; /* the marks due to the next row */
	bool touching; /* no blank line has come since the last row */

	struct parsed now, spare; /* this batch, and one that may still be in use */
	size_t first_line, settled_at;
	struct yield yield[WINDOW_PIECES];
};

/* Fills the rows of piece i.  It runs beside other pieces, so it neither prints nor fails. */
void parse_piece(void *self, size_t i, struct piece *piece);

/* Parses what is at hand; false if that made no batch. */
bool parse_batch(struct reader *reader);

void parsed_free(const struct reader *reader, struct parsed *parsed);

/* Says so if the order of day and month was a guess that matters. */
void tell_of_dates(const struct reader *reader);
