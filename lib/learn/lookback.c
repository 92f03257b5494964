/*
 * Fits neurons that look back: an autoregressive hidden Markov model for each state, on that
 * state's rows alone.  The taps are chosen with one neuron a state; then each state's neurons are
 * doubled for as long as a penalised likelihood rises, and the states are joined.
 */
#include "learn/private.h"

#define PRICE 1.0 /* nats for a parameter, as in AIC */
#define TAP_PRICE 1.5
#define GATE_PRICE 1.0
#define SPLIT 0.8 /* the share of the variance along the principal axis that a split takes */
#define ROWS_TO_SPLIT 4.0 /* for each value of the extended row */
#define SPLIT_GAIN 0.01   /* nats a row: less is not worth the time of twice the neurons */
#define TAP_GAIN 0.002    /* or of another tap */
#define EM_STEPS 3
#define MOST_NEURONS 32 /* of a state */
#define MOST_TAPS 12
#define PENALTY 96.0     /* nats for a switch of state, if the stays are long */
#define PENALTY_RATE 0.5 /* or for each row of the shortest stay */

enum {
	MOST_WIDTH = 96,  /* values in an extended row */
	FIT_ROWS = 16384, /* of a state */
};

static const size_t candidates[] = {1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48};

/* One state's rows, extended, and the neurons fitted to them. */
struct part {
	struct store *rows;
	struct model *model, *doubled;
	double score, doubled_score;
};

struct job {
	const struct model *blank; /* one neuron, with the taps being tried */
	struct rows rows;          /* extended */
	const label *states;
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
			ready = rows.mark[t] & ROW_OPENS ? t : t + model_reach(job->blank);
		if ((follows = t >= ready && (job->states ? job->states[t] : 0) == state))
			store_add(own, (struct rows){1, rows.d, rows.x + t * rows.d, &mark});
	}
	return own;
}

/* The parameters of a regression, counted as in the corrected AIC: for more when rows are few. */
static double
parameters(size_t d, double inputs, double rows)
{
	const double width = inputs + (double)d;

	return (double)d * (inputs + (double)(d + 3) / 2) * (rows + 1) /
	       fmax(rows - width, (rows + 1) / 8);
}

/* The log-likelihood of the rows given those before, less the price of the neurons. */
static double
score_of(const struct model *m, struct fit fit)
{
	const double inputs = (double)model_inputs(m);
	double count = (double)(m->n - 1) * (2 + GATE_PRICE * inputs);

	for (size_t i = 0; i < m->n; i++)
		count += parameters(m->d, inputs, m->chain.visits[i]);
	return fit.log_likelihood - PRICE * count;
}

static struct fit
em_steps(struct model *m, const struct store *rows, size_t steps)
{
	struct fit fit = {0};

	while (steps--)
		fit = em_step(m, (struct pass){rows, .lenience = LENIENT});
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
try_doubling(void *context, size_t state)
{
	struct part *p = (struct part *)context + state;

	p->doubled = doubled(p->model);
	p->doubled_score =
	    p->doubled ? score_of(p->doubled, em_steps(p->doubled, p->rows, EM_STEPS)) : p->score;
}

/* All states double or none: one with more neurons than the others would take their rows. */
static bool
grow(struct part *part, size_t count)
{
	double gain = 0;

	parallel(count, try_doubling, part);
	for (const struct part *p = part; p < part + count; p++)
		gain += p->doubled_score - p->score - SPLIT_GAIN * (double)p->rows->rows;
	for (struct part *p = part; p < part + count; p++)
		if (gain > 0 && p->doubled) {
			model_free(p->model);
			p->model = p->doubled;
			p->score = p->doubled_score;
		} else {
			model_free(p->doubled);
		}
	return gain > 0;
}

/* A neuron as wide as the data, whose earlier rows say nothing. */
static struct model *
blank_with(const struct model *blank, const size_t *tap, size_t taps)
{
	struct model *m = model_select(blank, NULL, 1);
	const size_t d = m->d, width = (taps + 1) * d;

	m->emission.spread = 2 * d <= MOST_WIDTH ? SPREAD_FULL : SPREAD_DIAG;
	model_set_taps(m, tap, taps);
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
	m->states.penalty = count > 1 ? PENALTY : 0;
	for (size_t s = 0; s < count; s++)
		m->states.penalty =
		    fmin(m->states.penalty, PENALTY_RATE * (double)part[s].rows->rows /
		                                total(moves + s * count, count));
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

/* One neuron for each state, with these taps. */
static struct part *
parts_new(const struct model *blank, const size_t *tap, size_t taps, struct rows rows,
          const label *states, size_t count)
{
	struct model *m = blank_with(blank, tap, taps);
	struct history history = history_new(m, 1);
	double *x = NEW(rows.count * model_width(m), double);
	struct job job = {m, history_extend(&history, rows, x), states, NEW(count, struct part)};

	parallel(count, fit_one, &job);
	history_free(&history);
	model_free(m);
	free(x);
	return job.part;
}

/* The score of one neuron if it had only the chosen taps, from its covariance with them all. */
static double
score_with(const struct model *m, const double *covariance, const bool *chosen)
{
	const size_t d = m->d, width = model_width(m);
	const double rows = m->chain.visits[0];
	size_t kept[MOST_WIDTH], size = 0;

	for (size_t a = 0; a < width; a++)
		if (a >= model_inputs(m) || chosen[a / d])
			kept[size++] = a;
	double *root = NEW(size * size, double),
	       score = -TAP_PRICE * parameters(d, (double)(size - d), rows);
	for (size_t a = 0; a < size; a++)
		for (size_t b = 0; b <= a; b++)
			root[a * size + b] = covariance[kept[a] * width + kept[b]];
	cholesky(root, size);
	for (size_t a = size - d; a < size; a++)
		score -= rows * log(fmax(root[a * size + a], m->scaling.floor[a % d]));
	free(root);
	return score - TAP_GAIN * rows * (double)(size / d);
}

/* Forward selection among the parts' taps.  Returns how many it put in `tap`. */
static size_t
choose_taps(const struct part *part, size_t count, size_t *tap)
{
	const struct emission *all = &part->model->emission;
	double **covariance = NEW(count, double *), best = -INFINITY;
	bool chosen[MAX_TAPS + 1] = {0};
	size_t taps = 0;

	for (size_t s = 0; s < count; s++)
		covariance[s] = model_extended_covariance(part[s].model);
	for (; taps < MOST_TAPS; taps++) {
		size_t pick = all->taps;

		for (size_t k = all->taps + 1; k--;) { /* the first try adds none */
			double score = 0;

			if (chosen[k])
				continue;
			chosen[k] = true;
			for (size_t s = 0; s < count; s++)
				score += score_with(part[s].model, covariance[s], chosen);
			chosen[k] = false;
			pick = score > best ? k : pick;
			best = fmax(score, best);
		}
		if (pick == all->taps)
			break;
		chosen[pick] = true;
	}
	for (size_t k = 0, at = 0; k < all->taps; k++)
		if (chosen[k])
			tap[at++] = all->tap[k];
	for (size_t s = 0; s < count; s++)
		free(covariance[s]);
	free(covariance);
	return taps;
}

/* The candidates that fit in an extended row, and reach back at most a quarter of a sequence. */
static size_t
usable_candidates(struct rows rows)
{
	size_t sequences = 0, taps = 0;

	for (size_t t = 0; t < rows.count; t++)
		sequences += !t || rows.mark[t] & ROW_BREAK;
	while (taps < COUNT(candidates) && (taps + 2) * rows.d <= MOST_WIDTH &&
	       4 * (candidates[taps] - 1) * sequences < rows.count)
		taps++;
	return taps;
}

struct model *
learn_lookback(const struct model *blank, struct rows rows, const label *states, size_t count)
{
	size_t tap[MAX_TAPS], taps = usable_candidates(rows);
	struct part *part = parts_new(blank, candidates, taps, rows, states, count);

	if (taps) {
		taps = choose_taps(part, count, tap);
		parts_free(part, count);
		part = parts_new(blank, tap, taps, rows, states, count);
	}
	for (size_t n = 2; n <= MOST_NEURONS && n * count <= MAX_STATES && grow(part, count);)
		n *= 2;
	struct model *m = join(part, count, rows, states);
	parts_free(part, count);
	return m;
}
