/* The square root of a covariance matrix. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Replaces the symmetric d x d matrix by the lower triangular L with L L' equal to it.  A column
 * that the ones before it determine gets a zero.  Returns false if no covariance is like this.
 */
bool cholesky(double *matrix, size_t d);
