/* Finds how many states there are and where, by growing a model and shrinking it again. */
#pragma once

#include "learn/cut.h"
#include "learn/evidence.h"

struct search {
	struct pass pass; /* over a sample */
	struct random random;
	size_t most;       /* states */
	bool counted;      /* the user gave that number, so no state is given up for its price */
	bool fill;         /* and all of them are wanted now */
	bool first_look;   /* also look for twins that hide each other */
	double most_doubt; /* if not 0, give up on states that stay more blurred than this */

	/* If not NULL, receives any model that loses by so little that other rows might differ. */
	struct model **runner_up;

	/* What the last search met. */
	double score, doubt;
	bool moved;     /* it found a better model */
	bool overruled; /* a split that the likelihood clearly favours did not pay per row */
	bool restless;  /* at the most states, most would still split: there is no true count */
};

/* Takes the model and returns the best one found from it. */
struct model *search_from(struct search *search, struct model *model);

/* Takes a model with states to spare and shrinks it.  NULL unless it then beats the known one. */
struct model *search_down(struct search *search, struct model *many, const struct model *known);
