/* The lattice that the neurons lie on.  Cells are numbered with the last axis running fastest. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_AXES = 12 };

struct grid {
	size_t axes, size[MAX_AXES];
	bool hex; /* two axes; odd rows are shifted by half a cell */
};

/* Reads "8x8", "10" or "4x4x4".  False if it is not that, or has more cells than MAX_STATES. */
bool grid_parse(struct grid *grid, const char *text);

size_t grid_cells(const struct grid *grid);

/* A cell's place, one coordinate per axis, such that the nearest cells are 1 apart. */
void grid_place(const struct grid *grid, size_t cell, double *place);

/* The moves from one cell to another, a diagonal counting as one.  Cells 1 apart touch. */
size_t grid_steps(const struct grid *grid, size_t a, size_t b);
