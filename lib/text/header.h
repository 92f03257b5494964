/* The names of the fields: from a header line, or failing that from a comment. */
#pragma once

#include "text/layout.h"

/*
 * Completes a layout from the `count` lines above its first row, given a typical row.  If they are
 * `known` to be a header, no second opinion is sought.
 */
void header_find(struct layout *layout, struct window *input, const struct shape *above,
                 size_t count, const struct shape *row, bool known);
