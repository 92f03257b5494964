#include "model/net.h"

#include <math.h>

#include "base/array.h"
#include "base/cholesky.h"
#include "base/memory.h"

/* An unseen move is surprising, not impossible: from a state, all of them count this many rows. */
#define UNSEEN 0.1
#define ROUNDING 1e-7 /* of a deviation: what collinear columns leave of it */

static const struct {
	double least_chance, beam, reach;
} precisions[] = {
    [FOR_TRAINING] = {1e-7, 1e-6, 20},
    [FOR_PREDICTION] = {1e-10, 1e-17, 40},
};

double
gaussian_height(double deviation)
{
	return -log(deviation) - 0.5 * log(2 * M_PI);
}

/* Sets state i's gain to the inverse of the square root of twice its covariance. */
static void
invert_covariance(struct net *net, size_t i, const double *covariance, const double *floor)
{
	const size_t d = net->d, moments = net_moments(net);
	double *root = COPY(covariance, d * d), *column = NEW(d, double);

	for (size_t j = 0; j < d; j++)
		root[j * d + j] =
		    fmax(root[j * d + j] * (1 + ROUNDING * ROUNDING), floor[j] * floor[j]);
	cholesky(root, d);
	for (size_t j = 0; j < d; j++) {
		const double least = fmax(floor[j], ROUNDING * sqrt(covariance[j * d + j]));

		root[j * d + j] = fmax(root[j * d + j], least);
		OF_STATE(net->height, d, i, j) = gaussian_height(root[j * d + j]);
	}
	for (size_t b = 0; b < d; b++)
		for (size_t a = b; a < d; a++) {
			column[a] =
			    ((a == b) - dot(root + a * d + b, column + b, a - b)) / root[a * d + a];
			OF_STATE(net->gain, moments, i, a * (a + 1) / 2 + b) =
			    column[a] * M_SQRT1_2;
		}
	FREE(root, column);
}

static void
lay_out_states(struct net *net, const struct model *m)
{
	const size_t d = m->d;

	for (size_t i = 0; i < net->quads * LANES; i++) {
		const size_t state = i < m->n ? i : 0;
		double peak = i < m->n ? 0 : -INFINITY;

		if (net->full)
			invert_covariance(net, i, m->covariance + state * d * d, m->floor);
		for (size_t j = 0; j < d; j++) {
			const double deviation = MAX(m->noise[state * d + j], m->floor[j]);

			if (!net->full) {
				OF_STATE(net->gain, d, i, j) = M_SQRT1_2 / deviation;
				OF_STATE(net->height, d, i, j) = gaussian_height(deviation);
			}
			OF_STATE(net->centre, d, i, j) = m->W[state * d + j];
			peak += OF_STATE(net->height, d, i, j);
		}
		OF_STATE(net->peak, 1, i, 0) = peak;
	}
}

/* Copies a distribution with a floor under it, which is lower the more evidence there is. */
static void
floored(double *to, const double *from, const struct model *m, double evidence, double least)
{
	if (m->rule != RULE_NONE)
		least = fmax(least, UNSEEN / (double)m->n / fmax(evidence, 1));
	for (size_t i = 0; i < m->n; i++)
		to[i] = MAX(from[i], least);
	normalise(to, m->n);
}

static void
lay_out_moves(struct net *net, const struct model *m, double least)
{
	const size_t n = m->n, quads = net->quads;
	double *row = NEW(n, double);

	for (size_t k = 0; k < n; k++) {
		floored(row, m->A + k * n, m, m->visits[k], least);
		for (size_t i = 0; i < n; i++) {
			OF_MOVE(net->out, quads, k, i) = row[i];
			net->in[(k / LANES * quads + i / LANES) * LANES + i % LANES][k % LANES] =
			    row[i];
		}
	}
	floored(row, m->I, m, total(m->visits, n), least);
	for (size_t i = 0; i < n; i++)
		OF_STATE(net->opening, 1, i, 0) = row[i];
	if (net->lag == 1) /* else a cut is among the first rows of a sequence, where I holds */
		floored(row, m->visits, m, 0, least);
	for (size_t i = 0; i < n; i++)
		OF_STATE(net->shares, 1, i, 0) = row[i];
	free(row);
}

struct net *
net_new(const struct model *m, enum precision precision)
{
	struct net *net = NEW(1, struct net);
	const size_t quads = quads_for(m->n);

	*net = (struct net){.n = m->n,
	                    .d = m->d,
	                    .quads = quads,
	                    .full = m->spread == SPREAD_FULL,
	                    .reach = precisions[precision].reach,
	                    .beam = precisions[precision].beam,
	                    .background = -1e290,
	                    .background_part = NEW(m->d, double)};
	net->lag = precision == FOR_TRAINING ? 1 : m->lag; /* a store deals out its own */
	net->centre = vectors(quads * m->d);
	net->gain = vectors(quads * net_moments(net));
	net->height = vectors(quads * m->d);
	net->peak = vectors(quads);
	net->out = vectors(quads * quads * LANES);
	net->in = vectors(quads * quads * LANES);
	net->opening = vectors(quads);
	net->shares = vectors(quads);
	lay_out_states(net, m);
	lay_out_moves(net, m, precisions[precision].least_chance);
	return net;
}

void
net_free(struct net *net)
{
	FREE(net->centre, net->gain, net->height, net->peak, net->out, net->in, net->opening,
	     net->shares, net->background_part, net);
}

double
net_deviation(const struct net *net, size_t i, size_t j)
{
	return M_SQRT1_2 /
	       OF_STATE(net->gain, net_moments(net), i, net->full ? j * (j + 3) / 2 : j);
}
