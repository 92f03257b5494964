/* Figure 2 of the paper: the states where they lie, their transitions, and the last inputs. */
#include "report/private.h"

#define INK 24 /* panel widths of arrows; more make a tangle */
#define INPUT_COLOUR "rgb '#d04020'"

/*
 * Each state's strongest move, then the others from the strongest down while there is ink.  They
 * are drawn weakest first, so that the strong lie on top.
 */
static void
draw_moves(const struct circles *c, const double *weight)
{
	const size_t n = c->count, most = arrows_per_state(n);
	size_t *to = NEW(n * most, size_t);
	double *strength = NEW(n * most, double), ink = INK;

	for (size_t i = 0; i < n; i++)
		for (size_t k = successors(c->model, weight, i, most, to + i * most); k--;)
			strength[i * most + k] = weight[i * n + to[i * most + k]];
	size_t *order = ranking(strength, n * most);
	const double strongest = strength[order[n * most - 1]];
	for (size_t rank = n * most; rank-- && strength[order[rank]] > 0;) {
		const size_t move = order[rank];

		ink -= length_of(c->each[move / most].at - c->each[to[move]].at);
		if (ink < 0 && move % most && n > FEW_STATES)
			strength[move] = 0;
	}
	for (const size_t *move = order; move < order + n * most; move++)
		if (strength[*move] > 0)
			draw_arrow(c, *move / most, to[*move], strength[*move] / strongest);
	FREE(to, strength, order);
}

/* The arrows stop short of the crosses, which in a trained map lie on the circles. */
static void
draw_inputs(const struct view *view, const struct model *m, double gap)
{
	pair before = {NAN, NAN};

	for (size_t t = 0; t < m->map.recent_count; t++) {
		const pair here = view_recent(view, m, t);

		if (!isnan(here[0] + here[1])) {
			gnuplot_point("set label '' at", here);
			puts(" front point pt 2 ps 0.7 lc " INPUT_COLOUR);
		}
		if (length_of(here - before) > 3 * gap) {
			const pair short_by = (here - before) * (gap / length_of(here - before));

			gnuplot_point("set arrow from", before + short_by);
			gnuplot_point(" to", here - short_by);
			puts(" front size graph 0.035,20 fixed noborder dt 2 lc " INPUT_COLOUR);
		}
		before = here;
	}
}

/* Under the paper's rule the arrows show M, as in the paper. */
static void
draw_panel(const struct view *view, const struct model *m, size_t across, bool synapses)
{
	const struct circles circles = circles_place(view, m, NULL, m->n, across);
	const double rows = rows_learnt(m);
	double *M = synapses ? NEW(m->n * m->n, double) : NULL;
	const double *weight = M ? M : m->chain.A;

	for (size_t i = 0; M && i < m->n * m->n; i++)
		M[i] = fmax(m->map.M[i % m->n * m->n + i / m->n], 0);
	if (m->rule == RULE_NONE)
		puts("set title ''");
	else
		printf("set title 'after %.0f row%s' font ',10'\n", rows, plural(rows));
	draw_moves(&circles, weight);
	draw_inputs(view, m, circles.radius);
	for (size_t i = 0; i < m->n; i++)
		draw_circle(&circles, i, M || !never_left(m, i) ? weight[i * m->n + i] : 0);
	puts("plot NaN\nunset object; unset arrow; unset label");
	FREE(M, circles.each);
}

void
print_figure2(const struct report *r)
{
	struct view view = view_of(r);

	puts("# The states of a chain, and the moves between them.");
	const size_t across = gnuplot_open(&view, r->model, r->count);
	for (size_t k = 0; k < r->count; k++)
		draw_panel(&view, r->models[k], across,
		           r->models[k]->rule == RULE_PAPER && r->options->steps == 1 &&
		               !r->options->reversible);
	gnuplot_close(&view);
}
