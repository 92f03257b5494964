#include "report/outline.h"

#include <math.h>
#include <stdbool.h>

#include "base/base.h"

#define TOLERANCE 1.1 /* pixels: enough to straighten a staircase */

struct picture {
	const size_t *colour;
	long side;
	bool *traced; /* whether an outline has run along a pixel's lower edge */
	pair *corner;
	size_t count, room;
};

static bool
has(const struct picture *p, long x, long y, size_t colour)
{
	return x >= 0 && y >= 0 && x < p->side && y < p->side &&
	       p->colour[y * p->side + x] == colour;
}

/* Walks round a region, keeping it on the left, from a pixel's corner.  Returns the turns. */
static long
trace(struct picture *p, long start_x, long start_y)
{
	const size_t colour = p->colour[start_y * p->side + start_x];
	long x = start_x, y = start_y, dx = 1, dy = 0, turns = 0;

	p->count = 0;
	do {
		if (dx == 1)
			p->traced[y * p->side + x] = true;
		x += dx;
		y += dy;
		const bool left = has(p, x + (dx - dy - 1) / 2, y + (dy + dx - 1) / 2, colour);
		const bool right = has(p, x + (dx + dy - 1) / 2, y + (dy - dx - 1) / 2, colour);
		const long turn = !left ? 1 : right ? -1 : 0, old_dx = dx;
		if (!turn)
			continue;
		dx = -turn * dy;
		dy = turn * old_dx;
		turns += turn;
		RESERVE(p->corner, p->room, p->count + 2);
		p->corner[p->count++] = (pair){(double)x, (double)y};
	} while (x != start_x || y != start_y || dx != 1);
	p->corner[p->count] = p->corner[0];
	return turns;
}

/* Douglas and Peucker: appends to `kept` those of corners first to last-1 that the shape needs. */
static pair *
simplify(const pair *first, const pair *last, pair *kept)
{
	const pair along = *last - *first, *farthest = NULL;
	const double length = hypot(along[0], along[1]);
	double most = TOLERANCE;

	for (const pair *p = first + 1; p < last; p++) {
		const pair to = *p - *first;
		const double off = length > 0 ? fabs(to[0] * along[1] - to[1] * along[0]) / length
		                              : hypot(to[0], to[1]);

		if (off > most) {
			most = off;
			farthest = p;
		}
	}
	if (farthest)
		return simplify(farthest, last, simplify(first, farthest, kept));
	*kept = *first;
	return kept + 1;
}

void
outline_regions(const size_t *colour, size_t side,
                void (*found)(void *, size_t, const pair *, size_t), void *context)
{
	struct picture p = {.colour = colour, .side = (long)side, .traced = NEW(side * side, bool)};

	for (long y = 0, i = 0; y < p.side; y++)
		for (long x = 0; x < p.side; x++, i++) {
			/* The edge of a hole turns the other way round. */
			if (p.traced[i] || has(&p, x, y - 1, colour[i]) || trace(&p, x, y) < 0)
				continue;
			pair *kept = NEW(p.count, pair);
			const size_t count =
			    (size_t)(simplify(p.corner, p.corner + p.count, kept) - kept);
			for (size_t k = 0; k < count; k++)
				kept[k] /= (double)side;
			if (count > 2)
				found(context, colour[i], kept, count);
			free(kept);
		}
	FREE(p.traced, p.corner);
}
