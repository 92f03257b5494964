/* The one prediction loop, and its parts. */
#pragma once

#include "baseline/baseline.h"
#include "hmm/hmm.h"
#include "predict/predict.h"

/* posterior.c: one row's distribution over the neurons, held sparsely. */

struct posterior {
	size_t neuron; /* the most probable */
	size_t nodes;  /* 0 if that is certain */
	const uint32_t *quad;
	const vec *weight;
	double mass; /* the sum of the weights */
};

INLINE struct posterior
posterior_of(const uint32_t *quad, const vec *weight, size_t nodes, double mass)
{
	const size_t top = largest((const double *)weight, nodes * LANES);

	return (struct posterior){(size_t)quad[top / LANES] * LANES + top % LANES, nodes, quad,
	                          weight, mass};
}

/* Steps through the neurons that have any probability.  Start with *at = 0. */
bool posterior_next(const struct posterior *p, size_t *at, size_t *neuron, double *probability);

/* Gives the n probabilities after a step by the matrix or, if that is NULL, now. */
void posterior_carry(const struct posterior *p, const double *matrix, size_t n, double *neurons);

/* Sums the neurons' probabilities by state, in `states` unless each neuron is one. */
const double *sum_by_state(const struct model *model, const double *neurons, double *states);

/* The most probable state.  The scratch has room for a number for each neuron and state. */
size_t posterior_state(const struct posterior *p, const struct model *model, double *scratch);

/* Saving and restoring.  One function lists the parts of a thing, and serves both ways. */

struct transfer {
	struct text *to;  /* when saving */
	const char *from; /* when restoring */
};

static inline void
transfer(struct transfer *t, void *bytes, size_t size)
{
	if (size && t->to) {
		text_add(t->to, bytes, size);
	} else if (size) {
		memcpy(bytes, t->from, size);
		t->from += size;
	}
}

/* filter.c: the forward pass of one model.  It holds the rows fed to it until they are dropped. */

/* What is wanted of a run. */
enum needs {
	NEED_DENSITIES = 1 << 0,
	NEED_RARITY = 1 << 1,
	NEED_INPUT = 1 << 2,
	NEED_PAST = 1 << 3, /* the rows as the neurons see them, as far back as they look */
	NEED_BASELINE = 1 << 4,
	NEED_NOTES = 1 << 5,
	NEED_ANY_START = 1 << 6, /* a stream may be joined anywhere, whatever a written I says */
	NEED_FIXED_MOMENT =
	    1 << 7, /* rows become final at the same moment in a pipe as in a file */
};

enum tracking {
	TRACK_ALL_PATHS = 1, /* the forward algorithm, which gives densities */
	TRACK_BEST_PATH = 2, /* Viterbi's */
	TRACK_WINNERS = 4,   /* the paper's equations 1 to 3 */
};

/* The numbers that may be held for each row. */
enum held { HELD_INPUT, HELD_REST, HELD_BASELINE, HELD_TERMS, HELD_RARITY, HELD_KINDS };

enum { TILES = 8 };

#define NO_ROW UINT32_MAX
#define NO_KEY UINT32_MAX

struct filter {
	const struct model *model;
	struct hmm *hmm;
	struct tracker *tracker; /* NULL if there is no baseline or angle */
	unsigned tracking;

	/* For each row. */
	size_t rows, room;
	struct trellis all, best;
	label *path; /* its winner or, once decoded, its neuron */
	double *held[HELD_KINDS];
	size_t width[HELD_KINDS]; /* 0 for those not needed */

	/* What it remembers of the sequence. */
	size_t position;
	void *tracked;
	struct history history;
	struct recent recent;
	struct streak *streaks; /* d, for rarity */
	vec *activations;       /* the paper's, for each of the last `lag` rows */

	uint8_t *mark;
	double *extended, *usual;
	struct trellis emitted[2][TILES];
	struct neurons *neurons;
	label *neuron_of; /* for each symbol that was known at the start */
	size_t symbols;
};

/* `words` numbers the symbols, if the model is of those. */
struct filter *filter_new(const struct model *model, enum decoding decoding, unsigned needs,
                          const struct words *words);
void filter_free(struct filter *filter);

/* The most rows to feed at once, for the filter to stay small. */
size_t filter_capacity(const struct filter *filter);

void filter_feed(struct filter *filter, struct rows input);

/* Forgets the first rows. */
void filter_drop(struct filter *filter, size_t rows);

/* Saves or restores the rows that it holds, and what it remembers. */
void filter_transfer(struct filter *filter, struct transfer *t);

static inline double *
filter_held(const struct filter *f, enum held kind, size_t t)
{
	return f->held[kind] + t * f->width[kind];
}

/* The log of a row's density given those before it. */
double filter_log_density(const struct filter *filter, size_t t);
/* Row t as the neurons see it, after those of its sequence that they may look back at. */
struct rows filter_past(const struct filter *filter, size_t t);

/* uncalibrated.c: gives a model the rarity of rows drawn from it. */
void calibrate_by_simulation(struct model *model);

/* outlook.c: forecasts, from a row's posterior, its baseline and the rows before it. */

/* What is known of a row, or of a step still to come. */
struct result {
	struct posterior posterior;
	size_t row;                        /* among those that the filter holds, or NO_ROW */
	size_t later;                      /* the steps from that row to this */
	const struct forecaster *forecast; /* where neurons look back, once they have been run on */
	const double *x;
	bool averaged; /* x is a mean of rows, with no digits of its own to keep */
	double surprise, rarity;
};

/* What lies so many steps on from each neuron. */
struct outlook {
	const struct filter *filter;
	size_t steps;
	bool simulated;          /* the neurons look back, so the rest does not hold */
	double *moves;           /* n x n; NULL for no step */
	size_t *next;            /* the most probable neuron there */
	double *lead;            /* and by how much */
	double *mean, *variance; /* n x d */
};

/* Without `tables`, it cannot give the moments or mode of neurons that do not look back. */
struct outlook outlook_new(const struct filter *filter, size_t steps, bool tables);
void outlook_free(struct outlook *outlook);

/* One for each thread. */
struct workspace {
	struct forecaster *forecaster; /* made when first needed */
	double *mean, *variance;       /* d */
	double *baseline;              /* d, and then the variance of its forecast */
	double *row;                   /* extended */
	double neurons[];              /* 2n */
};

struct workspace *workspace_new(const struct outlook *outlook);
void workspace_free(struct workspace *workspace);

/* The distribution over the neurons ahead, and the most probable one of the most probable state. */
const double *outlook_probabilities(const struct outlook *o, struct result *r, struct workspace *w);
size_t outlook_neuron(const struct outlook *o, struct result *r, struct workspace *w);

/*
 * These set the workspace's mean: to the expected row ahead, with its variance; to the most
 * probable; to this row's expected values.
 */
void outlook_moments(const struct outlook *o, struct result *r, struct workspace *w);
void outlook_mode(const struct outlook *o, struct result *r, struct workspace *w);
void outlook_impute(const struct outlook *o, struct result *r, struct workspace *w);

/* Sets the workspace's baseline to that of so many steps on. */
void outlook_baseline(const struct outlook *o, const struct result *r, size_t steps,
                      struct workspace *w);

/* fields.c: the fields of -p. */

unsigned format_needs(const struct format *format, const struct model *model);

struct printer {
	const struct prediction *of;
	struct outlook outlook;
	struct digits *digits;      /* d */
	struct labels vector, code; /* of each neuron, and of each state */
	struct labels line; /* for each neuron that is certain; none if lines depend on more */
	size_t weight;      /* roughly the numbers on a line */
};

struct printer printer_new(const struct prediction *p, const struct filter *filter);
void printer_free(struct printer *printer);

/* Appends the fields, and ends the line. */
void print_line(const struct printer *p, struct result *r, struct workspace *w, struct text *text);

/* Each appends a blank too.  A field is put in quotes only if it would not stay one field. */
void put_number(struct text *text, double value, struct digits digits);
void put_whole(struct text *text, size_t value);
void put_spelt(struct text *text, struct field field);

/* Under --header, prints the names of so many kept columns, the given ones, and those of -p. */
void print_header(const struct prediction *p, size_t keeps, const char *names);

/* run.c: the loop.  It reads, filters and decodes, and hands the results to a consumer. */

struct run;

struct consumer {
	enum decoding decoding;
	unsigned needs;
	size_t memory;      /* the bytes that it keeps for each sequence, which start as 0 */
	const char *header; /* the names of its own columns, each followed by a blank */
	void *context;

	/* Any may be NULL.  These rows are final; given an end(), they are all of one sequence. */
	void (*rows)(struct run *run, size_t first, size_t end);

	/* A sequence has ended, and its last row is the last that is held. */
	void (*end)(struct run *run);

	/* A batch is done. */
	void (*pause)(struct run *run);
};

/* What a row carries besides its values. */
struct note {
	size_t serial; /* its place in the input, from 0 */
	double time, label;
	size_t text;          /* where its kept fields begin, and then its clock as spelt */
	uint32_t kept, stamp; /* their lengths; each field is followed by a blank */
};

struct run {
	const struct prediction *p;
	struct consumer consumer;
	struct filter **filters; /* one for each model */
	struct filter *filter;   /* the first */
	size_t lag;              /* the longest */
	size_t context;          /* the rows that are kept after they are done */
	bool light;              /* the work is too little to share among threads */
	struct printer printer;
	struct workspace *workspace;
	struct text out; /* for the consumer to write in */
	struct rows fed;
	struct batch batch;
	size_t moment;            /* the serial of the row being taken, or of the last of them */
	size_t serial, sequences; /* the rows before this batch; the sequences that have ended */
	struct run *beside;       /* another, to go through the same input; or NULL */
	struct keys *keys;        /* NULL unless sequences may be interleaved */
	struct spool spilled;
	size_t blocks; /* in it, that are still wanted */

	/* For each row that the filters hold.  The first `done` have been handed on. */
	size_t done, room;
	uint32_t *blanks;
	struct note *notes;
	struct text text;

	/* The sequence under way. */
	struct sequence {
		size_t length; /* so far; 0 if there is none */
		size_t window; /* how many undecided rows to hold before trying harder */
		size_t block;  /* 1 + where the last of its spilled blocks lies; else 0 */
		struct random random;
	} sequence;
	uint32_t key; /* NO_KEY if it has none */
	void *memory; /* the consumer's */
};

/* What the format needs is added to what the consumer does. */
struct run *run_new(const struct prediction *p, struct consumer consumer);

/* Goes through the input, if there is any, and frees the run. */
void run_through(struct run *run);

/* Takes rows that are not interleaved.  Their places in the batch are `places`, if not in order. */
void run_take(struct run *run, struct rows rows, const uint32_t *places);
void run_end_sequence(struct run *run);

/* Forgets the rows that are done, but for those that later ones follow; or all, to start afresh. */
void run_drop(struct run *run, bool all);

/* Saves or restores the rows that are held. */
void run_transfer(struct run *run, struct transfer *t);

/* Whether rows are given one neuron each, rather than a distribution. */
INLINE bool
run_has_path(const struct run *run)
{
	return run->consumer.decoding >= DECODE_VITERBI || run->filter->tracking & TRACK_WINNERS;
}

/* Of a row that is final, under the first model. */
INLINE struct posterior
run_posterior(const struct run *run, size_t t)
{
	const struct filter *f = run->filter;
	if (run_has_path(run))
		return (struct posterior){.neuron = f->path[t]};
	const struct step *step = f->all.step + t;
	if (step->mark & ROW_SURE)
		return (struct posterior){.neuron = step->state};
	const bool smooth = run->consumer.decoding == DECODE_SMOOTH;
	return posterior_of(f->all.quad + step->first,
	                    (smooth ? f->all.posterior : f->all.alpha) + step->first,
	                    step[1].first - step->first, smooth ? 1 : step->mass);
}

struct result run_result(const struct run *run, size_t t);

/* Appends a row's kept fields. */
static inline void
run_kept(const struct run *run, size_t t, struct text *text)
{
	if (run->batch.keeps)
		text_add(text, run->text.bytes + run->notes[t].text, run->notes[t].kept);
}

/* decode.c: smoothing and Viterbi paths, for as many rows as later ones can no longer change. */

/* How many undecided rows to hold before the next attempt, when so many are held already. */
size_t next_window(const struct run *run, size_t held);

/* Hands on the rows before `end`, where a sequence ends. */
void release_ended(struct run *run, size_t end);

/* Hands on what is final of the sequence under way. */
void release_final(struct run *run);

/* keys.c: interleaved sequences.  Each is put aside while the others run. */

/* Takes the run's batch. */
void keys_take(struct run *run);

/* Ends all sequences, in the order in which they began. */
void keys_end(struct run *run);
void keys_free(struct keys *keys);

/* order.c: puts lines back in the order of the input. */

struct order;

struct order *order_new(size_t first); /* the serial of the first line */
void order_add(struct order *order, size_t serial, struct text *line); /* and empties the line */

/* Prints the lines that wait for no earlier one.  The input has had so many rows. */
void order_flush(struct order *order, size_t rows);
void order_free(struct order *order);

/* sketch.c: a recording reduced to a fixed number of bins, which widen as it grows. */

enum { BINS = 2048 };

#define ANY_COLOUR SIZE_MAX

/* Of the values of one trace and colour in one bin. */
struct extent {
	double values, level; /* their count, and the sum of their levels */
	struct point {
		double x, y;
	} low, high;
};

struct sketch {
	size_t colours, traces, count;
	double origin, width;
	struct bin {
		double rows, first, last;
		bool opens; /* its first row does not follow on from those before */
	} * bin;
	double *rows;          /* BINS x colours */
	struct extent *extent; /* BINS x colours x traces */
};

struct sketch sketch_new(size_t colours, size_t traces);
void sketch_free(struct sketch *sketch);

/* Adds a row at x, with a value and a level for each trace. */
void sketch_add(struct sketch *sketch, double x, bool opens, size_t colour, const double *y,
                const double *level);

/* Joins the bins in pairs. */
void sketch_coarsen(struct sketch *sketch);
struct extent sketch_extent(const struct sketch *sketch, size_t bin, size_t colour, size_t trace);

/* plot.c and figure.c */

enum {
	MOST_COLUMNS = 6, /* of the data, that get a panel */
	MOST_TRACES = MOST_COLUMNS + 1,
	MOST_PANELS = 8,
	COLOURS = 20,
	FORECAST_ROWS = 600, /* in a longer recording, forecasts would hide the trace */
	BARS = 256,          /* at least, in a row of bars that shows the states' shares */
};

struct plot {
	const struct prediction *p;
	size_t colours, *colour; /* of each state */
	size_t columns, traces, column[MOST_COLUMNS];
	bool level[MOST_TRACES]; /* whether the states' levels lie apart in each */
	bool dates;

	/* The same rows, in each of the ways that may turn out to suit them. */
	struct sketch by_row, by_time, by_key[MOST_PANELS];
	size_t keys;
	bool untimed; /* a row had no time, or a sequence went most of the way back */
	double latest;
	/* the seconds from row to row, if those are known but there is no clock; else 0 */
	double dt;

	const struct sketch *sketch; /* the chosen ones */
	size_t sketches;
	double from, to, step;
};

void print_figure(struct plot *plot);

/* agreement.c: a run that compares the states with the labels, and what it finds. */

struct agreement {
	size_t states, labels, room;
	double *count; /* labels x states */
};

struct run *agreement_run(const struct prediction *p, struct agreement *a);

/* By the states' names if the labels use them, else as best paired. */
double agreement_accuracy(const struct agreement *a, const struct prediction *p);
double agreement_ami(const struct agreement *a);

/* markov.c: given a neuron, is the next independent of the one before? */

/* A hash table that counts three neurons in a row.  Zeroed, it is empty. */
struct triples {
	size_t used, slots;
	struct triple *slot;
};

void triples_add(struct triples *triples, label before, label now, label after);

struct markov_test {
	double chi2, freedom, p;
};

/* Pearson's test on each neuron's table of before against after, summed.  Frees the triples. */
struct markov_test markov_test(struct triples *triples, size_t n);
