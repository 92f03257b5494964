/* From the evidence to the chain, and for a chain written by hand, back. */
#include <math.h>

#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/message.h"
#include "model/arrange.h"
#include "model/model.h"

#define DUST 1e-3        /* a count, or a share of a count's row and column, that is no evidence */
#define START_PRIOR 2.0  /* sequences' worth of belief that one may open wherever time is spent */
#define SPREAD_PRIOR 4.0 /* rows' worth of belief that a state is as wide as the others */

/* The share of time spent in each state; equal shares before any has been seen. */
static double *
shares_of(const struct model *m)
{
	double *shares = COPY(m->visits, m->n);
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
	const bool none = total(m->visits, m->n) == 0;

	for (size_t k = 0; k < m->n; k++)
		for (size_t i = 0; i < m->n; i++)
			m->counts[k * m->n + i] =
			    fmax(m->M[i * m->n + k], 0) * (none ? 1 : m->visits[i] - m->starts[i]);
}

static double *
arrivals_of(const struct model *m)
{
	double *arrivals = NEW(m->n, double);

	for (size_t k = 0; k < m->n; k++)
		for (size_t i = 0; i < m->n; i++)
			arrivals[i] += m->counts[k * m->n + i];
	return arrivals;
}

static void
synapses_from_counts(struct model *m)
{
	double *arrivals = arrivals_of(m);

	for (size_t i = 0; i < m->n; i++)
		for (size_t k = 0; k < m->n; k++)
			m->M[i * m->n + k] =
			    arrivals[i] > 0 ? m->counts[k * m->n + i] / arrivals[i] : 0;
	free(arrivals);
}

static void
derive_transitions(struct model *m)
{
	const size_t n = m->n;
	double *shares = shares_of(m), *arrivals = arrivals_of(m);

	for (size_t k = 0; k < n; k++) {
		const double *counts = m->counts + k * n, leavings = total(counts, n);
		double *row = m->A + k * n;

		/* Left in, the dust of doubtful rows would make every chain look connected. */
		for (size_t i = 0; i < n; i++) {
			const double least = DUST * MIN(MAX(MIN(leavings, arrivals[i]), 1), 100);

			row[i] = counts[i] < least ? 0 : counts[i];
		}
		if (normalise(row, n) == 0)
			memcpy(row, shares, n * sizeof *row);
		m->I[k] = (m->starts[k] < DUST ? 0 : m->starts[k]) + START_PRIOR * shares[k];
	}
	normalise(m->I, n);
	FREE(shares, arrivals);
}

double
steadied(double variance, double rows, double usual)
{
	/* Bounded, so that a tight state beside wide ones keeps its own noise. */
	const double prior = MIN(MAX(usual, variance / 4), variance * 4);

	if (rows < FEWEST_ROWS)
		return MAX(variance, usual);
	return variance + (prior - variance) * SPREAD_PRIOR / (rows + SPREAD_PRIOR);
}

static void
derive_noise(struct model *m, size_t j)
{
	double pooled = 0, all_rows = 0;

	for (size_t i = 0; i < m->n; i++) {
		const double rows = m->visits[i] - m->absent[i * m->d + j];

		pooled += rows * m->variance[model_diagonal(m, i, j)];
		all_rows += rows;
	}
	pooled = all_rows > 0 ? pooled / all_rows : 0;
	for (size_t i = 0; i < m->n; i++) {
		const double rows = m->visits[i] - m->absent[i * m->d + j];
		const double own = m->variance[model_diagonal(m, i, j)];
		const double noise =
		    sqrt(m->spread == SPREAD_SHARED ? pooled : steadied(own, rows, pooled));

		m->noise[i * m->d + j] = noise < DUST * m->floor[j] ? 0 : noise;
	}
}

/* Correlations are drawn towards 0 while a state has few rows for its columns. */
static void
derive_covariance(struct model *m, size_t i)
{
	const size_t d = m->d;
	const double *measured = m->variance + i * d * d, *noise = m->noise + i * d;
	const double doubt = (double)d / ((double)d + m->visits[i]);

	for (size_t a = 0; a < d; a++)
		for (size_t b = 0; b < d; b++) {
			const double size = sqrt(measured[a * d + a]) * sqrt(measured[b * d + b]);
			const double r =
			    size > 0 ? measured[a * d + b] / size * (1 - doubt * doubt) : 0;

			m->covariance[(i * d + a) * d + b] = noise[a] * noise[b] * (a == b ? 1 : r);
		}
}

/* A chain's column has the scale of its states, and a floor well below what tells them apart. */
static void
measure_column(struct model *m, size_t j)
{
	double *column = NEW(m->n, double), widest = 0, tightest = INFINITY, gap = INFINITY;

	for (size_t i = 0; i < m->n; i++) {
		const double noise = m->noise[i * m->d + j];

		column[i] = m->W[i * m->d + j];
		widest = fmax(widest, noise);
		tightest = noise > 0 ? fmin(tightest, noise) : tightest;
	}
	sort(column, m->n);
	for (size_t i = 1; i < m->n; i++)
		if (column[i] > column[i - 1])
			gap = fmin(gap, column[i] - column[i - 1]);
	const double scale = fmax(column[m->n - 1] / 2 - column[0] / 2, widest);
	m->origin[j] = column[m->n / 2];
	m->scale[j] = scale > 0 ? scale : column[0] != 0 ? fabs(column[0]) : 1;
	m->floor[j] = fmin(tightest, DUST * fmin(gap, m->scale[j]));
	free(column);
}

static void
evidence_from_chain(struct model *m)
{
	memcpy(m->counts, m->A, m->n * m->n * sizeof *m->A);
	memcpy(m->starts, m->I, m->n * sizeof *m->I);
	if (m->covariance)
		memcpy(m->variance, m->covariance, m->n * model_moments(m) * sizeof *m->variance);
	for (size_t i = 0; i < m->n; i++) {
		m->visits[i] = 1;
		for (size_t j = 0; j < m->d; j++) {
			double *noise = &m->noise[i * m->d + j],
			       *variance = &m->variance[model_diagonal(m, i, j)];

			if (m->covariance)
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
	for (size_t j = 0; j < m->d; j++)
		derive_noise(m, j);
	for (size_t i = 0; m->covariance && i < m->n; i++)
		derive_covariance(m, i);
}

void
model_derive(struct model *m)
{
	if (m->rule == RULE_NONE)
		evidence_from_chain(m);
	if (m->rule == RULE_PAPER)
		counts_from_synapses(m);
	else
		synapses_from_counts(m);
	if (m->rule != RULE_NONE)
		model_derive_chain(m);
}

void
model_notice_dead_ends(const struct model *m)
{
	size_t first = 0, count = 0;

	for (size_t i = 0; i < m->n; i++)
		if (m->visits[i] >= 0.5 && total(m->counts + i * m->n, m->n) < DUST && !count++)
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
