/* Reads the training input into a store, and decides which of its columns to learn from. */
#pragma once

#include "learn/store.h"
#include "text/reader.h"

struct input {
	struct store *store; /* NULL if there were no rows */
	struct columns columns;
	double *step; /* for each column, the first change in its value; 0 if it has none */
};

/* What the rows so far amount to. */
struct census {
	size_t rows, sequences;
	size_t length, longest; /* of the current sequence, and of any */
};

void census_add(struct census *census, struct rows rows);

/*
 * Says what was left out and how many sequences there were.  Unless the rows are only `adding` to
 * a model, refuses input that has no transition in it.
 */
void census_report(const struct census *census, const struct reader *reader,
                   const char *also_left_out, size_t lag, bool adding);

/*
 * Takes `batch` and all that follows it.  Columns with no values are left out, and so is a leading
 * clock, unless the columns were chosen by the user or a model.
 */
struct input input_load(struct reader *reader, struct batch batch, const struct reading *how,
                        size_t lag);

void input_free(struct input *input);
