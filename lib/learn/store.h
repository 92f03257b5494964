/* The training rows, kept for the passes over them. */
#pragma once

#include <stdbool.h>

#include "base/rows.h"
#include "base/spool.h"

struct store {
	size_t rows, width; /* as stored */
	size_t d, *keep;    /* the columns in use, and where each is stored */
	size_t lag;
	struct spool values, marks;
};

/* Room for a stretch of rows.  Zeroed, it is empty. */
struct tray {
	double *stored, *x;
	uint8_t *stored_mark, *mark;
	size_t room, values;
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
                       struct tray *tray);

void tray_free(struct tray *tray);
