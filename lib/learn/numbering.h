/* Numbers states by where they lie, so that the numbers do not depend on how they were found. */
#pragma once

#include "model/model.h"

/* Takes the model, and returns it renumbered. */
struct model *number_states(struct model *model);

/* Takes a map, and returns it mirrored and turned so that its axes rise with the columns. */
struct model *orient_map(struct model *model);
