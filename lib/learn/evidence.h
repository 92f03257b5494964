/* What a model is worth, and how long to go on improving it. */
#pragma once

#include "learn/pass.h"

/* How many numbers a model has learnt: for each state, and in all with its transitions. */
double parameters_per_state(const struct model *model);
double parameters_of(const struct model *model);

/* What a state costs in nats, by the Bayesian information criterion. */
double state_price(const struct model *model, double rows);

/* The log-likelihood less what the states and transitions cost. */
double evidence_for(const struct model *model, struct fit fit);

/* Relearns until a pass gains less than `tolerance` nats for each parameter.  Returns the fit. */
struct fit settle(struct model *model, struct pass pass, double tolerance, size_t most_passes);

/* The passes that a whole input is worth: the longer it is, the nearer one pass comes. */
size_t passes_worth(const struct model *model, const struct store *store);
