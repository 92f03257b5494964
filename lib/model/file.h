/* Chains and models as block files.  See thsom-chain(5). */
#pragma once

#include "model/model.h"

/* Reads a file of one or more models, as --snapshots writes, or one chain.  "-" is stdin. */
struct model **model_read_all(const char *path, size_t *count);

/* Reads the last of them. */
struct model *model_read(const char *path);

/*
 * The same, but a file of just W and M is taken too, as starting weights for the paper's rule;
 * *bare then says that the rest of the model is as model_new() left it.
 */
struct model *model_read_weights(const char *path, bool *bare);

/* Write to standard output. */
void model_write(const struct model *model);
void chain_write(const struct model *model, struct digits digits);

/*
 * Rounds `rows` distributions over n states so that they read back when printed to these digits.
 * Where plain rounding would take a sum too far from 1, the nearest calls go the other way.
 */
void round_distributions(double *p, size_t rows, size_t n, struct digits digits);
