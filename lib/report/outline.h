/* The regions of a picture of pixels, as polygons: smooth at any size, and a short script. */
#pragma once

#include "base/base.h"

/*
 * Calls found() with the outer edge of each region of one colour in a side x side picture, in units
 * of its width.  A region comes before any that lie inside it, so they can be painted in turn.
 */
void outline_regions(const size_t *colour, size_t side,
                     void (*found)(void *context, size_t colour, const pair *corner, size_t count),
                     void *context);
