/* Pooling sufficient statistics: of two models, or of the neurons of each state. */
#include "model/private.h"

/* A neuron so rare and wide beside its state's busiest holds spikes, which are not its noise. */
#define SPIKE_SHARE 0.1
#define SPIKE_WIDTH 10.0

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

/* Readies a neuron to be pooled with the busiest of its state. */
static void
align_with(struct model *m, size_t i, size_t busiest)
{
	const size_t d = m->d;
	const bool rare = m->chain.visits[i] < SPIKE_SHARE * m->chain.visits[busiest];

	for (size_t j = 0; j < d; j++) {
		const double usual = fmax(m->emission.noise[busiest * d + j], m->scaling.floor[j]);
		const double start =
		    m->emission.W[busiest * d + j] - columns_period(&m->columns, j) / 2;

		m->emission.W[i * d + j] = angle_from(m, j, start, m->emission.W[i * d + j]);
		if (rare && m->emission.noise[i * d + j] > SPIKE_WIDTH * usual)
			for (size_t k = 0; k < d; k++)
				m->emission.absent[i * d + k] = m->chain.visits[i];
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

	for (size_t i = 0; i < m->n; i++)
		align_with(neurons, i, busiest[owner[i]]);
	model_clear(lumped);
	model_pool(lumped, neurons, owner);
	model_drop_taps(lumped);
	for (size_t i = 0; i < count * m->d; i++)
		lumped->emission.W[i] = angle_shown(m, i % m->d, lumped->emission.W[i]);
	lumped->states.name = names_copy(m->states.name, NULL, count);
	if (lumped->emission.spread == SPREAD_SHARED && count < m->n)
		lumped->emission.spread = SPREAD_DIAG;
	model_derive(lumped);
	arrange_anew(lumped);
	model_free(neurons);
	free(busiest);
	return lumped;
}
