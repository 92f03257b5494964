/* The state graph, for Graphviz. */
#include <math.h>
#include <stdio.h>

#include "report/report.h"

enum { FEW = 8, LABELLED = 20 }; /* states */

#define FAINT_STAY 0.01

static void
print_edge(const struct report *report, size_t from, size_t to, double strongest)
{
	const struct model *m = report->model;
	const double chance = m->A[from * m->n + to], weight = fmin(chance / strongest, 1);
	char number[NUMBER_ROOM];

	*number_print(number, chance,
	              (struct digits){report->digits.decimals, chance > 0.99 ? 4 : 2}) = 0;
	printf("\t%zu -> %zu [%s=\" %s \", penwidth=%.1f, color=gray%.0f];\n", from, to,
	       m->n <= LABELLED ? "label" : "tooltip", number, 0.7 + 1.8 * weight,
	       60 * (1 - weight));
}

void
print_dot(const struct report *report)
{
	const struct model *m = report->model;
	const size_t n = m->n, most = arrows_per_state(n);
	size_t *to = NEW(size_t, most);
	double strongest = 0;

	puts("digraph chain {");
	if (n <= FEW)
		puts("\trankdir=LR;");
	else if (n <= LABELLED)
		puts("\tranksep=0.2; nodesep=0.3;");
	else
		puts("\tlayout=neato; overlap=false; sep=\"+12\"; outputorder=edgesfirst;");
	printf(
	    "\tnode [shape=%s, fontname=Helvetica, fontsize=%d, style=filled, fillcolor=gray95];\n"
	    "\tedge [fontname=Helvetica, fontsize=11, arrowsize=0.8%s];\n",
	    m->names ? "ellipse" : "circle", n <= LABELLED ? 14 : 20, n <= LABELLED ? "" : ", len=1.6");
	for (size_t i = 0; i < n; i++) {
		printf("\t%zu [label=", i);
		print_state(m, i, QUOTE_DOT);
		puts("];");
		if (successors(m->A + i * n, n, i, 1, to))
			strongest = fmax(strongest, m->A[i * n + *to]);
	}
	for (size_t i = 0; i < n; i++) {
		const size_t count = successors(m->A + i * n, n, i, most, to);

		if (m->A[i * n + i] >= FAINT_STAY)
			print_edge(report, i, i, 1);
		for (size_t k = 0; k < count; k++)
			print_edge(report, i, to[k], strongest);
	}
	puts("}");
	free(to);
}
