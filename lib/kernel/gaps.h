/* Missing values under full covariance, where those present say something of those that are not. */
#pragma once

#include "kernel/kernel.h"

/* The scratch vectors that either function needs. */
INLINE size_t
gaps_work(const struct net *net)
{
	return net->full ? net->d * (net->d + LANES) : 0;
}

/* The log density of the values present is peak - lost - squares. */
struct marginal {
	double squares, lost;
};

struct marginal marginal(const struct net *net, size_t state, const double *x, vec *work);

/*
 * Sets the state's lane of off[j], for each missing j, to the expected x[j] - centre[j].  Given
 * sums of squares, adds to them weight times the covariance that is left about those guesses.
 */
void impute(const struct net *net, size_t state, const double *x, double weight, vec *off,
            vec *squares, vec *work);
