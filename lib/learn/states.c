/* The default rule: decides whether the states are levels, basins or regimes, and learns those. */
#include "learn/private.h"

enum {
	MOST_REGIMES = 32, /* more states than this can only be levels */
	FEW_ROWS = 256,    /* too few to look for regimes in noise */
};

static bool
all_last_long(const struct model *m)
{
	for (size_t i = 0; i < m->n; i++)
		if (leaving(m->chain.A + i * m->n, m->n, i) * LONG_STAY > 1)
			return false;
	return true;
}

/* So many basins if they last long or the rows have no regimes; otherwise so many regimes. */
static struct model *
learn_counted(const struct training *t, struct learner *l, double dwell, struct fit *fit)
{
	struct model *basins = t->states > 1 && dwell == 0 ? learn_basins(l, t->states, fit) : NULL;

	if (basins && !all_last_long(basins)) {
		struct model *regimes =
		    learn_regimes(l->blank, l->store, 0, dwell, t->seed, &(struct fit){0});

		if (regimes->states.count > 1) {
			model_free(basins);
			basins = NULL;
		}
		model_free(regimes);
	}
	return basins ? basins : learn_regimes(l->blank, l->store, t->states, dwell, t->seed, fit);
}

/* Regimes, unless there is but one and it has basins. */
static struct model *
learn_smooth(const struct training *t, const struct input *in, struct learner *l, struct fit *fit)
{
	const double dwell = duration_rows(t->dwell, &in->columns.timing);

	learner_set_spread(l, SPREAD_DIAG);
	if (t->states)
		return learn_counted(t, l, dwell, fit);
	struct model *regimes = learn_regimes(l->blank, l->store, 0, dwell, t->seed, fit);
	struct model *basins =
	    regimes->states.count == 1 && dwell == 0 ? learn_basins(l, 0, fit) : NULL;

	model_free(basins ? regimes : NULL);
	return basins ? basins : regimes;
}

/* So many basins, which have a shared spread; NULL if the states are levels, or there are none. */
static struct model *
learn_shared(const struct asked *asked, const struct input *in, struct fit *fit)
{
	struct learner l = learner_new(in->store, in, 0, SPREAD_SHARED, asked->seed);
	struct model *m = looks_like_levels(&l) ? NULL : learn_basins(&l, asked->states, fit);

	learner_free(&l);
	return m;
}

struct model *
learn_states(const struct training *t, const struct input *in, struct fit *fit)
{
	const struct asked asked = asked_of(t, in);
	const bool only_levels = t->spread_given || t->states > MOST_REGIMES;
	const bool may_be_basins = t->spread == SPREAD_SHARED && t->states > 1 &&
	                           t->states <= MOST_REGIMES && asked.dwell == 0;
	struct model *m = may_be_basins ? learn_shared(&asked, in, fit) : NULL;

	if (m)
		return m;
	struct learner l = learner_new(in->store, in, 0, t->spread, t->seed);
	m = learn_levels(&asked, in, &l, only_levels, fit);

	/* One level says only that the values do not differ: how they move still may. */
	if (!m || (m->states.count == 1 && !t->states && !only_levels && !l.codes &&
	           in->store->rows >= FEW_ROWS)) {
		model_free(m);
		m = learn_smooth(t, in, &l, fit);
	}
	learner_free(&l);
	return m;
}
