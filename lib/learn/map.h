/* The default rule on a grid that the user asked for: every neuron stays, and in order. */
#pragma once

#include "learn/search.h"

/* A model like `blank` on the grid: ordered by equations 4 to 7, then settled while it stays so. */
struct model *map_order(const struct model *blank, const struct grid *grid, struct search *search);

/* Takes a map.  If moving neurons makes it the very chain behind the data, moves them. */
struct model *map_mend(struct model *model, struct search *search);
