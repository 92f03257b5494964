/* Levels or not?  Fits a few neurons, and measures what earlier rows say beyond them. */
#include <math.h>

#include "levels/private.h"

enum {
	MOST_NEURONS = 12, /* neurons at most */
	FEW_NEURONS = 8,   /* so few, found freely, are no tiling of a smooth signal */
	FEWEST_STEPS = 24, /* across a gap, in a column of levels */
	SHORTEST_STAY = 4, /* rows on one side of it */
};

/*
 * Nats a value that earlier rows add to a Markov chain.  Clean chains have none; ion channels, with
 * their filters, 0.01 beyond their neurons; and smooth signals mostly over 0.1.
 */
#define NO_MEMORY 0.005
#define TILES_MEMORY 0.01
#define SLIGHT_MEMORY 0.03
#define SOME_MEMORY 0.06 /* as much as hum or drift may explain */
#define STRONG_MEMORY 0.2

/* Whether the first rows have hum; and if so, what earlier rows add to a fine tiling without it. */
static bool
has_hum(const struct learner *l, double *memory)
{
	const struct store in_order = store_in_order(l->store);
	struct store *calm = sample_of(&in_order, SMALL_SAMPLE, SMALL_SAMPLE, 0);
	const struct hum hum = hum_find(sample_rows(calm));

	if (hum.lines && memory) {
		hum_remove(hum, sample_rows(calm), NULL);
		*memory = memory_beyond_tiles(l->blank, (struct pass){.store = calm}, l->random);
	}
	store_free(calm);
	return hum.lines > 0;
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

static double
mean_staying(const struct model *m)
{
	double stays = 0;

	for (size_t i = 0; i < m->n; i++)
		stays += m->chain.counts[i * m->n + i];
	return stays / total(m->chain.visits, m->n);
}

struct first_look
first_look(struct learner *l, bool tracked)
{
	struct search search = learner_search(l, SMALL_SAMPLE);

	search.most = MIN(search.most, MOST_NEURONS);
	struct model *m = split_only(model_select(l->blank, NULL, 1), &search, &l->random);
	const size_t states = states_in(m, search.pass, BY_INFORMATION),
	             humps = states_in(m, search.pass, BY_HUMPS);
	const bool white = residual_memory(m, search.pass, l->random) < NO_MEMORY;
	const bool few = m->n <= FEW_NEURONS || (tracked && states <= humps + 2);
	const double allowed = few ? SLIGHT_MEMORY : m->n < MOST_NEURONS ? TILES_MEMORY : NO_MEMORY;
	const double memory = memory_beyond_neurons(m, search.pass, l->random);
	struct first_look s = {m, LEVELS, 3 * humps <= (white ? states : 2 * m->n)};

	/* Many brief neurons in one hump may follow a waveform and so leave no memory. */
	const bool waveform =
	    m->n == MOST_NEURONS && 3 * humps <= states && mean_staying(m) < LASTING;

	/*
	 * Neurons that lie apart are levels; but over many columns, so do those along a waveform.
	 */
	const bool apart = white && states == humps && humps > 1;

	if ((memory < allowed && !waveform) ||
	    (apart && (memory < STRONG_MEMORY || m->n < MOST_NEURONS)))
		return s;

	/* So few neurons may just be too few. */
	const double beyond_tiles = memory_beyond_tiles(l->blank, search.pass, l->random);
	if (beyond_tiles < (apart ? STRONG_MEMORY : TILES_MEMORY) &&
	    !(waveform && has_hum(l, NULL)))
		return s;

	double calm;
	const bool slight = fmin(memory, beyond_tiles) <= SOME_MEMORY || has_stepped_column(l) ||
	                    (has_hum(l, &calm) && calm <= SOME_MEMORY);
	s.kind = slight && m->d <= MOST_TRACKED ? DOUBTFUL : SMOOTH;
	return s;
}

bool
may_drift(struct learner *l, const struct model *m)
{
	const struct pass pass = learner_search(l, SMALL_SAMPLE).pass;
	const size_t humps = states_in(m, pass, BY_HUMPS);

	return !l->codes && (4 * humps <= 3 * m->states.count ||
	                     (humps < m->n && residual_memory(m, pass, l->random) > NO_MEMORY));
}

bool
looks_like_levels(struct learner *l)
{
	const struct first_look look = first_look(l, false);

	model_free(look.model);
	return look.kind != SMOOTH;
}
