/* The self-organizing map of the paper: its neurons, and equations 1 to 8. */
#pragma once

#include "base/vector.h"
#include "hmm/hmm.h"
#include "model/model.h"

/* The network of the paper's rule.  Spare lanes of the last quad never win. */
struct neurons {
	size_t n, d, quads, axes;
	vec *W;      /* d x quads */
	vec *M;      /* a row of quads for each neuron */
	vec *y;      /* quads: the activations */
	vec *work;   /* quads: the same before equation 2 */
	vec *place;  /* axes x quads: whole-number grid coordinates */
	double unit; /* squared grid distance per squared difference of those */
};

struct hebbian {
	double rate, beta, low, high;
};

struct som_kernels {
	/* The paper's equations 1 to 3, which give the winner; 4 to 7; and 8. */
	size_t (*compete)(struct neurons *som, const double *x, double context);
	void (*attract)(struct neurons *som, const double *x, size_t winner, double alpha,
	                double radius, double sigma);
	void (*associate)(struct neurons *som, size_t winner, size_t previous, struct hebbian hebb);
};

DECLARE_KERNELS(som_kernels)

/* A model's W and M laid out for the paper's equations, in the units (x - origin) / scale. */

/* Neuron i's entry in row r of W or place. */
#define NEURON(som, matrix, r, i) ((som)->matrix[(r) * (som)->quads + (i) / LANES][(i) % LANES])

struct neurons *neurons_new(const struct model *model);
void neurons_free(struct neurons *som);

/* Copies the weights back. */
void neurons_store(const struct neurons *som, struct model *model);

/* Puts a row into those units. */
void neurons_input(const struct model *model, const double *x, double *scaled);

/* Clears the activations, as at the start of a sequence. */
void neurons_rest(struct neurons *som);

/* The neuron nearest to a scaled row.  *torn says that the next nearest does not touch it. */
size_t neurons_nearest(struct neurons *som, const struct model *model, const double *scaled,
                       bool *torn);
