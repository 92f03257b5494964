#include "analysis/dynamics.h"

#include <math.h>
#include <string.h>

#include "analysis/classes.h"
#include "analysis/walk.h"
#include "base/base.h"

#define NO_EXIT SIZE_MAX

struct matrix
class_list(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, 3);
	struct classes classes = classes_find(m->chain.A, m->n);

	for (size_t i = 0; i < m->n; i++) {
		matrix.cell[3 * i] = (double)classes.of[i];
		matrix.cell[3 * i + 1] = classes.each[classes.of[i]].closed;
		matrix.cell[3 * i + 2] = (double)classes.each[classes.of[i]].period;
	}
	classes_free(&classes);
	return matrix;
}

struct matrix
stationary(const struct model *m)
{
	struct classes classes = classes_find(m->chain.A, m->n);
	const struct matrix matrix = matrix_new(classes.closed, m->n);
	double *row = matrix.cell;

	for (const struct chain_class *c = classes.each; c < classes.each + classes.count; c++) {
		if (!c->closed)
			continue;
		const struct walk walk = walk_new(m->chain.A, m->n, c->states, c->size, NULL, 1);
		long double *share = walk_shares(walk);
		for (size_t i = 0; i < c->size; i++)
			row[c->states[i]] = (double)share[i];
		row += m->n;
		free(share);
		free(walk.cell);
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

/* n x exits: the chance that each exit is reached first.  Reaching none counts as exit 0. */
static struct matrix
first_exit(const struct model *m, const size_t *exit_of, size_t exits)
{
	const struct matrix matrix = matrix_new(m->n, exits);
	size_t *states = NEW(m->n, size_t), count = 0;

	for (size_t i = 0; i < m->n; i++)
		if (exit_of[i] == NO_EXIT)
			states[count++] = i;
		else
			matrix.cell[i * exits + exit_of[i]] = 1;
	const struct walk walk = walk_new(m->chain.A, m->n, states, count, exit_of, exits);
	double *chance = NEW(count * exits, double);
	walk_reduce(walk, 0, count);
	for (size_t i = 0; i < count; i++)
		memcpy(chance + i * exits, walk_row(walk, i) + count, exits * sizeof *chance);
	walk_back(walk, count, chance, exits);
	for (size_t i = 0; i < count; i++)
		memcpy(matrix.cell + states[i] * exits, chance + i * exits, exits * sizeof *chance);
	FREE(states, chance, walk.cell);
	return matrix;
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
	return matrix;
}

struct matrix
committor(const struct model *m, const bool *source, const bool *target)
{
	size_t *exit_of = NEW(m->n, size_t);

	for (size_t i = 0; i < m->n; i++)
		exit_of[i] = target[i] ? 1 : source[i] ? 0 : NO_EXIT;
	struct matrix matrix = first_exit(m, exit_of, 2);
	for (size_t i = 0; i < m->n; i++)
		matrix.cell[i] = matrix.cell[2 * i + 1];
	matrix.columns = 1;
	free(exit_of);
	return matrix;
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
 * Fills in the times to `kept` of the states, from `first` on.  Taking out the others leaves the
 * times among these as they were, and gives the rest by substitution.  Halving makes it n^3 in all.
 */
static void
times_to(struct walk whole, size_t first, size_t kept, double *times)
{
	const size_t n = whole.n, gone = n - kept, shift = (first + kept) % n;
	const struct walk walk = walk_slice(whole, shift, n);
	double *part = NEW(n * kept, double);

	walk_reduce(walk, 0, gone);
	if (kept > 1) {
		const struct walk rest = walk_slice(walk, gone, kept);

		times_to(rest, 0, kept / 2, part + gone * kept);
		times_to(rest, kept / 2, kept - kept / 2, part + gone * kept);
		free(rest.cell);
	}
	for (size_t i = 0; i < gone; i++)
		for (size_t k = 0; k < kept; k++)
			part[i * kept + k] = walk_row(walk, i)[walk.width - 1];
	walk_back(walk, gone, part, kept);
	for (size_t i = 0; i < n; i++)
		memcpy(times + (shift + i) % n * n + first, part + i * kept, kept * sizeof *part);
	FREE(part, walk.cell);
}

struct matrix
passage(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n, m->n);
	const struct walk walk = walk_new(m->chain.A, m->n, NULL, m->n, NULL, 1);

	times_to(walk, 0, m->n / 2, matrix.cell);
	times_to(walk, m->n / 2, m->n - m->n / 2, matrix.cell);
	free(walk.cell);
	return matrix;
}

double *
occupancy(const struct model *m)
{
	double *share = COPY(m->chain.visits, m->n);

	if (m->rule != RULE_NONE && normalise(share, m->n) > 0)
		return share;
	const struct matrix within = stationary(m), ends = absorption(m);
	double *weight = NEW(ends.columns, double);
	memset(share, 0, m->n * sizeof *share);
	add_rows(weight, ends.columns, ends.cell, ends.columns, m->chain.I, m->n);
	add_rows(share, m->n, within.cell, m->n, weight, within.rows);
	FREE(weight, within.cell, ends.cell);
	return share;
}
