/* Lines to rows of cells. */
#pragma once

#include "table/load.h"
#include "text/private.h"

/* How the lines of one table become cells. */
struct plan {
	struct loading how;
	struct layout layout;
	enum content *content; /* of each field */
	size_t *field, count;  /* the fields to keep, in order; NULL for all */
	bool in_block;         /* no heading can come */
};

enum stop { STOP_NONE, STOP_HEADING, STOP_SHAPE, STOP_NUMBER };

/* A stretch of lines, and what came of it. */
struct part {
	struct span span; /* what is left of it */
	size_t lines;     /* taken */
	struct cell *room;
	struct table table;
	enum stop stop; /* why the next line was not */
	size_t index;
	struct field field;
};

/* The name of the block of a chain or model that the line opens, or NULL. */
const char *heading_of(const char *line);

/* Adds a blank line or a comment to a table, or a title as a comment. */
void add_aside(struct table *table, const char *line, bool comments);

/* Its cells will lie in the table that it is to join. */
struct part part_new(struct span span, const struct plan *plan, struct table *table);
void part_split(struct part *part, const struct plan *plan);
