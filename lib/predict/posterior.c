/* One row's distribution over the neurons, and so over the states. */
#include "predict/private.h"

bool
posterior_next(const struct posterior *p, size_t *at, size_t *neuron, double *probability)
{
	const double *weight = (const double *)p->weight;
	size_t i = *at;

	while (i < p->nodes * LANES && weight[i] == 0)
		i++;
	*at = i + 1;
	if (i >= p->nodes * LANES) {
		*neuron = p->neuron;
		*probability = 1;
		return i == 0;
	}
	*neuron = (size_t)p->quad[i / LANES] * LANES + i % LANES;
	*probability = weight[i] / p->mass;
	return true;
}

void
posterior_carry(const struct posterior *p, const double *matrix, size_t n, double *neurons)
{
	double probability;

	memset(neurons, 0, n * sizeof *neurons);
	for (size_t at = 0, k; posterior_next(p, &at, &k, &probability);)
		if (!matrix)
			neurons[k] = probability;
		else if (probability > 1e-200) /* or it fades into slow, subnormal numbers */
			add_rows(neurons, n, matrix + k * n, n, &probability, 1);
}

const double *
sum_by_state(const struct model *m, const double *neurons, double *states)
{
	if (!m->states.owner)
		return neurons;
	memset(states, 0, m->states.count * sizeof *states);
	for (size_t i = 0; i < m->n; i++)
		states[m->states.owner[i]] += neurons[i];
	return states;
}

size_t
posterior_state(const struct posterior *p, const struct model *m, double *scratch)
{
	if (!p->nodes || !m->states.owner)
		return model_owner(m, p->neuron);
	posterior_carry(p, NULL, m->n, scratch);
	return largest(sum_by_state(m, scratch, scratch + m->n), m->states.count);
}
