/* What is said at the end of each sequence: its score, its class, or what comes after it. */
#include <float.h>

#include "predict/private.h"

#define OUTLYING_ROW 40.0 /* half the squared distance to the nearest neuron, less one a column */
#define OUTLIER_LOSS 5.0  /* nats */
#define FEW_OUTLIERS 0.05 /* of the rows: more are no accident, and are not forgiven */
#define VALUES_WEIGHT (1.0 / 3) /* of where the rows lie, beside how they move */
#define LOSS_SCALE 1.0          /* nats: a row's loss counts less and less beyond this */

enum {
	FORECAST_BATCH = 1 << 16, /* bytes */
	FORECAST_PATHS = 256,     /* simulated, where neurons look back */
};

struct scoring {
	struct text text;
	double *density; /* for each model */
	size_t classes;  /* the first so many models */
};

/* What each sequence keeps for each model. */
struct score {
	double log_likelihood;
	double robust, outliers; /* the same with outliers forgiven, and how many those were */
};

static void
add_scores(void *context, const struct run *run, size_t first, size_t end)
{
	struct score *score = run->memory;

	(void)context;
	for (size_t t = first; t < end; t++)
		score->log_likelihood += filter_log_density(run->filter, t);
}

static bool
is_outlier(const struct filter *f, size_t t)
{
	return f->all.step[t].misfit > OUTLYING_ROW + (double)f->hmm->d;
}

/*
 * A row that is an outlier to a model costs it a bounded amount more than it costs the best model,
 * and nothing more if it is an outlier there too.  Nor does the move on from such a row.
 */
static void
add_robust_scores(void *context, const struct run *run, size_t first, size_t end)
{
	struct score *score = run->memory;
	double *density = ((struct scoring *)context)->density;

	for (size_t t = first; t < end; t++) {
		for (size_t k = 0; k < run->p->count; k++)
			density[k] = filter_log_density(run->filters[k], t);
		const size_t best = largest(density, run->p->count);

		for (size_t k = 0; k < run->p->count; k++) {
			const struct filter *f = run->filters[k];
			const bool follows = !(f->all.step[t].mark & ROW_BREAK),
			           outlier = is_outlier(f, t);
			const double loss = density[best] - density[k];
			const double most =
			    outlier ? (is_outlier(run->filters[best], t) ? 0 : OUTLIER_LOSS)
			    : follows && is_outlier(f, t - f->model->lag) ? 0
			                                                  : loss;

			score[k].log_likelihood -= loss;
			score[k].robust -= MIN(loss, most);
			score[k].outliers += outlier;
		}
	}
}

/*
 * Neurons that look back see how rows move, but hardly where they lie.  So each class is a
 * log-linear pool of its model and of the same model without taps.  As in a Student's t, a row's
 * loss against the best class counts by its logarithm: a short recording shows few of the jolts
 * that can happen.
 */
static void
add_pooled_scores(void *context, const struct run *run, size_t first, size_t end)
{
	const struct scoring *s = context;
	struct score *score = run->memory;

	for (size_t t = first; t < end; t++) {
		for (size_t k = 0; k < s->classes; k++)
			s->density[k] =
			    (1 - VALUES_WEIGHT) * filter_log_density(run->filters[k], t) +
			    VALUES_WEIGHT * filter_log_density(run->filters[s->classes + k], t);
		const double best = s->density[largest(s->density, s->classes)];

		for (size_t k = 0; k < s->classes; k++)
			score[k].robust -= LOSS_SCALE * log1p((best - s->density[k]) / LOSS_SCALE);
	}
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
print_score(void *context, const struct run *run)
{
	struct text *text = &((struct scoring *)context)->text;
	const double score = ((const struct score *)run->memory)->log_likelihood;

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
print_class(void *context, const struct run *run)
{
	const struct prediction *p = run->p;
	struct text *text = &((struct scoring *)context)->text;
	double *score = ((struct scoring *)context)->density, lead = INFINITY;
	const size_t classes = ((struct scoring *)context)->classes;
	const double rows = (double)run->sequence.length;

	for (size_t k = 0; k < classes; k++) {
		const struct score *s = (const struct score *)run->memory + k;
		const bool few = s->outliers <= fmin(1 + FEW_OUTLIERS * rows, rows / 2);

		score[k] = few ? s->robust : s->log_likelihood;
	}
	const size_t best = largest(score, classes);

	for (size_t k = 0; k < classes; k++)
		lead = k == best ? lead : fmin(lead, score[best] - score[k]);
	run_kept(run, run->filter->rows - 1, text);
	text_add(text, p->path[best], strlen(p->path[best]));
	end_line(text, run, lead);
}

static void
score_sequences(const struct prediction *p, size_t classes, struct consumer consumer)
{
	struct scoring scoring = {.density = NEW(p->count, double), .classes = classes};

	consumer.needs = NEED_DENSITIES;
	consumer.memory = p->count * sizeof(struct score);
	consumer.context = &scoring;
	struct run *run = run_new(p, consumer);
	run_through(run);
	run_free(run);
	FREE(scoring.text.bytes, scoring.density);
}

void
predict_scores(const struct prediction *p)
{
	score_sequences(
	    p, 1, (struct consumer){.begin = begin_scores, .rows = add_scores, .end = print_score});
}

void
predict_classes(const struct prediction *p)
{
	struct prediction all = *p;
	bool pooled = false;

	for (size_t k = 0; k < p->count; k++)
		pooled |= p->model[k]->emission.taps > 0;
	all.model = NEW(2 * p->count, struct model *);
	for (size_t k = 0; k < p->count; k++) {
		all.model[k] = p->model[k];
		if (pooled)
			model_drop_taps(all.model[all.count++] =
			                    model_select(p->model[k], NULL, p->model[k]->n));
	}
	score_sequences(&all, p->count,
	                (struct consumer){.begin = begin_classes,
	                                  .rows = pooled ? add_pooled_scores : add_robust_scores,
	                                  .end = print_class});
	for (size_t k = p->count; k < all.count; k++)
		model_free(all.model[k]);
	free(all.model);
}

struct forecast {
	const struct model *model;
	struct printer *printer;
	size_t steps;
	bool greedy;
	uint32_t *quads;               /* all of them, in order */
	vec *weights;                  /* two distributions over the neurons */
	struct forecaster *forecaster; /* if they look back */
	struct workspace *workspace;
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
print_steps(struct forecast *f, const struct run *run, struct result r)
{
	const struct model *m = f->model;
	double *scratch = f->workspace->neurons;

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
		run_kept(run, r.row, &f->text);
		print_line(f->printer, &r, f->workspace, &f->text);
		if (f->text.length > FORECAST_BATCH)
			output_text(&f->text);
	}
	output_text(&f->text);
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
	struct run *run = run_new(
	    p, (struct consumer){.needs = format_needs(&p->format, m) | NEED_PAST | NEED_ANY_START,
	                         .context = &f,
	                         .begin = begin_forecasts,
	                         .end = print_beyond});
	struct format format = p->format;

	format.ahead = 0; /* each line is of the step reached */
	f.printer = printer_new(run->filter, &format, &p->words);
	f.workspace = printer_workspace(f.printer);
	if (m->emission.taps)
		f.forecaster = forecast_new(m, run->filter->hmm, FORECAST_PATHS);
	for (uint32_t q = 0; q < quads; q++)
		f.quads[q] = q;
	run_through(run);
	if (start)
		print_steps(&f, run,
		            (struct result){.posterior = posterior_in(&f, state), .row = NO_ROW});
	if (f.forecaster)
		forecast_free(f.forecaster);
	workspace_free(f.workspace);
	printer_free(f.printer);
	run_free(run);
	FREE(f.quads, f.weights, f.text.bytes);
}
