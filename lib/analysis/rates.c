/* Rates in continuous time, and 95% bounds on them and on the transition probabilities. */
#include "analysis/private.h"

enum { MAX_BOUNDED = 64 }; /* states: the bounds on rates take a logarithm for each entry */

#define Z95 1.959963984540054 /* deviations that hold 95% of a normal distribution */
#define NO_MEMORY 1e-7        /* an eigenvalue so small is 0 but for rounding */
#define NUDGE 1e-7            /* in a probability, for a finite difference */

/*
 * A logarithm may hold negative rates.  As shares of their state's rate of leaving, those up to
 * these sizes are put down to rounding, to a chain's few digits, and, beyond its sampling error, to
 * a model's misplaced rows.
 */
#define ROUNDING 1e-4
#define CHAIN_SLACK 0.01
#define MODEL_SLACK 0.1

/*
 * The independent moves seen from a state.  Those over K rows overlap, so K of them count as one.
 */
static double
trials(const struct model *m, size_t i)
{
	return total(m->chain.counts + i * m->n, m->n) / (double)m->lag;
}

/* The lower end of Wilson's interval, in a form that is exactly 0 when p is. */
static double
wilson_low(double p, double count)
{
	const double hits = p * count, reach = Z95 * sqrt(hits * (1 - p) + Z95 * Z95 / 4);

	return hits * p / (hits + Z95 * Z95 / 2 + reach);
}

struct matrix
transition_bounds(const struct model *m, bool upper)
{
	const struct matrix bound = {COPY(m->chain.A, m->n * m->n), m->n, m->n};

	for (size_t i = 0; i < m->n; i++) {
		const double count = trials(m, i);

		for (double *p = bound.cell + i * m->n; p < bound.cell + (i + 1) * m->n; p++)
			*p = upper ? 1 - wilson_low(1 - *p, count) : wilson_low(*p, count);
	}
	return bound;
}

/* A new matrix: the logarithm of A.  The eigenvalues show sooner that there is none. */
static double *
logarithm_of(const struct model *m)
{
	struct eigenvalue *found = eigenvalues(m->chain.A, m->n);
	bool possible = true;
	size_t brief = 0;

	for (size_t i = 0; i < m->n; i++) {
		possible &= found[i].re > NO_MEMORY || fabs(found[i].im) > NO_MEMORY;
		brief = m->chain.A[i * (m->n + 1)] < m->chain.A[brief * (m->n + 1)] ? i : brief;
	}
	free(found);
	double *Q = possible ? stochastic_logarithm(m->chain.A, m->n) : NULL;
	if (!Q)
		fail("this chain has no rates, as it changes state too often from step to step: "
		     "state %s stays with a probability of only %.2g",
		     model_state_name(m, brief), m->chain.A[brief * (m->n + 1)]);
	return Q;
}

/* Small negative rates are set to 0, and the diagonal adjusted (Israel, Rosenthal and Wei). */
struct matrix
rates(const struct model *m)
{
	const size_t n = m->n;
	double *Q = logarithm_of(m), worst = 0;

	for (size_t i = 0; i < n; i++) {
		double *row = Q + i * n, negative = 0;

		row[i] = 0;
		for (size_t j = 0; j < n; j++) {
			negative -= fmin(row[j], 0);
			row[j] = row[j] > 0 ? row[j] : 0;
		}
		const double out = total(row, n), share = negative > 1e-14 ? negative / out : 0;
		const double sampling = 1 / sqrt(trials(m, i) * leaving(m->chain.A + i * n, n, i));
		if (share > (m->rule == RULE_NONE ? CHAIN_SLACK : MODEL_SLACK + sampling))
			fail("this chain has no rates: in continuous time, state %s would more "
			     "often "
			     "pass through a second state within one step; a model of fewer states "
			     "or a longer lag may have them",
			     model_state_name(m, i));
		worst = fmax(worst, share);
		row[i] = 0 - out;
	}
	if (worst > ROUNDING)
		notice("no rates give exactly this chain; negative ones, at most %.2g%% of a "
		       "state's total, are set to 0",
		       100 * worst);
	return (struct matrix){Q, n, n};
}

struct sensitivity {
	const struct model *model;
	const double *Q;
	double side; /* -1 for the lower bound, 1 for the upper */
	/* n x n x n: the squared distances to the bound, by the row that causes them */
	double *squares;
};

/* Moves each count of row k to the ends of its Poisson score interval, and sees where Q goes. */
static void
vary_row(void *context, size_t k)
{
	const struct sensitivity *s = context;
	const size_t n = s->model->n;
	const double count = trials(s->model, k), *row = s->model->chain.A + k * n;
	double *A = COPY(s->model->chain.A, n * n), *squares = s->squares + k * n * n;

	for (size_t l = 0; count > 0 && l < n; l++) {
		const double reach = Z95 * sqrt(count * row[l] + Z95 * Z95 / 4);

		for (size_t j = 0; j < n; j++)
			A[k * n + j] = row[j] + NUDGE * ((j == l) - row[j]);
		double *moved = stochastic_logarithm(A, n);
		for (size_t at = 0; at < n * n; at++) {
			const double slope =
			    moved ? s->side * (moved[at] - s->Q[at]) / NUDGE / count : INFINITY;

			squares[at] += pow(slope * Z95 * Z95 / 2 + fabs(slope) * reach, 2);
		}
		free(moved);
	}
	free(A);
}

/* The delta method, with each count's own skewed interval (Zou and Donner's MOVER). */
struct matrix
rate_bounds(const struct model *m, bool upper)
{
	const size_t n = m->n;
	const double side = upper ? 1 : -1;

	if (n > MAX_BOUNDED)
		fail("%zu states, but the limit for bounds on rates is %d", n, MAX_BOUNDED);
	const struct matrix bound = rates(m);
	double *Q = stochastic_logarithm(m->chain.A, n);
	struct sensitivity s = {m, Q, side, NEW(n * n * n, double)};
	parallel(n, vary_row, &s);
	for (size_t at = 0; at < n * n; at++) {
		double sum = 0;

		for (size_t k = 0; k < n; k++)
			sum += s.squares[k * n * n + at];
		const double end = bound.cell[at] + side * sqrt(sum);
		bound.cell[at] = at % (n + 1) ? fmax(end, 0) : fmin(end, 0);
	}
	FREE(Q, s.squares);
	return bound;
}
