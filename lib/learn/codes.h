/* Data without noise: a few distinct rows, each of which is a state. */
#pragma once

#include "learn/pass.h"

/* A model like `blank` with a state for each distinct row of the sample; NULL if over `most`. */
struct model *codes_model(const struct model *blank, struct pass pass, size_t most);
