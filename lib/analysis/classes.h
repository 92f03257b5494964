/* Communicating classes: the sets of states that can all reach one another. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct chain_class {
	size_t size;
	const size_t *states; /* in rising order */
	bool closed;          /* nothing leaves it */
	size_t period;        /* 0 for a lone state that never returns */
};

/* Classes are numbered by their lowest state. */
struct classes {
	size_t count, closed;
	struct chain_class *each;
	size_t *of;     /* each state's class */
	size_t *states; /* class by class */
};

struct classes classes_find(const double *A, size_t n);
void classes_free(struct classes *classes);
