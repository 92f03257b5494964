/*
 * State reduction (Grassmann, Taksar and Heyman), which solves every linear problem of a chain.
 * Taking a state out and passing its traffic on needs only sums, products and quotients, so a
 * chance of 1e-17 beside one of 1 keeps all its digits.
 */
#pragma once

#include <stddef.h>

/*
 * A chain watched only while it is in some of its states.  Each has a row: the chances of the n
 * states, the chances of the exits, which end the walk, and last the mean time that the move takes.
 */
struct walk {
	size_t n, width;
	double *cell;
};

static inline double *
walk_row(struct walk walk, size_t i)
{
	return walk.cell + i * walk.width;
}

/* The walk on `count` of a chain's n states.  Any other state k is exit exit_of[k], or exit 0. */
struct walk walk_new(const double *A, size_t n, const size_t *states, size_t count,
                     const size_t *exit_of, size_t exits);

/* A new walk of the `count` states from `first` on, going round to state 0 after the last. */
struct walk walk_slice(struct walk walk, size_t first, size_t count);

/*
 * Takes out states first to last-1; those before must be out already.  The row of each then says,
 * from its diagonal on: the chance that a move leaves it for a later state or an exit; which of
 * them that is; and the time until then.  A state with no such move takes exit 0 after infinity.
 */
void walk_reduce(struct walk walk, size_t first, size_t last);

/*
 * Given rows of `values` for the later states, adds to the row of each of the first `gone` the
 * mean value of the state that it moves on to.
 */
void walk_back(struct walk walk, size_t gone, double *values, size_t width);

/*
 * A new array of the long-run shares of moves made from each state, if the exits were shut.  They
 * may span more than a double can.  The states must all reach one another.
 */
long double *walk_shares(struct walk walk);
