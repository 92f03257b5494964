/* Figure 3 of the paper: for each current winner, which neuron the next input would make win. */
#include <stdio.h>

#include "analysis/dynamics.h"
#include "base/base.h"
#include "report/graph.h"
#include "report/outline.h"

enum { ALL_PANELS = 25, SOME_PANELS = 9, MAX_BANDS = 32, ARROWS = 3 };

#define UNLIKELY 0.02 /* among many states, the region of such a move is pale */
#define UNSEEN 1e-6   /* the chance given to a move that A does not have */

/* A neuron as the view sees it.  Its activation falls with the distance that `metric` defines. */
struct neuron {
	pair centre;
	double metric[3]; /* the weights of x x, x y and y y */
	double peak, bias;
};

struct contest {
	const struct canvas *canvas;
	const struct model *model;
	struct neuron *neuron;
	size_t side, *winner; /* side x side pixels */
	const double *chance; /* the current winner's row of A */
};

/* Under the paper's rule, distance is in scaled units. */
static struct neuron
paper_neuron(const struct view *view, const struct model *m, size_t i)
{
	pair unit = view->span;

	for (size_t a = 0; a < 2 && view->kind != VIEW_PRINCIPAL; a++)
		unit[a] /= m->scaling.scale[view->column[a]];
	unit *= unit;
	return (struct neuron){
	    view_state(view, m, i), {unit[0], 0, unit[1] * (view->kind != VIEW_NEXT)}, 0, 0};
}

static struct neuron
gaussian_neuron(const struct view *view, const struct model *m, size_t i)
{
	const bool flat = view->kind == VIEW_NEXT;
	const double xx = fmax(view_covariance(view, m, i, 0, 0), 1e-30);
	const double yy = flat ? 1 : fmax(view_covariance(view, m, i, 1, 1), 1e-12 * xx);
	const double xy = flat ? 0 : view_covariance(view, m, i, 0, 1);
	const double det = fmax(xx * yy - xy * xy, 1e-6 * xx * yy);

	return (struct neuron){view_state(view, m, i),
	                       {yy / det, -2 * xy / det, flat ? 0 : xx / det},
	                       -log(det) / 2,
	                       0};
}

/* Equations 1 and 2, for an input that lies on neuron k and opens a sequence. */
static double *
activations_at(const struct model *m, size_t k)
{
	double *y = NEW(m->n, double);

	for (size_t i = 0; i < m->n; i++) {
		double sum = 0;

		for (size_t j = 0; j < m->d; j++)
			sum += pow((m->emission.W[i * m->d + j] - m->emission.W[k * m->d + j]) /
			               m->scaling.scale[j],
			           2);
		y[i] = 1 - sqrt(sum / (double)m->d);
	}
	return y;
}

/* Gives each neuron what it gains from k having just won. */
static void
follow(struct contest *c, size_t k)
{
	const struct model *m = c->model;
	double *before = activations_at(m, k);

	c->chance = m->chain.A + k * m->n;
	for (size_t i = 0; i < m->n; i++)
		c->neuron[i].bias = m->rule == RULE_PAPER
		                        ? m->map.context * dot(m->map.M + i * m->n, before, m->n)
		                        : log(fmax(c->chance[i], UNSEEN));
	free(before);
}

static void
decide_row(void *context, size_t y)
{
	const struct contest *c = context;

	for (size_t x = 0; x < c->side; x++) {
		const pair input = (0.5 + (pair){(double)x, (double)y}) / (double)c->side;
		double best = -INFINITY;

		for (size_t i = 0; i < c->model->n; i++) {
			const struct neuron *neuron = &c->neuron[i];
			const pair to = input - neuron->centre;
			const double square =
			    to[0] * (neuron->metric[0] * to[0] + neuron->metric[1] * to[1]) +
			    neuron->metric[2] * to[1] * to[1];
			const double activation =
			    neuron->peak + neuron->bias -
			    (c->model->rule == RULE_PAPER ? sqrt(square) : square / 2);

			if (activation > best) {
				best = activation;
				c->winner[y * c->side + x] = i;
			}
		}
	}
}

static void
paint(void *context, size_t state, const pair *corner, size_t count)
{
	const struct contest *c = context;
	const bool pale = c->model->n > FEW_STATES && c->chance[state] < UNLIKELY;

	if (pale && c->model->n > CROWD)
		return;
	canvas_polygon(c->canvas, corner, count);
	printf(" fc rgb colour(%zu) fs solid %sborder lc rgb 'white'\n", state, pale ? "0.3 " : "");
}

/* The regions, then the current winner with arrows to its likeliest successors. */
static void
draw_panel(struct canvas *canvas, struct contest *c, size_t k)
{
	const struct model *m = c->model;
	size_t states[1 + ARROWS] = {k};
	const size_t count = 1 + successors(m->chain.A + k * m->n, m->n, k, ARROWS, states + 1);
	struct graph graph = graph_of(canvas, m, states, count);

	printf("set title 'after '.");
	print_state(m, k, QUOTE_GNUPLOT);
	printf(" noenhanced font ',%d'\n", canvas->across > 2 ? 8 : 10);
	follow(c, k);
	parallel(c->side, decide_row, c);
	outline_regions(c->winner, c->side, paint, c);
	for (size_t i = count; --i;)
		graph_arrow(&graph, 0, i, c->chance[states[i]] / c->chance[states[1]]);
	for (size_t i = 0; i < count; i++)
		graph_circle(&graph, i, i == 0);
	for (size_t i = 0; m->n <= FEW_STATES && i < m->n; i++) {
		const pair pixel = c->neuron[i].centre * (double)c->side;
		bool hidden = c->winner[(size_t)pixel[1] * c->side + (size_t)pixel[0]] != i;

		for (size_t j = 0; j < count; j++)
			hidden |=
			    length_of(c->neuron[i].centre - graph.node[j].at) < 1.5 * graph.radius;
		if (!hidden)
			canvas_label(canvas, i, c->neuron[i].centre, 0.05, false);
	}
	canvas_end_panel();
	free(graph.node);
}

/* A symbol picks its state whatever came before, so a band of symbols shows their chances. */
static void
share_row(struct contest *c)
{
	double sum = c->chance[0];

	for (size_t x = 0, i = 0; x < c->side; c->winner[x++] = i)
		while (sum < ((double)x + 0.5) / (double)c->side && i + 1 < c->model->n)
			sum += c->chance[++i];
}

/* With one column a panel shrinks to a band, and all fit in one picture. */
static void
draw_bands(struct canvas *canvas, struct contest *c, const size_t *states, size_t count)
{
	const double height = 1 / (double)count, pixel = 1 / (double)c->side;

	canvas->view.low[1] = 0;
	canvas->view.span[1] = 1;
	puts("set size nosquare; set yrange [0:1]; set ytics () scale 0 offset 0,0 noenhanced font "
	     "',8'\n"
	     "set ylabel 'current state' offset 0,0 font ',10'");
	if (canvas->view.kind == VIEW_RING)
		puts("set xlabel 'chances of the next symbol' font ',10'");
	for (size_t band = 0; band < count; band++) {
		const double top = 1 - (double)band * height, bottom = top - height;

		printf("set ytics add (");
		print_state(c->model, states[band], QUOTE_GNUPLOT);
		printf(" %g)\n", top - height / 2);
		follow(c, states[band]);
		if (canvas->view.kind == VIEW_RING)
			share_row(c);
		else
			decide_row(c, 0);
		for (size_t start = 0, x = 1; x <= c->side; x++) {
			const double left = (double)start * pixel, right = (double)x * pixel;

			if (x < c->side && c->winner[x] == c->winner[start])
				continue;
			paint(c, c->winner[start],
			      (pair[]){{left, bottom}, {right, bottom}, {right, top}, {left, top}},
			      4);
			if (right - left > (c->model->emission.symbolic ? 0.06 : 0.025))
				canvas_label(canvas, c->winner[start],
				             (pair){left + right, top + bottom} / 2,
				             fmin(0.7 * height, 0.03), false);
			start = x;
		}
	}
	canvas_end_panel();
}

/* Lists the states of --source, or else all, or if those are too many the most visited. */
static size_t
choose_states(const struct report *report, size_t most, size_t *states)
{
	const size_t n = report->model->n;
	size_t count = 0;

	for (size_t i = 0; report->source && i < n; i++)
		if (report->source[i])
			states[count++] = i;
	if (count)
		return count;
	if (n > most)
		notice("drawing the %zu most visited of %zu states; --source chooses others", most,
		       n);
	double *share = occupancy(report->model);
	count = most_visited(share, n, most, states);
	free(share);
	return count;
}

void
print_voronoi(const struct report *report)
{
	const struct model *m = report->model;
	const struct view view = view_of(report);
	const bool bands = view.kind == VIEW_NEXT || view.kind == VIEW_RING;
	size_t *states = NEW(m->n, size_t);
	const size_t most = bands ? MAX_BANDS : m->n <= ALL_PANELS ? ALL_PANELS : SOME_PANELS;
	const size_t count = choose_states(report, most, states);
	struct canvas canvas =
	    canvas_open(m, view, bands ? 1 : count,
	                "The state that the next input would lead to, after each state.");
	const size_t side =
	    bands ? 1000 : MAX((m->n > CROWD ? 400 : 1000) / (canvas.across + 1), 50);
	struct contest c = {&canvas, m, NEW(m->n, struct neuron), side, NEW(side * side, size_t),
	                    NULL};

	for (size_t i = 0; i < m->n; i++)
		c.neuron[i] = (m->rule == RULE_PAPER ? paper_neuron : gaussian_neuron)(&view, m, i);
	puts("colour(i) = hsv2rgb(i * 0.618034 - floor(i * 0.618034), 0.25 + 0.1 * (i % 3), 0.97 - "
	     "0.08 * (i % 2))");
	if (bands)
		draw_bands(&canvas, &c, states, count);
	for (size_t k = 0; !bands && k < count; k++)
		draw_panel(&canvas, &c, states[k]);
	canvas_close(&canvas);
	FREE(states, c.neuron, c.winner);
}
