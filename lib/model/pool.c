/* Pooling sufficient statistics: of two models, or of the neurons of each state. */
#include "model/private.h"

void
model_pool(struct model *m, const struct model *more, const size_t *as)
{
	for (size_t k = 0; k < more->n; k++) {
		const size_t from = as ? as[k] : k;

		emission_pool(m, from, more, k);
		m->chain.starts[from] += more->chain.starts[k];
		for (size_t i = 0; i < more->n; i++)
			m->chain.counts[from * m->n + (as ? as[i] : i)] +=
			    more->chain.counts[k * more->n + i];
	}
}

/* Leaves each neuron the mean and covariance of the row itself. */
static void
drop_taps(struct model *m)
{
	struct model *old = model_select(m, NULL, m->n);

	model_set_taps(m, NULL, 0);
	for (size_t i = 0; i < m->n; i++)
		for (size_t j = 0; j < m->d; j++)
			memcpy(m->emission.variance + model_diagonal(m, i, j) - j,
			       old->emission.variance + model_diagonal(old, i, j) - j,
			       m->d * sizeof(double));
	model_free(old);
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
	if (lumped->emission.taps)
		drop_taps(lumped);
	lumped->states.name = names_copy(m->states.name, NULL, count);
	if (lumped->emission.spread == SPREAD_SHARED && count < m->n)
		lumped->emission.spread = SPREAD_DIAG;
	model_derive(lumped);
	arrange_anew(lumped);
	model_free(neurons);
	free(busiest);
	return lumped;
}
