/* Dense matrices by rows: the few loops under every analysis. */
#pragma once

#include <stddef.h>

/* Two doubles side by side, at any address.  Every 64-bit processor works on both at once. */
typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));

/*
 * Adds to `sum` the first `width` numbers of `count` rows, `stride` apart, each times its weight.
 * A row of weight 0 is not read: sparse chains are quick, and 0 times infinity is 0.
 */
void add_rows(double *sum, size_t width, const double *rows, size_t stride, const double *weights,
              size_t count);

/* A new matrix: n x n times n x width. */
double *matrix_product(const double *left, const double *right, size_t n, size_t width);

/* A new matrix: the transitions over so many steps. */
double *matrix_power(const double *A, size_t n, size_t steps);

/* The sum of a row of n numbers but its own entry: 1 - A[i][i], without the subtraction. */
double leaving(const double *row, size_t n, size_t own);

struct matrix {
	double *cell;
	size_t rows, columns;
};

struct matrix matrix_new(size_t rows, size_t columns); /* zeroed */
