/* States that are levels: finds the neurons, with a baseline if one helps, and groups them. */
#include <math.h>
#include <string.h>

#include "baseline/baseline.h"
#include "learn/private.h"

enum {
	SURVEYED = 12, /* neurons */
	FEW_NEURONS = 8,
	FEWEST_STEPS = 24,
	SHORTEST_STAY = 4,    /* rows on one side of a gap */
	MOST_CORRELATED = 64, /* columns */
	FEW_CODES = 12,       /* whole numbers that may well be symbols */
	MOST_CODES = 1024,    /* values of one column that may each be a state */
};

/*
 * Nats a value that earlier rows add to a Markov chain.  Clean chains have none; ion channels, with
 * their filters, 0.01 beyond their neurons; and smooth signals mostly over 0.1.
 */
#define NO_MEMORY 0.005
#define TILES_MEMORY 0.01
#define SLIGHT_MEMORY 0.03
#define SOME_MEMORY 0.06 /* as much as hum or drift may explain */

#define SHARED_CREDIT 12.0 /* nats: a few rows cannot show a rare level, only a wide neuron */
#define COARSE 0.25        /* of a column's deviation */
#define BERNOULLI 1.12  /* of the rounding: Gaussians so wide have about the odds of 0/1 values */
#define RECURRING 4.0   /* stays in a state */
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
	if (grouping == BY_INFORMATION)
		join_basins(m, pass.profile, fewest);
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
	struct store *calm = sample_of(&in_order, SMALL_SAMPLE, SMALL_SAMPLE, 0);
	const struct hum hum = hum_find(sample_rows(calm));

	hum_remove(hum, sample_rows(calm), NULL);
	const double memory =
	    hum.lines ? memory_beyond_tiles(l->blank, (struct pass){.store = calm}, l->random)
	              : INFINITY;

	store_free(calm);
	return memory;
}

/* Whether nearly all rows are in states that recur, and some column steps between them cleanly. */
static bool
steps_cleanly(const struct model *m, const struct model *front)
{
	struct model *s = model_lump(m);
	double recurring = 0;
	bool clean = false;

	for (size_t a = 0; a < s->n; a++)
		recurring += leaving(s->chain.counts + a * s->n, s->n, a) >= RECURRING
		                 ? s->chain.visits[a]
		                 : 0;
	for (size_t j = 0; j < s->d; j++) {
		double memory = 0;

		for (const struct term *term = baseline_terms(front, j);
		     term < baseline_terms(front, j + 1); term++)
			memory += term->frequency == 0 ? 2 * term->decay * term->variance : 0;
		for (size_t a = 1; a < s->n && memory < front->baseline.white[j]; a++)
			clean |= fabs(neuron_gap(s, 0, a, j)) > 3 * s->emission.noise[j];
	}
	clean &= recurring > 0.9 * total(s->chain.visits, s->n);
	model_free(s);
	return clean;
}

/* Whether, beside other columns, one often steps across a gap in its values. */
static bool
has_stepped_column(const struct learner *l)
{
	const struct rows rows = rows_from(sample_rows(l->sample), 0, SMALL_SAMPLE);

	for (size_t j = 0; rows.d > 1 && j < rows.d; j++) {
		const double gap = widest_gap(l->profile, j);
		size_t steps = 0, stay = 0;
		bool above = false;

		for (size_t t = 0; t < rows.count; t++) {
			stay = (rows.x[t * rows.d + j] > gap) == above ? 0 : stay + 1;
			if (stay == SHORTEST_STAY) {
				steps += t > stay && !(rows.mark[t + 1 - stay] & ROW_BREAK);
				above = !above;
				stay = 0;
			}
		}
		if (steps >= FEWEST_STEPS)
			return true;
	}
	return false;
}

static struct survey
survey_of(struct learner *l, bool tracked)
{
	struct search search = learner_search(l, SMALL_SAMPLE);

	search.most = MIN(search.most, SURVEYED);
	struct model *m = split_only(model_select(l->blank, NULL, 1), &search, &l->random);
	const size_t states = states_in(m, search.pass, BY_INFORMATION),
	             humps = states_in(m, search.pass, BY_HUMPS);
	const bool white = residual_memory(m, search.pass, l->random) < NO_MEMORY;
	const double memory = memory_beyond_neurons(m, search.pass, l->random);
	struct survey s = {m, .drifting = 3 * humps <= (white ? states : 2 * m->n)};

	s.levels = memory < (tracked || m->n <= FEW_NEURONS ? SLIGHT_MEMORY
	                     : m->n < SURVEYED              ? TILES_MEMORY
	                                                    : NO_MEMORY) ||
	           (white && states == humps && humps > 1);
	DEBUG("survey n %zu states %zu humps %zu white %d memory %g\n", m->n, states, humps, white,
	      memory);
	if (!s.levels) { /* so few neurons may just be too few */
		const double beyond_tiles = memory_beyond_tiles(l->blank, search.pass, l->random);

		DEBUG("  tiles %g\n", beyond_tiles);
		s.levels = beyond_tiles < TILES_MEMORY;
		s.smooth = m->d > MOST_TRACKED ||
		           (fmin(memory, beyond_tiles) > SOME_MEMORY && !has_stepped_column(l) &&
		            memory_without_hum(l) > SOME_MEMORY);
	}
	return s;
}

/* Whether most columns take only a few values each, as 0/1 columns and small counts do. */
static bool
is_coarse(const struct learner *l)
{
	size_t coarse = 0;

	for (size_t j = 0; j < l->blank->d; j++)
		coarse += rounding_deviation(l->profile, j) > COARSE * l->blank->scaling.scale[j];
	return 2 * coarse > l->blank->d;
}

/*
 * Narrow neurons on such columns learn each combination of values.  Unless those really are the
 * states, no neuron is let be narrower than the rounding, and each then holds the columns' rates.
 */
static void
choose_floors(struct learner *l)
{
	struct model *narrow = model_select(l->blank, NULL, 1);
	struct found exact = first_search(l, NULL);

	for (size_t j = 0; j < narrow->d; j++)
		l->blank->scaling.floor[j] =
		    fmax(narrow->scaling.floor[j], BERNOULLI * rounding_deviation(l->profile, j));
	struct found rounded = first_search(l, NULL);

	DEBUG("floors: %zu %g for %zu %g\n", rounded.model->n, rounded.score, exact.model->n,
	      exact.score);
	l->rounded = 2 * rounded.model->n <= exact.model->n && rounded.score > exact.score;
	if (!l->rounded)
		memcpy(l->blank->scaling.floor, narrow->scaling.floor, narrow->d * sizeof(double));
	found_free(&exact);
	found_free(&rounded);
	model_free(narrow);
}

/* Takes a first search, and returns the better of that and one under another spread. */
static struct found
try_spread(struct learner *l, struct found known, enum spread spread)
{
	learner_set_spread(l, spread);
	struct found other = first_search(l, NULL);
	const bool better = spread == SPREAD_FULL ? other.score > known.score
	                                          : other.model->n <= known.model->n + 1 &&
	                                                other.score > known.score - SHARED_CREDIT;

	DEBUG("spread %d: %g for %g\n", spread, other.score, known.score);
	found_free(better ? &known : &other);
	learner_set_spread(l, (better ? other : known).model->emission.spread);
	return better ? other : known;
}

/* Correlated noise may need full covariance, and a shared spread keeps overlapping levels apart. */
static struct found
choose_spread(struct learner *l, struct found found)
{
	const struct pass pass = learner_search(l, SMALL_SAMPLE).pass;
	const size_t d = l->blank->d;

	if (d > 1 && d <= MOST_CORRELATED &&
	    residual_correlation(found.model, pass, l->random) > CORRELATED)
		return try_spread(l, found, SPREAD_FULL);
	return found.uncertainty > OVERLAPPING && found.model->n <= SURVEYED
	           ? try_spread(l, found, SPREAD_SHARED)
	           : found;
}

/* How many whole numbers one column holds, if they are few and it holds nothing else; or 0. */
static size_t
few_codes(const struct learner *l)
{
	const struct rows rows = sample_rows(l->sample);

	for (size_t t = 0; t < rows.count * rows.d; t++)
		if (rows.d > 1 || fabs(rows.x[t] - round(rows.x[t])) > 0)
			return 0;
	struct model *codes =
	    seeds_distinct(l->blank, (struct pass){.store = l->sample}, FEW_CODES);
	const size_t count = codes ? codes->n : 0;

	model_free(codes);
	return count;
}

/* Takes a model of shared spread, and lets all the rows judge that against a spread for each. */
static struct model *
unshared_if_better(struct learner *l, struct model *shared)
{
	const struct pass pass = {.store = l->store, .profile = l->profile};
	struct model *own = model_select(shared, NULL, shared->n);

	own->emission.spread = SPREAD_DIAG;
	model_derive_chain(own);
	const struct fit fit = em_converge(own, pass, 0.05, passes_worth(own, l->store));
	const bool better =
	    penalised_score(own, fit) > penalised_score(shared, l->fit) + NO_MEMORY * fit.rows;

	l->fit = better ? fit : l->fit;
	model_free(better ? shared : own);
	return better ? own : shared;
}

/* Takes a start, and finds the neurons and their states. */
static struct model *
fit_levels(const struct training *t, struct learner *l, struct model *start)
{
	struct found found = first_search(l, start);

	found = t->spread_given ? found : choose_spread(l, found);
	l->rough =
	    3 * states_in(found.model, learner_search(l, SMALL_SAMPLE).pass, BY_INFORMATION) <=
	    2 * found.model->n;
	found = learn_neurons(l, found);
	struct model *m = found.model;
	const size_t neurons = m->n;

	if ((l->codes = found.codes)) {
		own_each(m);
		return m;
	}
	if (!t->spread_given && m->emission.spread == SPREAD_SHARED)
		m = unshared_if_better(l, m);
	m = states_of(m, learner_search(l, SIZE_MAX).pass, BY_INFORMATION, t->states, &l->random);
	if (l->rounded) { /* more neurons would only make up for Gaussians on whole numbers */
		struct model *lumped = model_lump(m);

		model_free(m);
		own_each(m = lumped);
	}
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
                   bool doubtful, struct fit *fit)
{
	struct store *rest = store_tracked(in->store, front);
	struct learner l = learner_new(rest, in, 0, t->spread, t->seed);

	learner_set_floors(&l, front);
	const struct survey survey = survey_of(&l, true);
	struct model *m = survey.levels ? fit_levels(t, &l, survey.model) : survey.model;

	if (survey.levels) /* what the tracker gets wrong can look like states beside the levels */
		group_neurons(m, l.profile, BY_HUMPS, MAX(front->baseline.levels, t->states));
	if (survey.levels && m->states.count > 1 && (!doubtful || steps_cleanly(m, front))) {
		m = as_asked(t, in, &l, m);
		model_take_baseline(m, front);
		*fit = l.fit;
	} else {
		model_free(m);
		m = NULL;
	}
	learner_free(&l);
	store_free(rest);
	return m;
}

/* Whether the states overlap or their noise has memory, as they would under drift. */
static bool
may_drift(struct learner *l, const struct model *m)
{
	const struct pass pass = learner_search(l, SMALL_SAMPLE).pass;
	const size_t humps = states_in(m, pass, BY_HUMPS);

	return !l->codes && (4 * humps <= 3 * m->states.count ||
	                     (humps < m->n && residual_memory(m, pass, l->random) > NO_MEMORY));
}

struct model *
learn_levels(const struct training *t, const struct input *in, struct learner *l, bool certain,
             struct fit *fit)
{
	if (l->blank->d == 1)
		l->most_codes = MIN(MOST_CODES, l->sample->rows / 32);
	else if (is_coarse(l))
		choose_floors(l);

	const struct survey survey = survey_of(l, false);
	const bool at_once = survey.levels ? survey.drifting : !survey.smooth;
	struct model *m = survey.model, *front = NULL;
	const bool fitted = !at_once && (survey.levels || certain);

	if (fitted)
		m = fit_levels(t, l, m);
	if (m->d <= MOST_TRACKED && (at_once || (fitted && may_drift(l, m))) && !is_coarse(l))
		front = find_baseline(l, in, m, t->seed);

	/* If a baseline under one level fits better than the neurons, they tile a smooth signal. */
	const bool tiles = front && front->baseline.levels == 1;
	struct model *tracked =
	    front && !tiles ? levels_on_baseline(t, in, front, !survey.levels, fit) : NULL;
	model_free(front);
	if (tracked || (!certain && (tiles || !survey.levels))) {
		model_free(m);
		return tracked;
	}
	m = as_asked(t, in, l, fitted ? m : fit_levels(t, l, m));
	if (!t->states && !l->codes && few_codes(l) > m->states.count)
		notice("the values are a few whole numbers; if they are codes, --symbols makes "
		       "each a state");
	*fit = l->fit;
	return m;
}
