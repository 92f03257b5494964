/*
 * Fits neurons that look back: an autoregressive hidden Markov model for each state, on that
 * state's rows alone.  The taps are chosen with one neuron a state; then each state's neurons are
 * doubled for as long as a penalised likelihood rises, and the states are joined.
 */
#include "learn/private.h"

#define PRICE 1.5 /* nats for a parameter: between those of AIC and BIC */
#define GATE_PRICE 1.0
#define SPLIT 0.8 /* the share of the variance along the principal axis that a split takes */
#define ROWS_TO_SPLIT 4.0 /* for each value of the extended row */
#define SPLIT_GAIN 0.01   /* nats a row: less is not worth the time of twice the neurons */
#define TAP_GAIN 0.005    /* or of more taps */
#define EM_STEPS 4
#define MOST_NEURONS 32 /* of a state */

enum {
	MOST_WIDTH = 96,  /* values in an extended row */
	FIT_ROWS = 16384, /* of a state */
};

/* The taps of a model are the first so many of these. */
static const size_t candidates[] = {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 40, 48};
static const size_t orders[] = {0, 1, 2, 4, 8, 12, 16};

/* One state's rows, extended, and the neurons fitted to them. */
struct part {
	struct store *rows;
	struct model *model;
	double score;
};

struct job {
	const struct model *blank; /* one neuron, with the taps being tried */
	struct rows rows;          /* extended */
	const label *states;
	size_t skip; /* rows after a cut that lack some of their past */
	struct part *part;
};

static struct store *
gather(const struct job *job, size_t state)
{
	const struct rows rows = job->rows;
	struct store *own = store_new(rows.d, 1, rows.count * rows.d * sizeof(double));
	bool follows = false;

	for (size_t t = 0, ready = 0; t < rows.count && own->rows < FIT_ROWS; t++) {
		uint8_t mark = rows.mark[t] & ROW_OPENS ? ROW_OPENS : follows ? 0 : ROW_CUT;

		if (rows.mark[t] & ROW_BREAK)
			ready = rows.mark[t] & ROW_OPENS ? t : t + job->skip;
		if ((follows = t >= ready && (job->states ? job->states[t] : 0) == state))
			store_add(own, (struct rows){1, rows.d, rows.x + t * rows.d, &mark});
	}
	return own;
}

/* The log-likelihood of the rows given those before, less a price for each parameter. */
static double
score_of(const struct model *m, struct fit fit)
{
	const double d = (double)m->d, inputs = (double)model_inputs(m);
	double score = fit.log_likelihood;

	for (size_t i = 0; i < m->n; i++) {
		const double rows = m->chain.visits[i];
		const double parameters =
		    d * (inputs + 1) + d * (d + 1) / 2 + (m->n > 1) * (2 + GATE_PRICE * inputs);

		score -= PRICE * parameters * (rows + 1) / fmax(rows - inputs - d, (rows + 1) / 4);
	}
	return score;
}

static struct fit
em_steps(struct model *m, const struct store *rows, size_t steps)
{
	struct fit fit = {0};

	while (steps--)
		fit = em_step(m, (struct pass){rows, .lenient = true});
	return fit;
}

static void
fit_one(void *context, size_t state)
{
	const struct job *job = context;
	struct part *p = &job->part[state];

	p->rows = gather(job, state);
	p->model = model_select(job->blank, NULL, 1);
	p->score = score_of(p->model, em_steps(p->model, p->rows, 3));
}

/* Moves two copies of a neuron apart along its principal axis, keeping their pooled moments. */
static void
split_pair(struct model *m, size_t i, size_t k)
{
	const size_t width = model_width(m);
	double *covariance = m->emission.variance + i * width * width;
	double *axis = NEW(width, double), *weight = NEW(width, double), variance = 0;

	for (size_t a = 0; a < width; a++)
		axis[a] = m->scaling.scale[a % m->d] / (double)(width - a);
	for (int round = 0; round < 8; round++) { /* power iteration, in the columns' scales */
		for (size_t a = 0; a < width; a++)
			weight[a] = axis[a] / pow(m->scaling.scale[a % m->d], 2);
		for (size_t a = 0; a < width; a++)
			axis[a] = dot(covariance + a * width, weight, width);
		variance = dot(axis, weight, width);
		for (size_t a = 0; a < width; a++)
			axis[a] *= variance > 0 ? sqrt(SPLIT / variance) : 0;
	}
	for (size_t a = 0; a < width; a++) {
		*model_mean(m, i, a) -= axis[a];
		*model_mean(m, k, a) += axis[a];
		for (size_t b = 0; b < width; b++)
			covariance[a * width + b] -= axis[a] * axis[b];
	}
	memcpy(m->emission.variance + k * width * width, covariance,
	       width * width * sizeof(double));
	FREE(axis, weight);
}

/* A new model with each neuron that has rows enough split in two, and those with too few gone. */
static struct model *
doubled(const struct model *m)
{
	const double enough = ROWS_TO_SPLIT * (double)(model_width(m) + 2);
	size_t *from = NEW(2 * m->n, size_t), n = 0;

	for (size_t i = 0; i < m->n; i++)
		for (size_t copies =
		         m->chain.visits[i] >= enough ? 2 : m->chain.visits[i] >= FEWEST_ROWS;
		     copies--;)
			from[n++] = i;
	struct model *more = n > m->n ? model_select(m, from, n) : NULL;
	for (size_t i = 0; more && i + 1 < n; i++)
		if (from[i] == from[i + 1]) {
			split_pair(more, i, i + 1);
			more->chain.visits[i + 1] = more->chain.visits[i] /= 2;
		}
	if (more)
		model_derive_chain(more);
	free(from);
	return more;
}

static void
grow(void *context, size_t state)
{
	struct part *p = &((const struct job *)context)->part[state];

	for (struct model *more; 2 * p->model->n <= MOST_NEURONS && (more = doubled(p->model));) {
		const double score = score_of(more, em_steps(more, p->rows, EM_STEPS));
		const bool better = score > p->score + SPLIT_GAIN * (double)p->rows->rows;

		model_free(better ? p->model : more);
		if (!better)
			return;
		p->model = more;
		p->score = score;
	}
}

/* A neuron as wide as the data, whose earlier rows say nothing. */
static struct model *
blank_with(const struct model *blank, size_t taps)
{
	struct model *m = model_select(blank, NULL, 1);
	const size_t d = m->d, width = (taps + 1) * d;

	m->emission.spread = 2 * d <= MOST_WIDTH ? SPREAD_FULL : SPREAD_DIAG;
	model_set_taps(m, candidates, taps);
	free(m->states.owner);
	m->states = (struct states){.count = 1, .owner = NEW(1, size_t)};
	m->chain.visits[0] = 1e6;
	for (size_t a = 0; a < width; a++) {
		*model_mean(m, 0, a) = m->scaling.origin[a % d];
		m->emission.variance[m->emission.covariance ? a * (width + 1) : a] =
		    pow(m->scaling.scale[a % d], 2);
	}
	model_derive_chain(m);
	return m;
}

static void
parts_free(struct part *part, size_t count)
{
	for (size_t s = 0; part && s < count; s++) {
		store_free(part[s].rows);
		model_free(part[s].model);
	}
	free(part);
}

/* The states' neurons side by side, with as many moves between states as the labels have. */
static struct model *
join(const struct part *part, size_t count, struct rows rows, const label *states)
{
	size_t n = 0;

	for (size_t s = 0; s < count; s++)
		n += part[s].model->n;
	size_t *as = NEW(n, size_t);
	struct model *m = model_select(part->model, as, n);
	double *moves = NEW(count * count, double), *share = NEW(n, double);

	model_clear(m);
	m->states.count = count;
	for (size_t s = 0, first = 0; s < count; first += part[s++].model->n) {
		for (size_t i = 0; i < part[s].model->n; i++) {
			m->states.owner[as[i] = first + i] = s;
			share[first + i] = part[s].model->chain.visits[i];
		}
		normalise(share + first, part[s].model->n);
		model_pool(m, part[s].model, as);
	}
	for (size_t t = 1; states && t < rows.count; t++)
		if (!(rows.mark[t] & ROW_BREAK) && states[t - 1] != states[t] &&
		    MAX(states[t - 1], states[t]) < count)
			moves[states[t - 1] * count + states[t]]++;
	for (size_t k = 0; k < n; k++)
		for (size_t i = 0; i < n; i++)
			m->chain.counts[k * n + i] +=
			    share[k] * share[i] *
			    moves[m->states.owner[k] * count + m->states.owner[i]];
	model_derive_chain(m);
	arrange_anew(m);
	FREE(as, moves, share);
	return m;
}

struct model *
learn_lookback(const struct model *blank, struct rows rows, const label *states, size_t count)
{
	struct part *best = NULL;
	double best_score = 0;
	size_t last = 0;

	while (last + 1 < COUNT(orders) && (orders[last + 1] + 1) * rows.d <= MOST_WIDTH)
		last++;
	for (size_t k = 0; k <= last; k++) {
		struct model *m = blank_with(blank, orders[k]);
		struct history history = history_new(m, 1);
		double *x = NEW(rows.count * model_width(m), double), score = 0;
		struct job job = {m, history_extend(&history, rows, x), states,
		                  last ? candidates[orders[last] - 1] : 0, NEW(count, struct part)};

		parallel(count, fit_one, &job);
		for (size_t s = 0; s < count; s++)
			score += job.part[s].score;
		const bool better = !best || score > best_score + TAP_GAIN * (double)rows.count;
		parts_free(better ? best : job.part, count);
		if (better) {
			best = job.part;
			best_score = score;
		}
		history_free(&history);
		model_free(m);
		free(x);
	}
	parallel(count, grow, &(struct job){.part = best});
	struct model *m = join(best, count, rows, states);
	parts_free(best, count);
	return m;
}
