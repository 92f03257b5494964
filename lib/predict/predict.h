/* The ways to run a model over data.  Each reads all of its input and prints as it goes. */
#pragma once

#include "predict/fields.h"
#include "predict/filter.h"

struct prediction {
	size_t count; /* one, unless classifying */
	struct model **model;
	char *const *path;
	struct words words; /* the symbols of them all */
	size_t known;       /* how many those are, before any in the data */
	struct reader *reader;
	struct format format;
};

/* Reads the models and opens the data, refusing any that do not fit each other. */
void prediction_load(struct prediction *p, char *const *models, size_t count);
void prediction_open(struct prediction *p, char *const *files, size_t count, struct reading how);
void prediction_close(struct prediction *p);

/* The next rows of the data, if it has any. */
bool prediction_next(const struct prediction *p, struct batch *batch);

enum hindsight { HINDSIGHT_NONE, HINDSIGHT_SMOOTH, HINDSIGHT_VITERBI };

/* A line for each row. */
void predict_rows(const struct prediction *p, enum hindsight hindsight);

/* A line for each sequence. */
void predict_scores(const struct prediction *p);
void predict_classes(const struct prediction *p);

/* The steps after each sequence or, given a start, after that state; greedily for the attractor. */
void predict_beyond(const struct prediction *p, size_t steps, bool greedy, const char *start);

/* How well the model fits. */
void predict_check(const struct prediction *p);
