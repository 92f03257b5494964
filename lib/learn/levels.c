/* States that are levels: finds the neurons, with a baseline if one helps, and groups them. */
#include <math.h>

#include "baseline/baseline.h"
#include "learn/private.h"

enum {
	SURVEYED = 12, /* neurons */
	FEW_NEURONS = 8,
	MOST_CORRELATED = 64, /* columns */
	MOST_CODES = 12,      /* whole numbers that may well be symbols */
};

/*
 * Nats a value that earlier rows add to a Markov chain.  Clean chains have none; ion channels, with
 * their filters, 0.01 beyond their neurons; and smooth signals mostly over 0.1.
 */
#define NO_MEMORY 0.005
#define TILES_MEMORY 0.01
#define SLIGHT_MEMORY 0.02
#define SOME_MEMORY 0.06 /* as much as hum or drift may explain */

#define CORRELATED 0.02 /* nats a row that full covariance must promise */

/* A first model of a few neurons, and what it says of the data. */
struct survey {
	struct model *model;
	bool levels;   /* the rows are much like a Markov chain's */
	bool smooth;   /* no baseline could make them so */
	bool drifting; /* its neurons tile a few levels, and leave memory in the noise */
};

struct model *
states_of(struct model *m, struct pass pass, enum grouping grouping, size_t fewest,
          struct random *random)
{
	group_neurons(m, pass.profile, grouping, fewest);
	struct model *shared = without_transients(m, pass, fewest, random);

	model_free(shared ? m : NULL);
	return shared ? shared : m;
}

static size_t
states_in(const struct model *m, struct pass pass, enum grouping grouping)
{
	struct model *grouped =
	    states_of(model_select(m, NULL, m->n), pass, grouping, 1, &(struct random){0});
	const size_t count = grouped->states.count;

	model_free(grouped);
	return count;
}

/* What earlier rows add to a fine tiling once any hum is taken out. */
static double
memory_without_hum(const struct learner *l)
{
	struct store in_order = *l->store;

	in_order.lag = 1;
	struct store *first = sample_of(&in_order, SMALL_SAMPLE, SMALL_SAMPLE, 0);
	const struct hum hum = hum_find(sample_rows(first));
	double *lines = NEW(first->d * MOST_LINES, double);

	hum_remove(hum, sample_rows(first), lines);
	const double memory =
	    hum.lines ? memory_beyond_tiles(l->blank, (struct pass){.store = first}, l->random)
	              : INFINITY;
	store_free(first);
	free(lines);
	return memory;
}

static struct survey
survey_of(struct learner *l)
{
	struct search search = learner_search(l, SMALL_SAMPLE);

	search.most = MIN(search.most, SURVEYED);
	struct model *m = split_only(model_select(l->blank, NULL, 1), &search, &l->random);
	const size_t states = states_in(m, search.pass, BY_INFORMATION),
	             humps = states_in(m, search.pass, BY_HUMPS);
	const bool white = residual_memory(m, search.pass, l->random) <= 0;
	const double memory = memory_beyond_neurons(m, search.pass, l->random);
	struct survey s = {m, .drifting = !white && 3 * humps <= 2 * m->n};

	s.levels = memory < (m->n <= FEW_NEURONS ? SLIGHT_MEMORY : NO_MEMORY) ||
	           (white && states == humps && humps > 1);
	DEBUG("survey n %zu states %zu humps %zu white %d memory %g\n", m->n, states, humps, white,
	      memory);
	if (!s.levels) { /* so few neurons may just be too few */
		const double beyond_tiles = memory_beyond_tiles(l->blank, search.pass, l->random);

		DEBUG("  tiles %g\n", beyond_tiles);
		s.levels = beyond_tiles < TILES_MEMORY;
		s.smooth = m->d > MOST_TRACKED || (fmin(memory, beyond_tiles) > SOME_MEMORY &&
		                                   memory_without_hum(l) > SOME_MEMORY);
	}
	return s;
}

/* Takes the first search, and tries it again with full covariance if the noise is correlated. */
static struct found
choose_spread(struct learner *l, struct found diagonal)
{
	const struct pass pass = learner_search(l, SMALL_SAMPLE).pass;

	if (l->blank->d == 1 || l->blank->d > MOST_CORRELATED ||
	    residual_correlation(diagonal.model, pass, l->random) < CORRELATED)
		return diagonal;
	learner_set_spread(l, SPREAD_FULL);
	struct found full = first_search(l, NULL);
	if (full.score > diagonal.score) {
		found_free(&diagonal);
		return full;
	}
	learner_set_spread(l, SPREAD_DIAG);
	found_free(&full);
	return diagonal;
}

static void
tell_of_codes(const struct learner *l)
{
	const struct rows rows = sample_rows(l->sample);

	for (size_t t = 0; t < rows.count * rows.d; t++)
		if (rows.d > 1 || fabs(rows.x[t] - round(rows.x[t])) > 0)
			return;
	struct model *codes =
	    seeds_distinct(l->blank, (struct pass){.store = l->sample}, MOST_CODES);
	if (codes)
		notice("the values are %zu whole numbers; if they are codes, --symbols makes each "
		       "a state",
		       codes->n);
	model_free(codes);
}

/* Takes a start, and finds the neurons and their states. */
static struct model *
fit_levels(const struct training *t, struct learner *l, struct model *start)
{
	struct found found = first_search(l, start);

	found = learn_neurons(l, t->spread_given ? found : choose_spread(l, found));
	struct model *m = found.model;
	const size_t neurons = m->n;

	if (found.codes) {
		own_each(m);
		return m;
	}
	m = states_of(m, learner_search(l, SIZE_MAX).pass, BY_INFORMATION, t->states, &l->random);
	if (total(m->chain.visits, m->n) + l->fit.outliers < l->fit.rows - 1 || m->n != neurons)
		l->fit = em_converge(m, (struct pass){.store = l->store, .profile = l->profile},
		                     0.05, passes_worth(m, l->store));
	DEBUG("levels: %zu neurons %zu states\n", m->n, m->states.count);
	return m;
}

/* Takes a model, and returns it with the dwell and the count that were asked for. */
static struct model *
as_asked(const struct training *t, const struct input *in, struct learner *l, struct model *m)
{
	if (t->dwell.option)
		join_brief_states(m, duration_rows(t->dwell, &in->columns.timing) / 2, t->states);
	if (!t->states)
		return m;
	keep_distinct_states(m, l->profile, t->states);
	if (m->states.count == t->states)
		return m;

	struct training exactly = *t;
	struct input rows = *in;
	exactly.spread = m->emission.spread;
	rows.store = (struct store *)l->store;
	model_free(m);
	return learn_plain(&exactly, &rows, &l->fit);
}

/* The levels of the rows less a baseline; NULL unless that leaves two or more clear ones. */
static struct model *
levels_on_baseline(const struct training *t, const struct input *in, struct model *front,
                   struct fit *fit)
{
	struct store *rest = store_tracked(in->store, front);
	struct learner l = learner_new(rest, in, 0, t->spread, t->seed);
	const struct survey survey = survey_of(&l);
	struct model *m = survey.levels ? fit_levels(t, &l, survey.model) : survey.model;

	if (survey.levels && m->states.count > 1) {
		m = as_asked(t, in, &l, m);
		model_take_baseline(m, front);
		*fit = l.fit;
	} else {
		model_free(m);
		m = NULL;
	}
	learner_free(&l);
	store_free(rest);
	model_free(front);
	return m;
}

/* Returns the levels on a baseline, if one is found that fits better than the given neurons. */
static struct model *
try_baseline(const struct training *t, const struct input *in, const struct learner *l,
             const struct model *rival, struct fit *fit)
{
	struct model *front =
	    l->blank->d <= MOST_TRACKED ? find_baseline(l, in, rival, t->seed) : NULL;

	return front ? levels_on_baseline(t, in, front, fit) : NULL;
}

/* Whether the states overlap or their noise has memory, as they would under slow drift. */
static bool
may_drift(struct learner *l, const struct model *m)
{
	const struct pass pass = learner_search(l, 4 * SMALL_SAMPLE).pass;
	const size_t humps = states_in(m, pass, BY_HUMPS);

	return m->n <= 2 * MOST_LEVELS && humps < m->n &&
	       (3 * humps <= 2 * m->states.count ||
	        residual_memory(m, pass, l->random) > NO_MEMORY);
}

struct model *
learn_levels(const struct training *t, const struct input *in, struct learner *l, bool certain,
             struct fit *fit)
{
	const struct survey survey = survey_of(l);
	const bool at_once = survey.levels ? survey.drifting : !survey.smooth;
	struct model *tracked = at_once ? try_baseline(t, in, l, survey.model, fit) : NULL;

	if (tracked || !(survey.levels || certain)) {
		model_free(survey.model);
		return tracked;
	}
	struct model *m = fit_levels(t, l, survey.model);
	if (!at_once && may_drift(l, m) && (tracked = try_baseline(t, in, l, m, fit))) {
		model_free(m);
		return tracked;
	}
	m = as_asked(t, in, l, m);
	if (!t->states && m->states.count < m->n + (m->n == 1))
		tell_of_codes(l);
	*fit = l->fit;
	return m;
}
