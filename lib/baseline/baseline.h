/*
 * What is taken from a row before the neurons see it: whole turns of an angle, and a baseline.
 *
 *     x[t] = level[state] + b[t] + white noise
 *
 * b is a sum of terms, each the real part of a complex first-order autoregression: drift, noise
 * with memory, or one line of hum.  It is predicted from the rows before, so it works on a pipe.
 */
#pragma once

#include "model/model.h"

struct tracker;

/* NULL if the model has neither angles nor a baseline. */
struct tracker *tracker_new(const struct model *model);
void tracker_free(struct tracker *tracker);

/* The bytes that one sequence needs.  Zeroed, or at a row marked as a break, it starts afresh. */
size_t tracker_size(const struct tracker *tracker);

/* The numbers that hold the terms' values at one row: z, below. */
size_t tracker_terms(const struct tracker *tracker);

/* What is found for each row.  All but `rest` may be NULL. */
struct tracked {
	double *rest;     /* rows x d: the row as the neurons see it; may be the rows themselves */
	double *baseline; /* rows x d */
	double *terms;    /* rows x tracker_terms(): predicted for the row after */
	uint8_t *level;
};

/* Follows one sequence along more rows.  Returns the log-likelihood that its best path gains. */
double tracker_run(const struct tracker *tracker, void *sequence, struct rows rows,
                   struct tracked out);

/* The baseline so many rows on, from 1, and the variance that it adds to that of the next row. */
void tracker_forecast(const struct tracker *tracker, const double *z, size_t steps,
                      double *baseline, double *variance);

/* For generation: draws the terms that a sequence starts with, from tracker_terms() normals. */
void tracker_start(const struct tracker *tracker, const double *normal, double *z);

/* Adds the baseline to a row that was drawn with this noise, wraps it, and moves the terms on. */
void tracker_add(const struct tracker *tracker, double *z, const double *noise, double *x);

/* Learning. */

enum { MOST_LINES = MOST_TERMS - 2 }; /* beside drift and memory */

/* Sharp lines in a spectrum. */
struct hum {
	size_t lines;
	double frequency[MOST_LINES]; /* cycles a row */
};

/* Those of the rows' longest sequence, steps between levels aside. */
struct hum hum_find(struct rows rows);

/* Subtracts the lines as steady sines, and adds up their variances, d x MOST_LINES or NULL. */
void hum_remove(struct hum hum, struct rows rows, double *variance);

/* The variance of column j's noise with memory: of the term that is neither hum nor slow drift. */
double baseline_memory(const struct model *model, size_t j);

bool baseline_hums(const struct model *model);

/* Raises another model's floors to the deviation of the noise, memory included. */
void baseline_raise_floors(const struct model *model, struct model *other);

/* Gives a model's baseline the levels of another, which has a neuron for each. */
void baseline_set_levels(struct model *model, const struct model *levels);

/*
 * Gives it terms, fitted by maximum likelihood to the rows less their levels.  `drift` is each
 * column's variance in the long run.  With `prune`, terms that BIC does not support are left out.
 */
void baseline_fit_terms(struct model *model, struct rows residuals, struct hum hum,
                        const double *drift, bool prune);
