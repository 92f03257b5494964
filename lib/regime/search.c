/* Proposes partitions at several prices for a switch, and chooses among them. */
#include "regime/private.h"

/* Nats a link: from many short visits to a few long ones. */
static const double PRICES[] = {.002, .006, .018, .054};

enum { COARSE_BLOCKS = 32 }; /* for the misfit: long enough to hold whole cycles of the signal */

/*
 * The score of a partition with k regimes and s switches, each regime visited v times, is
 *
 *       log(explained - (NOISE misfit + (NOISY_ROWS / rows)^2) (s - 1))
 *     - MISFIT_POWER log(misfit + MISFIT_FLOOR) + REPETITION_POWER log(repetition)
 *     - SWITCH_POWER log(1 + s) + min(RETURN_POWER explained, SWITCH_POWER) log(max(v / 2, 1))
 *     - OVERLAP_PRICE (k - 1) (overlap - FREE_OVERLAP).
 *
 * The constants were fitted on labelled recordings and on signals with no regimes.
 */
#define NOISE 0.042     /* of the misfit: what one switch gains by luck */
#define NOISY_ROWS 80.0 /* in so few, luck gains a further nat */
#define MISFIT_FLOOR 0.01
#define MISFIT_POWER 0.27
#define REPETITION_POWER 2.0
#define SWITCH_POWER 0.46
#define RETURN_POWER 0.7 /* plain regimes come back cheaply */
#define OVERLAP_PRICE 0.24
#define SPECTRAL_OVERLAP_PRICE 0.04 /* the spectra of windows of noise always overlap */
#define FREE_OVERLAP 0.2            /* with less, one more regime is a gain */

/* What rules a partition out, unless the count is given and all the others are ruled out too. */
#define RULED_OUT 100.0
#define LEAST_MOTION 0.2    /* of its information, without ASPECT_LEVEL; less is drift */
#define LACK_OF_REPEATS 0.3 /* over sqrt(s); with more, the visits are phases of a cycle */
#define LEAST_VISIT 2.0     /* blocks; a regime of briefer visits is a mixture of others */

/* The share of the misfit that the lag between two windows must leave. */
#define LEAST_APERIODIC 0.16

struct proposals {
	const struct graph *graph;
	struct regime_options options;
	struct partition best[COUNT(PRICES)];
	double score[COUNT(PRICES)];
};

/* The deviance between coarse blocks, in nats a link, of a matrix whose chances are a model's. */
static double
misfit(const struct share *fitted, size_t blocks)
{
	struct share coarse[COARSE_BLOCKS][COARSE_BLOCKS] = {0};
	size_t part[MOST_BLOCKS];
	double deviance = 0;

	for (size_t i = 0; i < blocks; i++)
		part[i] = i * COARSE_BLOCKS / blocks;
	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j < blocks; j++)
			share_add(&coarse[part[i]][part[j]], fitted[i * blocks + j]);
	for (size_t i = 0; i < COARSE_BLOCKS; i++)
		for (size_t j = 0; j < COARSE_BLOCKS; j++)
			deviance += share_gain(coarse[i][j]);
	return deviance;
}

/* A new matrix, with the chances that the partition implies.  Fills in `between`. */
static struct share *
fit_regimes(const struct graph *graph, const struct partition *p, struct share *between)
{
	const size_t blocks = graph->blocks;
	struct share *fitted = COPY(graph->all, blocks * blocks);

	link_information(graph->all, blocks, p->label, p->count, between);
	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j < blocks; j++)
			fitted[i * blocks + j].chance *=
			    share_rate(between[p->label[i] * p->count + p->label[j]]);
	return fitted;
}

/*
 * The samples of a strictly periodic signal beat against its period, which looks like regimes.  But
 * its links depend on the lag alone: their matrix is Toeplitz, which then fits better than
 * the partition.
 */
static bool
is_periodic(const struct graph *graph, const struct partition *p)
{
	const size_t blocks = graph->blocks;
	struct share *fitted = COPY(graph->all, blocks * blocks), at_lag[MOST_BLOCKS] = {0};

	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j <= i; j++)
			share_add(&at_lag[i - j], fitted[i * blocks + j]);
	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j < blocks; j++)
			fitted[i * blocks + j].chance *= share_rate(at_lag[i > j ? i - j : j - i]);
	struct share *between = NEW(p->count * p->count, struct share);
	struct share *rival = fit_regimes(graph, p, between);
	const bool periodic =
	    misfit(fitted, blocks) <
	    fmin(LEAST_APERIODIC * misfit(graph->all, blocks), misfit(rival, blocks));

	FREE(fitted, between, rival);
	return periodic;
}

/* The links within single visits, over those that are due at their regimes' rates. */
static double
repetition(const struct share *fitted, size_t blocks, const uint8_t *label)
{
	struct share within = {0, 0};

	for (size_t i = 0; i < blocks; i++)
		for (size_t j = i; j < blocks && label[j] == label[i]; j++) {
			share_add(&within, fitted[i * blocks + j]);
			if (j > i)
				share_add(&within, fitted[j * blocks + i]);
		}
	return MIN(share_rate(within), 1);
}

/* Of the two regimes most alike: the rate of links between them, over the rate within them. */
static double
overlap(const struct share *between, size_t count)
{
	double most = 0;

	for (size_t r = 0; r < count; r++)
		for (size_t s = 0; s < r; s++)
			most = fmax(most, share_rate(between[r * count + s]) /
			                      sqrt(share_rate(between[r * count + r]) *
			                           share_rate(between[s * count + s])));
	return most;
}

/* The mean length in blocks of a visit to the regime whose visits are briefest. */
static double
briefest_visit(const struct partition *p, size_t blocks)
{
	double length[MAX_REGIMES] = {0}, visits[MAX_REGIMES] = {0}, briefest = INFINITY;

	for (size_t i = 0; i < blocks; i++) {
		length[p->label[i]]++;
		visits[p->label[i]] += !i || p->label[i] != p->label[i - 1];
	}
	for (size_t r = 0; r < p->count; r++)
		briefest = fmin(briefest, length[r] / visits[r]);
	return briefest;
}

/*
 * A pseudo-F statistic, like Calinski and Harabasz's: the log of what the partition explains over
 * what it leaves, less a charge for its switches and for regimes that overlap.  Being a ratio, it
 * suits faint regimes and plain ones alike.
 */
static double
score(const struct graph *graph, const struct partition *p, struct regime_options options)
{
	const size_t blocks = graph->blocks, count = p->count;
	const double rows = (double)graph->rows, switches = (double)p->switches;
	const double others = (double)count - 1;
	struct share *between = NEW(count * count, struct share);
	struct share *fitted = fit_regimes(graph, p, between);
	const double left = misfit(fitted, blocks), repeats = repetition(fitted, blocks, p->label);

	/* Each pair of regimes gains about 1 / rows by luck. */
	const double motion = link_information(graph->motion, blocks, p->label, count, between) -
	                      (double)count * others / 2 / rows;
	const double overlap_cost = (options.spectral ? SPECTRAL_OVERLAP_PRICE : OVERLAP_PRICE) *
	                            others * (overlap(between, count) - FREE_OVERLAP);
	const double noise = NOISE * left + pow(NOISY_ROWS / rows, 2);
	const double explained = (p->information + motion) / 2;
	const double visits = (switches + 1) / (double)count;
	const double switch_cost =
	    SWITCH_POWER * log1p(switches) -
	    fmin(RETURN_POWER * explained, SWITCH_POWER) * log(fmax(visits / 2, 1));

	const bool drift = motion < LEAST_MOTION * p->information;
	const bool phases = (1 - repeats) * sqrt(switches) > LACK_OF_REPEATS;
	const bool brief = briefest_visit(p, blocks) <
	                   fmax(LEAST_VISIT, options.dwell / 2 * (double)blocks / rows);

	FREE(between, fitted);
	return log(fmax(explained - noise * (switches - 1), 1e-5)) -
	       MISFIT_POWER * log(left + MISFIT_FLOOR) + REPETITION_POWER * log(repeats) -
	       switch_cost - overlap_cost -
	       (count > 1 && (drift || phases || brief) ? RULED_OUT : 0);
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

struct regimes
regime_search(struct rows rows, struct regime_options options)
{
	struct regimes regimes = {.count = 1, .label = NEW(rows.count, uint8_t)};
	struct graph graph = options.count == 1 ? (struct graph){0} : graph_new(rows, options);

	if (graph.links) {
		struct proposals proposals = {.graph = &graph, .options = options};

		parallel(COUNT(PRICES), propose, &proposals);
		const struct partition *best =
		    &proposals.best[largest(proposals.score, COUNT(PRICES))];

		regimes.periodic = !options.count && is_periodic(&graph, best);
		if (!regimes.periodic) {
			label_rows(&graph, best, regimes.label);
			regimes.count = best->count;
			regimes.switches = count_switches(regimes.label, rows.count);
			regimes.information = best->information;
		}
	}
	graph_free(&graph);
	return regimes;
}
