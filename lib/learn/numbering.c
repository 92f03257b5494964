#include "learn/private.h"

#include <math.h>
#include <string.h>

#include "base/base.h"

#define TIE 0.9 /* deviations: states one apart are common, and should not be a toss-up */

static bool
tied(const struct model *m, size_t a, size_t b, size_t j)
{
	const size_t d = m->d;
	const double spread = fmax(fmin(m->emission.noise[a * d + j], m->emission.noise[b * d + j]),
	                           m->scaling.floor[j]);

	return m->emission.W[b * d + j] - m->emission.W[a * d + j] <= TIE * spread;
}

/* Orders states by column j, each run of ties by the next column, and lastly by visits. */
static void
order_from(const struct model *m, size_t *states, size_t count, size_t j)
{
	double *keys = NEW(m->n, double);

	for (bool all_tied = true; all_tied && j <= m->d; j++) {
		for (size_t i = 0; i < count; i++)
			keys[states[i]] = j < m->d ? m->emission.W[states[i] * m->d + j]
			                           : -m->chain.visits[states[i]];
		order_by(states, count, keys);
		all_tied = j == m->d || tied(m, states[0], states[count - 1], j);
		for (size_t first = 0, end = 1; !all_tied && first < count; first = end++) {
			while (end < count && tied(m, states[first], states[end], j))
				end++;
			if (end - first > 1 && end - first < count)
				order_from(m, states + first, end - first, j + 1);
		}
	}
	free(keys);
}

/* For each of the model's neurons in order, its present number. */
static size_t *
neurons_in_order(const struct model *m)
{
	size_t *order = NEW(m->n, size_t);

	for (size_t i = 0; i < m->n; i++)
		order[i] = i;
	order_from(m, order, m->n, 0);
	return order;
}

/* Renumbers the owners, and sorts the neurons by them. */
static void
order_by_state(struct model *m, size_t *neurons)
{
	struct model *lumped = model_lump(m);
	size_t *states = neurons_in_order(lumped), *number = NEW(lumped->n, size_t);
	double *owner = NEW(m->n, double);

	for (size_t s = 0; s < lumped->n; s++)
		number[states[s]] = s;
	for (size_t i = 0; i < m->n; i++)
		owner[i] = (double)(m->states.owner[i] = number[m->states.owner[i]]);
	order_by(neurons, m->n, owner);
	model_free(lumped);
	FREE(states, number, owner);
}

struct model *
number_states(struct model *m)
{
	size_t *order = neurons_in_order(m);

	if (m->states.owner)
		order_by_state(m, order);
	struct model *numbered = model_select(m, order, m->n);
	if (m->states.count == m->n && !m->baseline.seam && !m->emission.taps) {
		free(numbered->states.owner);
		numbered->states.owner = NULL;
	}
	arrange_anew(numbered);
	model_free(m);
	free(order);
	return numbered;
}

/* The first column that changes about the most along an axis, and which way. */
static size_t
leading_column(const struct model *m, size_t axis, bool *falls)
{
	double *slope = NEW(m->d, double), place[MAX_AXES], steepest = 0;
	size_t lead = 0;

	for (size_t i = 0; i < m->n; i++) {
		grid_place(&m->map.grid, i, place);
		for (size_t j = 0; j < m->d; j++)
			slope[j] += (2 * place[axis] + 1 - (double)m->map.grid.size[axis]) *
			            (m->emission.W[i * m->d + j] - m->scaling.origin[j]) /
			            m->scaling.scale[j];
	}
	for (size_t j = 0; j < m->d; j++)
		steepest = fmax(steepest, fabs(slope[j]));
	while (fabs(slope[lead]) < 0.8 * steepest)
		lead++;
	*falls = slope[lead] < 0;
	free(slope);
	return lead;
}

struct model *
orient_map(struct model *m)
{
	const struct grid *grid = &m->map.grid;
	size_t lead[MAX_AXES], source[MAX_AXES];
	bool falls[MAX_AXES];

	if (grid->hex) /* its mirror image is another grid */
		return m;
	for (size_t a = 0; a < grid->axes; a++)
		lead[source[a] = a] = leading_column(m, a, &falls[a]);
	for (size_t a = 0; a < grid->axes; a++)
		for (size_t b = a + 1; b < grid->axes; b++)
			if (grid->size[a] == grid->size[b] && lead[source[b]] < lead[source[a]]) {
				const size_t held = source[a];

				source[a] = source[b];
				source[b] = held;
			}

	size_t *from = NEW(m->n, size_t);
	for (size_t i = 0; i < m->n; i++) {
		double place[MAX_AXES];
		size_t cell = 0;

		grid_place(grid, i, place);
		for (size_t a = 0; a < grid->axes; a++) {
			const size_t along = (size_t)place[source[a]];

			cell = cell * grid->size[a] +
			       (falls[source[a]] ? grid->size[a] - 1 - along : along);
		}
		from[cell] = i;
	}
	struct model *turned = model_select(m, from, m->n);
	memcpy(turned->map.cell, m->map.cell, m->n * sizeof *m->map.cell);
	model_free(m);
	free(from);
	return turned;
}
