/* Chains of symbols, which are counted exactly. */
#pragma once

#include "model/model.h"

/* A model of these symbols with no evidence yet. */
struct model *symbols_model(const struct words *words, const struct columns *columns, size_t lag);

/*
 * Counts `batch` and all that follows it.  The states are in sorted order; but when `adding` to a
 * model they are in the dictionary's, and a lone first word is not taken for a header.
 */
struct model *symbols_count(struct reader *reader, struct batch batch, const struct reading *how,
                            size_t lag);
