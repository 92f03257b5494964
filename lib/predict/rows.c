/* A line for each row: at once, or in hindsight as soon as later rows can no longer change it. */
#include <stdio.h>
#include <string.h>

#include "predict/predict.h"

enum { LIGHT_QUADS = 4 };

struct stream {
	enum hindsight hindsight;
	struct filter *filter;
	struct printer *printer;
	size_t d; /* of the input that is kept: 0 unless it is printed */
	bool surprise;
	struct batch batch;

	/* For each row that the filter holds. */
	size_t room;
	double *x;
	uint32_t *blanks;
	label *path;

	size_t printed; /* of those rows */
	size_t open;    /* unprinted rows of a sequence that has not ended */
	size_t window;  /* how many of those to wait for */
};

static struct belief
belief_at(const struct stream *s, size_t t)
{
	const struct trellis *all = &s->filter->all;

	if (s->hindsight == HINDSIGHT_VITERBI)
		return (struct belief){.state = s->path[t]};
	if (s->hindsight == HINDSIGHT_NONE)
		return filter_belief(s->filter, t);
	const size_t first = all->step[t].first;
	return belief_of(all->quad + first, all->posterior + first, all->step[t + 1].first - first,
	                 1);
}

static void
format_rows(void *context, size_t first, size_t last, struct text *text)
{
	const struct stream *s = context;
	const struct labels *lines = printer_lines(s->printer);
	vec *scratch = printer_scratch(s->printer);

	for (size_t t = s->printed + first; t < s->printed + last; t++) {
		const struct belief belief = belief_at(s, t);

		for (uint32_t blanks = s->blanks[t]; blanks; blanks--)
			text_char(text, '\n');
		if (lines && !belief.nodes)
			text_label(text, lines, belief.state);
		else
			print_line(s->printer, &belief, s->x + t * s->d,
			           s->surprise ? 0 - filter_log_density(s->filter, t) : 0, scratch,
			           text);
	}
	free(scratch);
}

/* Prints the rows before `end`, judged by those before `horizon`. */
static void
release(struct stream *s, size_t end, size_t horizon)
{
	struct filter *f = s->filter;
	struct trellis seen = s->hindsight == HINDSIGHT_VITERBI ? f->best : f->all;

	if (end <= s->printed)
		return;
	seen.rows = horizon;
	if (s->hindsight == HINDSIGHT_VITERBI)
		trellis_path(&seen, f->hmm, NULL, s->path);
	else if (s->hindsight == HINDSIGHT_SMOOTH)
		hmm_kernels()->backward(f->hmm, &seen, NULL);
	output_items(end - s->printed, printer_weight(s->printer), format_rows, s);

	const size_t gone = filter_drop(f, end);
	memmove(s->x, s->x + gone * s->d, f->rows * s->d * sizeof *s->x);
	memmove(s->blanks, s->blanks + gone, f->rows * sizeof *s->blanks);
	s->printed = end - gone;
}

/* The last row at which the best ways to all the states of row t agree; at least `first`. */
static size_t
paths_join(const struct trellis *tr, const struct hmm *hmm, size_t t, size_t first)
{
	label *ends = NEW(hmm->quads * LANES, label);
	size_t *met = NEW(hmm->quads * LANES, size_t), count = 0;

	for (size_t a = tr->step[t].first; a < tr->step[t + 1].first; a++)
		EACH_LANE (l)
			if (tr->alpha[a][l] > 0)
				ends[count++] = (label)((size_t)tr->quad[a] * LANES + l);
	while (count > 1 && t >= first + hmm->lag) {
		const size_t before = count;

		t -= hmm->lag;
		count = 0;
		for (size_t i = 0; i < before; i++) {
			const label state = trellis_before(tr, hmm, t, ends[i], NULL);

			if (met[state] != t + 1)
				ends[count++] = state;
			met[state] = t + 1;
		}
	}
	FREE(ends, met);
	return count > 1 ? first : t;
}

/*
 * Prints what is settled of a long sequence.  Before the point where all paths join, the best one
 * is final.  Beliefs only approach their final values, so they are held back eight times as far.
 */
static void
release_settled(struct stream *s)
{
	const struct filter *f = s->filter;
	const bool best = s->hindsight == HINDSIGHT_VITERBI;
	size_t held = 0;

	for (size_t t = f->rows - f->hmm->lag; t < f->rows; t++)
		held = MAX(held, f->rows - paths_join(best ? &f->best : &f->all, f->hmm, t,
		                                      f->rows - s->open));
	s->open = MIN(s->open, best ? held : 8 * held + filter_capacity(f) / 4);
	s->window = MAX(filter_capacity(f), 2 * s->open);
	release(s, f->rows - s->open, f->rows);
}

static void
take(struct stream *s, struct rows rows, const uint32_t *blanks)
{
	struct filter *f = s->filter;

	if (!s->x || f->rows + rows.count > s->room) {
		s->room = 2 * (f->rows + rows.count);
		RESIZE(s->x, s->room * s->d);
		RESIZE(s->blanks, s->room);
		RESIZE(s->path, s->room);
	}
	memcpy(s->x + f->rows * s->d, rows.x, rows.count * s->d * sizeof *s->x);
	memcpy(s->blanks + f->rows, blanks, rows.count * sizeof *blanks);
	filter_feed(f, rows);
	if (f->position <= rows.count)
		s->window = filter_capacity(f);
	s->open = s->hindsight == HINDSIGHT_NONE ? 0 : MIN(s->open + rows.count, f->position);
	release(s, f->rows - s->open, f->rows - s->open);
	if (s->open == s->window)
		release_settled(s);
}

static void
end_sequence(struct stream *s, uint32_t blanks)
{
	release(s, s->filter->rows, s->filter->rows);
	s->open = 0;
	while (blanks--)
		putchar('\n');
}

static void
take_batch(void *context)
{
	struct stream *s = context;
	const struct batch batch = s->batch;

	/* Cut by counts of rows, not by how they arrived, so that a pipe is like a file. */
	for (size_t t = 0, count; t < batch.rows.count; t += count) {
		const struct rows some =
		    rows_from(batch.rows, t, MIN(s->window - s->open, filter_capacity(s->filter)));

		take(s, some, batch.blanks + t);
		count = some.count;
	}
	if (batch.blanks[batch.rows.count])
		end_sequence(s, batch.blanks[batch.rows.count]);
}

void
predict_rows(const struct prediction *p, enum hindsight hindsight)
{
	const struct model *m = p->model[0];
	const bool surprise = format_has(&p->format, PRINT_SURPRISE);
	const unsigned tracking = hindsight == HINDSIGHT_VITERBI ? TRACK_BEST_PATH
	                          : hindsight == HINDSIGHT_NONE && m->rule == RULE_PAPER
	                              ? TRACK_WINNERS
	                              : TRACK_ALL_PATHS;
	struct stream s = {.hindsight = hindsight,
	                   .d = format_has(&p->format, PRINT_INPUT) ? m->d : 0,
	                   .surprise = surprise};

	s.filter = filter_new(m, tracking | (surprise ? TRACK_ALL_PATHS : 0), &p->words);
	s.printer = printer_new(m, s.filter->hmm, &p->format, &p->words);
	s.window = filter_capacity(s.filter);
	/* Light work stays on one thread, where passing it round would cost more than it saves. */
	const bool light = printer_lines(s.printer) && s.filter->hmm->quads <= LIGHT_QUADS;
	for (struct batch batch; prediction_next(p, &batch);) {
		s.batch = batch;
		if (light)
			reader_defer(p->reader, take_batch, &s);
		else
			take_batch(&s);
	}
	end_sequence(&s, 0);
	printer_free(s.printer);
	filter_free(s.filter);
	FREE(s.x, s.blanks, s.path);
}
