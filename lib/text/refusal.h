/* A line that does not fit the layout: it may settle the decimal mark, or else it is refused. */
#pragma once

#include "text/layout.h"

/* Settles the decimal mark by a number in the input's first line, or fails if it is in doubt. */
void layout_settle_point(struct layout *layout, struct window *input, struct field number,
                         bool live);

/* Each refuses the line at an offset: for its count of fields, or for a field of it. */
_Noreturn void layout_refuse_row(const struct layout *layout, const struct window *input,
                                 size_t at);
_Noreturn void layout_refuse_number(const struct layout *layout, const struct window *input,
                                    size_t at, size_t index, struct field field);
