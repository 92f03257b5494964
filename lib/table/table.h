/* A table of cells that keep their spelling: what matfmt works on. */
#pragma once

#include "text/text.h"

enum cell_kind {
	CELL_PLAIN,  /* a short number that needs no quoting anywhere */
	CELL_NUMBER, /* any other */
	CELL_MISSING,
	CELL_WORD,
};

enum { CELL_ROOM = 14 };

/* Most cells are short enough to hold their text; the others point into their table. */
struct cell {
	char bytes[CELL_ROOM];
	uint8_t length; /* UINT8_MAX for a pointer */
	uint8_t kind;
};

/* A line that is not a row. */
struct aside {
	size_t row; /* that it comes before */
	char *text; /* a comment, or NULL for a blank line */
};

/* The whole of a table, or as much of it as has arrived.  Zeroed, it is empty. */
struct table {
	size_t rows, columns; /* as stored, before any transposition */
	struct cell **row;
	bool headed;     /* the first row is names */
	bool row_names;  /* the first column is */
	bool transposed; /* it is to be read by columns */

	struct aside *aside;
	struct arena *arena; /* where its cells and their longer texts lie */
	size_t asides, row_room, aside_room;
};

struct cell cell_of(struct table *owner, struct field text, enum cell_kind kind);
struct cell cell_of_number(struct table *owner, double value, struct digits digits);
struct field cell_field(const struct cell *cell);
double cell_value(const struct cell *cell); /* NaN unless it is a number */

static inline size_t
table_height(const struct table *table)
{
	return table->transposed ? table->columns : table->rows;
}

static inline size_t
table_width(const struct table *table)
{
	return table->transposed ? table->rows : table->columns;
}

static inline const struct cell *
table_cell(const struct table *table, size_t i, size_t j)
{
	return table->transposed ? &table->row[j][i] : &table->row[i][j];
}

/* Room for so many cells, unset, which lasts as long as the table. */
struct cell *table_room(struct table *table, size_t count);

/* The table takes over the text. */
void table_add_row(struct table *table, struct cell *row);
void table_add_aside(struct table *table, char *text);

/* Moves the rows, asides and memory of `part` to the end of `table`. */
void table_append(struct table *table, struct table *part);

void table_transpose(struct table *table);
void table_free(struct table *table);

/* Files to tables, by the reader's layout and fields.  Each block of a chain is a table. */

struct loading {
	struct reading rows; /* the row options; any but -c and --missing groups the rows */
	const char *block;   /* -b, or NULL */
	bool bare_too;       /* a file with no blocks stands for that block */
	int decimals;        /* to round numbers to, or -1 */
	bool computing;      /* columns of numbers must hold nothing else */
	bool finite;         /* not even inf */
	bool live;           /* give rows as they come, not whole tables */
	bool comments;       /* keep them; those of a chain are kept anyway */
	bool portable;       /* spell 1D3 as 1E3, which other programs read */
	bool named;          /* names in a comment make a header */
};

struct loader;

/* Reads the files in turn; none, or "-", is standard input.  Any fault in them is fatal. */
struct loader *loader_open(char *const *paths, size_t count, const struct loading *how);

/* Fills an empty table; false at the end. */
bool loader_next(struct loader *loader, struct table *table);

void loader_close(struct loader *loader);

/* What matfmt works out from the numbers of a table.  Words and missing values stay as they are. */

enum scaling { SCALE_SUM, SCALE_RANGE, SCALE_Z };

/* Rescales each row, or each column.  One with no sum, range or deviation is not divided. */
void table_normalise(struct table *table, enum scaling scaling, bool by_rows, struct digits digits);

/* What embedding carries from one stretch of a table to the next. */
struct embedding {
	size_t depth, columns;
	struct table past; /* as one row, those that the next may need, latest first */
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

/* Tables to standard output. */

/* The first three need no widths, so a table may be printed in stretches. */
enum form { FORM_PLAIN, FORM_CSV, FORM_TSV, FORM_MARKDOWN, FORM_LATEX, FORM_HEAT, FORM_ALIGNED };

void table_write(const struct table *table, enum form form);
