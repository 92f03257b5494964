/*
 * Fits neurons that look back: an autoregressive hidden Markov model for each state, on that
 * state's rows alone.  The taps are chosen with one neuron a state; then the neurons are doubled
 * for as long as AIC improves, and the states are joined.
 */
#include "lookback/private.h"

#define SPLIT 0.8 /* the share of the variance along the principal axis that a split takes */
#define ROWS_TO_SPLIT 4.0 /* for each value of the extended row */
#define SPLIT_GAIN 0.01   /* nats a row: less is not worth the time of twice the neurons */
#define OPENINGS 32.0     /* first rows are fitted too if they are more than one in so many */
#define PENALTY 96.0      /* nats for a switch of state, if the stays are long */
#define PENALTY_RATE 0.5  /* or for each row of the shortest stay */
#define ROW_WORK 12800.0  /* the most products that decoding a row of one column may take */
#define FIT_WORK 16e6     /* and one neuron's pass over a state's rows */
#define MOST_NEURONS 32.0 /* of a lone state; each of several has half as many */
#define EM_STEPS 3        /* after each doubling */
#define FIT_ROWS 16384    /* of a state */

enum {
	NEURON_WORK = 40, /* products' worth of time, besides those of the covariance */
	GAP_STEPS = 12,   /* of EM at most, for one neuron to settle on rows with gaps */
	BLOCK = 256,      /* rows that are kept or passed over together */
};

static size_t
neuron_work(const struct model *m)
{
	return NEURON_WORK + (model_moments(m) + model_width(m)) / 2;
}

/* A neuron as wide as the data, whose earlier rows say nothing. */
static struct model *
blank_with(const struct model *blank, const size_t *tap, size_t taps)
{
	struct model *m = model_select(blank, NULL, 1);
	const size_t d = m->d, width = (taps + 1) * d;

	m->emission.spread = d <= MOST_WIDTH ? SPREAD_FULL : SPREAD_DIAG;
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

/* Whether the first rows of sequences, which lack some of their past, are too many to leave out. */
static bool
openings_matter(struct rows rows, size_t reach)
{
	size_t sequences = 0;

	for (size_t t = 0; t < rows.count; t++)
		sequences += rows.mark[t] & ROW_OPENS;
	return OPENINGS * (double)(sequences * reach) > (double)rows.count;
}

/*
 * Gives each part its state's extended rows: all of them, or up to `most`, in evenly spread blocks.
 */
static void
gather(struct part *part, struct labelled sample, bool openings, size_t most)
{
	const struct model *m = part->model;
	struct history history = history_new(m, 1);
	double *x = NEW(model_width(m), double);
	size_t *seen = NEW(sample.count, size_t), ready = 0;

	for (size_t t = 0, last = NO_STATE; t < sample.rows.count; t++) {
		struct rows row = history_extend(&history, rows_from(sample.rows, t, 1), x);
		const size_t s = sample.states ? sample.states[t] : 0;
		uint8_t mark = *row.mark & ROW_OPENS ? ROW_OPENS
		               : last == s           ? *row.mark & ROW_CUT
		                                     : ROW_CUT;

		if (*row.mark & ROW_BREAK)
			ready = openings && *row.mark & ROW_OPENS ? t : t + model_reach(m);
		last = NO_STATE;
		if (s == NO_STATE || t < ready)
			continue;
		for (size_t j = 0; t && model_inputs(m) && j < m->d;
		     j++) /* as outliers, spikes would favour wide neurons */
			if (is_glitch(m, j, row.x[model_inputs(m) + j],
			              sample.rows.x[(t - 1) * m->d + j]))
				x[model_inputs(m) + j] = NAN;
		const size_t due = (seen[s]++ / BLOCK + 1) * most / part[s].labelled * BLOCK;
		if (part[s].rows->rows < MIN(MAX(due, BLOCK), most)) {
			row.mark = &mark;
			store_add(part[last = s].rows, row);
		}
	}
	history_free(&history);
	FREE(x, seen);
}

double
regression_parameters(size_t d, double inputs, double rows)
{
	const double width = inputs + (double)d;

	return (double)d * (inputs + (double)(d + 3) / 2) * (rows + 1) /
	       fmax(rows - width, (rows + 1) / 8);
}

/* The log-likelihood of the rows given those before, less a nat for each parameter. */
static double
score_of(const struct model *m, struct fit fit)
{
	const double inputs = (double)model_inputs(m);
	double count = 2 * (double)(m->n - 1) /* for the moves */;

	for (size_t i = 0; i < m->n; i++)
		count += m->emission.covariance
		             ? regression_parameters(m->d, inputs, m->chain.visits[i])
		             : 2 * (double)m->d;
	return fit.log_likelihood - count;
}

static struct fit
em_step_on(struct model *m, const struct part *part)
{
	return em_step(m, (struct pass){part->rows, .lenience = LENIENT});
}

/* One step finds the moments, unless there are gaps to fill. */
static void
fit_one(void *context, size_t state)
{
	struct part *p = (struct part *)context + state;
	const struct rows rows = sample_rows(p->rows);
	double last = em_step_on(p->model, p).log_likelihood,
	       gain = isnan(total(rows.x, rows.count * rows.d)) ? INFINITY : 0;

	for (size_t step = 1; step < GAP_STEPS && gain > SPLIT_GAIN * (double)rows.count;
	     step++, last += gain)
		gain = em_step_on(p->model, p).log_likelihood - last;
	p->score = NAN;
}

struct part *
parts_new(const struct model *blank, const size_t *tap, size_t taps, struct labelled sample,
          bool trial)
{
	struct part *part = NEW(sample.count, struct part);
	struct model *m = blank_with(blank, tap, taps);
	const size_t width = model_width(m);
	const size_t most =
	    (size_t)fmin(FIT_ROWS, fmax(FIT_WORK / (double)neuron_work(m), 32 * (double)width));

	for (size_t t = 0; t < sample.rows.count; t++)
		if (!sample.states || sample.states[t] != NO_STATE)
			part[sample.states ? sample.states[t] : 0].labelled++;
	for (struct part *p = part; p < part + sample.count; p++) {
		p->model = model_select(m, NULL, 1);
		p->rows = store_new(width, 1, MIN(p->labelled, most) * width * sizeof(double));
	}
	gather(part, sample, !trial && openings_matter(sample.rows, model_reach(m)), most);
	parallel(sample.count, fit_one, part);
	model_free(m);
	return part;
}

void
parts_free(struct part *part, size_t count)
{
	for (size_t s = 0; part && s < count; s++) {
		store_free(part[s].rows);
		model_free(part[s].model);
	}
	free(part);
}

/* Without a covariance, the column that is widest for its scale stands in for the axis below. */
static void
split_column(struct model *m, size_t i, size_t k)
{
	const double *noise = m->emission.noise + i * m->d, *scale = m->scaling.scale;
	size_t j = 0;

	for (size_t c = 0; c < m->d; c++)
		j = noise[c] / scale[c] > noise[j] / scale[j] ? c : j;
	*model_mean(m, i, j) -= noise[j];
	*model_mean(m, k, j) += noise[j];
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
	const double enough = ROWS_TO_SPLIT * (double)(MIN(model_width(m), MOST_WIDTH) + 2);
	size_t *from = NEW(2 * m->n, size_t), n = 0;

	for (size_t i = 0; i < m->n; i++)
		for (size_t copies =
		         m->chain.visits[i] >= enough ? 2 : m->chain.visits[i] >= FEWEST_ROWS;
		     copies--;)
			from[n++] = i;
	struct model *more = n > m->n ? model_select(m, from, n) : NULL;
	for (size_t i = 0; more && i + 1 < n; i++)
		if (from[i] == from[i + 1]) {
			(m->emission.covariance ? split_pair : split_column)(more, i, i + 1);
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

	if (isnan(p->score))
		p->score = score_of(p->model, em_step_on(p->model, p));
	p->doubled = doubled(p->model);
	p->doubled_score = p->score;
	for (size_t step = 0; p->doubled && step < EM_STEPS; step++)
		p->doubled_score = score_of(p->doubled, em_step_on(p->doubled, p));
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
		    fmin(m->states.penalty,
		         PENALTY_RATE * (double)part[s].labelled / total(moves + s * count, count));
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
	const struct labelled sample = {rows, states, count};
	size_t tap[MAX_TAPS];
	const size_t taps = choose_taps(blank, sample, tap);
	struct part *part = parts_new(blank, tap, taps, sample, false);
	const double affordable =
	    ROW_WORK * sqrt((double)rows.d) / (double)(count * neuron_work(part->model));

	for (size_t n = 2; (double)n <= fmin(affordable, MOST_NEURONS / (count > 1 ? 2 : 1)) &&
	                   grow(part, count);)
		n *= 2;
	struct model *m = join(part, count, rows, states);
	parts_free(part, count);
	return m;
}
