/* Files to tables, by the reader's layout and fields.  Each block of a chain is a table. */
#pragma once

#include "table/table.h"

struct loading {
	const char *list;  /* -c, or NULL */
	const char *block; /* -b, or NULL */
	bool bare_too;     /* a file with no blocks stands for that block */
	int decimals;      /* to round numbers to, or -1 */
	bool computing;    /* columns of numbers must hold nothing else */
	bool finite;       /* not even inf */
	bool live;         /* give rows as they come, not whole tables */
	bool comments;     /* keep them; those of a chain are kept anyway */
	bool named;        /* names in a comment make a header */
};

struct loader;

/* Reads the files in turn; none, or "-", is standard input.  Any fault in them is fatal. */
struct loader *loader_open(char *const *paths, size_t count, const struct loading *how);

/* Fills an empty table; false at the end. */
bool loader_next(struct loader *loader, struct table *table);

void loader_close(struct loader *loader);
