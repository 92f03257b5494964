/* Figure 3 of the paper: for each current winner, which neuron the next input would make win. */
#include "report/private.h"

enum {
	ALL_PANELS = 25,
	SOME_PANELS = 9,
	MAX_BANDS = 32,
	BAND_WIDTH = 1000 /* pixels */,
	ARROWS = 3
};

#define UNLIKELY 0.02 /* among many states, the region of such a move is pale */
#define UNSEEN 1e-6   /* the probability given to a move that A does not have */

/* A neuron as the view sees it.  Its activation falls with the distance that `metric` defines. */
struct neuron {
	pair centre;
	double metric[3]; /* the weights of x x, x y and y y */
	double peak, bias;
};

struct contest {
	const struct model *model;
	struct neuron *neuron;
	size_t width, height, *winner; /* pixels, from the bottom row up */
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
follow(const struct contest *c, size_t k)
{
	const struct model *m = c->model;
	double *before = activations_at(m, k);

	for (size_t i = 0; i < m->n; i++)
		c->neuron[i].bias = m->rule == RULE_PAPER
		                        ? m->map.context * dot(m->map.M + i * m->n, before, m->n)
		                        : log(fmax(m->chain.A[k * m->n + i], UNSEEN));
	free(before);
}

static void
decide_row(void *context, size_t y)
{
	const struct contest *c = context;

	for (size_t x = 0; x < c->width; x++) {
		const pair input = (0.5 + (pair){(double)x, (double)y}) / (double)c->width;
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
				c->winner[y * c->width + x] = i;
			}
		}
	}
}

/* Ends a panel with the winners as an image, on axes of its own that count pixels. */
static void
draw_image(const struct contest *c)
{
	const size_t repeat = c->height > 1 ? 1 : 2; /* gnuplot needs two rows */

	puts("$winners << END");
	for (size_t i = 0; i < c->width * c->height * repeat; i++)
		printf("%zu%c", c->winner[i % (c->width * c->height)],
		       (i + 1) % c->width ? ' ' : '\n');
	printf("END\nset x2range [-0.5:%zu.5]; set y2range [-0.5:%zu.5]\n", c->width - 1,
	       c->height * repeat - 1);
	puts("plot NaN, $winners matrix using 1:2:(part($3, 16)):(part($3, 8)):(part($3, 0)) axes "
	     "x2y2 with rgbimage\n"
	     "unset object; unset arrow; unset label");
}

/* The regions, then the current winner with arrows to its likeliest successors. */
static void
draw_panel(const struct view *view, struct contest *c, size_t k, size_t across)
{
	const struct model *m = c->model;
	const double *row = m->chain.A + k * m->n;
	size_t states[1 + ARROWS] = {k};
	const size_t count = 1 + successors(m, m->chain.A, k, ARROWS, states + 1);
	const struct circles circles = circles_place(view, m, states, count, across);

	printf("set title 'after '.");
	quote_print(model_state_name(m, k), QUOTE_GNUPLOT);
	printf(" noenhanced font ',%d'\npale(i) = %d", across > 2 ? 8 : 10, m->n > FEW_STATES);
	for (size_t i = 0; m->n > FEW_STATES && i < m->n; i++)
		if (row[i] >= UNLIKELY)
			printf(" && i != %zu", i);
	putchar('\n');
	follow(c, k);
	parallel(c->height, decide_row, c);
	for (size_t i = count; --i;)
		draw_arrow(&circles, 0, i, row[states[i]] / row[states[1]]);
	for (size_t i = 0; i < count; i++)
		draw_circle(&circles, i, i == 0);
	for (size_t i = 0; m->n <= FEW_STATES && i < m->n; i++) {
		const pair centre = c->neuron[i].centre, pixel = centre * (double)c->width;
		bool hidden = c->winner[(size_t)pixel[1] * c->width + (size_t)pixel[0]] != i;

		for (size_t j = 0; j < count; j++)
			hidden |= length_of(centre - circles.each[j].at) < 1.5 * circles.radius;
		if (!hidden)
			gnuplot_label(m, i, centre, 0.05 / (double)across, false);
	}
	draw_image(c);
	free(circles.each);
}

/*
 * A symbol picks its state whatever came before, so a band of symbols shows their probabilities.
 * If no move was seen, it is blank: state n.
 */
static void
share_band(const struct model *m, size_t k, size_t *band)
{
	const double *row = m->chain.A + k * m->n;
	double sum = row[0];

	for (size_t x = 0, i = total(m->chain.counts + k * m->n, m->n) > 0 ? 0 : m->n;
	     x < BAND_WIDTH; band[x++] = i)
		while (sum < ((double)x + 0.5) / BAND_WIDTH && i + 1 < m->n)
			sum += row[++i];
}

/* gnuplot takes a tic's label for a format. */
static void
print_tic(const char *name, double place)
{
	struct text text = {0};

	do {
		text_add(&text, name, 1);
		text_add(&text, "%", *name == '%');
	} while (*name++);
	printf("set ytics add (");
	quote_print(text.bytes, QUOTE_GNUPLOT);
	printf(" %g)\n", place);
	free(text.bytes);
}

/* With one column a panel shrinks to a band, and all fit in one picture. */
static void
draw_bands(struct contest *c, const size_t *states)
{
	const struct model *m = c->model;
	const double height = 1 / (double)c->height;

	printf("set size nosquare; set yrange [0:1]; set ytics () scale 0 offset 0,0 noenhanced "
	       "font ',8'\n"
	       "set ylabel 'current state' offset 0,0 font ',10'\npale(i) = 0\n%s",
	       m->emission.symbolic ? "set xlabel 'probabilities of the next symbol' font ',10'\n"
	                            : "");
	for (size_t y = 0; y < c->height; y++) {
		const size_t k = states[c->height - 1 - y], *band = c->winner + y * BAND_WIDTH;
		const double middle = ((double)y + 0.5) * height;

		print_tic(model_state_name(m, k), middle);
		printf("set arrow from graph 0,%g rto graph 1,0 nohead front lw 0.5\n",
		       (double)y * height);
		follow(c, k);
		if (m->emission.symbolic)
			share_band(m, k, c->winner + y * BAND_WIDTH);
		else
			decide_row(c, y);
		for (size_t start = 0, x = 1; x <= BAND_WIDTH; x++) {
			if (x < BAND_WIDTH && band[x] == band[start])
				continue;
			if (x - start > (m->states.name ? 60 : 25) && band[start] < m->n)
				gnuplot_label(m, band[start],
				              (pair){(double)(start + x) / 2 / BAND_WIDTH, middle},
				              fmin(0.7 * height, 0.03), false);
			start = x;
		}
	}
	draw_image(c);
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
print_figure3(const struct report *report)
{
	const struct model *m = report->model;
	struct view view = view_of(report);
	const bool bands = view.kind == VIEW_NEXT || view.kind == VIEW_RING;
	size_t *states = NEW(m->n, size_t);
	const size_t most = bands ? MAX_BANDS : m->n <= ALL_PANELS ? ALL_PANELS : SOME_PANELS;
	const size_t count = choose_states(report, most, states);

	puts("# The state that the next input would lead to, after each state.");
	const size_t across = gnuplot_open(&view, m, bands ? 1 : count);
	const size_t side = MAX((m->n > FEW_STATES ? 250 : 400) / across, 64);
	struct contest c = {m, NEW(m->n, struct neuron), bands ? BAND_WIDTH : side,
	                    bands ? count : side, NULL};
	c.winner = NEW(c.width * c.height, size_t);
	for (size_t i = 0; i < m->n; i++)
		c.neuron[i] = (m->rule == RULE_PAPER ? paper_neuron : gaussian_neuron)(&view, m, i);
	printf("colour(i) = hsv2rgb(i * 0.618034 - floor(i * 0.618034), 0.25 + 0.1 * (i %% 3), "
	       "0.97 - 0.08 * (i %% 2))\n"
	       "part(i, bits) = 255 - (i == %zu ? 0 : pale(i) ? 0.3 : 1) * (255 - (colour(int(i)) "
	       ">> bits & 255))\n",
	       m->n);
	if (bands)
		draw_bands(&c, states);
	for (size_t k = 0; !bands && k < count; k++)
		draw_panel(&view, &c, states[k], across);
	gnuplot_close(&view);
	FREE(states, c.neuron, c.winner);
}
