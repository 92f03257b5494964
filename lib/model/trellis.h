/* Running a net over rows, and reading states off the result.  A zeroed trellis is empty. */
#pragma once

#include "base/random.h"
#include "kernel/kernel.h"

typedef uint16_t label; /* a state's number */

enum { NO_STATE = UINT16_MAX };

/* How many rows to emit at a time, to stay in the cache. */
size_t trellis_tile(const struct net *net);

/* Fills a trellis with the rows' densities. */
void trellis_emit(struct trellis *emitted, const struct net *net, struct rows rows);

/* The same for rows whose states are known.  One with NO_STATE is taken as a stray. */
void trellis_clamp(struct trellis *emitted, const struct net *net, struct rows rows,
                   const label *states);

/* Appends emitted rows, with their activations: over all paths, or along the best. */
void trellis_forward(struct trellis *trellis, const struct net *net, const struct trellis *emitted,
                     bool best);

/* Forgets the first rows. */
void trellis_drop(struct trellis *trellis, size_t rows);

/*
 * The state at row t that leads to `next` at the row after, or ends the path if that is NO_STATE.
 * It is drawn by its chance or, with no generator, is the likeliest.
 */
label trellis_before(const struct trellis *trellis, const struct net *net, size_t t, label next,
                     struct random *random);

/* A whole path, likewise. */
void trellis_path(const struct trellis *trellis, const struct net *net, struct random *random,
                  label *path);

void trellis_free(struct trellis *trellis);
