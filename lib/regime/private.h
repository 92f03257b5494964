/* The stages of the search: windows, links between them, and partitions of the linked blocks. */
#pragma once

#include "base/vector.h"
#include "regime/regime.h"

/* windows.c */

enum {
	MAX_CHANNELS = 16, /* more columns than this are mixed down to it */
	OCTAVES = 6,       /* of a window's spectrum */
	MAX_FEATURES = MAX_CHANNELS * (OCTAVES + 1),
};

/* Running sums of the standardised columns, each d x (count + 1): any mean is one subtraction. */
struct signal {
	size_t count, d;
	double *level, *slope, *innovation, *power[OCTAVES];
	uint32_t *breaks, *missing; /* count + 1: running counts of rows */
};

/* What is compared when two windows are. */
enum aspect { ASPECT_LEVEL, ASPECT_SHAPE, ASPECT_SLOPE, ASPECT_SPECTRUM, ASPECTS };

struct view {
	enum aspect aspect;
	size_t width; /* rows: a power of two */
};

struct signal signal_new(struct rows rows, struct random *random);
void signal_free(struct signal *signal);

/* Whether the window lies within one sequence, and at least half of its rows are there. */
bool window_usable(const struct signal *signal, size_t start, size_t width);

/* Writes the window's features, and returns their number. */
size_t window_features(const struct signal *signal, struct view view, size_t start,
                       float *features);

/* nearest.kernel.c */

enum { TILE = 64 };

/* Points in tiles: for each feature a row of TILE values, and then a row of |point|^2 / 2. */
struct points {
	size_t tiles, features;
	float *values;
};

struct nearest_kernels {
	/* |point|^2 / 2 - point.query, which ranks as the distance does; and each tile's least. */
	void (*distances)(struct points points, const float *query, float *distance, float *least);
	float (*tile_least)(const float *distance);
};

DECLARE_KERNELS(nearest_kernels)

/* links.c */

enum { MOST_BLOCKS = 256 };

/* From the middle row of a window to that of a near neighbour. */
struct link {
	uint32_t from, to;
	float weight;
};

/* A share of all the links: as it is, and as it would be if neighbours were drawn at random. */
struct share {
	double seen, chance;
};

struct graph {
	size_t rows, blocks;
	size_t links;
	struct link *link;
	struct share *all;    /* blocks x blocks, symmetric */
	struct share *motion; /* the same without ASPECT_LEVEL */
};

/* Without links if the rows are too few. */
struct graph graph_new(struct rows rows, struct regime_options options);
void graph_free(struct graph *graph);

/* partition.c */

struct partition {
	size_t count, switches;
	double information, price; /* in nats a link; the price is of a switch */
	uint8_t label[MOST_BLOCKS];
};

/* The log-likelihood ratio of these links, against chance. */
static inline double
share_gain(struct share share)
{
	return share.seen > 1e-12 ? share.seen * logf((float)(share.seen / (share.chance + 1e-9)))
	                          : 0;
}

static inline struct share
share_sum(struct share a, struct share b)
{
	return (struct share){a.seen + b.seen, a.chance + b.chance};
}

static inline void
share_add(struct share *sum, struct share more)
{
	*sum = share_sum(*sum, more);
}

/* Links seen for each that chance would give, drawn towards 1 where there are hardly any. */
static inline double
share_rate(struct share share)
{
	return (share.seen + 1e-4) / (share.chance + 1e-4);
}

/*
 * Sums a matrix of blocks into `between`, count x count, by their labels.  Returns the mutual
 * information of the labels at the two ends of a link.
 */
double link_information(const struct share *matrix, size_t blocks, const uint8_t *label,
                        size_t count, struct share *between);

/*
 * Writes a partition for each of a falling series of counts, down to `fewest`, and returns how
 * many there are: at most MAX_REGIMES.
 */
size_t agglomerate(const struct graph *graph, double price, size_t fewest, struct partition *found);

/* Labels each row, placing the partition's switches more finely than its blocks can. */
void label_rows(const struct graph *graph, const struct partition *partition, uint8_t *label);

/* Renumbers labels in order of appearance, and returns how many there are. */
size_t renumber(uint8_t *label, size_t count);
size_t count_switches(const uint8_t *label, size_t count);
