/* The one parallel loop. */
#pragma once

#include <stddef.h>

/* The most threads to use: -j.  Zero means the cores available. */
extern size_t jobs;

/*
 * Calls task(context, i) for each i below count, in any order, and returns when all are done.
 * Callers cut work into pieces that do not depend on the number of threads and combine the
 * results in order, so that -j cannot change an answer.  A loop inside a task runs in its thread.
 */
void parallel(size_t count, void (*task)(void *context, size_t i), void *context);
