/* What is believed of one row: a distribution over the states, held sparsely. */
#pragma once

#include "base/base.h"
#include "base/vector.h"

struct belief {
	size_t state; /* the likeliest */
	size_t nodes; /* 0 if that is certain */
	const uint32_t *quad;
	const vec *weight;
	double mass; /* the sum of the weights */
};

INLINE struct belief
belief_of(const uint32_t *quad, const vec *weight, size_t nodes, double mass)
{
	const size_t top = largest((const double *)weight, nodes * LANES);

	return (struct belief){(size_t)quad[top / LANES] * LANES + top % LANES, nodes, quad, weight,
	                       mass};
}

/* Steps through the states that have any chance.  Start with *at = 0. */
bool belief_next(const struct belief *belief, size_t *at, size_t *state, double *chance);

/* Gives the n chances after a step by the matrix or, if that is NULL, now. */
void belief_carry(const struct belief *belief, const double *matrix, size_t n, double *chances);
