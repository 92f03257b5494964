/* Finds a baseline under the levels: by turns, the levels given the baseline and the reverse. */
#include <math.h>
#include <string.h>

#include "levels/private.h"

enum {
	PIECE = 8192, /* rows in a stretch of the sample: many periods of any hum */
	PIECES = 4,
	TRIAL = 4096, /* rows on which the starts are compared */
	MOST_NEURONS = 16,
	MOST_OVERLAPPING = 6, /* levels beyond one a hump */
	REFINEMENTS =
	    4, /* rounds at most; one that keeps the count of levels is the last but one */

	MEMORY = 4 << 20, /* bytes of tracked rows that stay in memory */
};

#define LEAST_GAIN 0.005 /* nats a row, */
/* nats a row for each level that overlaps, as it may only tile drift */
#define OVERLAP_PENALTY 0.02
#define SIMPLER 0.05 /* nats a row that a few clear levels may lose to three times as many */
#define CHANCE 10.0  /* and nats in all, by which a baseline must fit better */

/* Where to look for the first levels: the faster the drift, the fewer rows show them. */
struct start {
	size_t rows;
	enum grouping grouping;
	double step; /* the drift's variance from row to row, over the noise's */
};

static const struct start drifting[] = {
    {256, BY_HUMPS, 1e-3}, {1024, BY_HUMPS, 1e-3}, {TRIAL, BY_INFORMATION, 1e-3}};
static const struct start steady = {SIZE_MAX, BY_INFORMATION, 1e-7};

struct store *
store_tracked(const struct store *store, const struct model *m)
{
	struct tracker *tracker = tracker_new(m);

	if (!tracker)
		return NULL;
	struct store *tracked = store_new(store->d, store->lag, MEMORY);
	struct chunks c = chunks_of(*store, store);
	void *sequence = allocate(1, tracker_size(tracker));
	double *rest = NEW(c.size * store->d, double);

	while (chunks_next(&c)) {
		tracker_run(tracker, sequence, c.rows, (struct tracked){.rest = rest});
		store_add(tracked, (struct rows){c.rows.count, c.rows.d, rest, c.rows.mark});
	}
	tracker_free(tracker);
	FREE(sequence, rest);
	return tracked;
}

/* Rows, and what is made of them. */
struct work {
	const struct input *input;
	struct rows rows, calm /* less steady hum */, rest, residual;
	uint8_t *level;
	double *drift; /* d: variance */
	struct hum hum;
	uint64_t seed;
};

static struct store *
store_of(struct rows rows)
{
	struct store *store = store_new(rows.d, 1, rows.count * rows.d * sizeof(double));

	store_add(store, rows);
	return store;
}

/* Takes a model, and returns its score for each of the rows after a little EM on them. */
static double
score_on(struct model *m, const struct profile *profile, struct rows rows)
{
	struct store *store = store_of(rows);
	const double score = penalised_score(
	    m, em_converge(m, (struct pass){store, profile, .smooth = true}, 0.2, 3));

	store_free(store);
	model_free(m);
	return score / (double)rows.count;
}

/* Neurons found in some rows. */
struct neurons_of {
	struct store *store;
	struct learner learner;
	struct model *model;
};

static struct neurons_of
neurons_of(const struct model *m, const struct work *w, struct rows rows)
{
	struct neurons_of n = {.store = store_of(rows)};

	n.learner = learner_new(n.store, w->input, 0, SPREAD_SHARED, w->seed);
	learner_set_floors(&n.learner, m);

	struct search search = learner_search(&n.learner, 2 * SMALL_SAMPLE);
	search.most = MIN(search.most, MOST_NEURONS);
	n.model = split_only(model_select(n.learner.blank, NULL, 1), &search, &n.learner.random);
	em_converge(n.model, search.pass, 0.05, 10);
	return n;
}

static void
neurons_of_free(struct neurons_of *n)
{
	model_free(n->model);
	learner_free(&n->learner);
	store_free(n->store);
}

/* Levels are humps only if they stand out of all the noise, its memory included. */
static struct model *
grouped(const struct model *m, struct neurons_of *n, enum grouping grouping)
{
	const struct pass pass = learner_search(&n->learner, 2 * SMALL_SAMPLE).pass;
	struct model *states = model_select(n->model, NULL, n->model->n);

	if (grouping == BY_HUMPS)
		baseline_raise_floors(m, states);
	return states_of(states, pass, grouping, 1, &n->learner.random);
}

/* Sets the model's levels to the most distinct of some states. */
static void
set_levels(struct model *m, struct model *states, const struct profile *profile, size_t most)
{
	keep_distinct_states(states, profile, MIN(most, MOST_LEVELS));
	struct model *levels = model_lump(states);

	baseline_set_levels(m, levels);
	model_free(levels);
}

/* Follows the model along some rows, and sets the rest and the residuals.  Returns the fit. */
static double
track(const struct model *m, const struct work *w, struct rows rows)
{
	struct tracker *tracker = tracker_new(m);
	void *sequence = allocate(1, tracker_size(tracker));
	const double fit = tracker_run(tracker, sequence, rows,
	                               (struct tracked){.rest = w->rest.x, .level = w->level});

	for (size_t t = 0; t < rows.count; t++)
		for (size_t j = 0; j < m->d; j++)
			w->residual.x[t * m->d + j] =
			    rows.x[t * m->d + j] -
			    m->baseline.level[w->level[t] * baseline_level_width(m) + j];
	tracker_free(tracker);
	free(sequence);
	return fit;
}

/* A baseline that only drifts. */
static void
guess_terms(struct model *m, const struct work *w, double step)
{
	const double *variance = m->baseline.level + m->d;

	m->baseline.terms = 1;
	RESIZE(m->baseline.term, m->d * TERM_NUMBERS);
	RESIZE(m->baseline.white, m->d);
	for (size_t j = 0; j < m->d; j++) {
		const double white = m->baseline.white[j] = variance[j],
		             drift = fmax(w->drift[j], white);

		*baseline_terms(m, j) = (struct term){step / 2 * white / drift, 0, drift};
	}
}

/* A baseline, and how well its tracker fits. */
struct candidate {
	struct model *model;
	bool overlapping;            /* some levels are in one hump */
	double score, neurons_score; /* for each row: of the tracker, and of the neurons on it */
};

static void
keep_better(struct candidate *best, struct candidate other)
{
	const bool better = !best->model || other.score > best->score;

	model_free(better ? best->model : other.model);
	if (better)
		*best = other;
}

/* Takes a model, and makes one round: the terms given the levels, and then the reverse. */
static struct candidate
refine(struct model *m, const struct work *w, struct rows rows, struct hum hum, bool last)
{
	const struct rows rest = rows_from(w->rest, 0, rows.count);
	struct candidate best = {0};

	baseline_fit_terms(m, rows_from(w->residual, 0, rows.count), hum, w->drift, last);
	if (!m->baseline.terms)
		return (struct candidate){m, false, -INFINITY, -INFINITY};
	track(m, w, rows);

	struct neurons_of neurons = neurons_of(m, w, rest);
	const double neurons_score =
	    last ? score_on(model_select(neurons.model, NULL, neurons.model->n),
	                    neurons.learner.profile, rest)
	         : 0;
	struct model *states = grouped(m, &neurons, BY_INFORMATION),
	             *humps = grouped(m, &neurons, BY_HUMPS);
	const size_t fewest = humps->states.count;
	size_t most = MIN(MAX(states->states.count, fewest), fewest + MOST_OVERLAPPING);

	/*
	 * Under noise that is mostly memory, levels that overlap would hold the rows that they
	 * made.
	 */
	for (size_t j = 0; j < m->d; j++)
		most = baseline_memory(m, j) > m->baseline.white[j] ? fewest : most;

	for (size_t n = most; !best.model || n >= fewest; n--) {
		struct model *trial = model_select(m, NULL, 1);

		set_levels(trial, n > fewest ? states : humps, neurons.learner.profile, n);
		const double fit = track(trial, w, rows) -
		                   (double)n * (bic_penalty(m, (double)rows.count) + (double)n);
		const double score =
		    fit / (double)rows.count - OVERLAP_PENALTY * (double)(n - fewest);

		keep_better(&best, (struct candidate){trial, n > fewest, score, neurons_score});
	}
	model_free(states);
	model_free(humps);
	neurons_of_free(&neurons);
	model_free(m);
	return best;
}

static struct model *
first_guess(const struct model *blank, const struct work *w, struct start start)
{
	struct model *m = model_select(blank, NULL, 1);
	struct neurons_of neurons = neurons_of(m, w, rows_from(w->calm, 0, start.rows));
	struct model *states = grouped(m, &neurons, start.grouping);

	m->baseline.provisional = true;
	set_levels(m, states, neurons.learner.profile, SIZE_MAX);
	guess_terms(m, w, start.step);
	model_free(states);
	neurons_of_free(&neurons);
	return m;
}

/* The best of the drifting starts, after a round on the first rows. */
static struct model *
best_guess(const struct model *blank, const struct work *w)
{
	const struct rows rows = rows_from(w->calm, 0, TRIAL);
	struct candidate best = {0};

	for (size_t i = 0; i < COUNT(drifting); i++) {
		struct model *m = first_guess(blank, w, drifting[i]);

		track(m, w, rows);
		keep_better(&best, refine(m, w, rows, (struct hum){0}, false));
	}
	return best.model;
}

/* Moves the levels, so that the baseline has a mean of 0 and `drift` is its variance. */
static void
centre_levels(struct model *m, const struct work *w)
{
	for (size_t j = 0; j < m->d; j++) {
		double sum = 0, count = 1e-9;

		for (size_t i = j; i < w->rows.count * m->d; i += m->d) {
			sum += isnan(w->rest.x[i]) ? 0 : w->rows.x[i] - w->rest.x[i];
			count += !isnan(w->rest.x[i]);
		}
		for (size_t i = j; i < w->rows.count * m->d; i += m->d)
			w->residual.x[i] -= sum / count;
		for (size_t i = 0; i < m->baseline.levels; i++)
			m->baseline.level[i * baseline_level_width(m) + j] += sum / count;
	}
}

/* Takes a guess that knows no hum, and refines it on all the rows. */
static struct candidate
converged(struct model *guess, const struct work *w)
{
	struct candidate c = {.model = guess};

	track(guess, w, w->calm);
	for (size_t i = 0; i < w->rows.count * guess->d; i++)
		w->residual.x[i] += w->rows.x[i] - w->calm.x[i];
	for (int round = 1;; round++) {
		const size_t levels = c.model->baseline.levels;

		centre_levels(c.model, w);
		c = refine(c.model, w, w->rows, hum_find(w->residual), round == REFINEMENTS);
		if (round == REFINEMENTS)
			return c;
		if (c.model->baseline.levels == levels)
			round = REFINEMENTS - 1;
		track(c.model, w, w->rows);
	}
}

/* The variance of the means of stretches, which is at least that of the drift. */
static double *
drift_bound(struct rows rows)
{
	enum { STRETCH = 512 };
	double *variance = NEW(rows.d, double), *means = NEW(rows.count / STRETCH + 1, double);

	for (size_t j = 0; j < rows.d; j++) {
		size_t count = 0;

		for (size_t first = 0; first < rows.count; first += STRETCH) {
			double sum = 0, present = 0;

			for (size_t t = first; t < MIN(first + STRETCH, rows.count); t++) {
				sum += isnan(rows.x[t * rows.d + j]) ? 0 : rows.x[t * rows.d + j];
				present += !isnan(rows.x[t * rows.d + j]);
			}
			if (present > 0)
				means[count++] = sum / present;
		}
		for (size_t i = 0; i < count; i++)
			variance[j] +=
			    pow(means[i] - total(means, count) / (double)count, 2) / (double)count;
	}
	free(means);
	return variance;
}

/* Makes missing the lone values that stand far out from their neighbours and from the rest. */
static void
drop_spikes(struct rows rows, const struct model *blank)
{
	for (size_t i = rows.d; i + rows.d < rows.count * rows.d; i++) {
		const double x = rows.x[i], far = 2 * blank->scaling.scale[i % rows.d];

		if (fabs(x - blank->scaling.origin[i % rows.d]) > far &&
		    fabs(x - rows.x[i - rows.d]) > far && fabs(x - rows.x[i + rows.d]) > far)
			rows.x[i] = NAN;
	}
}

static struct work
work_new(const struct input *in, struct rows rows, uint64_t seed)
{
	struct work w = {in,
	                 rows,
	                 rows,
	                 rows,
	                 rows,
	                 NEW(rows.count, uint8_t),
	                 drift_bound(rows),
	                 hum_find(rows),
	                 seed};

	w.calm.x = COPY(rows.x, rows.count * rows.d);
	w.rest.x = NEW(rows.count * rows.d, double);
	w.residual.x = NEW(rows.count * rows.d, double);
	hum_remove(w.hum, w.calm, NULL);
	return w;
}

/* Its neurons have no finite score if the levels were in doubt and are not plain to see. */
static struct candidate
best_baseline(const struct model *blank, const struct work *w, bool doubtful)
{
	struct candidate c = {best_guess(blank, w), false, -INFINITY, -INFINITY};

	if (doubtful && c.model->baseline.levels == 1 && !w->hum.lines)
		return c;
	c = converged(c.model, w);
	if (c.overlapping) /* the drift may have followed a burst of short stays */
		keep_better(&c, converged(first_guess(blank, w, steady), w));
	if (doubtful && c.overlapping && c.model->baseline.levels > 2)
		c.neurons_score = -INFINITY;
	return c;
}

struct model *
find_baseline(const struct learner *l, const struct input *in, const struct model *rival,
              bool doubtful, uint64_t seed)
{
	const size_t wanted = PIECE * MAX(PIECES / l->store->d, 2);
	const struct store in_order = store_in_order(l->store);
	struct store *sample =
	    sample_of(&in_order, wanted, in_order.rows <= wanted ? wanted : PIECE, 0);
	const struct rows rows = sample_rows(sample);
	struct model *blank = model_select(l->blank, NULL, 1);

	/* Taking a baseline from rounded values hides the rounding, but makes them no finer. */
	for (size_t j = 0; j < rows.d; j++)
		blank->scaling.floor[j] =
		    fmax(blank->scaling.floor[j], rounding_deviation(l->profile, j));
	drop_spikes(rows, blank);

	const struct work w = work_new(in, rows, seed);
	const struct candidate c = best_baseline(blank, &w, doubtful);
	const size_t levels = c.model->baseline.levels;
	const bool simpler = !c.overlapping && levels > 1 && 3 * levels <= rival->states.count;
	const double needed = LEAST_GAIN + CHANCE / (double)rows.count - (simpler ? SIMPLER : 0);
	const bool better =
	    c.model->baseline.terms && isfinite(c.neurons_score) &&
	    c.neurons_score - score_on(model_select(rival, NULL, rival->n), l->profile, rows) >
	        needed;

	c.model->baseline.provisional = false;
	FREE(w.calm.x, w.rest.x, w.residual.x, w.level, w.drift);
	store_free(sample);
	model_free(blank);
	model_free(better ? NULL : c.model);
	return better ? c.model : NULL;
}
