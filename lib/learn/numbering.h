/* Numbers states by where they lie, so that the numbers do not depend on how they were found. */
#pragma once

#include "model/model.h"

/* Takes the model, and returns it renumbered. */
struct model *number_states(struct model *model);
