/* What is said at the end of each sequence: its score, its class, or what comes after it. */
#include <float.h>

#include "predict/private.h"

enum { FORECAST_BATCH = 1 << 16 }; /* bytes */

/* Each sequence keeps its log-likelihood so far under each model. */
static void
add_scores(void *context, const struct run *run, size_t first, size_t end)
{
	double *score = run->memory;

	(void)context;
	for (size_t k = 0; k < run->p->count; k++)
		for (size_t t = first; t < end; t++)
			score[k] += filter_log_density(run->filters[k], t);
}

static void
end_line(struct text *text, const struct run *run, double last)
{
	text_char(text, ' ');
	text_number(text, last, run->p->format.digits);
	text_char(text, '\n');
	output_text(text);
}

static void
begin_scores(void *context, const struct run *run)
{
	(void)context;
	print_header(run, "rows log-likelihood per-row");
}

static void
print_score(void *text, const struct run *run)
{
	const double score = *(const double *)run->memory;

	run_kept(run, run->filter->rows - 1, text);
	text_end(text, number_whole(text_room(text, NUMBER_ROOM), run->sequence.length));
	text_char(text, ' ');
	text_number(text, score, run->p->format.digits);
	end_line(text, run, score / (double)run->sequence.length);
}

static void
begin_classes(void *context, const struct run *run)
{
	(void)context;
	print_header(run, "model lead");
}

static void
print_class(void *text, const struct run *run)
{
	const struct prediction *p = run->p;
	const double *score = run->memory;
	const size_t best = largest(score, p->count);
	double lead = INFINITY;

	for (size_t k = 0; k < p->count; k++)
		lead = k == best ? lead : fmin(lead, score[best] - score[k]);
	run_kept(run, run->filter->rows - 1, text);
	text_add(text, p->path[best], strlen(p->path[best]));
	end_line(text, run, lead);
}

static void
score_sequences(const struct prediction *p, struct consumer consumer)
{
	struct text text = {0};

	consumer.needs = NEED_DENSITIES;
	consumer.memory = p->count * sizeof(double);
	consumer.context = &text;
	struct run *run = run_new(p, consumer);
	run_through(run);
	run_free(run);
	free(text.bytes);
}

void
predict_scores(const struct prediction *p)
{
	score_sequences(
	    p, (struct consumer){.begin = begin_scores, .rows = add_scores, .end = print_score});
}

void
predict_classes(const struct prediction *p)
{
	score_sequences(
	    p, (struct consumer){.begin = begin_classes, .rows = add_scores, .end = print_class});
}

struct forecast {
	const struct model *model;
	struct printer *printer;
	size_t steps;
	bool greedy;
	uint32_t *quads; /* all of them, in order */
	vec *weights;    /* two distributions over the neurons */
	struct text text;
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

static void
print_steps(struct forecast *f, const struct run *run, struct posterior now)
{
	const struct model *m = f->model;
	const size_t quads = quads_for(m->n);
	vec *scratch = printer_scratch(f->printer);

	if (f->greedy)
		now = posterior_in(f, posterior_state(&now, m, (double *)scratch));
	for (size_t step = 0; step < f->steps; step++) {
		vec *next = now.weight == f->weights ? f->weights + quads : f->weights;

		posterior_carry(&now, m->chain.A, m->n, (double *)next);
		now = posterior_of(f->quads, next, quads, total((double *)next, m->n));
		if (f->greedy)
			now = posterior_in(f, posterior_state(&now, m, (double *)scratch));
		run_kept(run, run->filter->rows - 1, &f->text);
		print_line(f->printer, &(struct result){.posterior = now}, scratch, &f->text);
		if (f->text.length > FORECAST_BATCH)
			output_text(&f->text);
	}
	output_text(&f->text);
	free(scratch);
}

static void
begin_forecasts(void *context, const struct run *run)
{
	(void)context;
	print_header(run, NULL);
}

static void
print_beyond(void *context, const struct run *run)
{
	struct forecast *f = context;

	if (run->sequences)
		text_char(&f->text, '\n');
	print_steps(f, run, run_posterior(run, run->filter->rows - 1));
}

void
predict_beyond(const struct prediction *p, size_t steps, bool greedy, const char *start)
{
	const struct model *m = p->model[0];
	const size_t quads = quads_for(m->n), state = start ? model_state(m, start) : 0;
	struct forecast f = {m, NULL, steps, greedy, NEW(quads, uint32_t), vectors(2 * quads), {0}};
	struct run *run = run_new(
	    p, (struct consumer){.context = &f, .begin = begin_forecasts, .end = print_beyond});
	struct format format = p->format;

	format.ahead = 0; /* each line is of the step reached */
	f.printer = printer_new(run->filter, &format, &p->words);
	for (uint32_t q = 0; q < quads; q++)
		f.quads[q] = q;
	run_through(run);
	if (start)
		print_steps(&f, run, posterior_in(&f, state));
	printer_free(f.printer);
	run_free(run);
	FREE(f.quads, f.weights, f.text.bytes);
}
