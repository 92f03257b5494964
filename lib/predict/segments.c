/* A line for each stay in a state, along the Viterbi path. */
#include "predict/private.h"

/* Interleaved sequences are taken key by key, so their lines are sorted by when they fell due. */
struct timeline {
	size_t count, room;
	struct line {
		size_t moment, start, length;
	} * line;
};

/* What is kept for each sequence: the stay under way. */
struct stay {
	size_t state, first, rows; /* `first` counts from the start of the sequence */
	double start;
	char *opening;           /* its line, as far as the start */
	double surprise, rarity; /* the greatest */
	double sum[];            /* of each column, and then how many values each has had */
};

/* Row t's clock as it was spelt or, if it has none, its number. */
static void
put_clock(const struct run *run, size_t t, size_t number, struct text *text)
{
	const struct note *note = run->notes + t;

	if (note->stamp)
		text_add(text, run->text.bytes + note->text + note->kept, note->stamp);
	else
		put_whole(text, number);
}

static void
open_stay(struct run *run, size_t t)
{
	struct stay *stay = run->memory;
	const size_t first = stay->first + stay->rows, length = run->out.length;

	memset(stay, 0, run->consumer.memory);
	run_kept(run, t, &run->out);
	if (run->key != NO_KEY) {
		const char *key = reader_key(run->p->reader, run->key);

		put_spelt(&run->out, (struct field){key, strlen(key), 0});
	} else {
		put_whole(&run->out, run->sequences + 1);
	}
	put_clock(run, t, first + 1, &run->out);
	stay->state = model_owner(run->filter->model, run->filter->path[t]);
	stay->first = first;
	stay->start = run->notes[t].time;
	stay->opening = string_of(run->out.bytes + length, run->out.length - length);
	stay->surprise = -INFINITY;
	run->out.length = length;
}

static double
step_of(const struct run *run)
{
	const double step = reader_columns(run->p->reader)->timing.step;

	return step > 0 ? step : 1;
}

/* Prints the stay, whose last row is t and which lasts until the given time. */
static void
close_stay(struct run *run, size_t t, double until)
{
	struct stay *stay = run->memory;
	struct timeline *l = run->consumer.context;
	const size_t d = run->filter->model->d;
	struct result result = run_result(run, t);
	struct digits digits = run->p->format.digits;
	double duration = until - stay->start;
	const size_t start = run->out.length;

	/* A difference of two readings has fewer good digits than either. */
	digits.significant =
	    isnan(duration) ? 12 : (int)fmax(fmin(12, 14 - log10(fabs(until / duration))), 1);
	if (isnan(duration))
		duration = (double)stay->rows * step_of(run);
	text_add(&run->out, stay->opening, strlen(stay->opening));
	put_clock(run, t, stay->first + stay->rows, &run->out);
	if (digits.decimals < 0 && duration >= 0 && duration < 1e12 &&
	    duration == floor(duration)) {
		put_whole(&run->out, (size_t)duration);
	} else {
		put_number(&run->out, duration, digits);
	}
	put_whole(&run->out, stay->state);
	for (size_t j = 0; result.x && !run->filter->model->emission.symbolic && j < d; j++)
		stay->sum[j] /= stay->sum[d + j];
	result.x = run->filter->model->emission.symbolic ? result.x : stay->sum;
	result.averaged = true;
	result.surprise = stay->surprise;
	result.rarity = stay->rarity;
	print_line(&run->printer, &result, run->workspace, &run->out);
	free(stay->opening);
	RESERVE(l->line, l->room, l->count + 1);
	l->line[l->count++] = (struct line){run->moment, start, run->out.length - start};
}

static int
by_moment(const void *a, const void *b)
{
	const struct line *x = a, *y = b;

	return x->moment != y->moment ? (x->moment > y->moment) - (x->moment < y->moment)
	                              : (x->start > y->start) - (x->start < y->start);
}

static void
print_lines(struct run *run)
{
	struct timeline *l = run->consumer.context;
	if (!run->keys)
		output_text(&run->out);
	else if (l->count)
		qsort(l->line, l->count, sizeof *l->line, by_moment);
	for (size_t i = 0; run->keys && i < l->count; i++)
		output_text(
		    &(struct text){run->out.bytes + l->line[i].start, l->line[i].length, 0});
	l->count = run->out.length = 0;
}

static void
add_row(struct stay *stay, const struct result *result, size_t d)
{
	stay->surprise = MAX(stay->surprise, result->surprise);
	stay->rarity = MAX(stay->rarity, result->rarity);
	for (size_t j = 0; result->x && j < d; j++)
		if (!isnan(result->x[j])) {
			stay->sum[j] += result->x[j];
			stay->sum[d + j]++;
		}
}

static void
take_rows(struct run *run, size_t first, size_t end)
{
	struct stay *stay = run->memory;
	const struct model *m = run->filter->model;

	for (size_t t = first; t < end; t++) {
		const bool moved = model_owner(m, run->filter->path[t]) != stay->state;

		if (stay->rows && moved)
			close_stay(run, t - 1, run->notes[t].time);
		if (!stay->rows || moved)
			open_stay(run, t);
		stay->rows++;
		if (run->consumer.needs & (NEED_DENSITIES | NEED_INPUT)) {
			const struct result result = run_result(run, t);

			add_row(stay, &result, m->d);
		}
	}
	if (!run->keys)
		print_lines(run);
}

static void
end_sequence(struct run *run)
{
	const size_t last = run->filter->rows - 1;

	close_stay(run, last, run->notes[last].time + step_of(run));
}

void
predict_segments(const struct prediction *p)
{
	const size_t sums = format_has(&p->format, PRINT_INPUT) ? 2 * p->model[0]->d : 0;
	struct timeline l = {0};

	run_through(run_new(p, (struct consumer){DECODE_VITERBI, NEED_NOTES | NEED_FIXED_MOMENT,
	                                         sizeof(struct stay) + sums * sizeof(double),
	                                         "sequence start end duration state ", &l,
	                                         take_rows, end_sequence, print_lines}));
	free(l.line);
}
