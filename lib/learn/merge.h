/* Taking neurons away where they are wasted. */
#pragma once

#include "learn/cut.h"

/*
 * A new model after a round of merges: up to `allowed` of those that pay, and towards making
 * `needed`, the cheapest whether they pay or not.  NULL if there are none.
 */
struct model *merge_some(const struct path *path, struct prices prices, size_t needed,
                         size_t allowed);
