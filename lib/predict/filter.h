/* Follows a model along a stream of rows.  It holds the rows fed to it until they are dropped. */
#pragma once

#include "hmm/hmm.h"
#include "model/model.h"
#include "predict/belief.h"

enum tracking {
	TRACK_ALL_PATHS = 1, /* activations, and so densities */
	TRACK_BEST_PATH = 2,
	TRACK_WINNERS = 4, /* by the paper's equations 1 to 3 */
};

enum { TILES = 8 };

struct filter {
	const struct model *model;
	struct hmm *hmm;
	unsigned tracking;
	size_t rows;
	struct trellis all, best;
	label *winner;

	size_t position; /* in the sequence */
	size_t room;
	uint8_t *mark;
	struct trellis emitted[2][TILES];
	struct neurons *neurons;
	vec *activations; /* the paper's, for each of the last `lag` rows */
	label *state_of;  /* for each symbol that was known at the start */
	size_t symbols;
};

/* `words` numbers the symbols, if the model is of those. */
struct filter *filter_new(const struct model *model, unsigned tracking, const struct words *words);
void filter_free(struct filter *filter);

/* The most rows to feed at once, for the filter to stay small. */
size_t filter_capacity(const struct filter *filter);

void filter_feed(struct filter *filter, struct rows rows);

/* Forgets rows before `end`, but for those that later ones follow.  Returns how many went. */
size_t filter_drop(struct filter *filter, size_t end);

/* The log of a row's density given those before it. */
double filter_log_density(const struct filter *filter, size_t t);

/* What the rows up to one say of it: the paper's winner if tracked, else the activations. */
INLINE struct belief
filter_belief(const struct filter *f, size_t t)
{
	if (f->tracking & TRACK_WINNERS)
		return (struct belief){.state = f->winner[t]};
	const struct step *step = f->all.step + t;
	if (step->mark & ROW_SURE)
		return (struct belief){.state = step->state};
	return belief_of(f->all.quad + step->first, f->all.alpha + step->first,
	                 step[1].first - step->first, step->mass);
}
