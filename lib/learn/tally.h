/* From the sums of a pass to a model's evidence, and the pooling of evidence. */
#pragma once

#include "kernel/kernel.h"
#include "model/model.h"

/* The vectors that a tally for this net takes. */
size_t tally_size(const struct net *net);

struct tally tally_new(const struct net *net);
void tally_add(struct tally *tally, const struct tally *more, const struct net *net);
void tally_free(struct tally *tally);

/* Replaces the model's evidence by the tally's.  A state that had no rows stays where it is. */
void tally_store(const struct tally *tally, const struct net *net, struct model *model);

/* Adds the evidence of `more`, whose state i is the model's state as[i], or i if that is NULL. */
void pool(struct model *model, const struct model *more, const size_t *as);
