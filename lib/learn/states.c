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

struct model *
learn_states(const struct training *t, const struct input *in, struct fit *fit)
{
	const struct asked asked = asked_of(t, in);
	const bool only_levels = t->spread_given || t->states > MOST_REGIMES;
	struct learner l = learner_new(in->store, in, 0, t->spread, t->seed);
	struct model *m = learn_levels(&asked, in, &l, only_levels, fit);

	/* One level says only that the values do not differ: how they move still may. */
	if (!m || (m->states.count == 1 && !t->states && !only_levels && !l.codes &&
	           in->store->rows >= FEW_ROWS)) {
		model_free(m);
		m = learn_smooth(t, in, &l, fit);
	}
	learner_free(&l);
	return m;
}
