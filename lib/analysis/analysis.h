/* What follows from a model's Markov chain.  Each result is new, and times are in steps. */
#pragma once

#include "model/model.h"

/* Communicating classes: the sets of states that can all reach one another. */

struct chain_class {
	size_t size;
	const size_t *states; /* in rising order */
	bool closed;          /* nothing leaves it */
	size_t period;        /* 0 for a lone state that never returns */
};

/* Classes are numbered by their lowest state. */
struct classes {
	size_t count, closed;
	struct chain_class *each;
	size_t *of;     /* each state's class */
	size_t *states; /* class by class */
};

struct classes classes_find(const double *A, size_t n);
void classes_free(struct classes *classes);

/* The long run, and the times and chances of getting somewhere. */

struct matrix stationary(const struct model *model); /* closed classes x n */
struct matrix entropy(const struct model *model);    /* closed classes x 1, in bits per step */
struct matrix absorption(const struct model *model); /* n x closed classes */
struct matrix dwell(const struct model *model);      /* n x 1 */
struct matrix passage(const struct model *model);    /* n x n */

/* 1 x 1: the mean time from the sources to any target.  With no sources, n x 1: from each state. */
struct matrix passage_between(const struct model *model, const bool *source, const bool *target);

/* n x 1: the probability of reaching a target before any source. */
struct matrix committor(const struct model *model, const bool *source, const bool *target);

/* n-1 x 1: -1 / ln(modulus) of each eigenvalue after the first, slowest first. */
struct matrix timescales(const struct model *model);

/* Each state's share of the visits or, in a chain, of the long run from I. */
double *occupancy(const struct model *model);

/* Other estimates from the same counts, and 95% bounds.  All are n x n. */

/* The most likely A that is in detailed balance within each communicating class. */
struct matrix reversible(const struct model *model);

/* The generator Q, with exp(Q) = A.  Fails if there is none. */
struct matrix rates(const struct model *model);

struct matrix transition_bounds(const struct model *model, bool upper);
struct matrix rate_bounds(const struct model *model, bool upper);

/*
 * The model's state for each of the reference's, as model_select() takes it.  Fails, naming the
 * reference's file, if the two cannot be paired.
 */
size_t *align(const struct model *model, const struct model *reference, const char *path);
