/* A model laid out for the kernels. */
#pragma once

#include "kernel/kernel.h"
#include "model/model.h"

/* Element j of state i, in an array that has `width` vectors for each quad. */
#define OF_STATE(array, width, i, j) ((array)[(i) / LANES * (width) + (j)][(i) % LANES])

/* The entry from state k to state i in net.out, or in a tally's pairs. */
#define OF_MOVE(array, quads, k, i)                                                                \
	((array)[((k) / LANES * (quads) + (i) / LANES) * LANES + (k) % LANES][(i) % LANES])

/* Training can pass over more of what is unlikely than a score, which is exact to its digits. */
enum precision { FOR_TRAINING, FOR_PREDICTION };

/* No row is a stray until the caller sets the background. */
struct net *net_new(const struct model *model, enum precision precision);
void net_free(struct net *net);

/* The log of the peak density of one Gaussian column. */
double gaussian_height(double deviation);

/* State i's deviation in column j, floored; under full covariance, given the columns before. */
double net_deviation(const struct net *net, size_t i, size_t j);
