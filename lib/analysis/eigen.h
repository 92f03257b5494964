/* The eigenvalues of a real matrix. */
#pragma once

#include <stddef.h>

struct eigenvalue {
	double re, im;
};

/* A new array of them, in no order.  The n x n H, of entries about 1 at most, is destroyed. */
struct eigenvalue *eigenvalues(double *H, size_t n);
