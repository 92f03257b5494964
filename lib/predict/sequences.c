/* What is said at the end of each sequence: its score, its class, or what comes after it. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"
#include "predict/predict.h"

enum { WORTH_THREADS = 2048 /* rows times models */, FORECAST_BATCH = 1 << 16 /* bytes */ };

struct walk {
	const struct prediction *p;
	void (*finish)(struct walk *);
	struct filter **filter;
	double *score; /* for each model, the log-likelihood of the sequence so far */
	struct rows rows;
	size_t length, sequences;
	struct text text;

	/* To look beyond the end. */
	struct printer *printer;
	size_t steps;
	bool greedy;
};

static void
feed(void *context, size_t k)
{
	const struct walk *w = context;
	struct filter *f = w->filter[k];
	double score = w->score[k];

	for (size_t t = 0, most = filter_capacity(f); t < w->rows.count; t += most) {
		filter_drop(f, f->rows);
		size_t row = f->rows;

		filter_feed(f, rows_from(w->rows, t, most));
		for (; row < f->rows && !w->printer; row++)
			score += filter_log_density(f, row);
	}
	w->score[k] = score;
}

static void
end_sequence(struct walk *w)
{
	if (!w->length)
		return;
	w->finish(w);
	output_text(&w->text);
	memset(w->score, 0, w->p->count * sizeof *w->score);
	w->length = 0;
	w->sequences++;
}

static void
feed_all(struct walk *w, struct rows rows)
{
	w->rows = rows;
	w->length += rows.count;
	if (rows.count * w->p->count >= WORTH_THREADS)
		parallel(w->p->count, feed, w);
	else
		for (size_t k = 0; k < w->p->count; k++)
			feed(w, k);
}

static struct walk
walk_new(const struct prediction *p, void (*finish)(struct walk *), unsigned tracking)
{
	struct walk w = {.p = p,
	                 .finish = finish,
	                 .filter = NEW(p->count, struct filter *),
	                 .score = NEW(p->count, double)};

	for (size_t k = 0; k < p->count; k++)
		w.filter[k] = filter_new(p->model[k], tracking, &p->words);
	return w;
}

/* Goes through the input, if there is any, and frees the walk. */
static void
walk_through(struct walk w)
{
	for (struct batch batch; prediction_next(w.p, &batch);) {
		const struct rows rows = batch.rows;

		for (size_t first = 0, end; first < rows.count; first = end) {
			end = rows_sequence_end(rows, first);
			if (rows.mark[first] & ROW_OPENS)
				end_sequence(&w);
			feed_all(&w, rows_from(rows, first, end - first));
		}
		if (batch.blanks[rows.count])
			end_sequence(&w);
	}
	end_sequence(&w);
	if (w.printer)
		printer_free(w.printer);
	for (size_t k = 0; k < w.p->count; k++)
		filter_free(w.filter[k]);
	FREE(w.filter, w.score, w.text.bytes);
}

static void
print_score(struct walk *w)
{
	text_end(&w->text, number_whole(text_room(&w->text, NUMBER_ROOM), w->length));
	text_char(&w->text, ' ');
	text_number(&w->text, w->score[0], w->p->format.digits);
	text_char(&w->text, ' ');
	text_number(&w->text, w->score[0] / (double)w->length, w->p->format.digits);
	text_char(&w->text, '\n');
}

void
predict_scores(const struct prediction *p)
{
	walk_through(walk_new(p, print_score, TRACK_ALL_PATHS));
}

static void
print_class(struct walk *w)
{
	const size_t best = largest(w->score, w->p->count);
	double lead = INFINITY;

	for (size_t k = 0; k < w->p->count; k++)
		lead = k == best ? lead : fmin(lead, w->score[best] - w->score[k]);
	text_add(&w->text, w->p->path[best], strlen(w->p->path[best]));
	text_char(&w->text, ' ');
	text_number(&w->text, lead, w->p->format.digits);
	text_char(&w->text, '\n');
}

void
predict_classes(const struct prediction *p)
{
	walk_through(walk_new(p, print_class, TRACK_ALL_PATHS));
}

static void
print_steps(struct walk *w, struct belief belief)
{
	const struct model *m = w->p->model[0];
	const size_t quads = quads_for(m->n);
	vec *scratch = printer_scratch(w->printer), *weights = vectors(2 * quads);
	uint32_t *every = NEW(quads, uint32_t);

	for (uint32_t q = 0; q < quads; q++)
		every[q] = q;
	for (size_t step = 0; step < w->steps; step++) {
		vec *next = weights + step % 2 * quads;

		belief.nodes = w->greedy ? 0 : belief.nodes;
		belief_carry(&belief, m->chain.A, m->n, (double *)next);
		belief = belief_of(every, next, quads, total((double *)next, m->n));
		belief.nodes = w->greedy ? 0 : belief.nodes;
		print_line(w->printer, &belief, NULL, 0, scratch, &w->text);
		if (w->text.length > FORECAST_BATCH)
			output_text(&w->text);
	}
	output_text(&w->text);
	FREE(scratch, weights, every);
}

static void
print_beyond(struct walk *w)
{
	if (w->sequences)
		text_char(&w->text, '\n');
	print_steps(w, filter_belief(w->filter[0], w->filter[0]->rows - 1));
}

void
predict_beyond(const struct prediction *p, size_t steps, bool greedy, const char *start)
{
	const struct model *m = p->model[0];
	struct walk w =
	    walk_new(p, print_beyond, m->rule == RULE_PAPER ? TRACK_WINNERS : TRACK_ALL_PATHS);
	struct format format = p->format;

	format.ahead = 0; /* each line is of the step reached */
	w.printer = printer_new(m, w.filter[0]->hmm, &format, &p->words);
	w.steps = steps;
	w.greedy = greedy;
	if (start)
		print_steps(&w, (struct belief){.state = model_state(m, start)});
	walk_through(w);
}
