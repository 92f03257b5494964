/* Fits neurons that look back: whose mean is linear in earlier rows. */
#pragma once

#include "em/em.h"

/*
 * A model like `blank` with `count` states, each owning as many neurons as predict its rows best.
 * Row t is in states[t], which may be NO_STATE; NULL puts all rows in state 0.  The rows are in
 * time order, with their lag dealt out.  A pass of em_step() then brings in the rest of a store.
 */
struct model *learn_lookback(const struct model *blank, struct rows rows, const label *states,
                             size_t count);
