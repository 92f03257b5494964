/* The training input: its rows in time order, kept in bounded memory, and samples of them. */
#pragma once

#include "base/base.h"
#include "text/text.h"

/* The training rows, kept for the passes over them. */

struct store {
	size_t rows, width; /* as stored */
	size_t d, *keep;    /* the columns in use, and where each is stored */
	size_t lag;
	struct spool values, marks;
	struct spool labels; /* a number or NaN for each row, if the reading asked for them */
	double sentinel[4];  /* values that are read back as missing */
	size_t sentinels;
};

/* Room for a stretch of rows.  Zeroed, it is empty. */
struct row_buffer {
	double *stored, *x, *extended;
	uint8_t *stored_mark, *mark;
	size_t room, values, extended_room;
};

/* All columns are in use at first.  The first `memory` bytes of values stay in memory. */
struct store *store_new(size_t width, size_t lag, size_t memory);
void store_add(struct store *store, struct rows rows);
void store_free(struct store *store);

/*
 * Rows first to end-1, with up to `margin` rows of the same sequence on each side, marked as such.
 * With a lag of K, each sequence is dealt out into K, so that neighbours are always one step apart.
 */
struct rows store_read(const struct store *store, size_t first, size_t end, size_t margin,
                       struct row_buffer *buffer);

/*
 * Views of the same rows with one value each: the stored column at *place, or another spool's, both
 * in the order of storing; and the labels, in the order of store_read().
 */
struct store store_column(const struct store *store, const size_t *place);
struct store store_beside(const struct store *store, struct spool values);
struct store store_labels(const struct store *store);

/* A view that gives the rows as they were stored, whatever the lag. */
static inline struct store
store_in_order(const struct store *store)
{
	struct store view = *store;

	view.lag = 1;
	return view;
}

void row_buffer_free(struct row_buffer *buffer);

/* A pass over a store's rows in the order of storing: for (c = chunks_of(s); chunks_next(&c);) */
struct chunks {
	struct store store; /* setting its rows to 0 ends the pass */
	size_t size, first; /* of the present chunk */
	struct rows rows;
	struct row_buffer buffer;
};

/* They are of a size that suits `whole`, so that views of it keep in step. */
struct chunks chunks_of(struct store view, const struct store *whole);
bool chunks_next(struct chunks *chunks);

/* Reads the training input into a store, and decides which of its columns to learn from. */

struct input {
	struct store *store;        /* NULL if there were no rows */
	const struct store *labels; /* of its rows, under --label */
	struct columns columns;
	double *step; /* for each column, the range of its values */
};

/*
 * Takes `batch` and all that follows it, as sequences in time order.  Columns that are empty, tell
 * the time or name the recording are left out, unless they were chosen by the user or a model.
 */
struct input input_load(struct reader *reader, struct batch batch, const struct reading *how,
                        size_t lag);

void input_free(struct input *input);

/* Sorts a store and marks its sequences, given views of its clock, or NULL, and of its keys. */
void order_rows(struct store *store, struct store *time, const struct store *keys, size_t key_count,
                struct timing *timing, const struct reading *how);

/* The bounded sample that the search runs on: stretches spread over the whole input. */

/*
 * A sample of about so many rows, or all, with room for `spare` more.  Any first part of it is
 * spread out too.  It stays in memory, and its lag is dealt out already.
 */
struct store *sample_new(const struct store *store, size_t rows, size_t spare);

/* The same, in stretches of this length. */
struct store *sample_of(const struct store *store, size_t rows, size_t length, size_t spare);

/* A sample of no more rows than the store has, in long stretches from its first row to its last. */
struct store *sample_in_order(const struct store *store, size_t rows);

/* Adds rows as a stretch of their own. */
void sample_add(struct store *sample, struct rows rows);

/* If few rows with values follow one another, drops those without, and says so. */
bool sample_close_gaps(struct store *sample);

/* All of its rows, in place. */
struct rows sample_rows(const struct store *sample);

/* Moves a vector to row t, in the columns that have a value there. */
void sample_place(const struct store *sample, size_t t, double *vector);

/* The squared distance between two rows by the values that both have, each in its scale. */
double sample_distance(const struct store *sample, size_t t, size_t u, const double *scale);
