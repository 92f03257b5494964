#include "learn/map.h"

#include <math.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/message.h"
#include "learn/sample.h"
#include "model/arrange.h"
#include "model/neurons.h"

#define WILD 8.0         /* deviations; a row beyond is drawn in to there while ordering */
#define LAST_SIGMA 0.35  /* of the neighbourhood: small enough to fit, large enough to order */
#define PLAIN_SPLIT 0.35 /* nats a row; halving an even spread of rows gains under half that */

static void
draw_row(const struct model *m, struct rows rows, struct random *random, double *x)
{
	neurons_input(m, rows.x + random_bits(random) % rows.count * m->d, x);
	for (size_t j = 0; j < m->d; j++)
		x[j] = fabs(x[j]) > WILD ? copysign(WILD, x[j]) : x[j];
}

/* Returns the mean squared distance, for one column, from the last rows to their winners. */
static double
self_organise(struct neurons *net, const struct model *m, struct rows rows, struct random *random)
{
	const size_t steps = MAX(MIN(300 * m->n, 150000), 4000), measured = steps / 20;
	double *x = NEW(double, m->d), first_sigma = 0, error = 0;

	for (size_t a = 0; a < m->grid.axes; a++)
		first_sigma = fmax(first_sigma, (double)m->grid.size[a] / 2);
	for (size_t t = 0; t < steps; t++) {
		const double done = (double)t / (double)steps;
		const double sigma = first_sigma * pow(LAST_SIGMA / first_sigma, done);

		draw_row(m, rows, random, x);
		const size_t b = kernels()->compete(net, x, 0);
		for (size_t j = 0; t + measured >= steps && j < m->d; j++)
			error += isnan(x[j]) ? 0 : pow(x[j] - NEURON(net, W, j, b), 2);
		kernels()->attract(net, x, b, 0.3 * (1 - done) + 0.01, INFINITY, sigma);
		if (t % 1024 == 0)
			progress("ordering the map: %.0f%%", 100 * done);
	}
	free(x);
	return error / (double)(measured * m->d);
}

struct model *
map_order(const struct model *blank, const struct grid *grid, struct search *s)
{
	const size_t n = grid_cells(grid), d = blank->d;
	size_t *from = NEW(size_t, n);
	struct model *m = model_select(blank, from, n);

	m->grid = *grid;
	m->mapped = true;
	for (size_t i = 0; i < n; i++)
		m->cell[i] = i;
	struct neurons *net = neurons_new(m);
	const double error = self_organise(net, m, sample_rows(s->pass.store), &s->random);
	neurons_store(net, m);
	neurons_free(net);

	/* So narrow that each row goes to its nearest neuron, and an idle one gets none. */
	for (size_t i = 0; i < n; i++)
		for (size_t j = 0; j < d; j++)
			m->variance[model_diagonal(m, i, j)] =
			    pow(m->scale[j], 2) * fmax(error, 1e-6) / 16;
	model_derive_chain(m);
	free(from);
	return m;
}

struct model *
map_mend(struct model *m, struct search *s)
{
	const struct grid grid = m->grid;
	const size_t n = m->n;

	s->most = n;
	s->counted = true;
	s->margin = PLAIN_SPLIT;
	struct model *mended = search_from(s, model_select(m, NULL, n));
	if (!s->moved) {
		model_free(mended);
		return m;
	}
	mended->grid = grid;
	arrange(mended);
	size_t *from = NEW(size_t, n);
	for (size_t i = 0; i < n; i++)
		from[mended->cell[i]] = i;
	model_free(m);
	m = model_select(mended, from, n);
	model_free(mended);
	free(from);
	return m;
}
