/* From the evidence to the chain, and for a chain written by hand, back. */
#include "model/private.h"

#define START_PRIOR 2.0 /* sequences' worth of belief that one may open wherever time is spent */

/* The share of time spent in each state; equal shares before any has been seen. */
static double *
shares_of(const struct model *m)
{
	double *shares = COPY(m->chain.visits, m->n);
	const bool none = total(shares, m->n) < DUST;

	for (size_t i = 0; i < m->n; i++)
		shares[i] = none ? 1 : shares[i] < DUST ? 0 : shares[i];
	normalise(shares, m->n);
	return shares;
}

/*
 * A row of M estimates P(previous | current), so M is weighted by how often its neuron wins
 * with a row before it, and then transposed.  Before any win the weights are equal.
 */
static void
counts_from_synapses(struct model *m)
{
	const bool none = total(m->chain.visits, m->n) == 0;

	for (size_t k = 0; k < m->n; k++)
		for (size_t i = 0; i < m->n; i++)
			m->chain.counts[k * m->n + i] =
			    fmax(m->map.M[i * m->n + k], 0) *
			    (none ? 1 : m->chain.visits[i] - m->chain.starts[i]);
}

double *
arrivals_of(const struct model *m)
{
	double *arrivals = NEW(m->n, double);

	for (size_t k = 0; k < m->n; k++)
		for (size_t i = 0; i < m->n; i++)
			arrivals[i] += m->chain.counts[k * m->n + i];
	return arrivals;
}

void
model_synapses(const struct model *m, size_t i, double *row)
{
	for (size_t k = 0; k < m->n; k++)
		row[k] = m->map.M ? m->map.M[i * m->n + k] : m->chain.counts[k * m->n + i];
	if (!m->map.M)
		normalise(row, m->n);
}

/* A state that is never left absorbs if it has ended several sequences, or is that of --end. */
static bool
absorbs(const struct model *m, size_t i)
{
	const bool closes =
	    m->columns.end && m->emission.symbolic && !strcmp(m->states.name[i], m->columns.end);

	return m->rule == RULE_DEFAULT && (m->chain.visits[i] > 1.5 || closes) &&
	       total(m->chain.counts + i * m->n, m->n) < DUST;
}

static void
derive_transitions(struct model *m)
{
	const size_t n = m->n;
	double *shares = shares_of(m), *arrivals = arrivals_of(m);

	for (size_t k = 0; k < n; k++) {
		const double *counts = m->chain.counts + k * n, leavings = total(counts, n);
		double *row = m->chain.A + k * n;

		/* Left in, the dust of doubtful rows would make every chain look connected. */
		for (size_t i = 0; i < n; i++) {
			const double least = DUST * MIN(MAX(MIN(leavings, arrivals[i]), 1), 100);

			row[i] = counts[i] < least ? 0 : counts[i];
		}
		const bool unleft = normalise(row, n) == 0, absorbing = unleft && absorbs(m, k);
		if (absorbing)
			row[k] = 1;
		else if (unleft)
			memcpy(row, shares, n * sizeof *row);
		m->chain.I[k] = (m->chain.starts[k] < DUST ? 0 : m->chain.starts[k]) +
		                (absorbing ? 0 : START_PRIOR * shares[k]);
	}
	normalise(m->chain.I, n);
	FREE(shares, arrivals);
}

/* A chain's column has the scale of its states, and a floor well below what tells them apart. */
static void
measure_column(struct model *m, size_t j)
{
	double *column = NEW(m->n, double), widest = 0, tightest = INFINITY, gap = INFINITY;

	for (size_t i = 0; i < m->n; i++) {
		const double noise = m->emission.noise[i * m->d + j];

		column[i] = m->emission.W[i * m->d + j];
		widest = fmax(widest, noise);
		tightest = noise > 0 ? fmin(tightest, noise) : tightest;
	}
	sort(column, m->n);
	for (size_t i = 1; i < m->n; i++)
		if (column[i] > column[i - 1])
			gap = fmin(gap, column[i] - column[i - 1]);
	const double scale = fmax(column[m->n - 1] / 2 - column[0] / 2, widest);
	m->scaling.origin[j] = column[m->n / 2];
	m->scaling.scale[j] = scale > 0 ? scale : column[0] != 0 ? fabs(column[0]) : 1;
	m->scaling.floor[j] = fmin(tightest, DUST * fmin(gap, m->scaling.scale[j]));
	free(column);
}

static void
evidence_from_chain(struct model *m)
{
	memcpy(m->chain.counts, m->chain.A, m->n * m->n * sizeof *m->chain.A);
	memcpy(m->chain.starts, m->chain.I, m->n * sizeof *m->chain.I);
	if (m->emission.covariance)
		memcpy(m->emission.variance, m->emission.covariance,
		       m->n * model_moments(m) * sizeof *m->emission.variance);
	for (size_t i = 0; i < m->n; i++) {
		m->chain.visits[i] = 1;
		for (size_t j = 0; j < m->d; j++) {
			double *noise = &m->emission.noise[i * m->d + j],
			       *variance = &m->emission.variance[model_diagonal(m, i, j)];

			if (m->emission.covariance)
				*noise = sqrt(*variance);
			else
				*variance = *noise * *noise;
		}
	}
	for (size_t j = 0; j < m->d; j++)
		measure_column(m, j);
	arrange_anew(m);
}

void
model_derive_chain(struct model *m)
{
	derive_transitions(m);
	emission_estimate(m);
}

void
model_derive(struct model *m)
{
	if (m->rule == RULE_NONE)
		evidence_from_chain(m);
	if (m->rule == RULE_PAPER)
		counts_from_synapses(m);
	if (m->rule == RULE_DEFAULT) { /* it may once have been of the paper's */
		free(m->map.M);
		m->map.M = NULL;
	}
	if (m->rule != RULE_NONE)
		model_derive_chain(m);
}

void
model_set_lag(struct model *m, size_t lag)
{
	double *A = matrix_power(m->chain.A, m->n, MAX((lag + m->lag / 2) / m->lag, 1));

	free(m->chain.A);
	m->chain.A = A;
	m->lag = lag;
}

void
model_notice_dead_ends(const struct model *m)
{
	size_t first = 0, count = 0;

	for (size_t i = 0; i < m->n; i++)
		if (m->chain.visits[i] >= 0.5 && total(m->chain.counts + i * m->n, m->n) < DUST &&
		    !absorbs(m, i) && !count++)
			first = i;
	if (!count)
		return;
	const char *name = model_state_name(m, first);
	if (count == 1)
		notice("state %s was never left, so its row is the overall shares of visits", name);
	else
		notice("state %s and %zu more were never left, so their rows are the overall "
		       "shares of visits",
		       name, count - 1);
}
