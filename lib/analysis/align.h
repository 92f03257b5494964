/* Pairs the states of two models. */
#pragma once

#include "model/model.h"

/*
 * A new array of the model's state for each of the reference's, as model_select() takes it.
 * Fails, naming the reference's file, if the two cannot be paired.
 */
size_t *align(const struct model *model, const struct model *reference, const char *path);

/* A new model whose state i is state from[i]. */
struct model *renumber(const struct model *old, const size_t *from);
