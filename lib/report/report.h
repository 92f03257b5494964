/* What thsom-extract prints: a model's chain, an analysis of it, a summary or a picture. */
#pragma once

#include "model/model.h"

struct report_options {
	const struct item *item;
	struct digits digits;
	bool names;      /* label a matrix's rows and columns */
	bool neurons;    /* take each neuron as a state */
	bool reversible; /* replace A by the most likely one in detailed balance */
	size_t steps;    /* then raise it to this power */
	struct duration dt;
	const char *reference;       /* a chain to number the states by, or NULL */
	const char *source, *target; /* lists such as "0,2-4" or "rain,snow", or NULL */
};

/* The item that -p means by this word.  Else a misuse. */
const struct item *item_named(const char *word);

/* Reads a file of models, or "-", and prints the item. */
void report(const char *path, const struct report_options *options);
