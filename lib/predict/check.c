/* How well a model fits: as a codebook, as a map, as a density and as a Markov chain. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"
#include "predict/markov.h"
#include "predict/predict.h"
#include "som/som.h"

/* Finds the neurons nearest to rows, and adds up an error. */
struct ruler {
	struct model units; /* shares all but its scale with the model */
	struct neurons *som;
	double error, rows;
};

struct check {
	struct filter *filter;
	struct rows rows;
	struct ruler quantisation, topographic;
	double count, log_likelihood;
	struct triples triples;
	struct random random;
};

/* In the data's own units if `plain`, else in those that the map was ordered in. */
static struct ruler
ruler_new(const struct model *m, bool plain)
{
	struct ruler r = {.units = *m};
	const double widest = m->scaling.scale[largest(m->scaling.scale, m->d)];

	r.units.scaling.scale = COPY(m->scaling.scale, m->d);
	for (size_t j = 0; plain && j < m->d; j++)
		r.units.scaling.scale[j] = widest;
	r.som = neurons_new(&r.units);
	return r;
}

/* The distance to neuron b by the values present; NaN if there are none. */
static double
distance_to(const struct model *m, size_t b, const double *x)
{
	double squares = NAN;

	for (size_t j = 0; j < m->d; j++)
		if (!isnan(x[j]))
			squares = fmax(squares, 0) + pow(x[j] - m->emission.W[b * m->d + j], 2);
	return sqrt(squares);
}

static void
measure(void *context, size_t which)
{
	struct check *c = context;
	struct ruler *ruler = which ? &c->topographic : &c->quantisation, r = *ruler;
	const struct model *m = &r.units;
	double *scaled = NEW(m->d, double);
	bool torn;

	for (const double *x = c->rows.x; x < c->rows.x + c->rows.count * m->d; x += m->d) {
		neurons_input(m, x, scaled);
		const size_t b = neurons_nearest(r.som, m, scaled, &torn);
		const double distance = distance_to(m, b, x);

		if (isnan(distance))
			continue;

		r.error += which ? torn : distance;
		r.rows++;
	}
	*ruler = r;
	free(scaled);
}

/* A path drawn from the beliefs is a Markov chain if the model is, however the states overlap. */
static void
count_triples(struct check *c)
{
	struct filter *f = c->filter;
	const size_t lag = f->model->lag;
	label *path = NEW(f->rows, label);

	trellis_path(&f->all, f->hmm, &c->random, path);
	for (size_t t = 2 * lag; t < f->rows; t++)
		if (!((f->all.step[t].mark | f->all.step[t - lag].mark) &
		      (ROW_BREAK | ROW_OUTLIER)))
			triples_add(&c->triples, path[t - 2 * lag], path[t - lag], path[t]);
	filter_drop(f, f->rows);
	free(path);
}

static void
take(struct check *c, struct rows rows)
{
	struct filter *f = c->filter;

	filter_feed(f, c->rows = rows);
	for (size_t t = f->rows - rows.count; t < f->rows; t++)
		c->log_likelihood += filter_log_density(f, t);
	c->count += (double)rows.count;
	if (f->rows == filter_capacity(f))
		count_triples(c);
	if (!f->model->emission.symbolic)
		parallel(2, measure, c);
}

static void
print(const char *name, double value, struct digits digits)
{
	char number[NUMBER_ROOM];

	printf("%s %.*s\n", name, (int)(number_print(number, value, digits) - number), number);
}

void
predict_check(const struct prediction *p)
{
	const struct model *m = p->model[0];
	const struct digits digits = p->format.digits, whole = {0, 0};
	struct check c = {.filter = filter_new(m, TRACK_ALL_PATHS, &p->words),
	                  .quantisation = ruler_new(m, true),
	                  .topographic = ruler_new(m, false)};

	for (struct batch batch; prediction_next(p, &batch);)
		for (size_t t = 0; t < batch.rows.count; t += c.rows.count)
			take(&c,
			     rows_from(batch.rows, t, filter_capacity(c.filter) - c.filter->rows));
	if (c.count == 0)
		fail("%s: no rows of data", reader_file(p->reader));
	count_triples(&c);

	const struct markov_test test = markov_test(&c.triples, m->n);
	if (test.freedom == 0 && m->n > 1)
		notice("too few kinds of move to test the Markov property");
	print("rows", c.count, whole);
	if (c.quantisation.rows > 0) {
		print("quantisation", c.quantisation.error / c.quantisation.rows, digits);
		print("topographic", c.topographic.error / c.topographic.rows, digits);
	}
	print("log-likelihood", c.log_likelihood, digits);
	print("markov-chi2", test.chi2, digits);
	print("markov-df", test.freedom, whole);
	print("markov-p", test.p, digits);
	neurons_free(c.quantisation.som);
	neurons_free(c.topographic.som);
	FREE(c.quantisation.units.scaling.scale, c.topographic.units.scaling.scale);
	triples_free(&c.triples);
	filter_free(c.filter);
}
