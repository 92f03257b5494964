/*
 * What the search believes of transitions before it counts them: that a state's moves to others
 * scatter about the overall shares of arrivals, as a Dirichlet distribution of some concentration.
 * The concentration is learnt.  So in a sparse chain each transition in use is dear, and in a dense
 * one they are cheap, but chance patterns in them are smoothed away instead of becoming states.
 */
#pragma once

#include "kernel/vector.h"
#include "model/model.h"

/* Refines the model's concentration, and smooths its A by it. */
void prior_smooth(struct model *model);

/* A new array: the prior count of a move into each state. */
double *prior_counts(const struct model *model);

/* The nats by which the smoothed A flatters the counts it was learnt from. */
double prior_cost(const struct model *model);

/*
 * A distribution's cost is the sum of this over its outcomes, less the same for their totals.  It
 * is count (ln(count + prior) - 1) - ln Gamma(count + prior) + ln Gamma(prior) by Stirling's
 * formula, and linear below a count of 1, which is only the chance of one.
 */
INLINE vec
outcome_cost(vec count, vec prior)
{
	const vec once = logarithm(1 + 1 / prior) - 1;

	return either(count < 1, count * once,
	              once + (0.5 - prior) * logarithm((count + prior) / (1 + prior)));
}
