/* States that are levels: finds the neurons, with a baseline if one helps, and groups them. */
#include <math.h>

#include "levels/private.h"

enum {
	FEW_CODES = 12,    /* whole numbers that may well be symbols */
	MOST_CODES = 1024, /* values of one column that may each be a state */

	MANY_NEURONS = 6, /* for each state */
	RECURRING = 4,    /* stays in a state */
};

#define MOST_ROWS 0.9 /* as a share */
#define ALMOST_ALL 0.97
#define REPEATING 0.6 /* a correlation */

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

/* Takes a start, and finds the neurons and their states. */
static struct model *
fit_levels(const struct asked *asked, struct learner *l, struct model *start)
{
	struct found found = first_search(l, start);

	found = asked->spread_given ? found : choose_spread(l, found);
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
	if (!asked->spread_given && m->emission.spread == SPREAD_SHARED)
		m = unshared_if_better(l, m);
	m = states_of(m, learner_search(l, SIZE_MAX).pass, BY_INFORMATION, asked->states,
	              &l->random);
	if (l->rounded) { /* more neurons would only make up for Gaussians on whole numbers */
		struct model *lumped = model_lump(m);

		model_free(m);
		own_each(m = lumped);
	}
	if (total(m->chain.visits, m->n) + l->fit.outliers < l->fit.rows - 1 || m->n != neurons)
		l->fit = em_converge(m, (struct pass){.store = l->store, .profile = l->profile},
		                     0.05, passes_worth(m, l->store));
	return m;
}

/* Takes a model, and returns it with the dwell and the count that were asked for. */
static struct model *
as_asked(const struct asked *asked, const struct input *in, struct learner *l, struct model *m)
{
	if (asked->dwell > 0)
		join_brief_states(m, asked->dwell / 2, asked->states);
	if (!asked->states)
		return m;
	keep_distinct_states(m, l->profile, asked->states);
	if (m->states.count == asked->states)
		return m;

	struct asked exactly = *asked;
	struct input rows = *in;
	exactly.spread = m->emission.spread;
	rows.store = (struct store *)l->store;
	model_free(m);
	return learn_plain(&exactly, &rows, &l->fit);
}

/* Whether nearly all rows are in levels that recur, and that stand out of all the noise. */
static bool
plain_to_see(const struct model *m, const struct model *front)
{
	struct model *s = model_lump(m);
	double recurring = 0;

	for (size_t a = 0; a < s->n; a++)
		if (leaving(s->chain.counts + a * s->n, s->n, a) >= RECURRING)
			recurring += s->chain.visits[a];
	baseline_raise_floors(front, s);
	/*
	 * A rare level beside one that takes many neurons is the tracker's error, when the
	 * oscillation that it took for hum changes.
	 */
	const bool error =
	    m->n > MANY_NEURONS * s->n && s->chain.visits[largest(s->chain.visits, s->n)] >
	                                      ALMOST_ALL * total(s->chain.visits, s->n);
	const bool plain = !error && recurring > MOST_ROWS * total(s->chain.visits, s->n) &&
	                   least_separation((struct gaussians){s, NULL}) > TOUCHING;
	model_free(s);
	return plain;
}

/* Whether the changes from row to row repeat at some lag: the steps are then a waveform's. */
static bool
steps_repeat(const struct store *store)
{
	const struct store in_order = store_in_order(store);
	struct store *first = sample_of(&in_order, SMALL_SAMPLE, SMALL_SAMPLE, 0);
	const size_t rows = first->rows - 1, d = store->d;
	const double *x = sample_rows(first).x;
	double *change = NEW(rows, double);
	size_t repeating = 0;

	for (size_t j = 0; j < d; j++) {
		double most = 0, last = 0;

		for (size_t t = 0; t < rows; t++)
			change[t] = isnan(x[(t + 1) * d + j] - x[t * d + j])
			                ? 0
			                : x[(t + 1) * d + j] - x[t * d + j];
		/* A period need not be whole, so each two lags count together. */
		for (size_t lag = 2; lag < rows / 8; lag++) {
			const double product = fmax(dot(change, change + lag, rows - lag), 0);

			most = fmax(most, last + product);
			last = product;
		}
		repeating += most > REPEATING * dot(change, change, rows);
	}
	store_free(first);
	free(change);
	return 2 * repeating > d;
}

/* The levels of the rows less a baseline; NULL unless that leaves two or more clear ones. */
static struct model *
levels_on_baseline(const struct asked *asked, const struct input *in, struct model *front,
                   bool doubtful, struct fit *fit)
{
	struct store *rest = store_tracked(in->store, front);
	struct learner l = learner_new(rest, in, 0, asked->spread, asked->seed);

	learner_set_floors(&l, front);
	const struct first_look look = first_look(&l, true);
	const bool levels = look.kind == LEVELS;
	struct model *m = levels ? fit_levels(asked, &l, look.model) : look.model;

	if (levels) /* what the tracker gets wrong can look like states beside the levels */
		group_neurons(m, l.profile, BY_HUMPS, MAX(front->baseline.levels, asked->states));
	if (levels && m->states.count > 1 && (!doubtful || plain_to_see(m, front)) &&
	    !(baseline_hums(front) && steps_repeat(rest))) {
		m = as_asked(asked, in, &l, m);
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

struct model *
learn_levels(const struct asked *asked, const struct input *in, struct learner *l, bool certain,
             struct fit *fit)
{
	if (l->blank->d == 1)
		l->most_codes = MIN(MOST_CODES, l->sample->rows / 32);
	else if (is_coarse(l))
		choose_floors(l);

	const struct first_look look = first_look(l, false);
	const bool levels = look.kind == LEVELS;
	const bool at_once = levels ? look.drifting : look.kind == DOUBTFUL;
	struct model *m = look.model, *front = NULL;
	const bool fitted = !at_once && (levels || certain);

	if (fitted)
		m = fit_levels(asked, l, m);
	if (m->d <= MOST_TRACKED && (at_once || (fitted && may_drift(l, m))) && !is_coarse(l))
		front = find_baseline(l, in, m, !levels, asked->seed);

	/* If hum, or any baseline under one level, fits better than the neurons, they are tiles. */
	const bool tiles = front && (front->baseline.levels == 1 || baseline_hums(front));
	struct model *tracked = front && front->baseline.levels > 1
	                            ? levels_on_baseline(asked, in, front, !levels, fit)
	                            : NULL;
	model_free(front);
	if (tracked || (!certain && (tiles || !levels))) {
		model_free(m);
		return tracked;
	}
	m = as_asked(asked, in, l, fitted ? m : fit_levels(asked, l, m));
	if (!asked->states && !l->codes && few_codes(l) > m->states.count)
		notice("the values are a few whole numbers; if they are codes, --symbols makes "
		       "each a state");
	*fit = l->fit;
	return m;
}
