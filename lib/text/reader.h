/* The one reader: files as people save them, to batches of rows.  See thsom-sequence(5). */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/base.h"
#include "text/words.h"

/* Which fields of a file are in use.  A model records this, to read other files alike. */
struct columns {
	size_t fields; /* in a row of the file; 0 if not known, as for a hand-written chain */
	size_t count;  /* in use */
	size_t *field; /* where each stands, from 0; NULL if fields is 0 */
	char **name;   /* what each is called, or NULL if the file has no header */
};

struct columns columns_copy(const struct columns *columns);
void columns_free(struct columns *columns);

enum { MANY_TICKS = 9 }; /* the steps in one direction that make a column a clock */

enum symbols {
	SYMBOLS_NEVER,
	SYMBOLS_IF_WORDS, /* if what is to be read is one column of words */
	SYMBOLS_ALWAYS,
};

struct reading {
	const char *list; /* -c, or NULL */
	bool join;        /* --join */

	/*
	 * The columns a model was trained on, or NULL to take every column of numbers.  Without a
	 * list, a file must have them by name, or the same layout, or those columns alone.
	 */
	const struct columns *like;

	/* Symbols are read as their numbers in `words`, which grows unless it is `closed`. */
	enum symbols symbols;
	struct words *words;
	bool closed; /* a word not there is read as words->count */
};

struct batch {
	struct rows rows;

	/*
	 * The blank lines before each row and, in one entry more, after the last.  The join between
	 * two files counts as one, unless there are some already.  All zero under --join, but for
	 * that join.
	 */
	const uint32_t *blanks;
};

struct reader;

/* Reads the files in turn; none, or "-", is standard input.  Any fault in them is fatal. */
struct reader *reader_open(char *const *paths, size_t count, const struct reading *how);

/* Reads text in memory, which begins at the given line of the named file. */
struct reader *reader_open_text(const char *name, size_t line, const char *text, size_t length,
                                const struct reading *how);

/*
 * The next rows, valid until the next call; false at the end.  A batch is a few megabytes at most.
 * It holds whatever has arrived, which may be blank lines alone: the reader waits only when it has
 * nothing to give, and flushes standard output first.
 */
bool reader_next(struct reader *reader, struct batch *batch);

/*
 * Leaves the work on the last batch to the next reader_next(), which does it on one thread while
 * the others parse, or before it waits.  The batch stays valid until then, but for reader_line().
 */
void reader_defer(struct reader *reader, void (*run)(void *context), void *context);

/* These hold from the first row on. */
const struct columns *reader_columns(const struct reader *reader);
bool reader_has_symbols(const struct reader *reader);
const char *reader_left_out(const struct reader *reader); /* "1 (date), 6 (weather)", or "" */

/* The file of the last batch, and the line of one of its rows: for messages. */
const char *reader_file(const struct reader *reader);
size_t reader_line(const struct reader *reader, size_t row);

void reader_close(struct reader *reader);
