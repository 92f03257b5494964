/* Proposes partitions at several prices for a switch, and chooses among them. */
#include "regime/private.h"

/* Nats a link: from many short visits to a few long ones. */
static const double PRICES[] = {.002, .006, .018, .054};

enum { COARSE_BLOCKS = 32 }; /* for the misfit: long enough to hold whole cycles of the signal */

/* The terms of the score. */
static const double TYPICAL_ROWS =
    4000; /* at which the next two hold; they fall as 1 / sqrt(rows) */
static const double NOISE_PER_SWITCH = .005; /* nats that a switch gains from noise alone */
static const double NOISE_FLOOR = .005;      /* nats credited to every partition, and so to none */
static const double MISFIT_FLOOR = .01;      /* nats */
static const double MISFIT_POWER = .6, SWITCH_POWER = .65, REPETITION_POWER = 2;
static const double REGIME_PRICE = .14;

static const double LEAST_MOTION = .2;     /* of the information must remain without the levels */
static const double LEAST_APERIODIC = .02; /* and of it, once the lag between the ends is known */

struct proposals {
	const struct graph *graph;
	struct regime_options options;
	struct partition best[COUNT(PRICES)];
	double score[COUNT(PRICES)];
};

/* How a partition accounts for the links. */
struct merits {
	double information, motion; /* in all the views, and in those that ignore the level */
	double misfit;              /* the deviance that is left between coarse blocks */
	double repetition; /* links within one visit, over what its regime's rate would give */
};

static struct merits
assess(const struct graph *graph, const struct partition *p)
{
	const size_t blocks = graph->blocks, count = p->count;
	struct share *between = NEW(count * count, struct share);
	struct share coarse[COARSE_BLOCKS][COARSE_BLOCKS] = {0}, within = {1e-5, 1e-5};
	struct merits merits = {
	    .motion = link_information(graph->motion, blocks, p->label, count, between)};
	size_t visit[REGIME_BLOCKS] = {0}, part[REGIME_BLOCKS] = {0};

	merits.information = link_information(graph->all, blocks, p->label, count, between);
	for (size_t i = 1; i < blocks; i++) {
		visit[i] = visit[i - 1] + (p->label[i] != p->label[i - 1]);
		part[i] = i * COARSE_BLOCKS / blocks;
	}
	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j < blocks; j++) {
			const struct share pair = between[p->label[i] * count + p->label[j]];
			struct share fitted = graph->all[i * blocks + j];

			fitted.chance *= pair.seen / (pair.chance + 1e-9);
			coarse[part[i]][part[j]] = share_sum(coarse[part[i]][part[j]], fitted);
			if (visit[i] == visit[j])
				within = share_sum(within, fitted);
		}
	for (size_t i = 0; i < COARSE_BLOCKS; i++)
		for (size_t j = 0; j < COARSE_BLOCKS; j++)
			merits.misfit += share_gain(coarse[i][j]);
	merits.repetition = MIN(within.seen / within.chance, 1);
	free(between);
	return merits;
}

/*
 * A pseudo-F statistic, as Calinski and Harabasz's: the log of what the partition explains over
 * what it leaves, less a charge for its size.  Being a ratio, it suits faint regimes and plain ones
 * alike.  A visit that never repeats itself is a phase of a cycle, and a partition that rests on
 * the level alone is drift.
 */
static double
score(const struct graph *graph, const struct partition *p, struct regime_options options)
{
	const struct merits merits = assess(graph, p);
	const double switches = (double)p->switches,
	             noise = sqrt(TYPICAL_ROWS / (double)graph->rows);
	const double explained =
	    merits.information + noise * (NOISE_FLOOR - NOISE_PER_SWITCH * switches);
	const bool drift = merits.motion < LEAST_MOTION * merits.information;
	const bool hasty = (double)graph->rows / (switches + 1) < options.dwell / 2;

	if (p->count > 1 && !options.count && (drift || hasty))
		return -INFINITY;
	return log(MAX(explained, 1e-5)) - MISFIT_POWER * log(merits.misfit + MISFIT_FLOOR) +
	       REPETITION_POWER * log(merits.repetition) - SWITCH_POWER * log1p(.7 * switches) -
	       REGIME_PRICE * (double)p->count;
}

static void
propose(void *context, size_t i)
{
	struct proposals *proposals = context;
	const struct regime_options options = proposals->options;
	struct partition found[MAX_REGIMES];
	const size_t count = agglomerate(proposals->graph, PRICES[i], MAX(options.count, 1), found);

	proposals->score[i] = -INFINITY;
	for (size_t f = options.count ? count - 1 : 0; f < count; f++) {
		const double value = score(proposals->graph, &found[f], options);

		if (value >= proposals->score[i]) {
			proposals->score[i] = value;
			proposals->best[i] = found[f];
		}
	}
}

/*
 * The information that is left when chance knows how often each lag is linked.  The samples of a
 * strictly periodic signal beat against its period, which looks like regimes, but its links depend
 * on the lag alone.
 */
static double
aperiodic_information(const struct graph *graph, const struct partition *p)
{
	const size_t blocks = graph->blocks;
	struct share *matrix = COPY(graph->all, blocks * blocks), at_lag[REGIME_BLOCKS] = {0};
	struct share *between = NEW(p->count * p->count, struct share);

	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j <= i; j++)
			at_lag[i - j] = share_sum(at_lag[i - j], matrix[i * blocks + j]);
	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j < blocks; j++) {
			const struct share lag = at_lag[i > j ? i - j : j - i];

			matrix[i * blocks + j].chance *= lag.seen / (lag.chance + 1e-12);
		}
	const double information = link_information(matrix, blocks, p->label, p->count, between);

	FREE(matrix, between);
	return information;
}

struct regimes
regime_search(struct rows rows, struct regime_options options)
{
	struct regimes regimes = {.count = 1, .label = NEW(rows.count, uint8_t)};
	struct graph graph = graph_new(rows, options);

	if (graph.links) {
		struct proposals proposals = {.graph = &graph, .options = options};

		parallel(COUNT(PRICES), propose, &proposals);
		const struct partition *best =
		    &proposals.best[largest(proposals.score, COUNT(PRICES))];
		const double information = assess(&graph, best).information;

		if (options.count ||
		    aperiodic_information(&graph, best) > LEAST_APERIODIC * information) {
			label_rows(&graph, best, regimes.label);
			regimes.count = best->count;
			regimes.switches = count_switches(regimes.label, rows.count);
			regimes.information = information;
		}
	}
	graph_free(&graph);
	return regimes;
}
