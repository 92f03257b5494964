/* The default rule: decides whether the states are levels, basins or regimes, and learns those. */
#include "learn/private.h"

enum {
	MOST_REGIMES = 32, /* more states than this can only be levels */
	FEW_ROWS = 256,    /* too few to look for regimes in noise */
};

/* Regimes, unless there is but one and it has basins.  A given count is of basins if it can be. */
static struct model *
learn_smooth(const struct training *t, const struct input *in, struct learner *l, struct fit *fit)
{
	struct model *basins = t->states > 1 ? learn_basins(l, t->states, fit) : NULL;

	if (basins)
		return basins;
	DEBUG("REGIMES\n");
	learner_set_spread(l, SPREAD_DIAG);
	struct model *regimes =
	    learn_regimes(l->blank, in->store, t->states,
	                  duration_rows(t->dwell, &in->columns.timing), t->seed, fit);
	if (regimes->states.count > 1 || t->states || t->dwell.option ||
	    !(basins = learn_basins(l, 0, fit)))
		return regimes;
	model_free(regimes);
	return basins;
}

struct model *
learn_states(const struct training *t, const struct input *in, struct fit *fit)
{
	const bool only_levels = t->spread_given || t->states > MOST_REGIMES;
	struct learner l = learner_new(in->store, in, 0, t->spread, t->seed);
	struct model *m = learn_levels(t, in, &l, only_levels, fit);

	/* One level says only that the values do not differ: how they move still may. */
	if (!m || (m->states.count == 1 && !t->states && !only_levels && !l.codes &&
	           in->store->rows >= FEW_ROWS)) {
		model_free(m);
		m = learn_smooth(t, in, &l, fit);
	}
	learner_free(&l);
	return m;
}
