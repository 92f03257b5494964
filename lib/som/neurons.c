#include "som/som.h"

#include <math.h>
#include <string.h>

#include "base/base.h"

/* A hexagonal grid is a plane through a cubic one, so it takes three whole coordinates. */
static void
lay_out_grid(struct neurons *som, const struct model *m)
{
	som->axes = m->map.grid.hex ? 3 : m->map.grid.axes;
	som->unit = m->map.grid.hex ? 0.5 : 1;
	som->place = vectors(som->axes * som->quads);
	for (size_t i = 0; i < m->n; i++) {
		double place[MAX_AXES];

		grid_place(&m->map.grid, m->map.cell[i], place);
		if (m->map.grid.hex) {
			place[0] = round(place[0] * 2 / sqrt(3));
			place[1] -= place[0] / 2;
			place[2] = place[0] + place[1];
		}
		for (size_t a = 0; a < som->axes; a++)
			NEURON(som, place, a, i) = place[a];
	}
}

struct neurons *
neurons_new(const struct model *m)
{
	struct neurons *som = NEW(1, struct neurons);
	const size_t quads = quads_for(m->n);

	*som = (struct neurons){.n = m->n,
	                        .d = m->d,
	                        .quads = quads,
	                        .W = vectors(m->d * quads),
	                        .M = vectors(quads * LANES * quads),
	                        .y = vectors(quads),
	                        .work = vectors(quads)};
	lay_out_grid(som, m);
	for (size_t i = 0; i < m->n; i++) {
		for (size_t j = 0; j < m->d; j++)
			NEURON(som, W, j, i) =
			    (m->emission.W[i * m->d + j] - m->scaling.origin[j]) /
			    m->scaling.scale[j];
		if (m->map.M)
			memcpy(som->M + i * quads, m->map.M + i * m->n, m->n * sizeof *m->map.M);
	}
	return som;
}

void
neurons_free(struct neurons *som)
{
	FREE(som->W, som->M, som->y, som->work, som->place, som);
}

void
neurons_store(const struct neurons *som, struct model *m)
{
	for (size_t i = 0; i < m->n; i++) {
		for (size_t j = 0; j < m->d; j++)
			m->emission.W[i * m->d + j] =
			    m->scaling.origin[j] + m->scaling.scale[j] * NEURON(som, W, j, i);
		if (m->map.M)
			memcpy(m->map.M + i * m->n, som->M + i * som->quads,
			       m->n * sizeof *m->map.M);
	}
}

void
neurons_input(const struct model *m, const double *x, double *scaled)
{
	for (size_t j = 0; j < m->d; j++)
		scaled[j] = (x[j] - m->scaling.origin[j]) / m->scaling.scale[j];
}

void
neurons_rest(struct neurons *som)
{
	memset(som->y, 0, som->quads * sizeof *som->y);
}

size_t
neurons_nearest(struct neurons *som, const struct model *m, const double *scaled, bool *torn)
{
	const size_t b = som_kernels()->compete(som, scaled, 0);
	double *activations = (double *)som->work;

	activations[b] = -INFINITY;
	*torn =
	    grid_steps(&m->map.grid, m->map.cell[b], m->map.cell[largest(activations, m->n)]) > 1;
	return b;
}
