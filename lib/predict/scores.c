/* A line for each sequence: its log-likelihood, or the model that explains it best. */
#include "predict/private.h"

#define OUTLYING_ROW 40.0 /* half the squared distance to the nearest neuron, less one a column */
#define OUTLIER_LOSS 5.0  /* nats */
#define FEW_OUTLIERS 0.05 /* of the rows: more are no accident, and are not forgiven */
#define VALUES_WEIGHT 0.5 /* of where the rows lie; half that in one column, which says less */
#define LOSS_SCALE 1.0    /* nats: a row's loss counts less and less beyond this */

struct scoring {
	double *density; /* for each model */
	size_t classes;  /* the first so many models */
};

/* What each sequence keeps for each model. */
struct score {
	double log_likelihood;
	double robust, outliers; /* the same with outliers forgiven, and how many those were */
};

static void
add_scores(struct run *run, size_t first, size_t end)
{
	struct score *score = run->memory;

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
add_robust_scores(struct run *run, size_t first, size_t end)
{
	struct score *score = run->memory;
	double *density = ((struct scoring *)run->consumer.context)->density;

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
add_pooled_scores(struct run *run, size_t first, size_t end)
{
	const struct scoring *s = run->consumer.context;
	const double weight = VALUES_WEIGHT / (run->filter->model->d > 1 ? 1 : 2);
	struct score *score = run->memory;

	for (size_t t = first; t < end; t++) {
		for (size_t k = 0; k < s->classes; k++)
			s->density[k] =
			    (1 - weight) * filter_log_density(run->filters[k], t) +
			    weight * filter_log_density(run->filters[s->classes + k], t);
		const double best = s->density[largest(s->density, s->classes)];

		for (size_t k = 0; k < s->classes; k++)
			score[k].robust -= LOSS_SCALE * log1p((best - s->density[k]) / LOSS_SCALE);
	}
}

static void
end_line(struct run *run, double last)
{
	text_number(&run->out, last, run->p->format.digits);
	text_char(&run->out, '\n');
	output_text(&run->out);
}

static void
print_score(struct run *run)
{
	const double score = ((const struct score *)run->memory)->log_likelihood;

	run_kept(run, run->filter->rows - 1, &run->out);
	put_whole(&run->out, run->sequence.length);
	put_number(&run->out, score, run->p->format.digits);
	end_line(run, score / (double)run->sequence.length);
}

static void
print_class(struct run *run)
{
	const struct prediction *p = run->p;
	const struct scoring *scoring = run->consumer.context;
	const size_t classes = scoring->classes;
	double *score = scoring->density, lead = INFINITY;
	const double rows = (double)run->sequence.length;

	for (size_t k = 0; k < classes; k++) {
		const struct score *s = (const struct score *)run->memory + k;
		const bool few = s->outliers <= fmin(1 + FEW_OUTLIERS * rows, rows / 2);

		score[k] = few ? s->robust : s->log_likelihood;
	}
	const size_t best = largest(score, classes);

	for (size_t k = 0; k < classes; k++)
		lead = k == best ? lead : fmin(lead, score[best] - score[k]);
	run_kept(run, run->filter->rows - 1, &run->out);
	text_add(&run->out, p->path[best], strlen(p->path[best]));
	text_char(&run->out, ' ');
	end_line(run, lead);
}

void
predict_scores(const struct prediction *p)
{
	run_through(run_new(p, (struct consumer){.needs = NEED_DENSITIES,
	                                         .memory = sizeof(struct score),
	                                         .header = "rows log-likelihood per-row ",
	                                         .rows = add_scores,
	                                         .end = print_score}));
}

void
predict_classes(const struct prediction *p)
{
	struct prediction all = *p;
	struct scoring scoring = {NEW(p->count, double), p->count};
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
	run_through(
	    run_new(&all, (struct consumer){.needs = NEED_DENSITIES,
	                                    .memory = p->count * sizeof(struct score),
	                                    .header = "model lead ",
	                                    .context = &scoring,
	                                    .rows = pooled ? add_pooled_scores : add_robust_scores,
	                                    .end = print_class}));
	for (size_t k = p->count; k < all.count; k++)
		model_free(all.model[k]);
	FREE(all.model, scoring.density);
}
