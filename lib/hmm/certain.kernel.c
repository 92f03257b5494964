/*
 * The E-step for rows whose neurons are certain, as in clean data: it is then just counting.
 *
 * About each neuron lies a ball in which, by the triangle inequality, every other is far less
 * likely. A row is tried against the likeliest successors of the row before, so few distances are
 * needed.
 */
#include <math.h>
#include <string.h>

#include "hmm/hmm.h"

INLINE vec
load(const double *x)
{
	vec v;

	memcpy(&v, x, sizeof v);
	return v;
}

/* z.z, for the row's z under each of four neurons; two sums, to halve the latency. */
INLINE vec
squares_to(const struct successors *four, const double *x, size_t d)
{
	vec sum[2] = {0};

	for (size_t j = 0; j + 1 < d; j += 2)
		EACH_HALF (h) {
			const vec z =
			    (x[j + h] - four->column[j + h].centre) * four->column[j + h].whiten;

			sum[h] += z * z;
		}
	if (d % 2) {
		const vec z = (x[d - 1] - four->column[d - 1].centre) * four->column[d - 1].whiten;

		sum[0] += z * z;
	}
	return sum[0] + sum[1];
}

/* For a row in no ball: its neuron if all the others are still far behind, or else NO_STATE. */
static label
compare_all(const struct certain *c, const double *x, double *squares)
{
	double first = -INFINITY, second = -INFINITY;
	label best = NO_STATE;

	for (size_t q = 0; q < c->hmm->quads; q++) {
		const struct successors *four = successors_of(c, 0, q);
		const vec own = squares_to(four, x, c->d);

		for (size_t l = 0; l < LANES && q * LANES + l < c->n; l++) {
			const double log = c->log_norm[four->neuron[l]] - own[l];

			second = MAX(second, MIN(first, log));
			if (log > first) {
				first = log;
				best = (label)four->neuron[l];
				*squares = own[l];
			}
		}
	}
	return first >= c->hmm->background && first - second > CERTAIN_LEAD ? best : NO_STATE;
}

INLINE bool
classify_by(const struct certain *shared, struct rows rows, size_t quads, label *neuron,
            double *squares)
{
	const struct certain copy = *shared, *c = &copy; /* which no store can alter */
	size_t last = 0;

	for (size_t t = 0; t < rows.count; t++) {
		const double *x = rows.x + t * c->d;
		size_t found = 0; /* one more than the neuron; no row is in two balls */

		for (size_t q = 0; q < quads && !found; q++) {
			const struct successors *four = successors_of(c, quads > 1 ? last : 0, q);
			const vec own = squares_to(four, x, c->d);
			const mask inside = own < four->ball, number = inside & (four->neuron + 1);

			found = (size_t)((number[0] | number[1]) | (number[2] | number[3]));
			squares[t] = lane_sum(only(inside, own));
		}
		last = neuron[t] = found ? (label)(found - 1) : compare_all(c, x, &squares[t]);
		if (last == NO_STATE)
			return false;
	}
	return true;
}

/* With four neurons or fewer, no row need wait for the one before. */
static bool
classify(const struct certain *c, struct rows rows, label *neuron, double *squares)
{
	return c->hmm->quads == 1 ? classify_by(c, rows, 1, neuron, squares)
	                          : classify_by(c, rows, c->hmm->quads, neuron, squares);
}

INLINE void
add_moments(size_t d, const double *x, const double *centre, double *sum, double *squares)
{
	size_t j = 0;

	for (; j + LANES <= d; j += LANES) {
		const vec off = load(x + j) - load(centre + j);

		memcpy(sum + j, &(vec[]){load(sum + j) + off}, sizeof off);
		memcpy(squares + j, &(vec[]){load(squares + j) + off * off}, sizeof off);
	}
	for (; j < d; j++) {
		sum[j] += x[j] - centre[j];
		squares[j] += (x[j] - centre[j]) * (x[j] - centre[j]);
	}
}

static void
count(const struct certain *shared, struct rows rows, const label *neuron, const double *squares,
      double *work, struct stats *stats)
{
	const struct certain c = *shared;
	const size_t width = 2 * c.d + 1; /* of a neuron's sums, squares and visits */
	const size_t quads = c.hmm->quads;
	double log_likelihood = 0;

	memset(work, 0, c.n * width * sizeof *work);
	for (size_t t = 0; t < rows.count; t++) {
		const size_t i = neuron[t];
		double *own = work + i * width;

		if (rows.mark[t] & ROW_MARGIN)
			continue;
		add_moments(c.d, rows.x + t * c.d, c.centre + i * c.d, own, own + c.d);
		own[2 * c.d]++;
		if (rows.mark[t] & ROW_BREAK) {
			const bool opens = rows.mark[t] & ROW_OPENS;

			OF_STATE(stats->starts, 1, i, 0) += opens;
			log_likelihood +=
			    log(OF_STATE(opens ? c.hmm->opening : c.hmm->shares, 1, i, 0)) -
			    squares[t];
		} else {
			const size_t k = neuron[t - 1];

			OF_MOVE(stats->pairs, quads, k, i) += c.move[k * c.n + i].inverse;
			log_likelihood += c.move[k * c.n + i].log - squares[t];
		}
	}
	for (size_t i = 0; i < c.n; i++, work += width) {
		for (size_t j = 0; j < c.d; j++) {
			OF_STATE(stats->sum, c.d, i, j) += work[j];
			OF_STATE(stats->squares, c.d, i, j) += work[c.d + j];
		}
		OF_STATE(stats->visits, 1, i, 0) += work[2 * c.d];
		stats->rows += work[2 * c.d];
		log_likelihood += work[2 * c.d] * c.log_norm[i];
	}
	stats->log_likelihood += log_likelihood;
}

DEFINE_KERNELS(certain_kernels) = {classify, count};
