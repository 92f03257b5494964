/* What a model holds, and what is a step from that, as new tables. */
#pragma once

#include "model/model.h"
#include "report/matrix.h"

struct table block_S(const struct model *model);          /* n x d */
struct table block_A(const struct model *model);          /* n x n */
struct table block_I(const struct model *model);          /* 1 x n */
struct table block_noise(const struct model *model);      /* n x d */
struct table block_covariance(const struct model *model); /* n d x d */
struct table block_lag(const struct model *model);        /* 1 x 1 */
struct table block_M(const struct model *model);          /* n x n */
struct table block_T2(const struct model *model);         /* n x n */
struct table block_visits(const struct model *model);     /* n x 1 */
struct table block_counts(const struct model *model);     /* n x n */
struct table block_low(const struct model *model);        /* n x n */
struct table block_high(const struct model *model);       /* n x n */
struct table block_grid(const struct model *model);       /* n x axes */
struct table block_umatrix(const struct model *model);    /* n x 1 */
