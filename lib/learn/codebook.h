/* Models made at a stroke, like `blank` but with some of the sample's rows as their states. */
#pragma once

#include "learn/pass.h"

/* For data without noise: a state for each distinct row.  NULL if there are more than `most`. */
struct model *codebook_exact(const struct model *blank, struct pass pass, size_t most);

/* Up to `most` states, scattered so that every cluster of rows is likely to have one. */
struct model *codebook_scattered(const struct model *blank, struct pass pass, size_t most,
                                 struct random *random);
