/* What the files of this folder share. */
#pragma once

#include "lookback/lookback.h"

enum { MOST_WIDTH = 128 }; /* values in an extended row */

struct labelled {
	struct rows rows;
	const label *states; /* as for learn_lookback() */
	size_t count;
};

/* One state's rows, extended, and the neurons fitted to them. */
struct part {
	size_t labelled; /* its rows in the sample, of which it may hold fewer */
	struct store *rows;
	struct model *model, *doubled;
	double score, doubled_score;
};

/* A part for each state, of one neuron with these taps.  A trial leaves out all incomplete rows. */
struct part *parts_new(const struct model *blank, const size_t *tap, size_t taps,
                       struct labelled sample, bool trial);
void parts_free(struct part *part, size_t count);

/* The parameters of a regression, counted as in the corrected AIC: for more when rows are few. */
double regression_parameters(size_t d, double inputs, double rows);

/* Returns how many it put in `tap`. */
size_t choose_taps(const struct model *blank, struct labelled sample, size_t *tap);
