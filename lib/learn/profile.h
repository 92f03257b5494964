/* What each column is like: its centre, its scale and how finely it is measured. */
#pragma once

#include "base/rows.h"
#include "model/model.h"

struct profile;

/*
 * A profile, to be freed with free().  Sets the model's origin, scale and floor.  `step` is a
 * difference known to occur in each column.
 */
struct profile *profile_new(struct rows sample, const double *step, struct model *model);

/*
 * The deviation that a state is given credit for in column j.  A state that shrinks onto one
 * repeated value would have a boundless density, and the search would want nothing else; so its
 * rows count as spread over the interval that the value stands for.
 */
double profile_credit(const struct profile *profile, size_t j, double mean, double deviation);

/* Whether a value of column j is far beyond the others, by the origin and scale that were set. */
bool is_wild(const struct model *model, size_t j, double value);
