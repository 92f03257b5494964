/* States that are levels: groups of neurons, on a baseline if there is one. */
#pragma once

#include "search/search.h"

/* A new store of the rows as a model's neurons see them; NULL if that is as they are. */
struct store *store_tracked(const struct store *store, const struct model *model);

/* Makes each neuron the only one of its state. */
void own_each(struct model *model);

/* Whether a first model of a few neurons leaves hope of levels. */
bool looks_like_levels(struct learner *learner);

/* States that are levels; NULL if they are not, unless that is `certain`. */
struct model *learn_levels(const struct asked *asked, const struct input *input,
                           struct learner *learner, bool certain, struct fit *fit);
