/*
 * The maximum-likelihood reversible chain (Prinz and others).  From counts c with row sums c_i,
 *
 *     A_ij = (c_ij + c_ji) / c_i * q_i / (q_i + q_j),
 *
 * where q makes each row sum to 1.  That is the Bradley-Terry equation, so q is the stationary
 * distribution of the rates c_ji / (q_i + q_j) from i to j.  Iterating on that (Maystre and
 * Grossglauser) converges in a few rounds, however slowly the chain mixes.
 */
#include "analysis/private.h"

enum { MAX_ROUNDS = 1000 };

#define CONVERGED 1e-13 /* the largest relative change in q */

/* Replaces q by its next estimate, and returns the change.  The counts are c_ij = moves_i A_ij. */
static long double
improve(struct censored chain, const long double *moves, long double *q)
{
	const size_t n = chain.n;
	const struct censored flow = censored_slice(chain, 0, n);
	long double change = 0;

	for (size_t i = 0; i < n; i++)
		for (size_t j = 0; j < n; j++)
			censored_row(flow, i)[j] =
			    (double)(moves[j] * censored_row(chain, j)[i] / (q[i] + q[j]));
	long double *next = censored_shares(flow);
	for (size_t i = 0; i < n; i++) {
		change = fmaxl(change, fabsl(next[i] / q[i] - 1));
		q[i] = next[i];
	}
	FREE(next, flow.cell);
	return change;
}

/* A chain has no counts, so its long run stands for them; then all q are equal. */
static void
balance_class(const struct model *m, const struct chain_class *c, double *A)
{
	const size_t n = c->size;
	const struct censored chain = censored_new(m->chain.A, m->n, c->states, n, NULL, 1);
	long double *moves = censored_shares(chain), *q = NEW(n, long double);

	for (size_t i = 0; i < n; i++) {
		if (m->rule != RULE_NONE)
			moves[i] = fmax(total(m->chain.counts + c->states[i] * m->n, m->n), 1e-6);
		q[i] = 1;
	}
	for (size_t round = 0; m->rule != RULE_NONE && round < MAX_ROUNDS; round++)
		if (improve(chain, moves, q) < CONVERGED)
			break;
	for (size_t i = 0; i < n; i++) {
		double *row = A + c->states[i] * m->n;

		for (size_t j = 0; j < n; j++) {
			const long double both = censored_row(chain, i)[j] +
			                         censored_row(chain, j)[i] * moves[j] / moves[i];

			row[c->states[j]] = (double)(both * q[i] / (q[i] + q[j]));
		}
		normalise(row, m->n);
	}
	FREE(chain.cell, moves, q);
}

struct matrix
reversible(const struct model *m)
{
	const struct matrix A = {COPY(m->chain.A, m->n * m->n), m->n, m->n};
	struct classes classes = classes_find(m->chain.A, m->n);

	for (size_t c = 0; c < classes.count; c++)
		balance_class(m, &classes.each[c], A.cell);
	classes_free(&classes);
	return A;
}
