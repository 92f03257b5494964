/* The default rule: decides whether the states are levels, basins or regimes, and learns those. */
#include <math.h>

#include "learn/private.h"

enum {
	MOST_REGIMES = 32, /* more states than this can only be levels */
	MOST_BASINS = 4,   /* found unaided */
	FEW_ROWS = 256,    /* too few to look for regimes in noise */
	FEWEST_STAYS = 3,  /* in a basin */
};

#define APART 2.5      /* the separation() of basins; the two halves of a sine have 2.1 */
#define LONG_STAY 50.0 /* rows in a basin; a shorter stay is part of a waveform */

/* Whether the states lie far apart, and each is rarely left but often come back to. */
static bool
are_basins(struct gaussians g)
{
	const struct model *m = g.model;

	for (size_t a = 0; a < m->n; a++) {
		const double stays = leaving(m->chain.counts + a * m->n, m->n, a);

		if (stays < FEWEST_STAYS || m->chain.visits[a] < LONG_STAY * stays)
			return false;
		for (size_t b = 0; b < a; b++)
			if (separation(g, a, b) < APART)
				return false;
	}
	return true;
}

/* Metastable states of a smooth signal: a shared spread keeps its slow changes out of them. */
static struct model *
learn_basins(const struct training *t, const struct input *in, struct fit *fit)
{
	struct learner l = learner_new(in->store, in, 0, SPREAD_SHARED, t->seed);
	struct search search = learner_search(&l, 2 * SMALL_SAMPLE);
	struct model *m = model_select(l.blank, NULL, 1), *best = NULL;

	search.count = COUNT_AT_MOST;
	for (size_t n = 2; n <= (t->states ? t->states : MOST_BASINS); n++) {
		search.most = n;
		m = split_only(m, &search, &l.random);
		em_converge(m, search.pass, 0.05, 10);
		DEBUG("basins %zu: %d sep %g\n", m->n, are_basins((struct gaussians){m, l.profile}),
		      separation((struct gaussians){m, l.profile}, 0, m->n - 1));
		if (m->n == n && n >= t->states && are_basins((struct gaussians){m, l.profile})) {
			model_free(best);
			best = model_select(m, NULL, n);
		}
	}
	if (best)
		*fit = em_converge(best, (struct pass){.store = in->store, .profile = l.profile},
		                   0.01, passes_worth(best, in->store));
	model_free(m);
	learner_free(&l);
	return best;
}

struct model *
learn_states(const struct training *t, const struct input *in, struct fit *fit)
{
	const bool levels_only = t->spread_given || t->states > MOST_REGIMES;
	struct learner l = learner_new(in->store, in, 0, t->spread, t->seed);
	struct model *m = learn_levels(t, in, &l, levels_only, fit);

	/* One level says only that the values do not differ: how they move still may. */
	if (m && !levels_only && m->states.count == 1 && !t->states &&
	    in->store->rows >= FEW_ROWS) {
		model_free(m);
		m = NULL;
	} else if (!m && t->states != 1) {
		m = learn_basins(t, in, fit);
	}
	if (!m) {
		DEBUG("REGIMES\n");
		m = learn_regimes(l.blank, in->store, t->states,
		                  duration_rows(t->dwell, &in->columns.timing), t->seed, fit);
	}
	learner_free(&l);
	return m;
}
