/* The plane in which a model is drawn, whatever its number of columns. */
#pragma once

#include "base/base.h"
#include "report/report.h"

#define GOLDEN_ANGLE 2.399963 /* its multiples spread evenly round a circle */

enum view_kind {
	VIEW_COLUMNS,   /* the two columns that vary */
	VIEW_PRINCIPAL, /* of more, the principal plane of the states in scaled units */
	VIEW_NEXT,      /* of one, its value against the next value */
	VIEW_RING,      /* symbols have no place, so they go round a circle */
};

struct view {
	enum view_kind kind;
	size_t d, column[2];
	double *centre, *axis; /* d and 2 x d: a coordinate is axis . (x - centre) */
	pair low, span;        /* what is shown, which points measure from 0 to 1 */
};

/* A view that holds the states and recent inputs of all the report's models. */
struct view view_of(const struct report *report);
void view_free(struct view *view);

pair view_state(const struct view *view, const struct model *model, size_t i);

/* A recent input's point; NaN if it has none. */
pair view_recent(const struct view *view, const struct model *model, size_t t);

/* The covariance of two of a state's coordinates, each column's deviation at least its floor. */
double view_covariance(const struct view *view, const struct model *model, size_t i, size_t a,
                       size_t b);
