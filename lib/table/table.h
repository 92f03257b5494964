/* A table of cells that keep their spelling: what matfmt works on. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "text/text.h"

enum cell_kind {
	CELL_PLAIN,  /* a short number that needs no quoting anywhere */
	CELL_NUMBER, /* any other */
	CELL_MISSING,
	CELL_WORD,
};

enum { CELL_ROOM = 14 };

/* Most cells are short enough to hold their text; the others hold a pointer to a string. */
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

/* Cells whose strings the table must free. */
struct slab {
	struct cell *cell;
	size_t count;
	bool pointers; /* some of them may hold one */
};

/* The whole of a table, or as much of it as has arrived.  Zeroed, it is empty. */
struct table {
	size_t rows, columns; /* as stored, before any transposition */
	struct cell **row;
	bool headed;     /* the first row is names */
	bool row_names;  /* the first column is */
	bool transposed; /* it is to be read by columns */

	struct aside *aside;
	struct slab *slab;
	struct arena *arena; /* where its cells lie */
	size_t asides, slabs, row_room, aside_room, slab_room;
};

struct cell cell_of(const char *text, size_t length, enum cell_kind kind);
struct cell cell_of_number(double value, struct digits digits);
struct cell cell_copy(const struct cell *cell);
void cell_free(struct cell *cell);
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

/* Each takes over what it is given.  A slab's rows still have to be added. */
void table_add_row(struct table *table, struct cell *row);
void table_add_aside(struct table *table, char *text);
void table_add_slab(struct table *table, struct slab slab);

/* Moves the rows and asides of `part` to the end of `table`. */
void table_append(struct table *table, struct table *part);

void table_transpose(struct table *table);
void table_free(struct table *table);
