/* The numerical methods under the analyses. */
#pragma once

#include "analysis/analysis.h"
#include "base/vector.h"

/*
 * A censored chain: one that is watched only while it is in some of its states.  Each has a row:
 * the probabilities of the n states, then of the exits, which end the chain, and last the mean time
 * that the move takes.
 */
struct censored {
	size_t n, width;
	double *cell;
};

static inline double *
censored_row(struct censored chain, size_t i)
{
	return chain.cell + i * chain.width;
}

/* Keeps `count` of A's n states.  Any other state k is exit exit_of[k], or exit 0. */
struct censored censored_new(const double *A, size_t n, const size_t *states, size_t count,
                             const size_t *exit_of, size_t exits);

/* A copy of the `count` states from `first` on, going round to state 0 after the last. */
struct censored censored_slice(struct censored chain, size_t first, size_t count);

/*
 * Eliminates states first to last-1; those before must be gone already.  The row of each then says,
 * from its diagonal on: the probability that a move leaves it for a later state or an exit; which
 * of them that is; and the time until then.  A state with no such move takes exit 0 after infinity.
 */
void censored_eliminate(struct censored chain, size_t first, size_t last);

/*
 * Back substitution.  Given rows of `values` for the later states, adds to the row of each of the
 * first `gone` the mean value of the state that it moves on to.
 */
void censored_substitute(struct censored chain, size_t gone, double *values, size_t width);

/*
 * A new array of the long-run shares of moves made from each state, if the exits were shut.  They
 * may span more than a double can.  The states must all reach one another.
 */
long double *censored_shares(struct censored chain);

/* Swaps `count` numbers that lie `step` apart. */
static inline void
exchange(double *a, double *b, size_t count, size_t step)
{
	for (size_t i = 0; i < count * step; i += step) {
		const double held = a[i];

		a[i] = b[i];
		b[i] = held;
	}
}

/* A new matrix: the principal logarithm of A, whose rows sum to 1.  NULL if it has no real one. */
double *stochastic_logarithm(const double *A, size_t n);

/* The eigenvalues of a real matrix. */

struct eigenvalue {
	double re, im;
};

/* A new array of them, in no order.  The n x n matrix has entries of about 1 at most. */
struct eigenvalue *eigenvalues(const double *matrix, size_t n);

/* Householder's I - v v', acting on the three rows or columns from `at` on. */
struct reflector {
	size_t at;
	double v[3];
};

/* The vectors of a step of the reduction to Hessenberg form, which subtracts v y' + z v'. */
struct hessenberg_step {
	double *v, *y, *z;
};

enum { STRIP = 32 }; /* the rows or columns that one task of eigenvalues() takes */

struct eigen_kernels {
	/*
	 * Applies the last step to columns `from` on of row i.  Then adds next.v[i] times the row
	 * to next.y, and sets next.z[i] to its product with next.v.
	 */
	void (*reduce_row)(double *row, size_t i, size_t from, size_t to,
	                   struct hessenberg_step last, struct hessenberg_step next);

	/* Applies the reflectors in turn to the rows of a matrix that is STRIP wide. */
	void (*reflect_strip)(double *strip, const struct reflector *reflectors, size_t count);
};

DECLARE_KERNELS(eigen_kernels)
