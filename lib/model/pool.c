/* Pooling sufficient statistics: of two models, or of the neurons of each state. */
#include "model/private.h"

/* Chan's formula: the variance within the two lots, plus that between them. */
static void
pool_neuron(struct model *m, size_t i, const struct model *more, size_t k)
{
	const size_t d = m->d, across = model_moments(m) / d;
	double *mean = m->emission.W + i * d, *variance = m->emission.variance + i * d * across;
	const double *other = more->emission.W + k * d,
	             *other_variance = more->emission.variance + k * d * across;
	double *shares = NEW(d, double);

	for (size_t a = 0; a < d && !m->emission.symbolic; a++) {
		const double held = m->chain.visits[i] - m->emission.absent[i * d + a],
		             added = more->chain.visits[k] - more->emission.absent[k * d + a];
		const double share = shares[a] = added > 0 ? added / (held + added) : 0;

		for (size_t c = 0; share > 0 && c < across; c++) {
			const size_t b = across > 1 ? c : a, at = a * across + c;
			const double between = (other[a] - mean[a]) * (other[b] - mean[b]);

			variance[at] = (1 - share) * (variance[at] + share * between) +
			               share * other_variance[at];
		}
		m->emission.absent[i * d + a] += more->emission.absent[k * d + a];
	}
	for (size_t a = 0; a < d; a++)
		mean[a] += shares[a] * (other[a] - mean[a]);
	m->chain.visits[i] += more->chain.visits[k];
	m->chain.starts[i] += more->chain.starts[k];
	free(shares);
}

void
model_pool(struct model *m, const struct model *more, const size_t *as)
{
	for (size_t k = 0; k < more->n; k++) {
		const size_t from = as ? as[k] : k;

		pool_neuron(m, from, more, k);
		for (size_t i = 0; i < more->n; i++)
			m->chain.counts[from * m->n + (as ? as[i] : i)] +=
			    more->chain.counts[k * more->n + i];
	}
}

struct model *
model_lump(const struct model *m)
{
	const size_t count = m->states.count, *owner = m->states.owner;
	struct model *neurons = model_neurons(m);

	size_t *busiest = NEW(count, size_t);
	for (size_t i = 0; i < m->n; i++)
		if (owner[busiest[owner[i]]] != owner[i] ||
		    m->chain.visits[i] > m->chain.visits[busiest[owner[i]]])
			busiest[owner[i]] = i;
	struct model *lumped = model_select(neurons, busiest, count);

	model_clear(lumped);
	model_pool(lumped, m, owner);
	lumped->states.name = names_copy(m->states.name, NULL, count);
	if (lumped->emission.spread == SPREAD_SHARED && count < m->n)
		lumped->emission.spread = SPREAD_DIAG;
	model_derive(lumped);
	arrange_anew(lumped);
	model_free(neurons);
	free(busiest);
	return lumped;
}
