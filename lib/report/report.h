/* What thsom-extract was asked about, and the reports on it that are meant for a person. */
#pragma once

#include "model/model.h"
#include "text/text.h"

enum { FEW_STATES = 8 }; /* a picture can show every move among so many */

struct report {
	struct model **models; /* several if they are snapshots */
	size_t count;
	const struct model *model; /* the last of them */
	struct digits digits;
	size_t steps;          /* the power of A */
	double lag;            /* the rows in a step of that power */
	bool *source, *target; /* a flag for each state; NULL if not given */
};

/* Raises each model's A to the power `steps`. */
void report_take_steps(struct report *report);

void report_free(struct report *report);

/* A new flag for each state: whether a list such as "0,2-4" or "rain,snow" has it. */
bool *states_listed(const struct model *model, const char *list);

/* The input rows behind a trained model. */
double rows_learnt(const struct model *model);

/* Where column j stood in the input, from 1. */
size_t column_number(const struct model *model, size_t j);

/* Prints a state's name, or else its number. */
void print_state(const struct model *model, size_t i, enum dialect dialect);

/*
 * Fills `to` with the other states that state i moves to, strongest first, and returns how many:
 * at most `most`, and none that is faint beside the other ways out.
 */
size_t successors(const double *row, size_t n, size_t i, size_t most, size_t *to);

/* Fills `states` with at most `most` of the largest shares, in rising order; returns how many. */
size_t most_visited(const double *share, size_t n, size_t most, size_t *states);

/* The most that a picture of n states can show. */
static inline size_t
arrows_per_state(size_t n)
{
	return n <= FEW_STATES ? FEW_STATES - 1 : n <= 32 ? 4 : 3;
}

void print_summary(const struct report *report);
void print_dot(const struct report *report);
void print_map(const struct report *report);     /* the paper's Figure 2 */
void print_voronoi(const struct report *report); /* and its Figure 3 */
