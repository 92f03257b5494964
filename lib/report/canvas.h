/* A gnuplot script of square panels.  Points run from 0 to 1 across the view. */
#pragma once

#include <math.h>

#include "report/view.h"

struct canvas {
	const struct model *model;
	struct view view;
	size_t across; /* panels in a row */
};

/* Starts the script, with its subject as a comment.  The canvas takes over the view. */
struct canvas canvas_open(const struct model *model, struct view view, size_t panels,
                          const char *subject);
void canvas_close(struct canvas *canvas);

/* Draws what has been set since the last panel. */
void canvas_end_panel(void);

/* Prints text, then a point in the data's units. */
void canvas_point(const struct canvas *canvas, const char *text, pair point);

/* Starts a polygon; the caller ends the line with its style. */
void canvas_polygon(const struct canvas *canvas, const pair *corner, size_t count);

/* Writes a state's name at a point, small enough for a circle of this radius. */
void canvas_label(const struct canvas *canvas, size_t state, pair point, double radius, bool white);

/* A grey as gnuplot takes it: 0 is white and 1 black. */
static inline unsigned
grey(double darkness)
{
	return 0x10101 * (unsigned)(255 * (1 - MIN(MAX(darkness, 0), 1)));
}

static inline double
length_of(pair p)
{
	return sqrt(p[0] * p[0] + p[1] * p[1]);
}
