/* Figure 2 of the paper: the states where they lie, their transitions, and the last inputs. */
#include <stdio.h>

#include "base/base.h"
#include "report/graph.h"

#define INK 24 /* panel widths of arrows; more make a tangle */
#define INPUT_COLOUR "rgb '#d04020'"

/* A new matrix of what the arrows show, row = from.  The paper draws M. */
static double *
weights_of(const struct model *m, size_t steps)
{
	double *weight = COPY(m->chain.A, m->n * m->n);

	for (size_t i = 0; m->rule == RULE_PAPER && steps == 1 && i < m->n * m->n; i++)
		weight[i] = fmax(m->map.M[i % m->n * m->n + i / m->n], 0);
	return weight;
}

/*
 * Each state's strongest move, then the others from the strongest down while there is ink.  They
 * are drawn weakest first, so that the strong lie on top.
 */
static void
draw_arrows(struct graph *graph, const double *weight)
{
	const size_t n = graph->count, most = arrows_per_state(n);
	size_t *to = NEW(n * most, size_t);
	double *strength = NEW(n * most, double), ink = INK;

	for (size_t i = 0; i < n; i++)
		for (size_t k = successors(weight + i * n, n, i, most, to + i * most); k--;)
			strength[i * most + k] = weight[i * n + to[i * most + k]];
	size_t *order = ranking(strength, n * most);
	const double strongest = strength[order[n * most - 1]];
	for (size_t rank = n * most; rank-- && strength[order[rank]] > 0;) {
		const size_t move = order[rank];

		ink -= length_of(graph->node[move / most].at - graph->node[to[move]].at);
		if (ink < 0 && move % most && n > FEW_STATES)
			strength[move] = 0;
	}
	for (const size_t *move = order; move < order + n * most; move++)
		if (strength[*move] > 0)
			graph_arrow(graph, *move / most, to[*move], strength[*move] / strongest);
	FREE(to, strength, order);
}

/* The arrows stop short of the crosses, which in a trained map lie on the circles. */
static void
draw_inputs(const struct canvas *canvas, const struct model *m, double gap)
{
	pair before = {NAN, NAN};

	for (size_t t = 0; t < m->map.recent_count; t++) {
		const pair here = view_recent(&canvas->view, m, t);

		if (!isnan(here[0] + here[1])) {
			canvas_point(canvas, "set label '' at ", here);
			puts(" front point pt 2 ps 0.7 lc " INPUT_COLOUR);
		}
		if (length_of(here - before) > 3 * gap) {
			const pair short_by = (here - before) * (gap / length_of(here - before));

			canvas_point(canvas, "set arrow from ", before + short_by);
			canvas_point(canvas, " to ", here - short_by);
			puts(" front size graph 0.035,20 fixed noborder dt 2 lc " INPUT_COLOUR);
		}
		before = here;
	}
}

void
print_map(const struct report *report)
{
	struct canvas canvas = canvas_open(report->model, view_of(report), report->count,
	                                   "The states of a chain, and the moves between them.");

	for (size_t k = 0; k < report->count; k++) {
		const struct model *m = canvas.model = report->models[k];
		struct graph graph = graph_of(&canvas, m, NULL, m->n);
		const double rows = rows_learnt(m);
		double *weight = weights_of(m, report->steps);

		if (m->rule == RULE_NONE)
			puts("set title ''");
		else
			printf("set title 'after %.0f row%s' font ',10'\n", rows, plural(rows));
		draw_arrows(&graph, weight);
		draw_inputs(&canvas, m, graph.radius);
		for (size_t i = 0; i < m->n; i++)
			graph_circle(&graph, i, weight[i * m->n + i]);
		canvas_end_panel();
		free(weight);
		free(graph.node);
	}
	canvas_close(&canvas);
}
