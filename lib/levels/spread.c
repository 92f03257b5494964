/* Chooses how the noise is modelled: its covariance, and the least deviation. */
#include <math.h>
#include <string.h>

#include "levels/private.h"

enum { MOST_CORRELATED = 64 /* columns */, MOST_SHARING = 12 /* neurons */ };

#define COARSE 0.25      /* the rounding deviation of a coarse column, over its own deviation */
#define BERNOULLI 1.12   /* of the rounding: Gaussians so wide have about the odds of 0/1 values */
#define CORRELATED 0.002 /* nats a row that full covariance must promise */
#define SHARED_CREDIT 12.0 /* nats: a few rows cannot show a rare level, only a wide neuron */
#define UNEQUAL 0.005 /* nats a row that a spread for each neuron must gain over a shared one */

bool
is_coarse(const struct learner *l)
{
	size_t coarse = 0;

	for (size_t j = 0; j < l->blank->d; j++)
		coarse += rounding_deviation(l->profile, j) > COARSE * l->blank->scaling.scale[j];
	return 2 * coarse > l->blank->d;
}

/*
 * Narrow neurons on such columns learn each combination of values.  Unless those really are the
 * states, no neuron may be narrower than the rounding, and each then holds the columns' rates.
 */
void
choose_floors(struct learner *l)
{
	struct model *narrow = model_select(l->blank, NULL, 1);
	struct found exact = first_search(l, NULL);

	for (size_t j = 0; j < narrow->d; j++)
		l->blank->scaling.floor[j] =
		    fmax(narrow->scaling.floor[j], BERNOULLI * rounding_deviation(l->profile, j));
	struct found rounded = first_search(l, NULL);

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

	found_free(better ? &known : &other);
	learner_set_spread(l, (better ? other : known).model->emission.spread);
	return better ? other : known;
}

/* Correlated noise may need full covariance, and a shared spread keeps overlapping levels apart. */
struct found
choose_spread(struct learner *l, struct found found)
{
	const struct pass pass = learner_search(l, SMALL_SAMPLE).pass;
	const size_t d = l->blank->d;

	if (d > 1 && d <= MOST_CORRELATED &&
	    residual_correlation(found.model, pass, l->random) > CORRELATED)
		return try_spread(l, found, SPREAD_FULL);
	return found.uncertainty > OVERLAPPING && found.model->n <= MOST_SHARING
	           ? try_spread(l, found, SPREAD_SHARED)
	           : found;
}

struct model *
unshared_if_better(struct learner *l, struct model *shared)
{
	const struct pass pass = {.store = l->store, .profile = l->profile};
	struct model *own = model_select(shared, NULL, shared->n);

	own->emission.spread = SPREAD_DIAG;
	model_derive_chain(own);
	const struct fit fit = em_converge(own, pass, 0.05, passes_worth(own, l->store));
	const bool better =
	    penalised_score(own, fit) > penalised_score(shared, l->fit) + UNEQUAL * fit.rows;

	l->fit = better ? fit : l->fit;
	model_free(better ? shared : own);
	return better ? own : shared;
}
