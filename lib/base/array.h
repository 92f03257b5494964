/* Sums, shares and orders of arrays of doubles. */
#pragma once

#include <stddef.h>

double total(const double *values, size_t count);

/* Scales values to sum to 1, unless they sum to 0.  Returns the sum they had. */
double normalise(double *values, size_t count);

/* The entropy of the counts' shares in nats, times their total. */
double entropy_of(const double *counts, size_t count);

/* The index of the largest value, the lowest on a tie. */
size_t largest(const double *values, size_t count);

void sort(double *values, size_t count);

/* A new array of the indices of keys, smallest key first; equal keys keep their order. */
size_t *ranking(const double *keys, size_t count);

/* Puts things in the order of key_of[thing], likewise. */
void order_by(size_t *things, size_t count, const double *key_of);

static inline double
dot(const double *a, const double *b, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

static inline size_t
common_divisor(size_t a, size_t b)
{
	return b ? common_divisor(b, a % b) : a;
}
