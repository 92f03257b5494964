/* What the items share. */
#pragma once

#include "analysis/analysis.h"
#include "report/report.h"

/* The models as the options ask for them: each has one neuron for each thing reported on. */
struct report {
	const struct report_options *options;
	struct model **models; /* several if they are snapshots */
	size_t count;
	const struct model *model; /* the last of them */
	struct model *whole;       /* that one as it was read, if its states own neurons; or NULL */
	size_t *original;          /* each state's number before --align */
	double lag;                /* the rows in a step of A */
	struct timing timing;      /* with a step of 1 if there is no clock */
	bool *source, *target;     /* a flag for each state; NULL if not given */
};

enum item_flag {
	USES_A = 1,   /* so --steps and --reversible apply, and a state never left matters */
	ONE_STEP = 2, /* --steps would be taken to apply, but cannot */
	TRAINED = 4,  /* a chain has no counts behind it */
	SOURCE = 8,   /* takes --source */
	TARGET = 16,  /* takes --target, and --source only with it */
	BOTH = 32,    /* needs both */
	UPPER = 64,   /* of two bounds */
	BOUND = USES_A | TRAINED | ONE_STEP,
};

/* What a matrix's rows or columns stand for, and what its numbers are. */
enum axis { SINGLE, STATES, COLUMNS, CLOSED_CLASSES, STATES_BY_COLUMNS, UNNAMED };
enum unit { NUMBER, INTEGER, COUNTED, PROBABILITY, VECTOR, TIME, RATE };

/* One of an array in the model, a matrix worked out from it, or something that prints itself. */
struct item {
	const char *name;
	unsigned flags;
	enum axis rows, columns;
	enum unit unit;
	size_t array; /* its offset */
	struct matrix (*analyse)(const struct model *);
	struct matrix (*work_out)(const struct report *);
	void (*print)(const struct report *);
};

void print_item(const struct report *report);
void print_summary(const struct report *report);
void print_dot(const struct report *report);
void print_figure2(const struct report *report);
void print_figure3(const struct report *report);

/* States in words, for the summary and the graph. */

enum { PHRASE = 512 }; /* bytes: room for a number, or for a few names with theirs */

/* A way in which states can differ. */
struct feature {
	enum { LEVEL, SPREAD, PERIOD } kind;
	size_t column;
	double contrast; /* the variance between states, in units that make the kinds comparable */
};

#define TELLING                                                                                    \
	0.04 /* the contrast of two levels 0.4 deviations apart, or of spreads as 3 to 4           \
	      */

struct description {
	const struct report *report;
	double *share, *dwell, *period; /* of each state; times are in rows, and no period is 0 */
	struct feature *features; /* every level and whatever else tells, most contrast first */
	size_t count;
};

struct description describe(const struct report *report);
void description_free(struct description *s);

/* Each writes at `to`, and returns the end. */
char *put_word(char *to, const char *word); /* cut to fit, with no control characters */
char *put_feature_name(char *to, const struct description *s, struct feature f);
char *put_feature(char *to, const struct description *s, struct feature f, size_t i);
char *put_time(char *to, const struct report *report, double rows);
char *put_dwell(char *to, const struct description *s, size_t i);
char *put_share(char *to, double share);

size_t width_of(const char *text); /* in characters, taking the text as UTF-8 */
const char *column_name(const struct model *model, size_t j); /* valid until the next call */
double rows_learnt(const struct model *model);

/* Whether state i's row of A is a guess, as no move from it was seen. */
bool never_left(const struct model *model, size_t i);

/*
 * Fills `to` with the other states that state i was seen to move to, by its row of `weights`, and
 * returns how many: at most `most`, strongest first, and none that is faint beside the others.
 */
size_t successors(const struct model *model, const double *weights, size_t i, size_t most,
                  size_t *to);

/* Fills `states` with at most `most` of the largest shares, in rising order; returns how many. */
size_t most_visited(const double *share, size_t n, size_t most, size_t *states);

/* Pictures. */

enum { FEW_STATES = 8 }; /* a picture can show every move among so many */

#define GOLDEN_ANGLE 2.399963 /* its multiples spread evenly round a circle */

static inline size_t
arrows_per_state(size_t n)
{
	return n <= FEW_STATES ? FEW_STATES - 1 : n <= 32 ? 4 : 3;
}

static inline double
length_of(pair p)
{
	return hypot(p[0], p[1]);
}

/* The plane in which a model is drawn, whatever its number of columns. */
struct view {
	enum {
		VIEW_COLUMNS,   /* the two columns that vary */
		VIEW_PRINCIPAL, /* of more, the principal plane of the states in scaled units */
		VIEW_NEXT,      /* of one, its value against the next value */
		VIEW_RING,      /* symbols have no place, so they go round a circle */
	} kind;
	size_t d, column[2];
	double *centre, *axis; /* d and 2 x d: a coordinate is axis . (x - centre) */
	pair low, span;        /* what is shown, which points measure from 0 to 1 */
};

/* A view that holds the states and recent inputs of all the report's models. */
struct view view_of(const struct report *report);

pair view_state(const struct view *view, const struct model *model, size_t i);
pair view_recent(const struct view *view, const struct model *model, size_t t); /* or NaN */

/* The covariance of two of a state's coordinates, each column's deviation at least its floor. */
double view_covariance(const struct view *view, const struct model *model, size_t i, size_t a,
                       size_t b);

/* Starts a gnuplot script of square panels, and returns how many are in a row. */
size_t gnuplot_open(const struct view *view, const struct model *model, size_t panels);
void gnuplot_close(struct view *view);

/* Prints text, and then a point as gnuplot takes it. */
void gnuplot_point(const char *text, pair point);

/* Writes a state's name at a point, to fit a circle whose radius is this share of the picture. */
void gnuplot_label(const struct model *model, size_t state, pair point, double radius, bool white);

/* Some of a model's states as circles in a panel, moved apart where they would overlap. */
struct circles {
	const struct model *model;
	size_t count, across;
	double radius;
	struct circle {
		size_t state;
		pair home, at; /* where it belongs, and where there was room for it */
	} * each;              /* to be freed */
};

/* NULL means all the states. */
struct circles circles_place(const struct view *view, const struct model *model,
                             const size_t *states, size_t count, size_t across);

/* An arrow grows darker and thicker, and a circle's core darker, as the weight goes from 0 to 1. */
void draw_arrow(const struct circles *circles, size_t from, size_t to, double weight);
void draw_circle(const struct circles *circles, size_t i, double weight);
