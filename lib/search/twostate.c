#include "search/private.h"

#include <math.h>
#include <string.h>

enum { MOST_ROUNDS = 40, FEWEST_ROUNDS = 2 };

#define NO_ROWS 1e-9
#define NO_COUNT 1e-3

/* The rows of state a, and of b if that differs, in a's own units. */
struct trial {
	struct halves h;
	const struct path *path;
	size_t a, b;
	size_t *row;
	double *prior; /* for each context, the prior count of a move into it */
	vec *chance;   /* to start from: each row's of being in the second half */
	struct cut cut[LANES];
};

static void
standardise(const struct hmm *hmm, size_t state, const double *x, double *z)
{
	const vec *gain = hmm->whiten + state / LANES * hmm_moments(hmm),
	          *centre = hmm->centre + state / LANES * hmm->d;
	const size_t s = state % LANES;

	for (size_t j = 0; j < hmm->d; j++) {
		double sum = 0;

		for (size_t k = hmm->full ? 0 : j; k <= j; k++, gain++)
			if (k == j || !isnan(x[k]))
				sum += (*gain)[s] * (x[k] - centre[k][s]);
		z[j] = M_SQRT2 * sum;
	}
}

/* Numbers the neighbouring states as they are met, so that the tables hold only those. */
static uint16_t
context_of(struct trial *trial, uint16_t *numbers, label state)
{
	if (state == NO_STATE)
		return CONTEXT_NONE;
	if (!numbers[state]) {
		trial->prior[trial->h.contexts++] = trial->path->prior[state];
		numbers[state] = (uint16_t)trial->h.contexts;
	}
	return numbers[state] - 1;
}

/* The state of the row after t, or if `far` and that is another, of the stay after its. */
static label
state_after(const struct path *path, size_t t, bool far)
{
	const label own = path->state[t];

	for (size_t next = t + 1; next < path->rows.count && !(path->rows.mark[next] & ROW_BREAK);
	     next++) {
		const label state = path->state[next];

		if (!far || (state == own && next == t + 1))
			return state;
		if (state != path->state[t + 1])
			return state == own ? path->state[t + 1] : state;
	}
	return NO_STATE;
}

static struct trial
trial_new(const struct path *path, size_t a, size_t b, bool far)
{
	const size_t *of_a = path->row + path->first[a], *end_a = of_a + path_rows_in(path, a);
	const size_t *of_b = path->row + path->first[b],
	             *end_b = of_b + (a == b ? 0 : path_rows_in(path, b));
	const size_t count = (size_t)((end_a - of_a) + (end_b - of_b)), d = path->rows.d;
	const uint8_t *mark = path->rows.mark;
	struct trial trial = {{.rows = count, .d = d, .contexts = CONTEXT_OTHERS},
	                      .path = path,
	                      .a = a,
	                      .b = b,
	                      .row = NEW(count, size_t)};
	struct halves *h = &trial.h;
	uint16_t *numbers = NEW(path->model->n, uint16_t);

	numbers[a] = numbers[b] = 1 + CONTEXT_OWN;
	trial.prior = NEW(CONTEXT_OTHERS + path->model->n, double);
	trial.prior[CONTEXT_OWN] = path->prior[a] + (a == b ? 0 : path->prior[b]);
	h->x = NEW(count * d, double);
	h->from = NEW(count, uint16_t);
	h->to = NEW(count, uint16_t);
	for (size_t i = 0; i < count; i++) {
		const size_t t = trial.row[i] =
		    of_b == end_b || (of_a < end_a && *of_a < *of_b) ? *of_a++ : *of_b++;

		standardise(path->hmm, a, path->rows.x + t * d, h->x + i * d);
		h->from[i] = context_of(&trial, numbers,
		                        mark[t] & ROW_BREAK ? NO_STATE : path->state[t - 1]);
		h->to[i] = context_of(&trial, numbers, state_after(path, t, far));
	}
	h->half = (void *)vectors(d * sizeof *h->half / sizeof(vec));
	h->context = (void *)vectors(h->contexts * sizeof *h->context / sizeof(vec));
	h->density = (void *)vectors_unset(2 * count);
	h->y = (void *)vectors_unset(2 * count);
	trial.chance = (vec *)h->y;
	free(numbers);
	return trial;
}

static void
trial_free(struct trial *trial)
{
	const struct halves *h = &trial->h;

	FREE(trial->row, trial->prior, h->x, h->from, h->to, h->half, h->context, h->density, h->y);
}

/* Turns the sums of column j into the halves' Gaussians, as the model itself would. */
static void
estimate_column(struct trial *trial, size_t j)
{
	const struct model *m = trial->path->model;
	const double origin = m->emission.W[trial->a * m->d + j],
	             unit = hmm_deviation(trial->path->hmm, trial->a, j);
	struct half *half = trial->h.half[j];
	vec variance[2], pooled = {0};

	EACH_HALF (c) {
		const vec share = 1 / (half[c].weight + NO_ROWS), shift = half[c].sum * share,
		          squares = half[c].squares * share;

		half[c].centre += shift;
		variance[c] = greater(squares - shift * shift, 1e-13 * squares);
		pooled +=
		    variance[c] * half[c].weight / (half[0].weight + half[1].weight + NO_ROWS);
	}
	for (size_t c = 0; c < 2; c++) {
		for (size_t l = 0; l < LANES; l++) {
			const double own =
			    m->emission.spread == SPREAD_SHARED
			        ? pooled[l]
			        : shrink_variance(variance[c][l], half[c].weight[l], pooled[l]);
			const double deviation = fmax(sqrt(own) * unit, m->scaling.floor[j]),
			             mean = origin + half[c].centre[l] * unit;

			half[c].gain[l] = M_SQRT1_2 * unit / deviation;
			half[c].height[l] =
			    log(unit /
			        effective_deviation(trial->path->pass.profile, j, mean, deviation));
		}
		half[c].weight = half[c].sum = half[c].squares = splat(0);
	}
}

/* Turns the counts of moves into the halves into chances, and returns what those cost. */
static vec
estimate_entries(struct trial *trial, const vec prior[2])
{
	vec cost = {0};

	for (size_t k = CONTEXT_NONE; k < trial->h.contexts; k++) {
		struct context *x = &trial->h.context[k];
		const vec into[2] = {x->entered[0][0] + x->entered[1][0],
		                     x->entered[0][1] + x->entered[1][1]};

		cost -= outcome_cost(into[0] + into[1], prior[0] + prior[1]);
		EACH_HALF (c) {
			cost += outcome_cost(into[c], prior[c]);
			x->enter[0][c] = x->enter[1][c] =
			    (into[c] + prior[c]) / (into[0] + into[1] + prior[0] + prior[1]);
		}
	}
	return cost;
}

/* Likewise for the moves out of them; the cost is over that of one state. */
static vec
estimate_exits(struct trial *trial, const vec prior[2])
{
	struct halves *h = &trial->h;
	struct context *own = &h->context[CONTEXT_OWN];
	const double others =
	    fmax(trial->path->model->concentration, total(trial->prior, h->contexts)) -
	    trial->prior[CONTEXT_OWN] + NO_COUNT;
	vec away[2] = {0}, cost = {0};

	for (size_t k = CONTEXT_OTHERS; k < h->contexts; k++) {
		const vec *left = h->context[k].left, usual = splat(trial->prior[k]);

		cost += outcome_cost(left[0], usual) + outcome_cost(left[1], usual) -
		        outcome_cost(left[0] + left[1], usual);
		EACH_HALF (c)
			away[c] += left[c];
	}
	cost += outcome_cost(away[0] + away[1], splat(others));
	EACH_HALF (c) {
		const vec across = own->entered[c][!c], moves = away[c] + across;
		const vec leaves = (moves + NO_COUNT) / (moves + own->entered[c][c] + 2 * NO_COUNT);
		const vec share = leaves / (moves + others + prior[!c]);

		cost += outcome_cost(across, prior[!c]) - outcome_cost(moves, others + prior[!c]);
		own->enter[c][c] = 1 - leaves;
		own->enter[c][!c] = (across + prior[!c]) * share;
		for (size_t k = CONTEXT_OTHERS; k < h->contexts; k++)
			h->context[k].leave[c] = (h->context[k].left[c] + trial->prior[k]) * share;
	}
	return cost;
}

/* Estimates all the moves as the model's prior would, and describes the cuts but for their gain. */
static void
estimate_moves(struct trial *trial)
{
	struct halves *h = &trial->h;
	vec rows[2] = {0}, prior[2];

	for (size_t k = 0; k < h->contexts; k++)
		EACH_HALF (c)
			rows[c] += h->context[k].left[c];
	EACH_HALF (c)
		prior[c] = trial->prior[CONTEXT_OWN] * (rows[c] + 1) / (rows[0] + rows[1] + 2);
	const vec cost = estimate_entries(trial, prior) + estimate_exits(trial, prior);

	for (size_t l = 0; l < LANES; l++) {
		const double shares[2] = {rows[0][l], rows[1][l]};

		trial->cut[l] =
		    (struct cut){0, cost[l], entropy_of(shares, 2), MIN(shares[0], shares[1])};
	}
	for (size_t k = 0; k < h->contexts; k++) {
		memset(h->context[k].entered, 0, sizeof h->context[k].entered);
		memset(h->context[k].left, 0, sizeof h->context[k].left);
	}
}

/* Counts by the densities as they stand, then estimates from the counts. */
static vec
sweep(struct trial *trial, vec log_likelihood)
{
	twostate_kernels()->halves_sweep(&trial->h, &log_likelihood);
	for (size_t j = 0; j < trial->h.d; j++)
		estimate_column(trial, j);
	estimate_moves(trial);
	return log_likelihood;
}

/* One round of learning.  Returns the fit before it. */
static vec
improve(struct trial *trial)
{
	vec log_likelihood = {0};

	twostate_kernels()->halves_emit(&trial->h, &log_likelihood);
	return sweep(trial, log_likelihood);
}

/* Starts from the given chances, and returns the fit that they lead to. */
static vec
begin(struct trial *trial)
{
	struct halves *h = &trial->h;

	for (size_t k = 0; k < h->contexts; k++)
		EACH_HALF (c)
			h->context[k].leave[c] = h->context[k].enter[c][0] =
			    h->context[k].enter[c][1] = splat(1);
	for (size_t t = 0; t < h->rows; t++) {
		h->density[t][0] = 1 - trial->chance[t];
		h->density[t][1] = trial->chance[t];
	}
	sweep(trial, splat(0));
	return improve(trial);
}

static void
draw_sides(const struct trial *trial, size_t lane, struct random random, uint8_t *side)
{
	const struct halves *h = &trial->h;
	uint8_t next = 0;

	for (size_t t = h->rows; t--;) {
		double chance[2];

		EACH_HALF (c)
			chance[c] =
			    h->y[t][c][lane] * (h->to[t] == CONTEXT_OWN
			                            ? h->context[CONTEXT_OWN].enter[c][next][lane]
			                            : 1);
		side[trial->row[t]] = next =
		    random_uniform(&random) * (chance[0] + chance[1]) < chance[1];
	}
}

/*
 * Picks the attempt that is worth most at these penalties.  Returns whether, at its present pace,
 * any could still change the outcome.
 */
static bool
judge(const struct cut cuts[LANES], vec pace, struct penalties penalties, size_t *best)
{
	vec worth = {0};

	EACH_LANE (l)
		worth[l] = cut_worth(cuts[l], penalties);
	*best = largest((const double *)&worth, LANES);
	return any(worth + 8 * pace > MAX(1.3 * worth[*best] + 1, -penalties.state / 2));
}

struct cut
cut_split(const struct path *path, size_t state, bool far, struct penalties penalties,
          struct random random, uint8_t *side)
{
	if (path_rows_in(path, state) < 2)
		return (struct cut){.gain = -INFINITY};
	struct trial trial = trial_new(path, state, state, far);
	size_t best = 0;

	/* The fit of one state is that of two that are alike. */
	for (size_t t = 0; t < trial.h.rows; t++)
		trial.chance[t] = splat(0.5);
	const double uncut = begin(&trial)[0];

	split_starts(&trial.h, &random, trial.chance);
	vec last = begin(&trial) - uncut;
	for (int round = 1; round < MOST_ROUNDS; round++) {
		const vec gain = improve(&trial) - uncut;

		EACH_LANE (l)
			trial.cut[l].gain =
			    isnan(gain[l]) || trial.cut[l].lesser < 0.5 ? -INFINITY : gain[l];
		bool hope = judge(trial.cut, gain - last, penalties, &best);
		if (cut_worth(trial.cut[best], penalties) <=
		    0) /* it may yet lead to one that pays */
			hope |= judge(trial.cut, gain - last,
			              (struct penalties){penalties.state, 0}, &best);
		if (!hope && round >= FEWEST_ROUNDS)
			break;
		last = gain;
	}
	draw_sides(&trial, best, random, side);
	trial_free(&trial);
	return trial.cut[best];
}

struct cut
cut_between(const struct path *path, size_t a, size_t b)
{
	struct trial trial = trial_new(path, a, b, false);

	for (size_t t = 0; t < trial.h.rows; t++)
		trial.chance[t] = (vec){path->state[trial.row[t]] == b, 0.5, 0.5, 0.5};
	const vec fit = begin(&trial);
	trial.cut[0].gain = isnan(fit[0] - fit[1]) ? INFINITY : fit[0] - fit[1];
	trial_free(&trial);
	return trial.cut[0];
}
