/* What the files of this folder share. */
#pragma once

#include "baseline/baseline.h"
#include "levels/levels.h"

/* From neurons to states.  None of these leaves under `fewest` states, if there are more. */

enum grouping {
	BY_SHAPE,       /* neurons in one hump are one state if they say nothing of the next row, */
	BY_INFORMATION, /* or little, */
	BY_HUMPS,       /* or in any case */
};

void group_neurons(struct model *model, const struct profile *profile, enum grouping grouping,
                   size_t fewest);

#define LASTING 0.75 /* the least probability of staying in a state that is not brief */

bool is_spike(struct gaussians g, size_t i);

/* A new model in which spikes and half-way rows belong to other states; NULL if there are none. */
struct model *without_transients(const struct model *model, struct pass pass, size_t fewest,
                                 struct random *random);

/* Takes a model, groups its neurons, and shares out the transient ones. */
struct model *states_of(struct model *model, struct pass pass, enum grouping grouping,
                        size_t fewest, struct random *random);

/* How many states that leaves. */
size_t states_in(const struct model *model, struct pass pass, enum grouping grouping);

/* Joins each state that lasts under `dwell` rows to the one that it most often alternates with. */
void join_brief_states(struct model *model, double dwell, size_t fewest);

/* Joins the states that differ least in what they emit, until `count` are left. */
void keep_distinct_states(struct model *model, const struct profile *profile, size_t count);

/* The baseline. */

/*
 * A blank model with a baseline; NULL unless neurons on it fit better than the rival's.  If it is
 * `doubtful` that there are levels at all, they must be plain to see.
 */
struct model *find_baseline(const struct learner *learner, const struct input *input,
                            const struct model *rival, bool doubtful, uint64_t seed);

/* Memory, in nats for each value. */

/* What earlier residuals say of the next, beyond chance, in the column where they say most. */
double residual_memory(const struct model *model, struct pass pass, struct random random);

/* What the last rows add to knowing, in a fine tiling, just where the last one lay. */
double memory_beyond_neurons(const struct model *model, struct pass pass, struct random random);
double memory_beyond_tiles(const struct model *blank, struct pass pass, struct random random);

/* What a row gains if the residuals may be correlated, less the BIC penalty. */
double residual_correlation(const struct model *model, struct pass pass, struct random random);

/* A first model of a few neurons, and what it says of the data. */
struct first_look {
	struct model *model;
	enum { LEVELS, DOUBTFUL /* a baseline might make them so */, SMOOTH } kind;
	bool drifting; /* the neurons overlap, as they would on a few levels under a baseline */
};

struct first_look first_look(struct learner *learner, bool tracked);

/* Whether a finished model's states overlap or their noise has memory, as under drift. */
bool may_drift(struct learner *learner, const struct model *model);

/* The spread. */

/* Whether most columns take only a few values each, as 0/1 columns and small counts do. */
bool is_coarse(const struct learner *learner);
void choose_floors(struct learner *learner);

/* Takes a first search, and returns the best of those under each spread that is worth trying. */
struct found choose_spread(struct learner *learner, struct found found);

/* Takes a model of shared spread, and lets all the rows judge that against a spread for each. */
struct model *unshared_if_better(struct learner *learner, struct model *shared);
