/* The four ways to begin splitting a state. */
#pragma once

#include "base/random.h"
#include "kernel/kernel.h"

/*
 * Gives each row's chance of being in the second half, a lane for each way: along the main axis,
 * along the most two-humped column, by what comes before and after, and outliers against the rest.
 * The halves must be alike so far, and so hold the rows' mean.
 */
void split_starts(const struct halves *halves, struct random *random, vec *chance);
