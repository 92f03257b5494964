/* Walks a chain and prints what it emits. */
#pragma once

#include "model/model.h"

#define ENDLESS SIZE_MAX

struct generation {
	size_t rows; /* in each sequence, or ENDLESS */
	size_t sequences;
	uint64_t seed;
	bool with_state;
	struct digits digits;
};

/* The path has one stream of random numbers and each row another, so neither affects the other. */
void generate(const struct model *model, const struct generation *how);
