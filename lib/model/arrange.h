/* Gives states that were found without a map places on one, so that near states lie near. */
#pragma once

#include "model/model.h"

/* Sets each state's cell in the model's grid. */
void arrange(struct model *model);

/* The same, on a grid chosen to fit: a line for one column, else nearly a square. */
void arrange_anew(struct model *model);
