/* The state graph, for Graphviz. */
#include <math.h>
#include <stdio.h>

#include "report/report.h"

enum { LABELLED = 20 }; /* among more states, labels and loops would hide the edges */

#define FAINT_STAY 0.01

static void
print_edge(const struct report *report, size_t from, size_t to, double strongest)
{
	const struct model *m = report->model;
	const double chance = m->chain.A[from * m->n + to], weight = fmin(chance / strongest, 1);
	char number[NUMBER_ROOM];

	*number_print(number, chance,
	              (struct digits){report->digits.decimals, chance > 0.99 ? 4 : 2}) = 0;
	printf("\t%zu -> %zu [%s=\" %s \", penwidth=%.1f, color=gray%.0f];\n", from, to,
	       m->n <= LABELLED ? "label" : "tooltip", number, 0.7 + 1.8 * weight,
	       60 * (1 - weight));
}

static const char *
layout_for(size_t n)
{
	if (n > LABELLED)
		return "layout=neato; overlap=false; sep=\"+14\"; outputorder=edgesfirst; edge "
		       "[len=1.7];";
	return n > FEW_STATES ? "ranksep=0.2; nodesep=0.4;" : "rankdir=LR;";
}

void
print_dot(const struct report *report)
{
	const struct model *m = report->model;
	const size_t n = m->n, most = arrows_per_state(n);
	size_t to[FEW_STATES];
	double strongest = 0;

	printf("digraph chain {\n"
	       "\tnode [shape=%s, margin=0.03, fontname=Helvetica, fontsize=18, style=filled];\n"
	       "\tedge [fontname=Helvetica, fontsize=14];\n\t%s\n",
	       m->emission.symbolic ? "ellipse" : "circle", layout_for(n));
	for (size_t i = 0; i < n; i++) {
		printf("\t%zu [label=", i);
		print_state(m, i, QUOTE_DOT);
		printf(", fillcolor=gray%.0f];\n", 100 - 35 * m->chain.A[i * n + i]);
		if (successors(m->chain.A + i * n, n, i, 1, to))
			strongest = fmax(strongest, m->chain.A[i * n + *to]);
	}
	for (size_t i = 0; i < n; i++) {
		const size_t count = successors(m->chain.A + i * n, n, i, most, to);

		if (n <= LABELLED && m->chain.A[i * n + i] >= FAINT_STAY)
			print_edge(report, i, i, 1);
		for (size_t k = 0; k < count; k++)
			print_edge(report, i, to[k], strongest);
	}
	puts("}");
}
