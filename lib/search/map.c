#include "search/private.h"

#include <math.h>

#include "som/som.h"

#define WILD 8.0        /* deviations; a row beyond is drawn in to there while ordering */
#define LAST_SIGMA 0.35 /* of the neighbourhood: small enough to fit, large enough to order */
#define TEARING 0.01    /* the topographic error that settling may add */
/* the most uncertainty among states that are not just tiles of a smooth cloud */
#define DISTINCT 0.1

enum { PROBES = 2048, MOST_PASSES = 50 };

static void
draw_row(const struct model *m, struct rows rows, struct random *random, double *x)
{
	neurons_input(m, rows.x + random_bits(random) % rows.count * m->d, x);
	for (size_t j = 0; j < m->d; j++)
		x[j] = fabs(x[j]) > WILD ? copysign(WILD, x[j]) : x[j];
}

static void
self_organise(struct model *m, struct rows rows, struct random *random)
{
	const size_t steps = MAX(MIN(MIN(300 * m->n, 100 * rows.count), 150000), 4000);
	struct neurons *som = neurons_new(m);
	double *x = NEW(m->d, double), first_sigma = 0;

	for (size_t a = 0; a < m->map.grid.axes; a++)
		first_sigma = fmax(first_sigma, (double)m->map.grid.size[a] / 2);
	for (size_t t = 0; t < steps; t++) {
		const double done = (double)t / (double)steps;
		const double sigma = first_sigma * pow(LAST_SIGMA / first_sigma, done);

		draw_row(m, rows, random, x);
		const size_t b = som_kernels()->compete(som, x, 0);
		som_kernels()->attract(som, x, b, 0.3 * (1 - done) + 0.01, 4 * sigma, sigma);
		if (t % 1024 == 0)
			progress("ordering the map: %.0f%%", 100 * done);
	}
	neurons_store(som, m);
	neurons_free(som);
	free(x);
}

/* Finds the nearest neurons of the first rows, and returns their topographic error. */
static double
quantise(const struct model *m, struct rows rows, label *nearest)
{
	struct neurons *som = neurons_new(m);
	double *x = NEW(m->d, double), error = 0;

	for (size_t t = 0; t < rows.count; t++) {
		bool torn;

		neurons_input(m, rows.x + t * m->d, x);
		const size_t b = neurons_nearest(som, m, x, &torn);
		error += torn;
		if (nearest) /* a wild row would drag its neuron away */
			nearest[t] =
			    dot(x, x, m->d) > WILD * WILD * (double)m->d ? NO_STATE : (label)b;
	}
	neurons_free(som);
	free(x);
	return error / (double)rows.count;
}

/* EM, for as long as it keeps the map in order. */
static struct found
converge_in_order(struct model *m, struct pass pass)
{
	const struct rows probes = rows_from(sample_rows(pass.store), 0, PROBES);
	const double most_error = quantise(m, probes, NULL) + TEARING;
	double last = -INFINITY, uncertainty = 0;

	for (int step = 0; step < MOST_PASSES; step++) {
		struct model *next = model_select(m, NULL, m->n);
		const struct fit fit = em_step(next, pass);
		const bool holds = quantise(next, probes, NULL) <= most_error;

		uncertainty = fit.uncertainty;
		model_free(holds ? m : next);
		m = holds ? next : m;
		if (!holds || fit.log_likelihood - last < 0.03 * parameters_of(m))
			break;
		last = fit.log_likelihood;
	}
	return (struct found){.model = m, .uncertainty = uncertainty};
}

struct found
map_order(const struct model *blank, const struct grid *grid, struct pass pass,
          struct random *random)
{
	const size_t n = grid_cells(grid);
	const struct rows rows = sample_rows(pass.store);
	label *nearest = NEW(rows.count, label);
	struct pass given = pass;
	size_t *from = NEW(n, size_t);
	struct model *m = model_select(blank, from, n);

	m->map.grid = *grid;
	m->map.mapped = true;
	for (size_t i = 0; i < n; i++)
		m->map.cell[i] = i;
	self_organise(m, rows, random);
	quantise(m, rows, nearest);
	given.given = nearest;
	em_step(m, given);
	FREE(from, nearest);
	return converge_in_order(m, pass);
}

struct found
map_mend(struct model *m, struct search search, double uncertainty, struct random *random)
{
	const size_t n = m->n;
	/* That no neuron would split proves little if each has few rows. */
	const bool thin = search.pass.store->rows < 100 * n;

	if (uncertainty > (thin ? DISTINCT / 3 : 3 * DISTINCT))
		return (struct found){.model = m, .uncertainty = uncertainty};
	search.max_uncertainty = thin ? DISTINCT / 100 : DISTINCT;
	search.count = COUNT_AT_MOST;

	struct found found = split_merge(model_select(m, NULL, n), &search, random);
	struct model *mended = found.model;
	found.improved &=
	    mended->n == n && !found.split_vetoed && found.uncertainty < search.max_uncertainty;
	found.model = m;
	if (found.improved) {
		size_t *from = NEW(n, size_t);

		arrange(mended);
		for (size_t i = 0; i < n; i++)
			from[mended->map.cell[i]] = i;
		found.model = model_select(mended, from, n);
		model_free(m);
		free(from);
	}
	model_free(mended);
	return found;
}
