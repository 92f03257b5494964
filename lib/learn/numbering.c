#include "learn/numbering.h"

#include <math.h>

#include "base/array.h"
#include "base/memory.h"

#define TIE 0.9 /* deviations: states one apart are common, and should not be a toss-up */

static bool
tied(const struct model *m, size_t a, size_t b, size_t j)
{
	const size_t d = m->d;
	const double spread = fmax(fmin(m->noise[a * d + j], m->noise[b * d + j]), m->floor[j]);

	return m->W[b * d + j] - m->W[a * d + j] <= TIE * spread;
}

/* Orders states by column j, each run of ties by the next column, and lastly by visits. */
static void
order_from(const struct model *m, size_t *states, size_t count, size_t j)
{
	double *keys = NEW(double, m->n);

	for (bool all_tied = true; all_tied && j <= m->d; j++) {
		for (size_t i = 0; i < count; i++)
			keys[states[i]] =
			    j < m->d ? m->W[states[i] * m->d + j] : -m->visits[states[i]];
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

struct model *
number_states(struct model *m)
{
	size_t *states = NEW(size_t, m->n);

	for (size_t i = 0; i < m->n; i++)
		states[i] = i;
	order_from(m, states, m->n, 0);
	struct model *numbered = model_select(m, states, m->n);
	model_free(m);
	free(states);
	return numbered;
}
