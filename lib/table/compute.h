/* What matfmt works out from the numbers of a table.  Words and missing values stay as they are. */
#pragma once

#include "table/load.h"

enum scaling { SCALE_SUM, SCALE_RANGE, SCALE_Z };

/* Rescales each row, or each column.  One with no sum, range or deviation is not divided. */
void table_normalise(struct table *table, enum scaling scaling, bool by_rows, struct digits digits);

/* What embedding carries from one stretch of a table to the next. */
struct embedding {
	size_t depth;
	struct table past; /* the rows that the next may need, latest first */
};

/* Follows each row by the depth - 1 before it.  A row with fewer in its sequence is dropped. */
void table_embed(struct table *table, struct embedding *embedding);

struct difference {
	double largest;
	bool exceeds;
};

/*
 * Takes in the differences between two tables, headers and row names aside.  Unequal words, or a
 * value missing from one alone, differ infinitely.  Fails if the shapes differ.
 */
void table_compare(const struct table *ours, const struct table *theirs, const char *name,
                   double tolerance, struct difference *difference);
