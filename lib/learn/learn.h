/* Training, as thsom-train's options describe it.  See thsom(7) for the method. */
#pragma once

#include "model/model.h"

/* A rate of the paper's rule, which moves in a straight line over the run. */
struct schedule {
	bool given;
	double first, last;
};

struct paper {
	struct schedule alpha, hebb, radius, sigma;
	bool hebb_mean, raw;
	double beta, low, high, context; /* context is NaN if not given */
	size_t passes;
	size_t snapshots, *snapshot; /* steps, rising */
};

struct training {
	struct reading how;
	enum rule rule;
	enum spread spread;
	bool spread_given;
	bool plain; /* one neuron a state, and nothing else */
	struct duration dwell;
	const char *angles; /* a list of columns, or NULL to find them */
	size_t states;      /* 0 to choose */
	struct grid grid;   /* no axes if none was asked for */
	size_t lag;
	uint64_t seed;
	struct paper paper;
	struct model *base; /* to continue, or to make a part with */
	bool bare;          /* it is just W and M */
};

/* Each returns a complete model.  Snapshots are written on the way. */
struct model *train(const struct training *training, char *const *paths, size_t count);
struct model *train_part(const struct training *training, char *const *paths, size_t count);
struct model *merge_parts(char *const *paths, size_t count);
