/* What follows from a chain's transitions.  Each table is new; times are in steps. */
#pragma once

#include "model/model.h"
#include "report/matrix.h"

struct table class_table(const struct model *model); /* n x 3: class, closed, period */
struct table stationary(const struct model *model);  /* closed classes x n */
struct table entropy(const struct model *model);     /* closed classes x 1, in bits per step */
struct table absorption(const struct model *model);  /* n x closed classes */
struct table dwell(const struct model *model);       /* n x 1 */
struct table passage(const struct model *model);     /* n x n */

/* n x 1: the chance of reaching a target before any source. */
struct table committor(const struct model *model, const bool *source, const bool *target);

/* A new array of each state's share of the visits or, in a chain, of the long run from I. */
double *occupancy(const struct model *model);
