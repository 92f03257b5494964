/* A path drawn through the sample, with each state's rows listed: what moves are judged on. */
#pragma once

#include "learn/pass.h"

struct path {
	struct pass pass;
	const struct model *model;
	struct net *net;
	double *prior; /* n: prior counts of moves */
	struct rows rows;
	label *state;
	float *sureness; /* the belief in each row's state */
	size_t *first; /* n + 2: where each state's list begins; the strays come last, as state n */
	size_t *row;
};

/* Drawing one takes the model a step of learning on. */
struct path path_draw(struct model *model, struct pass pass, struct random *random);
void path_free(struct path *path);

static inline size_t
path_rows_in(const struct path *path, size_t state)
{
	return path->first[state + 1] - path->first[state];
}

/* Fits a model to the path, with state i renamed as[i][side[t]]; NULL is side 0 throughout. */
void path_refit(const struct path *path, struct model *model, label (*as)[2], const uint8_t *side);
