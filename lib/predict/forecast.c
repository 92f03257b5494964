/* The steps after each sequence, or after a given state. */
#include <float.h>

#include "predict/private.h"

enum {
	FORECAST_BATCH = 1 << 16, /* bytes */
	FORECAST_PATHS = 256,     /* simulated, where neurons look back */
};

struct forecast {
	const struct model *model;
	size_t steps;
	bool greedy;
	uint32_t *quads;               /* all of them, in order */
	vec *weights;                  /* two distributions over the neurons */
	struct forecaster *forecaster; /* if they look back */
};

/* Being in a state: each of its neurons is as probable as it is visited. */
static struct posterior
posterior_in(const struct forecast *f, size_t state)
{
	const struct model *m = f->model;
	double *weights = (double *)f->weights;

	if (!m->states.owner)
		return (struct posterior){.neuron = state};
	for (size_t i = 0; i < m->n; i++)
		weights[i] = m->states.owner[i] == state ? m->chain.visits[i] + DBL_EPSILON : 0;
	return posterior_of(f->quads, f->weights, quads_for(m->n), total(weights, m->n));
}

/* Moves the result on by a step. */
static void
step_on(struct forecast *f, struct result *r)
{
	const struct model *m = f->model;
	const size_t quads = quads_for(m->n);
	vec *next =
	    f->weights + (r->posterior.nodes && r->posterior.weight == f->weights ? quads : 0);

	if (f->forecaster)
		forecast_step(f->forecaster);
	if (f->forecaster && !f->greedy)
		memcpy(next, f->forecaster->probability, m->n * sizeof(double));
	else
		posterior_carry(&r->posterior, m->chain.A, m->n, (double *)next);
	r->posterior = posterior_of(f->quads, next, quads, total((double *)next, m->n));
	r->later++;
}

static void
print_steps(struct forecast *f, struct run *run, struct result r)
{
	const struct model *m = f->model;
	double *scratch = run->workspace->neurons;

	if (f->forecaster) {
		posterior_carry(&r.posterior, NULL, m->n, scratch);
		forecast_start(f->forecaster,
		               r.row == NO_ROW ? (struct rows){.d = m->d}
		                               : filter_past(run->filter, r.row),
		               scratch, 0);
	}
	for (r.forecast = f->forecaster; r.later <= f->steps; step_on(f, &r)) {
		if (f->greedy)
			r.posterior = posterior_in(f, posterior_state(&r.posterior, m, scratch));
		if (!r.later)
			continue;
		run_kept(run, r.row, &run->out);
		print_line(&run->printer, &r, run->workspace, &run->out);
		if (run->out.length > FORECAST_BATCH)
			output_text(&run->out);
	}
	output_text(&run->out);
}

static void
print_beyond(struct run *run)
{
	struct forecast *f = run->consumer.context;

	if (run->sequences)
		text_char(&run->out, '\n');
	print_steps(f, run, run_result(run, run->filter->rows - 1));
}

void
predict_beyond(const struct prediction *p, size_t steps, bool greedy, const char *start)
{
	const struct model *m = p->model[0];
	const size_t quads = quads_for(m->n), state = start ? model_state(m, start) : 0;
	struct forecast f = {.model = m,
	                     .steps = steps,
	                     .greedy = greedy,
	                     .quads = NEW(quads, uint32_t),
	                     .weights = vectors(2 * quads)};
	struct run *run = run_new(p, (struct consumer){.needs = NEED_PAST | NEED_ANY_START,
	                                               .context = &f,
	                                               .end = print_beyond});

	if (m->emission.taps)
		f.forecaster = forecast_new(m, run->filter->hmm, FORECAST_PATHS);
	for (uint32_t q = 0; q < quads; q++)
		f.quads[q] = q;
	if (start)
		print_steps(&f, run,
		            (struct result){.posterior = posterior_in(&f, state), .row = NO_ROW});
	run_through(run);
	if (f.forecaster)
		forecast_free(f.forecaster);
	FREE(f.quads, f.weights);
}
