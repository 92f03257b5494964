/* Finds a baseline under the levels: by turns, the levels given the baseline and the reverse. */
#include <math.h>
#include <string.h>

#include "baseline/baseline.h"
#include "learn/private.h"

enum {
	PIECE = 8192, /* rows in a stretch of the sample: many periods of any hum */
	PIECES = 4,
	TRIAL = 4096, /* rows on which the starts are compared */
	MOST_NEURONS = 16,
	REFINEMENTS = 2,
	CHUNK = 8192,
	MEMORY = 4 << 20, /* bytes of tracked rows that stay in memory */
};

#define LEAST_GAIN 0.005 /* nats a row, */
#define CHANCE 10.0      /* and nats in all, by which a baseline must fit better */

/* Where to look for the first levels: the faster the drift, the fewer rows show them. */
static const struct start {
	size_t rows;
	enum grouping grouping;
} starts[] = {{256, BY_HUMPS}, {1024, BY_HUMPS}, {TRIAL, BY_HUMPS}, {TRIAL, BY_INFORMATION}};

struct store *
store_tracked(const struct store *store, const struct model *m)
{
	struct tracker *tracker = tracker_new(m);

	if (!tracker)
		return NULL;
	const size_t chunk = MAX(CHUNK / store->d, 1);
	struct store in_order = *store, *tracked = store_new(store->d, store->lag, MEMORY);
	struct row_buffer buffer = {0};
	void *sequence = allocate(1, tracker_size(tracker));
	double *rest = NEW(chunk * store->d, double);

	in_order.lag = 1;
	for (size_t first = 0; first < store->rows; first += chunk) {
		struct rows rows =
		    store_read(&in_order, first, MIN(first + chunk, store->rows), 0, &buffer);

		tracker_run(tracker, sequence, rows, (struct tracked){.rest = rest});
		rows.x = rest;
		store_add(tracked, rows);
	}
	row_buffer_free(&buffer);
	tracker_free(tracker);
	FREE(sequence, rest);
	return tracked;
}

/* Rows, and what is made of them. */
struct work {
	const struct input *input;
	struct rows rows, rest, residual;
	uint8_t *level;
	double *drift; /* d: variance */
	uint64_t seed;
	enum grouping grouping;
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

/* Sets the model's levels to the states of the rows.  Given somewhere to, scores their neurons. */
static void
find_levels(struct model *m, const struct work *w, struct rows rows, enum grouping grouping,
            double *score)
{
	struct store *store = store_of(rows);
	struct learner l = learner_new(store, w->input, 0, SPREAD_SHARED, w->seed);
	struct search search = learner_search(&l, 2 * SMALL_SAMPLE);

	learner_set_floors(&l, m);
	search.most = MIN(search.most, MOST_NEURONS);
	struct model *neurons = split_only(model_select(l.blank, NULL, 1), &search, &l.random);
	em_converge(neurons, search.pass, 0.05, 10);
	if (score)
		*score = score_on(model_select(neurons, NULL, neurons->n), l.profile, rows);
	neurons = states_of(neurons, search.pass, grouping, 1, &l.random);
	keep_distinct_states(neurons, l.profile, MOST_LEVELS);

	struct model *levels = model_lump(neurons);
	baseline_set_levels(m, levels);
	model_free(levels);
	model_free(neurons);
	learner_free(&l);
	store_free(store);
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

/* A baseline that only drifts, and that quickly enough to follow any drift that is a baseline. */
static void
guess_terms(struct model *m, const struct work *w)
{
	const double *variance = m->baseline.level + m->d;

	m->baseline.terms = 1;
	RESIZE(m->baseline.term, m->d * TERM_NUMBERS);
	RESIZE(m->baseline.white, m->d);
	for (size_t j = 0; j < m->d; j++) {
		const double white = m->baseline.white[j] = variance[j],
		             drift = fmax(w->drift[j], white);

		*baseline_terms(m, j) = (struct term){5e-4 * white / drift, 0, drift};
	}
}

/* One round: the terms given the levels, and the reverse.  The last prunes, and gives a score. */
static void
refine(struct model *m, const struct work *w, struct rows rows, struct hum hum, double *score)
{
	baseline_fit_terms(m, rows_from(w->residual, 0, rows.count), hum, w->drift, score);
	if (!m->baseline.terms)
		return;
	track(m, w, rows);
	find_levels(m, w, rows_from(w->rest, 0, rows.count), w->grouping, score);
}

/* The best baseline from each of the starts, on rows that have no hum. */
static struct model *
first_baseline(const struct model *blank, struct work *w, struct rows calm)
{
	struct model *best = NULL;
	double best_score = -INFINITY;
	enum grouping grouping = BY_HUMPS;

	for (const struct start *s = starts; s < starts + COUNT(starts); s++) {
		struct model *m = model_select(blank, NULL, 1);

		m->baseline.provisional = true;
		find_levels(m, w, rows_from(calm, 0, s->rows), w->grouping = s->grouping, NULL);
		guess_terms(m, w);
		track(m, w, calm);
		refine(m, w, calm, (struct hum){0}, NULL);

		const double levels = (double)m->baseline.levels;
		const double score =
		    track(m, w, calm) - levels * (bic_penalty(blank, (double)calm.count) + levels);
		DEBUG("start %zu: %zu levels, score %g\n", s->rows, m->baseline.levels,
		      score / calm.count);
		model_free(best && score <= best_score ? m : best);
		if (!best || score > best_score) {
			best = m;
			best_score = score;
			grouping = s->grouping;
		}
	}
	w->grouping = grouping;
	return best;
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

struct model *
find_baseline(const struct learner *l, const struct input *in, const struct model *rival,
              uint64_t seed)
{
	const size_t d = l->store->d, wanted = PIECE * MAX(PIECES / d, 1);
	struct store in_order = *l->store;

	in_order.lag = 1;
	struct store *sample =
	    sample_of(&in_order, wanted, in_order.rows <= wanted ? wanted : wanted / PIECES, 0);
	const struct rows rows = sample_rows(sample);
	struct rows calm = {rows.count, d, COPY(rows.x, rows.count * d), rows.mark};
	struct work w = {in,   rows,    calm, calm, NEW(rows.count, uint8_t), drift_bound(rows),
	                 seed, BY_HUMPS};
	struct hum hum = hum_find(rows);
	double *lines = NEW(d * MOST_LINES, double), score = -INFINITY;

	w.rest.x = NEW(rows.count * d, double);
	w.residual.x = NEW(rows.count * d, double);
	hum_remove(hum, calm, lines);
	DEBUG("hum %zu %g %g\n", hum.lines, 1 / hum.frequency[0], 1 / hum.frequency[1]);

	/* Taking a baseline from rounded values hides the rounding, but makes them no finer. */
	struct model *blank = model_select(l->blank, NULL, 1);
	for (size_t j = 0; j < d; j++)
		blank->scaling.floor[j] =
		    fmax(blank->scaling.floor[j], rounding_deviation(l->profile, j));

	struct model *m = first_baseline(blank, &w, rows_from(calm, 0, TRIAL));
	track(m, &w, calm);
	for (size_t i = 0; i < rows.count * d; i++)
		w.residual.x[i] += rows.x[i] - calm.x[i];
	for (int round = 1; round <= REFINEMENTS && m->baseline.terms; round++) {
		centre_levels(m, &w);
		refine(m, &w, rows, hum_find(w.residual), round == REFINEMENTS ? &score : NULL);
		if (m->baseline.terms) {
			double fit = track(m, &w, rows);
			DEBUG("round: %zu levels %zu terms fit %g\n", m->baseline.levels,
			      m->baseline.terms, fit / rows.count);
		}
	}
	m->baseline.provisional = false;
	const double gain = score - score_on(model_select(rival, NULL, rival->n), l->profile, rows);
	DEBUG("gain %g\n", gain);
	FREE(calm.x, w.rest.x, w.residual.x, w.level, w.drift, lines);
	store_free(sample);
	model_free(blank);
	if (m->baseline.terms && gain > LEAST_GAIN + CHANCE / (double)rows.count)
		return m;
	model_free(m);
	return NULL;
}
