/* How well a model fits: as a codebook, as a map, as a density and as a Markov chain. */
#include "predict/private.h"
#include "som/som.h"

/* Finds the neurons nearest to rows, and adds up an error. */
struct ruler {
	struct model units; /* shares all but its scale with the model */
	struct neurons *som;
	double error, rows;
};

struct check {
	struct rows rows;
	struct ruler quantisation, topographic;
	double count, log_likelihood;
	struct triples triples;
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
	r.units.map.M = NULL;
	r.som = m->emission.symbolic ? NULL : neurons_new(&r.units);
	return r;
}

/* The distance to neuron b by the values present; NaN if there are none. */
static double
distance_to(const struct model *m, size_t b, const double *x)
{
	double squares = NAN;

	for (size_t j = 0; j < m->d; j++)
		if (!isnan(x[j]))
			squares = (isnan(squares) ? 0 : squares) +
			          pow(x[j] - m->emission.W[b * m->d + j], 2);
	return sqrt(squares);
}

static void
measure(void *context, size_t which)
{
	struct check *c = context;
	struct ruler *ruler = which ? &c->topographic : &c->quantisation, r = *ruler;
	const struct model *m = &r.units;
	double *scaled = NEW(m->d, double);
	bool torn = false;

	for (const double *x = c->rows.x; x < c->rows.x + c->rows.count * m->d; x += m->d) {
		neurons_input(m, x, scaled);
		const size_t b = which ? neurons_nearest(r.som, m, scaled, &torn)
		                       : som_kernels()->compete(r.som, scaled, 0);
		const double distance = distance_to(m, b, x);

		if (isnan(distance))
			continue;

		r.error += which ? torn : distance;
		r.rows++;
	}
	*ruler = r;
	free(scaled);
}

/* A path drawn from the posterior is a Markov chain if the model is, however neurons overlap. */
static void
take(struct run *run, size_t first, size_t end)
{
	struct check *c = run->consumer.context;
	const struct filter *f = run->filter;
	const size_t lag = f->model->lag, d = f->model->d;

	for (size_t t = first; t < end; t++) {
		c->log_likelihood += filter_log_density(f, t);
		if (t >= 2 * lag && !((f->all.step[t].mark | f->all.step[t - lag].mark) &
		                      (ROW_BREAK | ROW_OUTLIER)))
			triples_add(&c->triples, f->path[t - 2 * lag], f->path[t - lag],
			            f->path[t]);
	}
	c->rows =
	    (struct rows){.count = end - first, .d = d, .x = filter_held(f, HELD_REST, first)};
	c->count += (double)c->rows.count;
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
predict_check(const struct prediction *p, bool labelled)
{
	const struct model *m = p->model[0];
	const struct digits digits = p->format.digits, whole = {0, 0};
	struct check c = {.quantisation = ruler_new(p->states, true),
	                  .topographic = ruler_new(p->states, false)};
	struct agreement agreement = {0};
	struct run *run =
	    run_new(p, (struct consumer){DECODE_SAMPLE, NEED_DENSITIES | NEED_PAST,
	                                 .header = "measure value ", .context = &c, .rows = take});

	run->beside = labelled ? agreement_run(p, &agreement) : NULL;
	run_through(run);
	if (c.count == 0)
		fail("%s: no rows of data", reader_file(p->reader));

	if (labelled && !agreement.labels)
		fail("%s: no row has a label", reader_file(p->reader));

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
	print("markov-p", test.freedom > 0 ? test.p : NAN, digits);
	if (labelled) {
		print("accuracy", agreement_accuracy(&agreement, p), digits);
		print("ami", agreement_ami(&agreement), digits);
	}
	free(agreement.count);
	if (!m->emission.symbolic) {
		neurons_free(c.quantisation.som);
		neurons_free(c.topographic.som);
	}
	FREE(c.quantisation.units.scaling.scale, c.topographic.units.scaling.scale);
}
