/* Running models over data: filtering, decoding, forecasting, scoring and checking. */
#pragma once

#include "model/model.h"

/* What -p can print. */
enum output {
	PRINT_NEXT,
	PRINT_NEXT_STATE,
	PRINT_MEAN,
	PRINT_SD,
	PRINT_NEXT_PROBS,
	PRINT_STATE,
	PRINT_NAME,
	PRINT_NEURON,
	PRINT_CODE,
	PRINT_CELL,
	PRINT_PROBS,
	PRINT_SURPRISE,
	PRINT_RARITY,
	PRINT_INPUT,
	PRINT_BASELINE,
};

extern const char *const output_names[];

/* What to print, and how. */
struct format {
	size_t count;
	enum output *field;
	struct digits digits;
	bool header;
	size_t ahead; /* the steps that "next" looks on; 0 where lines are of steps to come */
};

bool format_has(const struct format *format, enum output field);

/* Which rows a row's state is judged by. */
enum decoding {
	DECODE_FILTER,  /* those up to it */
	DECODE_SMOOTH,  /* its whole sequence */
	DECODE_VITERBI, /* the same, taking the most probable path */
	DECODE_SAMPLE,  /* a stretch of its sequence, taking a path drawn by its probability */
};

struct prediction {
	size_t count; /* of models: one, unless classifying */
	struct model **model;
	struct model *states; /* the first, or a copy of it with one neuron for each state */
	char *const *path;
	struct words words; /* the symbols of them all */
	size_t known;       /* how many those are, before any in the data */
	struct reader *reader;
	struct format format;
	enum decoding decoding;
	struct words labels; /* those met in the column of --label */
};

/* Reads the models and opens the data, refusing any that do not fit each other. */
void prediction_load(struct prediction *p, char *const *models, size_t count);
void prediction_open(struct prediction *p, char *const *files, size_t count, struct reading how);
void prediction_close(struct prediction *p);

/* Each of the rest reads all of its input, and prints as it goes. */

/* A line for each row. */
void predict_rows(const struct prediction *p);

/* A line for each stay in a state. */
void predict_segments(const struct prediction *p);

/* A gnuplot script.  The format may have one field, which gets a panel. */
void predict_plot(const struct prediction *p);

/* A line for each sequence. */
void predict_scores(const struct prediction *p);
void predict_classes(const struct prediction *p);

/* The steps after each sequence or, given a start, after that state; greedily for the attractor. */
void predict_beyond(const struct prediction *p, size_t steps, bool greedy, const char *start);

/* How well the model fits and, if the reading has labels, agrees with them. */
void predict_check(const struct prediction *p, bool labelled);
