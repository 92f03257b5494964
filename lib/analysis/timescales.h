/* How slowly a chain forgets where it was. */
#pragma once

#include "base/base.h"
#include "model/model.h"

/* A new matrix, n-1 x 1: -1 / ln(modulus) of each eigenvalue after the first, slowest first. */
struct matrix timescales(const struct model *model);
