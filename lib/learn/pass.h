/* One step of learning: a sweep over the rows, in parallel, and the model that it implies. */
#pragma once

#include "learn/profile.h"
#include "learn/store.h"
#include "model/trellis.h"

struct pass {
	const struct store *store;
	const struct profile *profile; /* or NULL */
	bool lenient; /* a stray must be far by the data's scale, not just the states' */

	bool smooth; /* leaves A drawn towards the prior, as the search wants it */

	/* These are of a sample, and may be NULL. */
	const label *given; /* the rows' states, if they are not to be inferred */
	label *drawn;       /* receives a path drawn from the beliefs, with NO_STATE for strays */
	float *sureness;    /* and the belief in each state drawn */
	uint64_t seed;

	struct store *misfits; /* a sample that receives the stretches that no state explains */
};

enum { MISFIT_ROWS = 4096 }; /* the most that it receives */

/* How the model fitted before the step. */
struct fit {
	double rows, strays, log_likelihood;
	double doubt; /* the mean chance that a row's state is another */
};

struct fit relearn(struct model *model, struct pass pass);

/* Says how many rows were strays, if any were. */
void tell_of_strays(struct fit fit);

/* What a stray row costs in nats, plus one a column, below the peak of the data as one state. */
#define STRAY_COST 40.0

double stray_density(const struct model *model);
