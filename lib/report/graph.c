#include "report/graph.h"

#include <stdio.h>

enum { PIECES = 14, PUSHES = 100 };

#define ROOM 3.5       /* radii between centres: two circles and an arrowhead */
#define LOOSE_ROOM 4.4 /* in a projection, where exact places say less */
#define PORT 1.6       /* radii from a centre to the middle of an arrowhead */

/* A quadratic Bezier curve. */
struct arc {
	pair from, via, to;
};

static pair
across(pair along)
{
	return (pair){along[1], -along[0]} / length_of(along);
}

/* Moves overlapping nodes apart, and says whether there were any. */
static bool
push_apart(struct graph *g)
{
	const bool loose = g->canvas->view.kind == VIEW_PRINCIPAL && g->count > 20;
	const double room = (loose ? LOOSE_ROOM : ROOM) * g->radius, edge = 1.2 * g->radius;
	bool moved = false;

	for (struct node *a = g->node; a < g->node + g->count; a++) {
		for (struct node *b = g->node; b < a; b++) {
			const double distance = length_of(a->at - b->at);
			const double angle = GOLDEN_ANGLE * (double)(a - b - 1);

			if (distance > 0.99 * room)
				continue;
			/* The slant lets a crowd that lies along one line leave it. */
			const pair away =
			    a->at - b->at + 0.03 * room * (pair){cos(angle), sin(angle)};
			const pair push =
			    away * ((room - distance) / 2 / fmax(length_of(away), 1e-9));
			a->at += push;
			b->at -= push;
			moved = true;
		}
		for (size_t k = 0; k < 2; k++)
			a->at[k] = fmin(fmax(a->at[k], edge), 1 - edge);
	}
	return moved;
}

struct graph
graph_of(const struct canvas *canvas, const struct model *m, const size_t *states, size_t count)
{
	const double radius = fmin(0.06, (states ? 0.4 : 0.16) / sqrt((double)m->n));
	struct graph g = {canvas, NEW(count, struct node), count, radius};

	for (size_t i = 0; i < count; i++) {
		g.node[i].state = states ? states[i] : i;
		g.node[i].home = g.node[i].at = view_state(&canvas->view, m, g.node[i].state);
	}
	for (size_t i = 0; i < (count <= CROWD ? PUSHES : 0) && push_apart(&g); i++)
		continue;
	return g;
}

static pair
arc_at(struct arc arc, double t)
{
	return (1 - t) * (1 - t) * arc.from + 2 * t * (1 - t) * arc.via + t * t * arc.to;
}

/* How far along an arc it first lies this far from its start. */
static double
arc_clears(struct arc arc, double distance)
{
	double t = 0;

	while (t < 0.7 && length_of(arc_at(arc, t) - arc.from) < distance)
		t += 0.002;
	return t;
}

static struct arc
reversed(struct arc arc)
{
	return (struct arc){arc.to, arc.via, arc.from};
}

static pair
port_of(const struct graph *g, struct arc arc)
{
	return arc_at(arc, arc_clears(arc, PORT * g->radius));
}

/* How much an arc that starts at a node overlaps the other arrows there. */
static double
jostling(const struct graph *g, const struct node *node, struct arc arc)
{
	const pair port = port_of(g, arc);
	double sum = 0;

	for (size_t i = 0; i < MIN(node->ports, PORTS); i++)
		sum += fmax(0.6 * g->radius - length_of(port - node->port[i]), 0);
	return sum;
}

/* How deeply an arc runs through other circles and arrowheads, or out of the picture. */
static double
obstruction(const struct graph *g, struct arc arc, size_t from, size_t to)
{
	double sum =
	    3 * (jostling(g, &g->node[from], arc) + jostling(g, &g->node[to], reversed(arc)));

	for (int step = 1; step < 32; step++) {
		const pair p = arc_at(arc, step / 32.0);

		sum += fmax(fmax(fabs(p[0] - 0.5), fabs(p[1] - 0.5)) - 0.48, 0) * 10;
		for (size_t i = 0; i < g->count; i++)
			if (i != from && i != to)
				sum += fmax(1.5 * g->radius - length_of(p - g->node[i].at), 0);
	}
	return sum;
}

/* Arcs bend to their right, which keeps opposite moves apart, and as little as will do. */
static struct arc
route(struct graph *g, size_t from, size_t to)
{
	const pair a = g->node[from].at, b = g->node[to].at;
	const double length = length_of(b - a);
	struct arc best = {0};
	double least = INFINITY;

	for (int tries = 0; tries < (g->count <= CROWD ? 10 : 1) && least > 0; tries++) {
		const double bend = 0.5 * g->radius + length * (0.08 + 0.06 * tries);
		const struct arc arc = {a, (a + b) / 2 + bend * across(b - a), b};
		const double cost = g->count <= CROWD ? obstruction(g, arc, from, to) : 0;

		if (cost < 0.8 * least - 0.2 * g->radius) {
			least = cost;
			best = arc;
		}
	}
	g->node[from].port[g->node[from].ports++ % PORTS] = port_of(g, best);
	g->node[to].port[g->node[to].ports++ % PORTS] = port_of(g, reversed(best));
	return best;
}

/* An outline rather than a line, so that its width keeps to the circles' on any terminal. */
void
graph_arrow(struct graph *g, size_t from, size_t to, double weight)
{
	if (length_of(g->node[from].at - g->node[to].at) < 2.5 * g->radius)
		return;
	const struct arc arc = route(g, from, to), back = reversed(arc);
	const double width = g->radius * (0.02 + 0.06 * weight);
	const double head = fmax(g->radius * (0.5 + 0.25 * weight), fmin(g->radius, 0.018));
	const double start = arc_clears(arc, g->radius);
	const double neck = 1 - arc_clears(back, g->radius + head);
	const pair tip = arc_at(back, arc_clears(back, g->radius));
	pair outline[2 * PIECES + 5];
	const size_t last = COUNT(outline) - 1;

	for (size_t i = 0; i <= PIECES; i++) {
		const double t = start + (neck - start) * (double)i / PIECES;
		const pair p = arc_at(arc, t), side = across(arc_at(arc, t + 0.01) - p);

		outline[i] = p + width * side;
		outline[last - i] = p - width * side;
		outline[PIECES + 1] = p + 0.36 * head * side;
		outline[PIECES + 3] = p - 0.36 * head * side;
	}
	outline[PIECES + 2] = tip;
	canvas_polygon(g->canvas, outline, COUNT(outline));
	printf(" fc rgb '#%06x' fs solid noborder\n", grey(0.25 + 0.7 * weight));
}

static void
disc(const struct graph *g, pair at, double size, double darkness, const char *border)
{
	canvas_point(g->canvas, "set object circle at ", at);
	printf(" size graph %.3g front fc rgb '#%06x' fs solid %s\n", size * g->radius,
	       grey(darkness), border);
}

void
graph_circle(const struct graph *g, size_t i, double stay)
{
	const struct node *node = &g->node[i];
	const bool named = g->canvas->model->emission.symbolic;

	/* A circle that was moved off its place is tied to it. */
	if (length_of(node->at - node->home) > g->radius) {
		canvas_point(g->canvas, "set arrow from ", node->home);
		canvas_point(g->canvas, " to ", node->at);
		puts(" nohead back lc rgb '#3070b0'");
		disc(g, node->home, 0.12, 0.6, "border lc rgb '#3070b0'");
	}
	disc(g, node->at, 1, 0, "border lc rgb 'black'");
	disc(g, node->at, 0.82, named ? 0.45 * stay : 0.9 * stay, "noborder");
	if (g->count <= CROWD) /* a name may be wider than its circle, so it is never white */
		canvas_label(g->canvas, node->state, node->at, g->radius, !named && stay > 0.5);
}
