/* Adding neurons where they are missed. */
#pragma once

#include "learn/cut.h"

/* The splits that a model could make. */
struct splits {
	const struct path *path;
	struct cut *cut; /* n + 1; the last makes a state of strays */
	uint8_t *side;   /* for each row, the half that it would go to */
	size_t newborn;  /* a row of the strays' state */
};

struct splits splits_find(const struct path *path, bool far, struct prices prices,
                          struct random *random);
void splits_free(struct splits *splits);

/* How many are worth more than `least` at these prices. */
size_t splits_worth(const struct splits *splits, struct prices prices, double least);

/* A new model with the best `count` of them made. */
struct model *splits_make(const struct splits *splits, struct prices prices, size_t count);
