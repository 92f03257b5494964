/*
 * What both figures are made of.  Points run from 0 to 1 across a panel: gnuplot's "graph" units.
 */
#include "report/private.h"

enum {
	CROWD = 256,  /* among more states, circles are neither moved nor named */
	PUSHES = 100, /* rounds of moving them apart */
	PIECES = 14,  /* of a curved arrow */
};

#define ROOM 3.8 /* radii between centres: two circles and an arrowhead */

/* The range, at most five tics with the digits that tell them apart, and the name. */
static void
print_axis(const struct view *view, const struct model *m, size_t a, bool bare)
{
	const double low = view->low[a], high = low + view->span[a], least = view->span[a] / 5;
	const double power = pow(10, floor(log10(least)));
	const double step = power * (least > 5 * power ? 10 : least > 2 * power ? 5 : 2);
	const int digits = (int)fmax(2 + log10(fmax(fabs(low), fabs(high)) / power), 6);

	printf("set %crange [%.*e:%.*e]\n", "xy"[a], digits, low, digits, high);
	if (bare)
		return;
	printf("set %ctics %.0e nomirror out scale 0.5 offset %s format '%%.%dg' font ',9'\n",
	       "xy"[a], step, a ? "0.5,0" : "0,0.4", digits);
	printf("set %clabel ", "xy"[a]);
	if (view->kind == VIEW_PRINCIPAL)
		printf("'principal component %zu'", a + 1);
	else if (view->kind == VIEW_NEXT && a)
		printf("'next value (for a state, its mean)'");
	else
		quote_print(column_name(m, view->column[a]), QUOTE_GNUPLOT);
	printf(" noenhanced offset %s font ',10'\n", a ? "1.2,0" : "0,0.9");
}

size_t
gnuplot_open(const struct view *view, const struct model *m, size_t panels)
{
	const size_t across = (size_t)ceil(sqrt((double)panels));

	puts("# For a file: gnuplot -e 'set terminal pdfcairo size 6,6' - > figure.pdf\n"
	     "set size square\n"
	     "set border 15 front linewidth 0.5\n"
	     "unset key; unset tics");
	for (size_t a = 0; a < 2; a++)
		print_axis(view, m, a, view->kind == VIEW_RING || across > 2);
	if (across > 2)
		puts("set margins 0.5, 0.5, 0.2, 1.2\nset title offset 0, -0.8");
	else
		puts("set bmargin 2.6; set tmargin 1.5\nset title offset 0, -0.6");
	printf("set multiplot layout %zu,%zu\n", (panels + across - 1) / across, across);
	return across;
}

void
gnuplot_close(struct view *view)
{
	puts("unset multiplot");
	FREE(view->centre, view->axis);
}

void
gnuplot_point(const char *text, pair point)
{
	printf("%s graph %.4f,%.4f", text, point[0], point[1]);
}

void
gnuplot_label(const struct model *m, size_t state, pair point, double radius, bool white)
{
	printf("set label ");
	quote_print(model_state_name(m, state), QUOTE_GNUPLOT);
	gnuplot_point(" at", point);
	printf(" center front noenhanced font ',%.0f'%s\n", fmin(fmax(330 * radius, 6), 12),
	       white ? " tc rgb 'white'" : "");
}

/* 0 is white and 1 black. */
static unsigned
grey(double darkness)
{
	return 0x10101 * (unsigned)(255 * (1 - fmin(fmax(darkness, 0), 1)));
}

/* Moves overlapping circles apart, and says whether there were any. */
static bool
push_apart(const struct circles *c)
{
	const double room = ROOM * c->radius, edge = 1.2 * c->radius;
	bool moved = false;

	for (struct circle *a = c->each; a < c->each + c->count; a++) {
		for (struct circle *b = c->each; b < a; b++) {
			const double distance = length_of(a->at - b->at),
			             angle = GOLDEN_ANGLE * (double)(a - b - 1);

			if (distance > 0.99 * room)
				continue;
			/* The slant lets a crowd that lies along one line leave it. */
			pair push = a->at - b->at + 0.03 * room * (pair){cos(angle), sin(angle)};
			push *= (room - distance) / 2 / fmax(length_of(push), 1e-9);
			a->at += push;
			b->at -= push;
			moved = true;
		}
		for (size_t k = 0; k < 2; k++)
			a->at[k] = fmin(fmax(a->at[k], edge), 1 - edge);
	}
	return moved;
}

struct circles
circles_place(const struct view *view, const struct model *m, const size_t *states, size_t count,
              size_t across)
{
	const double radius = fmin(0.06, (states ? 0.4 : 0.16) / sqrt((double)m->n));
	const struct circles c = {m, count, across, radius, NEW(count, struct circle)};

	for (size_t i = 0; i < count; i++) {
		c.each[i].state = states ? states[i] : i;
		c.each[i].home = c.each[i].at = view_state(view, m, c.each[i].state);
	}
	for (size_t i = 0; count <= CROWD && i < PUSHES && push_apart(&c); i++)
		continue;
	return c;
}

/* Whether a straight arrow would pass behind a third circle, and so seem to end there. */
static bool
obstructed(const struct circles *c, pair from, pair along, double length)
{
	for (size_t i = 0; c->count <= CROWD && i < c->count; i++) {
		const pair to = c->each[i].at - from;
		const double ahead = to[0] * along[0] + to[1] * along[1];

		if (ahead > c->radius && ahead < length - c->radius &&
		    length_of(to - ahead * along) < 1.3 * c->radius)
			return true;
	}
	return false;
}

/* Arrows keep to their right, which parts opposite moves, and bend that way if obstructed. */
void
draw_arrow(const struct circles *c, size_t from, size_t to, double weight)
{
	const pair a = c->each[from].at, b = c->each[to].at;
	const double length = length_of(b - a), r = c->radius;

	if (length < 2.5 * r)
		return;
	const pair along = (b - a) / length, right = {along[1], -along[0]};
	const bool bent = obstructed(c, a, along, length);
	const double turn = bent ? 0.8 : 0.45, bend = bent ? 1.2 * r + 0.06 * length : 0;
	const pair start = a + r * (cos(turn) * along + sin(turn) * right);
	const pair end = b - r * (cos(turn) * along - sin(turn) * right);
	const size_t pieces = bent ? PIECES : 1;
	pair before = start;

	for (size_t k = 1; k <= pieces; k++) {
		const double t = (double)k / (double)pieces;
		const pair here = start + t * (end - start) + 4 * t * (1 - t) * bend * right;

		gnuplot_point("set arrow from", before);
		gnuplot_point(" to", here);
		printf(k < pieces ? " nohead" : " size graph %.3f,18 fixed filled",
		       fmax(0.6 * r, 0.012));
		printf(" front lw %.1f lc rgb '#%06x'\n",
		       0.7 + weight * fmin(36 * r / (double)c->across, 1.8),
		       grey(0.3 + 0.65 * weight));
		before = here;
	}
}

static void
draw_disc(pair at, double radius, double darkness, const char *border)
{
	gnuplot_point("set object circle at", at);
	printf(" size graph %.3g front fc rgb '#%06x' fs solid %s\n", radius, grey(darkness),
	       border);
}

void
draw_circle(const struct circles *c, size_t i, double weight)
{
	const struct circle *circle = &c->each[i];
	const bool named = c->model->states.name;

	if (length_of(circle->at - circle->home) > c->radius) { /* it is tied to its true place */
		gnuplot_point("set arrow from", circle->home);
		gnuplot_point(" to", circle->at);
		puts(" nohead back lc rgb '#3070b0'");
		draw_disc(circle->home, 0.12 * c->radius, 0.6, "border lc rgb '#3070b0'");
	}
	draw_disc(circle->at, c->radius, 0, "border lc rgb 'black'");
	draw_disc(circle->at, 0.82 * c->radius, (named ? 0.45 : 0.9) * weight, "noborder");
	if (c->count <= CROWD) /* a name may be wider than its circle, so it is never white */
		gnuplot_label(c->model, circle->state, circle->at, c->radius / (double)c->across,
		              !named && weight > 0.5);
}
