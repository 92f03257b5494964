#include "model/neurons.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"

/* A hexagonal grid is a plane through a cubic one, so it takes three whole coordinates. */
static void
lay_out_grid(struct neurons *net, const struct model *m)
{
	net->axes = m->grid.hex ? 3 : m->grid.axes;
	net->unit = m->grid.hex ? 0.5 : 1;
	net->place = vectors(net->axes * net->quads);
	for (size_t i = 0; i < m->n; i++) {
		double place[MAX_AXES];

		grid_place(&m->grid, m->cell[i], place);
		if (m->grid.hex) {
			place[0] = round(place[0] * 2 / sqrt(3));
			place[1] -= place[0] / 2;
			place[2] = place[0] + place[1];
		}
		for (size_t a = 0; a < net->axes; a++)
			NEURON(net, place, a, i) = place[a];
	}
}

struct neurons *
neurons_new(const struct model *m)
{
	struct neurons *net = NEW(1, struct neurons);
	const size_t quads = quads_for(m->n);

	*net = (struct neurons){.n = m->n,
	                        .d = m->d,
	                        .quads = quads,
	                        .W = vectors(m->d * quads),
	                        .M = vectors(quads * LANES * quads),
	                        .y = vectors(quads),
	                        .work = vectors(quads)};
	lay_out_grid(net, m);
	for (size_t i = 0; i < m->n; i++) {
		for (size_t j = 0; j < m->d; j++)
			NEURON(net, W, j, i) = (m->W[i * m->d + j] - m->origin[j]) / m->scale[j];
		memcpy(net->M + i * quads, m->M + i * m->n, m->n * sizeof *m->M);
	}
	return net;
}

void
neurons_free(struct neurons *net)
{
	FREE(net->W, net->M, net->y, net->work, net->place, net);
}

void
neurons_store(const struct neurons *net, struct model *m)
{
	for (size_t i = 0; i < m->n; i++) {
		for (size_t j = 0; j < m->d; j++)
			m->W[i * m->d + j] = m->origin[j] + m->scale[j] * NEURON(net, W, j, i);
		memcpy(m->M + i * m->n, net->M + i * net->quads, m->n * sizeof *m->M);
	}
}

void
neurons_input(const struct model *m, const double *x, double *scaled)
{
	for (size_t j = 0; j < m->d; j++)
		scaled[j] = (x[j] - m->origin[j]) / m->scale[j];
}

void
neurons_rest(struct neurons *net)
{
	memset(net->y, 0, net->quads * sizeof *net->y);
}

size_t
neurons_nearest(struct neurons *net, const struct model *m, const double *scaled, bool *torn)
{
	const size_t b = kernels()->compete(net, scaled, 0);
	double *activations = (double *)net->work;

	activations[b] = -INFINITY;
	*torn = grid_steps(&m->grid, m->cell[b], m->cell[largest(activations, m->n)]) > 1;
	return b;
}
