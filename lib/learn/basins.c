/* Metastable states: places far apart, where a smooth signal rests and often comes back. */
#include <math.h>

#include "learn/private.h"

enum {
	MOST_BASINS = 6,  /* found unaided */
	FEWEST_STAYS = 4, /* in each; half as many if the count is given */
	STRETCH = 4096,   /* rows of the sample that the neurons are fitted to */
	SAMPLE_VALUES = 1 << 17,
};

#define APART 2.5         /* the separation() of basins; the two halves of a sine have 2.1 */
#define CORE 0.6          /* of the way from the border to a basin's centre */
#define UNEVEN 0.6        /* the deviation of stays over their mean; a Markov chain has about 1 */
#define SHORTEST_STAY 8.0 /* rows, on average */

static double
squared_distance(const struct model *m, size_t i, const double *x)
{
	double sum = 0;

	for (size_t j = 0; j < m->d; j++) {
		const double z = (x[j] - m->emission.W[i * m->d + j]) /
		                 MAX(m->emission.noise[i * m->d + j], m->scaling.floor[j]);

		sum += isnan(z) ? 0 : z * z;
	}
	return sum;
}

/* Core-set assignment: a row is in the basin whose core it was last in, so no border flickers. */
static label
basin_of(const struct model *m, const double *x, label last)
{
	const double own = last == NO_STATE ? INFINITY : squared_distance(m, last, x);
	double least = own;
	label nearest = last;

	for (size_t i = 0; i < m->n; i++) {
		const double distance = squared_distance(m, i, x);

		if (distance < least) {
			least = distance;
			nearest = (label)i;
		}
	}
	if (last == NO_STATE || nearest == last)
		return nearest;
	return own - least > CORE * squared_distance(m, last, m->emission.W + nearest * m->d)
	           ? nearest
	           : last;
}

/* The stays in one basin. */
struct stays {
	double count, rows, squares;
};

static void
add_stay(struct stays *stays, double length)
{
	*stays = (struct stays){stays->count + 1, stays->rows + length,
	                        stays->squares + length * length};
}

/* Short stays of even length are the phases of a cycle. */
static bool
is_metastable(struct stays s, double fewest)
{
	const double mean = s.rows / s.count,
	             deviation = sqrt(fmax(s.squares / s.count - mean * mean, 0));

	return s.count >= fewest &&
	       (mean >= LONG_STAY || (mean >= SHORTEST_STAY && deviation > UNEVEN * mean));
}

static bool
are_metastable(const struct model *m, const struct store *store, double fewest_stays)
{
	struct stays *stays = NEW(m->n, struct stays);
	label basin = NO_STATE;
	double length = 0;
	bool metastable = true;

	for (struct chunks c = chunks_of(*store, store); chunks_next(&c);)
		for (size_t t = 0; t < c.rows.count; t++, length++) {
			const label last = basin;

			basin = basin_of(m, c.rows.x + t * m->d, last);
			if (basin != last && last != NO_STATE) {
				add_stay(&stays[last], length);
				length = 0;
			}
		}
	add_stay(&stays[MIN(basin, m->n - 1)], length);
	for (size_t i = 0; i < m->n; i++)
		metastable &= is_metastable(stays[i], fewest_stays);
	free(stays);
	return metastable;
}

/* The most neurons of shared spread, which keeps slow changes out of them, that are basins. */
static struct model *
find_basins(struct learner *l, size_t count)
{
	struct search search = learner_search(l, count ? SIZE_MAX : SMALL_SAMPLE);
	struct model *m = model_select(l->blank, NULL, 1), *best = NULL;

	search.count = count ? COUNT_EXACTLY : COUNT_AT_MOST;
	for (size_t n = MAX(count, 2); n <= (count ? count : MOST_BASINS); n++) {
		search.most = n;
		const struct found found = split_merge(m, &search, &l->random);

		model_free(found.runner_up);
		m = found.model;
		if (m->n == n && least_separation((struct gaussians){m, NULL}) >= APART &&
		    are_metastable(m, l->store, count ? FEWEST_STAYS / 2. : FEWEST_STAYS)) {
			model_free(best);
			best = model_select(m, NULL, n);
		}
	}
	model_free(m);
	return best;
}

struct model *
learn_basins(struct learner *l, size_t count, struct fit *fit)
{
	learner_set_spread(l, SPREAD_SHARED);
	struct model *basins = find_basins(l, count);
	learner_set_spread(l, SPREAD_DIAG);
	/*
	 * With a count, the question is only where the rows lie, and this answers it on new rows
	 * too.
	 */
	if (basins && count)
		*fit = em_converge(basins, (struct pass){.store = l->store, .profile = l->profile},
		                   0.01, passes_worth(basins, l->store));
	if (!basins || count)
		return basins;

	struct store *sample = sample_of(l->store, SAMPLE_VALUES / l->store->d, STRETCH, 0);
	const struct rows rows = sample_rows(sample);
	label *states = NEW(rows.count, label);
	for (size_t t = 0; t < rows.count; t++)
		states[t] = basin_of(basins, rows.x + t * rows.d,
		                     rows.mark[t] & ROW_BREAK ? NO_STATE : states[t - 1]);
	for (size_t t = rows.count - 1; t--;) /* in hindsight, a stay began at the border */
		if (!(rows.mark[t + 1] & ROW_BREAK) &&
		    basin_of(basins, rows.x + t * rows.d, NO_STATE) == states[t + 1])
			states[t] = states[t + 1];

	struct model *m = learn_lookback(l->blank, rows, states, basins->n);
	*fit = em_step(m, (struct pass){.store = l->store});
	model_free(basins);
	store_free(sample);
	free(states);
	return m;
}
