/* Gives states places on a grid, by recursive bisection and then swaps. */
#include "model/model.h"

enum { COMPONENTS = 6, SWEEPS = 8 };

struct plan {
	const struct grid *grid;
	size_t n, components;
	double *score;  /* components x n: where the states lie along their principal axes */
	size_t *holder; /* for each cell, its state or n */
	size_t stride[MAX_AXES];
};

/* Halves a box of cells along its longest axis, and its states along the matching component. */
static void
bisect(struct plan *plan, size_t corner, struct grid box, size_t *states, size_t count)
{
	const size_t *whole = plan->grid->size;
	size_t axis = 0, component = 0;

	for (size_t a = 1; a < box.axes; a++)
		if (box.size[a] > box.size[axis])
			axis = a;
	const size_t size = box.size[axis], half = size / 2;
	if (count == 0 || size <= 1) {
		plan->holder[corner] = count ? *states : plan->n;
		return;
	}
	const size_t lower = (count * half + half) / size;
	for (size_t a = 0; a < box.axes; a++)
		component += whole[a] > whole[axis] || (whole[a] == whole[axis] && a < axis);
	order_by(states, count, plan->score + MIN(component, plan->components - 1) * plan->n);
	box.size[axis] = half;
	bisect(plan, corner, box, states, lower);
	box.size[axis] = size - half;
	bisect(plan, corner + half * plan->stride[axis], box, states + lower, count - lower);
}

/* The cells that touch this one along an axis. */
static size_t
neighbours(const struct plan *plan, size_t cell, size_t found[2 * MAX_AXES])
{
	struct grid square = *plan->grid;
	double place[MAX_AXES];
	size_t count = 0;

	square.hex = false;
	grid_place(&square, cell, place);
	for (size_t a = 0; a < square.axes; a++) {
		const size_t along = (size_t)place[a];

		if (along > 0)
			found[count++] = cell - plan->stride[a];
		if (along + 1 < plan->grid->size[a])
			found[count++] = cell + plan->stride[a];
	}
	return count;
}

/* The summed squared distances from a cell's state to those about it. */
static double
strain(const struct plan *plan, size_t cell)
{
	size_t near[2 * MAX_AXES];
	const size_t here = plan->holder[cell];
	double sum = 0;

	for (size_t k = neighbours(plan, cell, near); here < plan->n && k--;) {
		const size_t there = plan->holder[near[k]];

		for (size_t c = 0; there < plan->n && c < plan->components; c++) {
			const double gap =
			    plan->score[c * plan->n + here] - plan->score[c * plan->n + there];

			sum += gap * gap;
		}
	}
	return sum;
}

static bool
swap_if_better(struct plan *plan, size_t a, size_t b)
{
	const size_t first = plan->holder[a], second = plan->holder[b];

	if (first == plan->n || second == plan->n)
		return false;
	const double before = strain(plan, a) + strain(plan, b);
	plan->holder[a] = second;
	plan->holder[b] = first;
	if (strain(plan, a) + strain(plan, b) < 0.999 * before)
		return true;
	plan->holder[a] = first;
	plan->holder[b] = second;
	return false;
}

/* Tries each cell against those up to two moves away. */
static bool
sweep(struct plan *plan)
{
	bool moved = false;

	for (size_t cell = 0; cell < grid_cells(plan->grid); cell++) {
		size_t near[2 * MAX_AXES], next[2 * MAX_AXES];

		for (size_t k = neighbours(plan, cell, near); k--;) {
			moved |= near[k] > cell && swap_if_better(plan, cell, near[k]);
			for (size_t i = neighbours(plan, near[k], next); i--;)
				moved |= next[i] > cell && swap_if_better(plan, cell, next[i]);
		}
	}
	return moved;
}

static double *
principal_scores(const struct model *m, size_t components)
{
	const size_t n = m->n, d = m->d;
	double *points = NEW(n * d, double), *score = NEW(components * n, double);

	for (size_t j = 0; j < d; j++) {
		double mean = 0;

		for (size_t i = j; i < n * d; i += d) {
			/* An outlying state is drawn in, so that it does not take a whole axis. */
			points[i] = fmin(
			    fmax((m->emission.W[i] - m->scaling.origin[j]) / m->scaling.scale[j],
			         -20),
			    20);
			mean += points[i] / (double)n;
		}
		for (size_t i = j; i < n * d; i += d)
			points[i] -= mean;
	}
	for (size_t c = 0; c < components; c++)
		principal_component(points, n, d, 12, score + c * n);
	free(points);
	return score;
}

void
arrange(struct model *m)
{
	const size_t cells = grid_cells(&m->map.grid), components = MIN(m->d, COMPONENTS);
	struct plan plan = {&m->map.grid,       m->n, components, principal_scores(m, components),
	                    NEW(cells, size_t), {0}};
	size_t *states = NEW(m->n, size_t);

	for (size_t a = m->map.grid.axes, stride = 1; a--; stride *= m->map.grid.size[a])
		plan.stride[a] = stride;
	for (size_t cell = 0; cell < cells; cell++)
		plan.holder[cell] = m->n;
	for (size_t i = 0; i < m->n; i++)
		states[i] = i;
	bisect(&plan, 0, m->map.grid, states, m->n);
	for (int i = 0; i < SWEEPS && sweep(&plan); i++)
		continue;
	for (size_t cell = 0; cell < cells; cell++)
		if (plan.holder[cell] < m->n)
			m->map.cell[plan.holder[cell]] = cell;
	FREE(states, plan.score, plan.holder);
}

void
arrange_anew(struct model *m)
{
	const size_t rows = (size_t)(sqrt((double)m->n) + 0.5);

	m->map.grid = m->d == 1
	                  ? (struct grid){.axes = 1, .size = {m->n}}
	                  : (struct grid){.axes = 2, .size = {rows, (m->n + rows - 1) / rows}};
	arrange(m);
}
