/* A model's W and M laid out for the paper's equations, in the units (x - origin) / scale. */
#pragma once

#include "kernel/kernel.h"
#include "model/model.h"

/* Neuron i's entry in row r of W or place. */
#define NEURON(net, matrix, r, i) ((net)->matrix[(r) * (net)->quads + (i) / LANES][(i) % LANES])

struct neurons *neurons_new(const struct model *model);
void neurons_free(struct neurons *net);

/* Copies the weights back. */
void neurons_store(const struct neurons *net, struct model *model);

/* Puts a row into those units. */
void neurons_input(const struct model *model, const double *x, double *scaled);

/* Clears the activations, as at the start of a sequence. */
void neurons_rest(struct neurons *net);

/* The neuron nearest to a scaled row.  *torn says that the next nearest does not touch it. */
size_t neurons_nearest(struct neurons *net, const struct model *model, const double *scaled,
                       bool *torn);
