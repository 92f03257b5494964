/* Stationary shares, entropy, absorption and first passage. */
#include "analysis/private.h"

#define NO_EXIT SIZE_MAX

struct matrix
stationary(const struct model *m)
{
	struct classes classes = classes_find(m->chain.A, m->n);
	const struct matrix matrix = matrix_new(classes.closed, m->n);
	double *row = matrix.cell;

	for (const struct chain_class *c = classes.each; c < classes.each + classes.count; c++) {
		if (!c->closed)
			continue;
		const struct censored chain =
		    censored_new(m->chain.A, m->n, c->states, c->size, NULL, 1);
		long double *share = censored_shares(chain);
		for (size_t i = 0; i < c->size; i++)
			row[c->states[i]] = (double)share[i];
		row += m->n;
		free(share);
		free(chain.cell);
	}
	classes_free(&classes);
	return matrix;
}

/* The log of an entry near 1 is taken from the rest of the row, which has the digits. */
static double
row_bits(const double *row, size_t n)
{
	double nats = 0;

	for (size_t k = 0; k < n; k++)
		if (row[k] > 0)
			nats -= row[k] * (row[k] > 0.9 ? log1p(-leaving(row, n, k)) : log(row[k]));
	return nats / M_LN2;
}

struct matrix
entropy(const struct model *m)
{
	const struct matrix shares = stationary(m), matrix = matrix_new(shares.rows, 1);

	for (size_t i = 0; i < m->n; i++) {
		const double bits = row_bits(m->chain.A + i * m->n, m->n);

		for (size_t c = 0; c < shares.rows; c++)
			matrix.cell[c] += shares.cell[c * m->n + i] * bits;
	}
	free(shares.cell);
	return matrix;
}

/*
 * A row for each state: the probability that each exit is reached first, and then the mean time to
 * any.  Reaching none counts as exit 0, after infinity.
 */
static struct matrix
first_exit(const struct model *m, const size_t *exit_of, size_t exits)
{
	const size_t width = exits + 1;
	const struct matrix matrix = matrix_new(m->n, width);
	size_t *states = NEW(m->n, size_t), count = 0;

	for (size_t i = 0; i < m->n; i++)
		if (exit_of[i] == NO_EXIT)
			states[count++] = i;
		else
			matrix.cell[i * width + exit_of[i]] = 1;
	const struct censored chain = censored_new(m->chain.A, m->n, states, count, exit_of, exits);
	double *values = NEW(count * width, double);
	censored_eliminate(chain, 0, count);
	for (size_t i = 0; i < count; i++)
		memcpy(values + i * width, censored_row(chain, i) + count, width * sizeof *values);
	censored_substitute(chain, count, values, width);
	for (size_t i = 0; i < count; i++)
		memcpy(matrix.cell + states[i] * width, values + i * width, width * sizeof *values);
	FREE(states, values, chain.cell);
	return matrix;
}

/* Keeps `count` of the columns, in place. */
static struct matrix
columns_of(struct matrix matrix, size_t first, size_t count)
{
	for (size_t i = 0; i < matrix.rows * count; i++)
		matrix.cell[i] = matrix.cell[i / count * matrix.columns + first + i % count];
	return (struct matrix){matrix.cell, matrix.rows, count};
}

struct matrix
absorption(const struct model *m)
{
	struct classes classes = classes_find(m->chain.A, m->n);
	size_t *exit_of = NEW(m->n, size_t), exits = 0;

	for (const struct chain_class *c = classes.each; c < classes.each + classes.count; c++) {
		for (size_t i = 0; i < c->size; i++)
			exit_of[c->states[i]] = c->closed ? exits : NO_EXIT;
		exits += c->closed;
	}
	const struct matrix matrix = first_exit(m, exit_of, exits);
	free(exit_of);
	classes_free(&classes);
	return columns_of(matrix, 0, exits);
}

/* first_exit(), with the sources, if any, as exit 0 and the targets as exit 1. */
static struct matrix
first_of(const struct model *m, const bool *source, const bool *target)
{
	size_t *exit_of = NEW(m->n, size_t);

	for (size_t i = 0; i < m->n; i++)
		exit_of[i] = target[i] ? 1 : source && source[i] ? 0 : NO_EXIT;
	const struct matrix matrix = first_exit(m, exit_of, 2);
	free(exit_of);
	return matrix;
}

struct matrix
committor(const struct model *m, const bool *source, const bool *target)
{
	return columns_of(first_of(m, source, target), 1, 1);
}

struct matrix
dwell(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, 1);

	for (size_t i = 0; i < m->n; i++)
		matrix.cell[i] = 1 / leaving(m->chain.A + i * m->n, m->n, i);
	return matrix;
}

/*
 * Fills in the times to `kept` of the states, from `first` on.  Eliminating the others leaves the
 * times among these as they were, and gives the rest by substitution.  Halving makes it n^3 in all.
 */
static void
times_to(struct censored whole, size_t first, size_t kept, double *times)
{
	const size_t n = whole.n, gone = n - kept, shift = (first + kept) % n;
	const struct censored chain = censored_slice(whole, shift, n);
	double *part = NEW(n * kept, double);

	censored_eliminate(chain, 0, gone);
	if (kept > 1) {
		const struct censored rest = censored_slice(chain, gone, kept);

		times_to(rest, 0, kept / 2, part + gone * kept);
		times_to(rest, kept / 2, kept - kept / 2, part + gone * kept);
		free(rest.cell);
	}
	for (size_t i = 0; i < gone; i++)
		for (size_t k = 0; k < kept; k++)
			part[i * kept + k] = censored_row(chain, i)[chain.width - 1];
	censored_substitute(chain, gone, part, kept);
	for (size_t i = 0; i < n; i++)
		memcpy(times + (shift + i) % n * n + first, part + i * kept, kept * sizeof *part);
	FREE(part, chain.cell);
}

struct matrix
passage(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, m->n);
	const struct censored chain = censored_new(m->chain.A, m->n, NULL, m->n, NULL, 1);

	times_to(chain, 0, m->n / 2, matrix.cell);
	times_to(chain, m->n / 2, m->n - m->n / 2, matrix.cell);
	free(chain.cell);
	return matrix;
}

/* A new array of each state's share of the long run from I. */
static double *
long_run(const struct model *m)
{
	const struct matrix within = stationary(m), ends = absorption(m);
	double *share = NEW(m->n, double), *weight = NEW(ends.columns, double);

	add_rows(weight, ends.columns, ends.cell, ends.columns, m->chain.I, m->n);
	add_rows(share, m->n, within.cell, m->n, weight, within.rows);
	FREE(weight, within.cell, ends.cell);
	return share;
}

/* The sources count by their long-run shares or, if they have none, by their visits. */
struct matrix
passage_between(const struct model *m, const bool *source, const bool *target)
{
	const struct matrix times = columns_of(first_of(m, NULL, target), 2, 1);

	if (!source)
		return times;
	const struct matrix mean = matrix_new(1, 1);
	double *weight = long_run(m);
	for (size_t i = 0; i < m->n; i++)
		weight[i] *= source[i];
	const bool transient = total(weight, m->n) == 0;
	for (size_t i = 0; transient && i < m->n; i++)
		weight[i] = source[i] ? fmax(m->chain.visits[i], 1) : 0;
	normalise(weight, m->n);
	add_rows(mean.cell, 1, times.cell, 1, weight, m->n);
	FREE(weight, times.cell);
	return mean;
}

double *
occupancy(const struct model *m)
{
	if (m->rule == RULE_NONE || total(m->chain.visits, m->n) == 0)
		return long_run(m);
	double *share = COPY(m->chain.visits, m->n);
	normalise(share, m->n);
	return share;
}
