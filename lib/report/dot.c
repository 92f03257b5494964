/* The state graph, for Graphviz. */
#include "report/private.h"

enum {
	LABELLED = 20, /* among more states, words and loops would hide the edges */
	IN_A_ROW = 4,  /* more states are ranked downwards, to fit a page */
	FEATURES = 3,  /* in a node, at most */
};

#define FAINT_STAY 0.01

/*
 * A line for the name, for each feature that tells the states apart, and for the share and dwell.
 */
static void
print_node(const struct description *s, size_t i)
{
	const struct model *m = s->report->model;
	char line[2 * PHRASE];

	printf("\t%zu [label=", i);
	quote_print(model_state_name(m, i), QUOTE_DOT);
	fputs(m->n <= LABELLED ? " + \"\\n\" + " : ", tooltip=", stdout);
	for (size_t k = 0; k < MIN(s->count, FEATURES); k++) {
		const struct feature f = s->features[k];

		if (f.contrast < TELLING && m->n > 1)
			break;
		put_feature(stpcpy(put_feature_name(line, s, f), " "), s, f, i);
		quote_print(line, QUOTE_DOT);
		fputs(" + \"\\n\" + ", stdout);
	}
	put_dwell(stpcpy(put_share(line, s->share[i]), ", dwell "), s, i);
	printf("\"%s\", fillcolor=gray%.0f];\n", line, 100 - 20 * m->chain.A[i * m->n + i]);
}

static void
print_edge(const struct report *report, size_t from, size_t to, double strongest)
{
	const struct model *m = report->model;
	const double p = m->chain.A[from * m->n + to], weight = from == to ? 0.2 : p / strongest;
	char number[NUMBER_ROOM];

	*number_print(number, p,
	              (struct digits){report->options->digits.decimals, p > 0.99 ? 4 : 2}) = 0;
	printf("\t%zu -> %zu [%s=\" %s \", penwidth=%.1f, color=gray%.0f];\n", from, to,
	       m->n <= LABELLED ? "label" : "tooltip", number, 0.7 + 1.8 * weight,
	       60 * (1 - weight));
}

void
print_dot(const struct report *report)
{
	const struct model *m = report->model;
	const size_t n = m->n;
	struct description s = describe(report);
	size_t to[FEW_STATES];
	double strongest = 0;

	printf("digraph chain {\n"
	       "\tnode [shape=box, width=0.4, fontname=Helvetica, style=\"rounded,filled\"];\n"
	       "\tedge [fontname=Helvetica, fontsize=12];\n\t%s\n",
	       n > LABELLED   ? "layout=neato; overlap=false; sep=\"+14\"; outputorder=edgesfirst; "
	                        "edge [len=1.7];"
	       : n > IN_A_ROW ? "ranksep=0.2; nodesep=0.4;"
	                      : "rankdir=LR;");
	for (size_t i = 0; i < n; i++) {
		print_node(&s, i);
		if (successors(m, m->chain.A, i, 1, to))
			strongest = fmax(strongest, m->chain.A[i * n + *to]);
	}
	for (size_t i = 0; i < n; i++) {
		const size_t count = successors(m, m->chain.A, i, arrows_per_state(n), to);

		if (n <= LABELLED && m->chain.A[i * n + i] >= FAINT_STAY &&
		    total(m->chain.counts + i * n, n) > 0 && !never_left(m, i))
			print_edge(report, i, i, strongest);
		for (size_t k = 0; k < count; k++)
			print_edge(report, i, to[k], strongest);
	}
	puts("}");
	description_free(&s);
}
