#include "learn/tally.h"

#include <math.h>

#include "base/memory.h"
#include "model/net.h"

#define NO_ROWS 1e-4

size_t
tally_size(const struct net *net)
{
	return net->quads * (2 + 2 * net->d + net_moments(net) + LANES * net->quads);
}

struct tally
tally_new(const struct net *net)
{
	struct tally t = {.visits = vectors(tally_size(net))};

	t.starts = t.visits + net->quads;
	t.sum = t.starts + net->quads;
	t.absent = t.sum + net->quads * net->d;
	t.squares = t.absent + net->quads * net->d;
	t.pairs = t.squares + net->quads * net_moments(net);
	return t;
}

void
tally_add(struct tally *t, const struct tally *more, const struct net *net)
{
	t->rows += more->rows;
	t->strays += more->strays;
	t->log_likelihood += more->log_likelihood;
	t->doubt += more->doubt;
	for (size_t i = 0, size = tally_size(net); i < size; i++)
		t->visits[i] += more->visits[i];
}

void
tally_free(struct tally *t)
{
	free(t->visits);
}

/* A count that is whole but for rounding is made whole. */
static double
tidy(double count)
{
	const double whole = (double)(int64_t)(count + 0.5);

	return fabs(count - whole) <= 1e-11 * MAX(whole, 1) ? whole : count;
}

/* The sums are of x - centre, so no digits are lost to an offset. */
static void
store_state(const struct tally *t, const struct net *net, struct model *m, size_t i)
{
	const size_t d = m->d, moments = net_moments(net);
	double *variance = m->variance + i * model_moments(m);

	m->visits[i] = tidy(OF_STATE(t->visits, 1, i, 0));
	m->starts[i] = tidy(OF_STATE(t->starts, 1, i, 0));
	for (size_t a = 0; a < d; a++) {
		m->absent[i * d + a] = fmin(tidy(OF_STATE(t->absent, d, i, a)), m->visits[i]);
		const double rows = m->visits[i] - m->absent[i * d + a],
		             share = rows > NO_ROWS ? 1 / rows : 0;
		const double shift = OF_STATE(t->sum, d, i, a) * share;
		const double squares =
		    OF_STATE(t->squares, moments, i, net->full ? a * (a + 3) / 2 : a) * share;

		m->W[i * d + a] += shift;
		/* After a long move the variance is lost in rounding, until the next pass. */
		variance[net->full ? a * d + a : a] = MAX(squares - shift * shift, 1e-13 * squares);
		for (size_t b = 0; net->full && b < a; b++) {
			const double products =
			    OF_STATE(t->squares, moments, i, a * (a + 1) / 2 + b);

			variance[a * d + b] = variance[b * d + a] =
			    (products - shift * OF_STATE(t->sum, d, i, b)) * share;
		}
	}
}

void
tally_store(const struct tally *t, const struct net *net, struct model *m)
{
	for (size_t k = 0; k < m->n; k++) {
		store_state(t, net, m, k);
		for (size_t i = 0; i < m->n; i++)
			m->counts[k * m->n + i] = tidy(OF_MOVE(t->pairs, net->quads, k, i) *
			                               OF_MOVE(net->out, net->quads, k, i));
	}
}

/* Chan's formula: the variance within the two lots, plus that between them. */
static void
pool_state(struct model *m, size_t i, const struct model *more, size_t k)
{
	const size_t d = m->d, across = model_moments(m) / d;
	double *mean = m->W + i * d, *variance = m->variance + i * d * across;
	const double *other = more->W + k * d, *other_variance = more->variance + k * d * across;
	double *shares = NEW(d, double);

	for (size_t a = 0; a < d && !m->names; a++) {
		const double held = m->visits[i] - m->absent[i * d + a],
		             added = more->visits[k] - more->absent[k * d + a];
		const double share = shares[a] = added > 0 ? added / (held + added) : 0;

		for (size_t c = 0; share > 0 && c < across; c++) {
			const size_t b = across > 1 ? c : a, at = a * across + c;
			const double between = (other[a] - mean[a]) * (other[b] - mean[b]);

			variance[at] = (1 - share) * (variance[at] + share * between) +
			               share * other_variance[at];
		}
		m->absent[i * d + a] += more->absent[k * d + a];
	}
	for (size_t a = 0; a < d; a++)
		mean[a] += shares[a] * (other[a] - mean[a]);
	m->visits[i] += more->visits[k];
	m->starts[i] += more->starts[k];
	free(shares);
}

void
pool(struct model *m, const struct model *more, const size_t *as)
{
	for (size_t k = 0; k < more->n; k++) {
		const size_t from = as ? as[k] : k;

		pool_state(m, from, more, k);
		for (size_t i = 0; i < more->n; i++)
			m->counts[from * m->n + (as ? as[i] : i)] += more->counts[k * more->n + i];
	}
}
