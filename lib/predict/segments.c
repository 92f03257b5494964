/* A line for each stay in a state, along the Viterbi path. */
#include "predict/private.h"

struct timeline {
	struct printer *printer;
	struct workspace *workspace;
	struct text text;

	/* Interleaved sequences are taken key by key, so their lines are put in the order they fell
	 * due. */
	struct line {
		size_t moment, start, length;
	} * line;
	size_t lines, room;
};

/* What is kept for each sequence: the stay under way. */
struct stay {
	size_t state, first, rows; /* `first` counts from the start of the sequence */
	double start;
	char *opening;           /* its line, as far as the start */
	double surprise, rarity; /* the greatest */
	double sum[];            /* of each column, and then how many values each has had */
};

static void
begin(void *context, const struct run *run)
{
	(void)context;
	print_header(run, "sequence start end duration state");
}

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
open_stay(struct timeline *l, const struct run *run, size_t t)
{
	struct stay *stay = run->memory;
	const size_t first = stay->first + stay->rows, length = l->text.length;

	memset(stay, 0, run->consumer.memory);
	run_kept(run, t, &l->text);
	if (run->key != NO_KEY) {
		const char *key = reader_key(run->p->reader, run->key);

		put_spelt(&l->text, (struct field){key, strlen(key), 0});
	} else {
		put_whole(&l->text, run->sequences + 1);
	}
	put_clock(run, t, first + 1, &l->text);
	*stay = (struct stay){model_owner(run->filter->model, run->filter->path[t]),
	                      first,
	                      0,
	                      run->notes[t].time,
	                      string_of(l->text.bytes + length, l->text.length - length),
	                      -INFINITY,
	                      0};
	l->text.length = length;
}

static double
step_of(const struct run *run)
{
	const double step = reader_columns(run->p->reader)->timing.step;

	return step > 0 ? step : 1;
}

/* Prints the stay, whose last row is t and which lasts until the given time. */
static void
close_stay(struct timeline *l, const struct run *run, size_t t, double until)
{
	struct stay *stay = run->memory;
	const size_t d = run->filter->model->d;
	struct result result = run_result(run, t);
	struct digits digits = run->p->format.digits;
	double duration = until - stay->start;
	const size_t start = l->text.length;

	/* A difference of two readings has fewer good digits than either. */
	digits.significant =
	    isnan(duration) ? 12 : (int)fmax(fmin(12, 14 - log10(fabs(until / duration))), 1);
	if (isnan(duration))
		duration = (double)stay->rows * step_of(run);
	text_add(&l->text, stay->opening, strlen(stay->opening));
	put_clock(run, t, stay->first + stay->rows, &l->text);
	if (digits.decimals < 0 && duration >= 0 && duration < 1e12 &&
	    duration == floor(duration)) {
		put_whole(&l->text, (size_t)duration);
	} else {
		text_number(&l->text, duration, digits);
		text_char(&l->text, ' ');
	}
	put_whole(&l->text, stay->state);
	for (size_t j = 0; result.x && !run->filter->model->emission.symbolic && j < d; j++)
		stay->sum[j] /= stay->sum[d + j];
	result.x = run->filter->model->emission.symbolic ? result.x : stay->sum;
	result.averaged = true;
	result.surprise = stay->surprise;
	result.rarity = stay->rarity;
	print_line(l->printer, &result, l->workspace, &l->text);
	free(stay->opening);
	if (run->keys) {
		RESERVE(l->line, l->room, l->lines + 1);
		l->line[l->lines++] = (struct line){run->moment, start, l->text.length - start};
	}
}

static int
by_moment(const void *a, const void *b)
{
	const struct line *x = a, *y = b;

	return x->moment != y->moment ? (x->moment > y->moment) - (x->moment < y->moment)
	                              : (x->start > y->start) - (x->start < y->start);
}

static void
print_lines(void *context, uint32_t blanks)
{
	struct timeline *l = context;

	(void)blanks;
	if (l->lines)
		qsort(l->line, l->lines, sizeof *l->line, by_moment);
	for (size_t i = 0; i < l->lines; i++)
		output_text(&(struct text){l->text.bytes + l->line[i].start, l->line[i].length, 0});
	l->lines = l->text.length = 0;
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
take_rows(void *context, const struct run *run, size_t first, size_t end)
{
	struct timeline *l = context;
	struct stay *stay = run->memory;
	const struct model *m = run->filter->model;

	for (size_t t = first; t < end; t++) {
		const bool moved = model_owner(m, run->filter->path[t]) != stay->state;

		if (stay->rows && moved)
			close_stay(l, run, t - 1, run->notes[t].time);
		if (!stay->rows || moved)
			open_stay(l, run, t);
		stay->rows++;
		if (run->consumer.needs & (NEED_DENSITIES | NEED_INPUT)) {
			const struct result result = run_result(run, t);

			add_row(stay, &result, m->d);
		}
	}
	if (!run->keys)
		output_text(&l->text);
}

static void
end_sequence(void *context, const struct run *run)
{
	struct timeline *l = context;
	const size_t last = run->filter->rows - 1;

	close_stay(l, run, last, run->notes[last].time + step_of(run));
	if (!run->keys)
		output_text(&l->text);
}

void
predict_segments(const struct prediction *p)
{
	const unsigned needs =
	    format_needs(&p->format, p->model[0]) | NEED_NOTES | NEED_FIXED_MOMENT;
	const size_t sums = needs & NEED_INPUT ? 2 * p->model[0]->d : 0;
	struct timeline l = {0};
	struct run *run =
	    run_new(p, (struct consumer){.decoding = DECODE_VITERBI,
	                                 .needs = needs,
	                                 .memory = sizeof(struct stay) + sums * sizeof(double),
	                                 .context = &l,
	                                 .begin = begin,
	                                 .rows = take_rows,
	                                 .end = end_sequence,
	                                 .pause = print_lines});

	l.printer = printer_new(run->filter, &p->format, &p->words);
	l.workspace = printer_workspace(l.printer);
	run_through(run);
	printer_free(l.printer);
	run_free(run);
	workspace_free(l.workspace);
	FREE(l.text.bytes, l.line);
}
