/* The eigenvalues of a real matrix. */
#pragma once

#include <stddef.h>

struct eigenvalue {
	double re, im;
};

/* A new array of them, in no order.  The n x n matrix, of entries about 1 at most, is destroyed. */
struct eigenvalue *eigenvalues(double *matrix, size_t n);
