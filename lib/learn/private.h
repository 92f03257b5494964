/* What the files of this folder share. */
#pragma once

#include "learn/learn.h"
#include "levels/levels.h"
#include "lookback/lookback.h"

/* Sets a model's rarity by the stored rows alone.  It was fitted to those, and to any base. */
void calibrate(struct model *model, const struct store *store, const struct model *base);

/*
 * A model like `blank` whose states are the store's regimes: `count` of them or, if that is 0, as
 * many as there are, which may be one.  `dwell` is the least mean stay in rows, or 0.
 */
struct model *learn_regimes(const struct model *blank, const struct store *store, size_t count,
                            double dwell, uint64_t seed, struct fit *fit);

/* Numbers states by where they lie, so that the numbers do not depend on how they were found. */

/* Takes the model, and returns it renumbered. */
struct model *number_states(struct model *model);

/* Takes a map, and returns it mirrored and turned so that its axes rise with the columns. */
struct model *orient_map(struct model *model);

/* Chains of symbols, which are counted exactly. */

/* Sorts words: numbers in their order, and then the rest in theirs. */
void symbols_sort(char **words, size_t count);

/* A model of these symbols with no evidence yet. */
struct model *symbols_model(const struct words *words, const struct columns *columns, size_t lag);

/*
 * Counts `batch` and all that follows it.  The states are in sorted order; but when `adding` to a
 * model they are in the dictionary's, and a lone first word is not taken for a header.
 */
struct model *symbols_count(struct reader *reader, struct batch batch, const struct reading *how,
                            size_t lag);

/* The input, read as far as its first rows; by then it is known whether they are symbols. */

struct source {
	struct reading how;
	struct words words;
	struct reader *reader;
	struct batch batch;
	struct store labels;
	size_t lag;
	bool symbols;
};

void source_open(struct source *source, const struct training *training, char *const *paths,
                 size_t count);
struct input source_load(struct source *source, const struct training *training);
void source_close(struct source *source);

/* The rules, which train() chooses between. */
struct model *learn_labelled(const struct training *training, const struct input *input,
                             struct fit *fit);
struct model *learn_paper(const struct training *training, const struct input *input,
                          struct fit *fit);

/* Sets the periods of the columns listed, or else of those found.  Returns the seams, or NULL. */
double *find_angles(const struct store *store, struct columns *columns, const char *list);

struct model *learn_states(const struct training *training, const struct input *input,
                           struct fit *fit);

#define LONG_STAY 100.0 /* rows; a shorter stay in a basin may be part of a waveform */

/* So many basins, or with 0 as many as there are; NULL if the rows rest in none. */
struct model *learn_basins(struct learner *learner, size_t count, struct fit *fit);

/* The part of the options that the searches need. */
struct asked asked_of(const struct training *training, const struct input *input);
