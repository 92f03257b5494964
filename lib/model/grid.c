/* The lattice that the neurons lie on. */
#include "model/model.h"

#include <ctype.h>

#define HEX_ROW 0.8660254037844386 /* sqrt(3) / 2 */

bool
grid_parse(struct grid *grid, const char *text)
{
	for (grid->axes = 0; grid->axes < MAX_AXES && isdigit((unsigned char)*text);) {
		char *end;
		const size_t size = grid->size[grid->axes++] = strtoul(text, &end, 10);

		if (size < 1 || size > MAX_STATES || grid_cells(grid) > MAX_STATES)
			return false;
		if (*end != 'x')
			return !*end;
		text = end + 1;
	}
	return false;
}

size_t
grid_cells(const struct grid *grid)
{
	size_t cells = 1;

	for (size_t a = 0; a < grid->axes; a++)
		cells *= grid->size[a];
	return cells;
}

void
grid_place(const struct grid *grid, size_t cell, double *place)
{
	for (size_t a = grid->axes; a--; cell /= grid->size[a])
		place[a] = (double)(cell % grid->size[a]);
	if (grid->hex) {
		place[1] += fmod(place[0], 2) / 2;
		place[0] *= HEX_ROW;
	}
}

size_t
grid_steps(const struct grid *grid, size_t a, size_t b)
{
	double gap[MAX_AXES] = {0}, other[MAX_AXES] = {0}, steps = 0;

	grid_place(grid, a, gap);
	grid_place(grid, b, other);
	for (size_t i = 0; i < grid->axes; i++)
		gap[i] = fabs(gap[i] - other[i]);
	if (grid->hex) { /* each move between rows also goes half a cell sideways */
		gap[0] /= HEX_ROW;
		gap[1] += gap[0] / 2;
	}
	for (size_t i = 0; i < grid->axes; i++)
		steps = MAX(steps, gap[i]);
	return (size_t)(steps + 0.5);
}
