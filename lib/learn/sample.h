/* The bounded sample that the search runs on: stretches spread over the whole input. */
#pragma once

#include "learn/store.h"

/*
 * A sample of about so many rows, or all, with room for `spare` more.  Any first part of it is
 * spread out too.  It stays in memory, and its lag is dealt out already.
 */
struct store *sample_new(const struct store *store, size_t rows, size_t spare);

/* Adds rows as a stretch of their own. */
void sample_add(struct store *sample, struct rows rows);

/* All of its rows, in place. */
struct rows sample_rows(const struct store *sample);

/* Moves a vector to row t, in the columns that have a value there. */
void sample_place(const struct store *sample, size_t t, double *vector);

/* The squared distance between two rows by the values that both have, each in its scale. */
double sample_distance(const struct store *sample, size_t t, size_t u, const double *scale);
