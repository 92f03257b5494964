/* What follows from a chain's transitions.  Each matrix is new; times are in steps. */
#pragma once

#include "base/base.h"
#include "model/model.h"

struct matrix class_list(const struct model *model); /* n x 3: class, closed, period */
struct matrix stationary(const struct model *model); /* closed classes x n */
struct matrix entropy(const struct model *model);    /* closed classes x 1, in bits per step */
struct matrix absorption(const struct model *model); /* n x closed classes */
struct matrix dwell(const struct model *model);      /* n x 1 */
struct matrix passage(const struct model *model);    /* n x n */

/* n x 1: the chance of reaching a target before any source. */
struct matrix committor(const struct model *model, const bool *source, const bool *target);

/* A new array of each state's share of the visits or, in a chain, of the long run from I. */
double *occupancy(const struct model *model);
