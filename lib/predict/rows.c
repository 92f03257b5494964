/* A line for each row. */
#include "predict/private.h"

enum { LIGHT_QUADS = 4 };

struct listing {
	size_t first;        /* of the rows being printed */
	size_t serial;       /* of the batch under way */
	struct order *order; /* once sequences may be interleaved */
};

static void
format_row(const struct run *run, size_t t, struct workspace *workspace, struct text *text)
{
	struct result result = run_result(run, t);

	for (uint32_t blanks = run->blanks[t]; blanks; blanks--)
		text_char(text, '\n');
	run_kept(run, t, text);
	if (run->printer.line.count && !result.posterior.nodes)
		text_label(text, &run->printer.line, result.posterior.neuron);
	else
		print_line(&run->printer, &result, workspace, text);
}

/* Most rows of a clean chain have a certain neuron, whose line is ready. */
static void
format_rows(void *context, size_t first, size_t end, struct text *text)
{
	const struct run *run = context;
	const size_t offset = ((const struct listing *)run->consumer.context)->first;
	const struct labels ready = run->printer.line; /* copies, which writing text cannot alter */
	const struct filter f = *run->filter;
	const bool by_path = run_has_path(run), plain = ready.count && !run->batch.keeps;
	struct workspace *workspace = workspace_new(&run->printer.outlook);

	for (size_t t = offset + first; t < offset + end; t++)
		if (plain && !run->blanks[t] && (by_path || f.all.step[t].mark & ROW_SURE))
			text_label(text, &ready, by_path ? f.path[t] : f.all.step[t].state);
		else
			format_row(run, t, workspace, text);
	workspace_free(workspace);
}

static struct listing *
listing_of(const struct run *run)
{
	struct listing *l = run->consumer.context;

	if (run->keys && !l->order)
		l->order = order_new(l->serial);
	return l;
}

static void
print_rows(struct run *run, size_t first, size_t end)
{
	struct listing *l = listing_of(run);

	l->first = first;
	if (!l->order)
		output_items(end - first, run->printer.weight, format_rows, run);
	for (size_t t = first; l->order && t < end; t++) {
		format_row(run, t, run->workspace, &run->out);
		order_add(l->order, run->notes[t].serial, &run->out);
	}
}

static void
end_batch(struct run *run)
{
	struct listing *l = listing_of(run);

	if (l->order)
		order_flush(l->order, run->serial);
	l->serial = run->serial;
	for (uint32_t i = 0; run->batch.blanks && i < run->batch.blanks[run->batch.rows.count]; i++)
		putchar('\n');
}

void
predict_rows(const struct prediction *p)
{
	const unsigned needs = p->decoding == DECODE_FILTER ? NEED_ANY_START : 0;
	struct listing l = {0};
	struct run *run = run_new(p, (struct consumer){p->decoding, needs, .context = &l,
	                                               .rows = print_rows, .pause = end_batch});

	run->light = run->printer.line.count && run->filter->hmm->quads <= LIGHT_QUADS;
	run_through(run);
	if (l.order)
		order_free(l.order);
}
