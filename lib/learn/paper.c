/* The published rule.  Its equations are in kernel/equations.h; this runs them over the rows. */
#include <math.h>
#include <string.h>

#include "base/base.h"
#include "learn/private.h"
#include "model/model.h"
#include "som/som.h"

enum { CHUNK = 4096, WARM_UP = 8 /* steps, after a cut */ };

struct run {
	struct paper p;
	struct model *model;
	struct neurons *som;
	size_t step, steps;
	double halfway;         /* the step at which the default radius falls to 0 */
	bool narrows;           /* the radius is 0 at some time */
	size_t previous;        /* winner */
	double *x, *wins;       /* the scaled row; all wins, where `visits` has those that count */
	size_t snapshots;       /* written */
	double reach, outliers; /* a scaled value beyond that is taken as missing; such rows */
};

static double
now(const struct run *r, struct schedule s)
{
	return s.first + (s.last - s.first) * (double)r->step / (double)r->steps;
}

static double
radius_now(const struct run *r)
{
	return r->p.radius.given              ? now(r, r->p.radius)
	       : (double)r->step < r->halfway ? INFINITY
	                                      : 0;
}

/*
 * Keeps the mean squared distance from W, less what W's own jitter at this rate adds to it.  Later
 * wins weigh more, as W is still on its way at first.
 */
static void
count_win(struct run *r, size_t b, bool opens, double alpha)
{
	struct model *m = r->model;

	m->chain.visits[b]++;
	m->chain.starts[b] += opens;
	for (size_t j = 0; j < m->d; j++) {
		const double off = (r->x[j] - NEURON(r->som, W, j, b)) * m->scaling.scale[j];
		double *variance = &m->emission.variance[b * m->d + j],
		       *absent = &m->emission.absent[b * m->d + j];

		if (isnan(off))
			++*absent;
		else
			*variance += (off * off * (1 - alpha / 2) - *variance) * 2 /
			             (m->chain.visits[b] - *absent + 1);
	}
}

static void
learn_row(struct run *r, size_t b, uint8_t mark)
{
	const struct paper *p = &r->p;
	const double alpha = now(r, p->alpha), radius = radius_now(r);
	const bool counts =
	    radius < 1 || !r->narrows; /* neighbours dragged along win by accident */

	r->wins[b]++;
	if (counts)
		count_win(r, b, mark & ROW_OPENS, alpha);
	som_kernels()->attract(r->som, r->x, b, alpha, radius, now(r, p->sigma));
	if (!(mark & ROW_BREAK)) {
		const double rate = p->hebb_mean
		                        ? 1 / (counts ? r->model->chain.visits : r->wins)[b]
		                        : now(r, p->hebb);

		som_kernels()->associate(r->som, b, r->previous,
		                         (struct hebbian){rate, p->beta, p->low, p->high});
	}
	r->step++;
	r->model->map.steps++;
}

static void
remember(struct model *m, const double *x)
{
	if (m->map.recent_count == RECENT)
		memmove(m->map.recent, m->map.recent + m->d,
		        --m->map.recent_count * m->d * sizeof *x);
	memcpy(m->map.recent + m->map.recent_count++ * m->d, x, m->d * sizeof *x);
}

static void
snapshot_if_due(struct run *r)
{
	if (r->snapshots == r->p.snapshots || r->p.snapshot[r->snapshots] != r->step)
		return;
	neurons_store(r->som, r->model);
	model_derive(r->model);
	model_write(r->model);
	r->snapshots++;
}

/* Makes the values beyond reach missing, and says whether there were any. */
static bool
tame(double *x, size_t d, double reach)
{
	bool wild = false;

	for (size_t j = 0; j < d; j++)
		if (fabs(x[j]) > reach) {
			x[j] = NAN;
			wild = true;
		}
	return wild;
}

static void
run_rows(struct run *r, struct rows rows)
{
	for (size_t t = 0; t < rows.count; t++) {
		if (rows.mark[t] & ROW_BREAK)
			neurons_rest(r->som);
		neurons_input(r->model, rows.x + t * rows.d, r->x);
		const bool outlier = tame(r->x, rows.d, r->reach);
		const size_t b = som_kernels()->compete(r->som, r->x, r->model->map.context);

		if (!(rows.mark[t] & ROW_MARGIN)) {
			r->outliers += outlier && r->step < r->steps / r->p.passes;
			learn_row(r, b, rows.mark[t]);
			if (r->p.snapshots && !outlier)
				remember(r->model, rows.x + t * rows.d);
			snapshot_if_due(r);
		}
		r->previous = b;
	}
	progress("learning: %.0f%%", 100 * (double)r->step / (double)r->steps);
}

/* Chooses the units in which the rows span [0, 1], wild values aside. */
static void
measure_range(struct model *m, const struct input *in, bool raw)
{
	const struct store *store = in->store;
	struct store *sample = sample_new(store, CHUNK, 0);
	double *low = NEW(m->d, double), *high = NEW(m->d, double);
	struct row_buffer buffer = {0};

	free(profile_new(sample_rows(sample), in->step, m));
	store_free(sample);
	for (size_t j = 0; j < m->d; j++)
		high[j] = -(low[j] = INFINITY);
	for (size_t first = 0; first < store->rows; first += CHUNK) {
		const struct rows rows =
		    store_read(store, first, MIN(first + CHUNK, store->rows), 0, &buffer);

		for (const double *x = rows.x; x < rows.x + rows.count * m->d; x += m->d)
			for (size_t j = 0; j < m->d; j++) {
				if (!(x[j] < low[j] || x[j] > high[j]) ||
				    (!raw && is_wild(m, j, x[j])))
					continue;
				low[j] = MIN(x[j], low[j]);
				high[j] = MAX(x[j], high[j]);
			}
	}
	for (size_t j = 0; j < m->d; j++) {
		if (fmax(-low[j], high[j]) > 1e120)
			fail("column %zu has values beyond 1e120; rescale it",
			     m->columns.field[j] + 1);
		m->scaling.origin[j] = raw || low[j] > high[j] ? 0 : low[j];
		m->scaling.scale[j] = raw || low[j] >= high[j] ? 1 : high[j] - low[j];
		m->scaling.floor[j] = 1e-3 * m->scaling.scale[j];
	}
	row_buffer_free(&buffer);
	FREE(low, high);
}

/* Weights are random in [0, 1], unless another model gives them. */
static struct model *
starting_model(const struct training *t, const struct input *in)
{
	const struct model *base = t->base;
	const size_t d = in->store->d;
	struct grid grid = t->grid;

	if (!grid.axes && base && base->map.mapped)
		grid = base->map.grid;
	else if (!grid.axes)
		grid = base && base->n != 4 ? (struct grid){.axes = 1, .size = {base->n}}
		                            : (struct grid){.axes = 2, .size = {2, 2}};
	struct model *m = model_new(grid_cells(&grid), d, SPREAD_DIAG);
	struct random random = random_stream(t->seed, 0);

	m->rule = RULE_PAPER;
	m->map.grid = grid;
	m->map.mapped = true;
	m->lag = in->store->lag;
	m->map.context = 1;
	m->columns = columns_copy(&in->columns);
	measure_range(m, in, t->paper.raw);
	for (size_t i = 0; i < m->n * d; i++)
		m->emission.W[i] = base ? base->emission.W[i]
		                        : m->scaling.origin[i % d] +
		                              m->scaling.scale[i % d] * random_uniform(&random);
	m->map.M = NEW(m->n * m->n, double);
	for (size_t i = 0; !base && i < m->n * m->n; i++)
		m->map.M[i] = random_uniform(&random);
	for (size_t i = 0; base && i < m->n; i++)
		model_synapses(base, i, m->map.M + i * m->n);
	return m;
}

/* Twenty times the span of the scaled rows, or of the weights if they have gone beyond it. */
static double
reach_of(const struct model *m)
{
	double farthest = 1;

	for (size_t i = 0; i < m->n * m->d; i++)
		farthest = fmax(farthest, fabs(m->emission.W[i] - m->scaling.origin[i % m->d]) /
		                              m->scaling.scale[i % m->d]);
	return 20 * farthest;
}

/* By default the rates fall from 1 to 0 over all the rows that the model will have seen. */
static void
plan(struct run *r, size_t rows)
{
	struct paper *p = &r->p;

	if ((double)rows * (double)p->passes > 1e18)
		misuse("--passes: too many");
	r->steps = rows * p->passes;
	const struct schedule falling = {
	    true, (double)r->steps / (double)(r->model->map.steps + r->steps), 0};
	p->alpha = p->alpha.given ? p->alpha : falling;
	p->hebb = p->hebb.given ? p->hebb : falling;
	r->halfway = r->model->map.steps ? 0 : (double)r->steps / 2;
	r->narrows = !p->radius.given || fmin(p->radius.first, p->radius.last) < 1;
	if (p->snapshots && p->snapshot[p->snapshots - 1] > r->steps)
		fail("--snapshots: step %zu never comes, as the run has %zu",
		     p->snapshot[p->snapshots - 1], r->steps);
}

struct model *
learn_paper(const struct training *t, const struct input *in, struct fit *fit)
{
	const struct store *store = in->store;
	const bool continuing = t->base && !t->bare && t->base->rule == RULE_PAPER;
	struct model *m =
	    continuing ? model_select(t->base, NULL, t->base->n) : starting_model(t, in);
	struct run r = {.p = t->paper,
	                .model = m,
	                .som = neurons_new(m),
	                .x = NEW(m->d, double),
	                .wins = COPY(m->chain.visits, m->n),
	                .reach = t->paper.raw ? INFINITY : reach_of(m)};
	const size_t margin = store->lag > 1 ? WARM_UP * store->lag : 0,
	             chunk = MAX(CHUNK, 8 * margin);
	struct row_buffer buffer = {0};

	m->map.context = isnan(r.p.context) ? m->map.context : r.p.context;
	m->map.recent_count = 0;
	plan(&r, store->rows);
	snapshot_if_due(&r);
	for (size_t pass = 0; pass < r.p.passes; pass++)
		for (size_t first = 0; first < store->rows; first += chunk)
			run_rows(&r, store_read(store, first, MIN(first + chunk, store->rows),
			                        margin, &buffer));
	fit->outliers = r.outliers;
	neurons_store(r.som, m);
	neurons_free(r.som);
	row_buffer_free(&buffer);
	FREE(r.x, r.wins);
	return m;
}
