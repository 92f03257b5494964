/*
 * Implied timescales.  A mode's decay is -ln |eigenvalue|.  QR finds it only to about 1e-16, which
 * is nothing like enough for a nearly reducible chain.  So the modes too slow to resolve are found
 * again, in the chain with its fast states eliminated, and so on down.
 */
#include <float.h>

#include "analysis/private.h"

#define RESOLVED 1e-9 /* of the fastest rate: a slower mode has too few digits */
#define FAST 1e-3     /* of the same: the states to eliminate before looking again */

enum { MAX_TURN = 100000000 }; /* steps; over these, an unresolved mode still decays little */

/* The rate at which a chain leaves state i for the states from `first` on, or for good. */
static double
rate(struct censored chain, size_t i, size_t first)
{
	const double *row = censored_row(chain, i);

	return leaving(row + first, chain.width - 1 - first, i - first) / row[chain.width - 1];
}

static size_t
fastest(struct censored chain, size_t first)
{
	double *each = NEW(chain.n, double);

	for (size_t i = first; i < chain.n; i++)
		each[i] = rate(chain, i, first);
	const size_t best = first + largest(each + first, chain.n - first);
	free(each);
	return best;
}

/* Eliminates the fastest states, down to a rate or a number left, and returns the rest anew. */
static struct censored
slow_part(struct censored chain, double least_rate, size_t fewest)
{
	size_t gone = 0;

	for (; chain.n - gone > fewest; gone++) {
		const size_t i = fastest(chain, gone);

		if (rate(chain, i, gone) < least_rate)
			break;
		exchange(censored_row(chain, gone), censored_row(chain, i), chain.width, 1);
		exchange(chain.cell + gone, chain.cell + i, chain.n, chain.width);
		censored_eliminate(chain, gone, gone + 1);
	}
	return censored_slice(chain, gone, chain.n - gone);
}

/*
 * The eigenvalues of the chain's rates, A - I at first, in units of `unit`.  Scaled by the roots of
 * the shares of time, a reversible chain is symmetric and any other as well behaved as it can be.
 */
static struct eigenvalue *
modes(struct censored chain, double unit)
{
	const size_t n = chain.n;
	long double *root = censored_shares(chain);
	double *Q = NEW(n * n, double);

	for (size_t i = 0; i < n; i++)
		root[i] = sqrtl(fmaxl(root[i] * censored_row(chain, i)[chain.width - 1], LDBL_MIN));
	for (size_t i = 0; i < n; i++) {
		const double *row = censored_row(chain, i);
		const long double scale = root[i] / row[chain.width - 1] / unit;

		for (size_t k = 0; k < n; k++)
			Q[i * n + k] = (double)(row[k] * scale / root[k]);
		Q[i * n + i] = -rate(chain, i, 0) / unit;
	}
	struct eigenvalue *found = eigenvalues(Q, n);
	FREE(Q, root);
	return found;
}

/* -ln |1 + re + i im|; infinite if the modulus is only rounding. */
static double
decay_of(double re, double im, size_t n)
{
	const double modulus = hypot(1 + re, im);

	if (modulus > 0.5)
		return fmax(-log1p(re * (2 + re) + im * im) / 2, 0);
	return modulus > 4 * DBL_EPSILON * (double)n ? -log(modulus) : INFINITY;
}

/* Extends *turn to a number of steps in which a mode of this angle comes full circle too. */
static void
include_angle(size_t *turn, double angle, size_t n)
{
	for (size_t steps = 1; steps <= n; steps++)
		if (fabs(remainder(angle * (double)steps, 2 * M_PI)) < 1e-5) {
			const size_t both = *turn / common_divisor(*turn, steps) * steps;

			*turn = both <= MAX_TURN ? both : *turn;
			return;
		}
}

/* The decays of one class, slowest first.  The first `lasting` are known to be 0. */
static void
class_decays(struct censored chain, size_t lasting, double *decay, size_t *turn)
{
	const size_t n = chain.n;
	const double unit = fmax(rate(chain, fastest(chain, 0), 0), DBL_MIN);
	struct eigenvalue *mode = modes(chain, unit);
	size_t slow = 0, still = 0, own_turn = *turn;

	for (size_t i = 0; i < n; i++) {
		const double re = mode[i].re * unit, im = mode[i].im * unit;

		decay[i] = decay_of(re, im, n);
		if (decay[i] >= RESOLVED * unit)
			continue;
		slow++;
		still += hypot(mode[i].re, mode[i].im) < FAST;
		include_angle(&own_turn, atan2(im, 1 + re), n);
	}
	sort(decay, n);
	if (slow > lasting && still < slow) {
		*turn = own_turn;
	} else if (slow > lasting && slow < n) {
		const struct censored rest = slow_part(chain, FAST * unit, slow);
		double *finer = NEW(n, double);

		if (rest.n < n)
			class_decays(rest, lasting, finer, turn);
		for (size_t i = 0; i < slow; i++)
			decay[i] = finer[i];
		free(finer);
		free(rest.cell);
	}
	for (size_t i = 0; i < lasting; i++)
		decay[i] = 0;
	free(mode);
}

/* A is block triangular, so its eigenvalues are those of its classes. */
static double *
decays(const double *A, size_t n, size_t *turn)
{
	struct classes classes = classes_find(A, n);
	double *decay = NEW(n, double);

	for (const struct chain_class *c = classes.each; c < classes.each + classes.count; c++) {
		const struct censored chain = censored_new(A, n, c->states, c->size, NULL, 1);

		class_decays(chain, c->closed ? c->period : 0, decay + (c->states - classes.states),
		             turn);
		free(chain.cell);
	}
	classes_free(&classes);
	sort(decay, n);
	return decay;
}

struct matrix
timescales(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n - 1, 1);
	size_t turn = 1;
	double *decay = decays(m->chain.A, m->n, &turn);

	/* Slow modes that go round, in a nearly periodic chain, stand still in a power of it. */
	if (turn > 1) {
		double *power = matrix_power(m->chain.A, m->n, turn);
		double *finer = decays(power, m->n, &(size_t){1});

		for (size_t i = 0; i < m->n && decay[i] < RESOLVED; i++)
			decay[i] = finer[i] / (double)turn;
		free(power);
		free(finer);
	}
	for (size_t i = 1; i < m->n; i++)
		matrix.cell[i - 1] = 1 / fabs(decay[i]);
	free(decay);
	return matrix;
}
