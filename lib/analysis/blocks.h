/* What a model holds, and what is a step from that, as new matrices. */
#pragma once

#include "base/base.h"
#include "model/model.h"

struct matrix block_S(const struct model *model);          /* n x d */
struct matrix block_A(const struct model *model);          /* n x n */
struct matrix block_I(const struct model *model);          /* 1 x n */
struct matrix block_noise(const struct model *model);      /* n x d */
struct matrix block_covariance(const struct model *model); /* n d x d */
struct matrix block_lag(const struct model *model);        /* 1 x 1 */
struct matrix block_M(const struct model *model);          /* n x n */
struct matrix block_T2(const struct model *model);         /* n x n */
struct matrix block_visits(const struct model *model);     /* n x 1 */
struct matrix block_counts(const struct model *model);     /* n x n */
struct matrix block_low(const struct model *model);        /* n x n */
struct matrix block_high(const struct model *model);       /* n x n */
struct matrix block_grid(const struct model *model);       /* n x axes */
struct matrix block_umatrix(const struct model *model);    /* n x 1 */
