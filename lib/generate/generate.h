/* Walks a chain and prints what it emits. */
#pragma once

#include "model/model.h"

#define ENDLESS SIZE_MAX

struct generation {
	size_t rows; /* in each sequence, or ENDLESS */
	size_t sequences;
	uint64_t seed;
	double noise; /* the deviation of neurons that look back; their own if below 0 */
	bool with_state;
	struct digits digits;
};

/* The path has one stream of random numbers and each row another, so neither affects the other. */
void generate(const struct model *model, const struct generation *how);

/* In rows, of a state whose neurons look back.  0 if it has none, as other states never do. */
double dominant_period(const struct model *model, size_t state);
