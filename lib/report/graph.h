/* States as circles and transitions as arrows, placed so that they do not hide one another. */
#pragma once

#include "report/canvas.h"

enum {
	PORTS = 16,
	CROWD = 256, /* among more states, the finer points of drawing are lost anyway */
};

struct node {
	size_t state;
	pair home, at;    /* where it belongs, and where there was room for it */
	pair port[PORTS]; /* where arrows meet it */
	size_t ports;
};

struct graph {
	const struct canvas *canvas;
	struct node *node; /* to be freed */
	size_t count;
	double radius;
};

/* Places `count` of a model's states; NULL means the first so many. */
struct graph graph_of(const struct canvas *canvas, const struct model *model, const size_t *states,
                      size_t count);

/* An arrow from one node to another, darker and thicker as its weight goes from 0 to 1. */
void graph_arrow(struct graph *graph, size_t from, size_t to, double weight);

/* A node's circle and name, its core darker as `stay` goes from 0 to 1. */
void graph_circle(const struct graph *graph, size_t i, double stay);
