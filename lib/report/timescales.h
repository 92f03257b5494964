/* How slowly a chain forgets where it was. */
#pragma once

#include "model/model.h"
#include "report/matrix.h"

/* A new table, n-1 x 1: -1 / ln(modulus) of each eigenvalue after the first, slowest first. */
struct table timescales(const struct model *model);
