/* A line for each row. */
#include "predict/private.h"

enum { LIGHT_QUADS = 4 };

struct listing {
	const struct run *run;
	struct printer *printer;
	size_t first; /* of the rows being printed */

	/* For interleaved sequences. */
	struct order *order;
	size_t serial; /* of the batch under way */
	struct text line;
	struct workspace *workspace;
};

static void
format_row(const struct listing *l, const struct labels *lines, size_t t,
           struct workspace *workspace, struct text *text)
{
	const struct run *run = l->run;

	for (uint32_t blanks = run->blanks[t]; blanks; blanks--)
		text_char(text, '\n');
	run_kept(run, t, text);
	if (lines) {
		const struct posterior posterior = run_posterior(run, t);

		if (posterior.nodes)
			print_line(l->printer,
			           &(struct result){.posterior = posterior, .row = NO_ROW},
			           workspace, text);
		else
			text_label(text, lines, posterior.neuron);
	} else {
		struct result result = run_result(run, t);

		print_line(l->printer, &result, workspace, text);
	}
}

static void
format_rows(void *context, size_t first, size_t end, struct text *text)
{
	const struct listing *l = context;
	const struct labels *lines = printer_lines(l->printer);
	struct workspace *workspace = printer_workspace(l->printer);
	const struct run run = *l->run; /* copies, which writing text cannot alter */
	const struct filter f = *run.filter;
	const struct labels ready = lines ? *lines : (struct labels){0};
	const bool by_path = run_has_path(&run), plain = lines && !run.batch.keeps;

	for (size_t t = l->first + first; t < l->first + end; t++)
		if (plain && !run.blanks[t] && (by_path || f.all.step[t].mark & ROW_SURE))
			text_label(text, &ready, by_path ? f.path[t] : f.all.step[t].state);
		else
			format_row(l, lines, t, workspace, text);
	workspace_free(workspace);
}

static void
begin(void *context, const struct run *run)
{
	(void)context;
	print_header(run, NULL);
}

/* The order that lines must go through, once sequences may be interleaved; else NULL. */
static struct order *
order_of(struct listing *l)
{
	if (l->run->keys && !l->order)
		l->order = order_new(l->serial);
	return l->order;
}

static void
print_rows(void *context, const struct run *run, size_t first, size_t end)
{
	struct listing *l = context;

	l->first = first;
	if (!order_of(l))
		output_items(end - first, printer_weight(l->printer), format_rows, l);
	for (size_t t = first; l->order && t < end; t++) {
		format_row(l, printer_lines(l->printer), t, l->workspace, &l->line);
		order_add(l->order, run->notes[t].serial, &l->line);
	}
}

static void
print_blanks(void *context, uint32_t blanks)
{
	struct listing *l = context;

	if (order_of(l))
		order_flush(l->order, l->run->serial);
	l->serial = l->run->serial;
	while (blanks--)
		putchar('\n');
}

void
predict_rows(const struct prediction *p)
{
	struct listing l = {0};
	struct run *run = run_new(
	    p, (struct consumer){.decoding = p->decoding,
	                         .needs = format_needs(&p->format, p->model[0]) |
	                                  (p->decoding == DECODE_FILTER ? NEED_ANY_START : 0),
	                         .context = &l,
	                         .begin = begin,
	                         .rows = print_rows,
	                         .pause = print_blanks});

	l.run = run;
	l.printer = printer_new(run->filter, &p->format, &p->words);
	l.workspace = printer_workspace(l.printer);
	run->consumer.light = printer_lines(l.printer) && run->filter->hmm->quads <= LIGHT_QUADS;
	run_through(run);
	if (l.order)
		order_free(l.order);
	printer_free(l.printer);
	run_free(run);
	workspace_free(l.workspace);
	free(l.line.bytes);
}
