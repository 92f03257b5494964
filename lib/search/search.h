/* The search for Gaussian neurons: how many, and where. */
#pragma once

#include "em/em.h"

/* Split-and-merge EM. */

struct search {
	struct pass pass; /* over a sample */
	size_t most;      /* neurons */
	enum { COUNT_CHOOSE, COUNT_AT_MOST, COUNT_EXACTLY } count;
	bool second_order;      /* also look for aliased states that hide each other */
	double max_uncertainty; /* if not 0, give up on neurons that stay more uncertain */
};

struct found {
	struct model *model;
	struct model *runner_up; /* lost by so little that other rows might differ; or NULL */
	double score, uncertainty;
	bool improved;     /* on the start */
	bool split_vetoed; /* a split that BIC clearly favours gained too little for each row */
	bool saturated;    /* at the most neurons, many would still split: there is no true count */
	bool codes;        /* each distinct row has a neuron */
};

/* Each takes the model that it starts from. */
struct found split_merge(struct model *start, const struct search *search, struct random *random);
struct model *split_only(struct model *start, const struct search *search, struct random *random);

/* NULL unless the result beats the known model. */
struct model *merge_only(struct model *many, const struct model *known, const struct search *search,
                         struct random *random);

void found_free(struct found *found);

/* The stages of that search, from a small sample to all the rows. */

enum { SMALL_SAMPLE = 4096 }; /* rows that most of the search needs */

struct learner {
	const struct store *store;
	size_t count; /* of neurons; 0 to choose */
	struct random random;
	struct store *sample, searched; /* and its first rows */
	struct profile *profile;
	struct model *blank; /* one neuron, as wide as the data */
	struct fit fit;      /* of the last pass over all the rows */
	bool rough;          /* most neurons only shape the noise, so they are not refined */
	bool rounded;        /* no neuron is narrower than the rounding of the values */
	bool codes;          /* the neurons found are the distinct rows */
	size_t most_codes;   /* how many of those there may be */
	bool sparse;         /* the sample has only the rows with values, as few are neighbours */
};

struct learner learner_new(const struct store *store, const struct input *input, size_t count,
                           enum spread spread, uint64_t seed);
void learner_set_spread(struct learner *learner, enum spread spread);
void learner_free(struct learner *learner);

/* Raises the floors of the variances to the model's. */
void learner_set_floors(struct learner *learner, const struct model *model);

/* A search of the sample's first rows, valid until the next call. */
struct search learner_search(struct learner *learner, size_t rows);

/* The first stage takes a start, or NULL; the rest take what it found. */
struct found first_search(struct learner *learner, struct model *start);
struct found learn_neurons(struct learner *learner, struct found first);

/* Models made at a stroke, like `blank` but with some of the sample's rows as their states. */

/* For data without noise: a state for each distinct row.  NULL if there are more than `most`. */
struct model *seeds_distinct(const struct model *blank, struct pass pass, size_t most);

/* Draws up to `most` rows by k-means++, and gives each row the nearest.  Returns how many. */
size_t seeds_draw(const struct model *blank, const struct store *sample, size_t most,
                  struct random *random, size_t *first, label *nearest);

/* Up to `most` states, scattered so that every cluster of rows is likely to have one. */
struct model *seeds_scattered(const struct model *blank, struct pass pass, size_t most,
                              struct random *random);

/* How much neurons overlap. */

/* A model's neurons, each at its effective deviation. */
struct gaussians {
	const struct model *model;
	const struct profile *profile; /* or NULL, for their own */
};

double neuron_deviation(struct gaussians g, size_t i, size_t j);

/* W[b] - W[a] in column j; the short way round, if it is an angle. */
double neuron_gap(const struct model *model, size_t a, size_t b, size_t j);

/* The gap between two neurons over the sum of their deviations, along Fisher's discriminant. */
double separation(struct gaussians g, size_t a, size_t b);
double least_separation(struct gaussians g);

#define TOUCHING 1.7 /* the separation under which two neurons touch */

double bhattacharyya(struct gaussians g, size_t a, size_t b);

/* Along it, the least density between the states that own them, over that of the lower hump. */
double valley(struct gaussians g, size_t a, size_t b);

/* What the user asked of the states. */
struct asked {
	size_t states; /* 0 to choose */
	double dwell;  /* in rows; 0 for any */
	enum spread spread;
	bool spread_given;
	uint64_t seed;
};

/* The textbook hidden Markov model; and the same on a grid, with a neuron in every cell. */
struct model *learn_plain(const struct asked *asked, const struct input *input, struct fit *fit);
struct model *learn_map(const struct asked *asked, const struct grid *grid,
                        const struct input *input, struct fit *fit);
