/* Rows of numbers in time order: what the reader yields and the kernels take. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum mark {
	ROW_OPENS = 1,  /* the first row of a sequence */
	ROW_FILE = 2,   /* and of a file */
	ROW_CUT = 4,    /* inside a sequence, but the row before it is not at hand */
	ROW_MARGIN = 8, /* context for its neighbours: not to be counted */
	ROW_BREAK = ROW_OPENS | ROW_CUT,
};

struct rows {
	size_t count, d;
	double *x;     /* count x d; NaN is a missing value */
	uint8_t *mark; /* a set of enum mark for each row */
};

/* Up to `most` of the rows, from the given one on. */
static inline struct rows
rows_from(struct rows rows, size_t first, size_t most)
{
	const size_t count = rows.count - first < most ? rows.count - first : most;

	return (struct rows){count, rows.d, rows.x + first * rows.d, rows.mark + first};
}

/* The next row after t that opens a sequence, or the count. */
static inline size_t
rows_sequence_end(struct rows rows, size_t t)
{
	static const uint8_t unmarked[32];

	for (t++; t + sizeof unmarked <= rows.count &&
	          !memcmp(rows.mark + t, unmarked, sizeof unmarked);)
		t += sizeof unmarked;
	while (t < rows.count && !(rows.mark[t] & ROW_OPENS))
		t++;
	return t;
}
