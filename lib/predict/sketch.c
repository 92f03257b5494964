/*
 * A recording of any length, reduced to what a picture can show.  As in M4 aggregation, each bin of
 * the axis keeps its least and greatest values, here for each colour, so that no spike is lost.
 */
#include "predict/private.h"

struct sketch
sketch_new(size_t colours, size_t traces)
{
	return (struct sketch){.colours = colours,
	                       .traces = traces,
	                       .bin = NEW(BINS, struct bin),
	                       .rows = NEW(BINS * colours, double),
	                       .extent = NEW(BINS * colours * traces, struct extent)};
}

void
sketch_free(struct sketch *s)
{
	FREE(s->bin, s->rows, s->extent);
}

static void
widen(struct extent *e, const struct extent *more)
{
	if (more->values == 0)
		return;
	if (e->values == 0 || more->low.y < e->low.y)
		e->low = more->low;
	if (e->values == 0 || more->high.y > e->high.y)
		e->high = more->high;
	e->values += more->values;
	e->level += more->level;
}

struct extent
sketch_extent(const struct sketch *s, size_t b, size_t colour, size_t trace)
{
	struct extent all = {0};

	for (size_t c = 0; c < s->colours; c++)
		if (c == colour || colour == ANY_COLOUR)
			widen(&all, &s->extent[(b * s->colours + c) * s->traces + trace]);
	return all;
}

static void
join_bins(struct bin *bin, struct bin more)
{
	if (more.rows > 0 && bin->rows > 0)
		*bin = (struct bin){bin->rows + more.rows, MIN(bin->first, more.first),
		                    MAX(bin->last, more.last),
		                    bin->first <= more.first ? bin->opens : more.opens};
	else if (more.rows > 0)
		*bin = more;
}

void
sketch_coarsen(struct sketch *s)
{
	const size_t cells = s->colours * s->traces;

	for (size_t b = 1; b < BINS; b++) {
		join_bins(&s->bin[b / 2], s->bin[b]);
		for (size_t c = 0; c < s->colours; c++)
			s->rows[b / 2 * s->colours + c] += s->rows[b * s->colours + c];
		for (size_t i = 0; i < cells; i++)
			widen(&s->extent[b / 2 * cells + i], &s->extent[b * cells + i]);
		s->bin[b].rows = 0;
		memset(s->rows + b * s->colours, 0, s->colours * sizeof *s->rows);
		memset(s->extent + b * cells, 0, cells * sizeof *s->extent);
	}
	s->width *= 2;
}

/* Moves all to the later half of the bins, to make room before them. */
static void
extend_back(struct sketch *s)
{
	const size_t half = BINS / 2, cells = s->colours * s->traces;

	sketch_coarsen(s);
	memcpy(s->bin + half, s->bin, half * sizeof *s->bin);
	memcpy(s->rows + half * s->colours, s->rows, half * s->colours * sizeof *s->rows);
	memcpy(s->extent + half * cells, s->extent, half * cells * sizeof *s->extent);
	memset(s->bin, 0, half * sizeof *s->bin);
	memset(s->rows, 0, half * s->colours * sizeof *s->rows);
	memset(s->extent, 0, half * cells * sizeof *s->extent);
	s->origin -= s->width * (double)half;
}

void
sketch_add(struct sketch *s, double x, bool opens, size_t colour, const double *y,
           const double *level)
{
	if (!s->count++)
		s->origin = x;
	if (s->width == 0 && x != s->origin)
		s->width = fabs(x - s->origin) / BINS;
	while (x < s->origin)
		extend_back(s);
	while (s->width > 0 && x - s->origin >= s->width * (BINS - 0.5))
		sketch_coarsen(s);

	const size_t b = s->width > 0 ? (size_t)((x - s->origin) / s->width) : 0,
	             cell = b * s->colours + colour;
	join_bins(&s->bin[b], (struct bin){1, x, x, opens});
	s->rows[cell]++;
	for (size_t j = 0; j < s->traces; j++)
		if (!isnan(y[j]))
			widen(&s->extent[cell * s->traces + j],
			      &(struct extent){1, level[j], {x, y[j]}, {x, y[j]}});
}
