/*
 * A stochastic block model of the links, with a price for each switch.  The labels maximise
 *
 *     sum over regimes r, s of seen[r][s] log(seen[r][s] / chance[r][s]) - price * switches.
 */
#include "regime/private.h"

enum {
	FIRST_COUNT = 24,  /* equal stretches from which merging starts */
	MAX_ROUNDS = 8,    /* of relabelling after a merge */
	FINE_CELLS = 1024, /* of time, for placing the switches at the end */
};

/* A partition with its sums. */
struct fit {
	struct partition partition;
	double value;
	struct share *reach;   /* count x blocks: between a regime and a block */
	struct share *between; /* count x count */
};

size_t
renumber(uint8_t *label, size_t count)
{
	uint8_t number[MAX_REGIMES] = {0}, used = 0;

	for (size_t i = 0; i < count; i++) {
		if (!number[label[i]])
			number[label[i]] = ++used;
		label[i] = (uint8_t)(number[label[i]] - 1);
	}
	return used;
}

size_t
count_switches(const uint8_t *label, size_t count)
{
	size_t switches = 0;

	for (size_t i = 1; i < count; i++)
		switches += label[i] != label[i - 1];
	return switches;
}

static double
sum_by_label(const struct share *matrix, size_t blocks, const uint8_t *label, size_t count,
             struct share *restrict reach, struct share *between)
{
	double information = 0;

	memset(reach, 0, count * blocks * sizeof *reach);
	memset(between, 0, count * count * sizeof *between);
	for (size_t i = 0; i < blocks; i++) {
		struct share *row = reach + label[i] * blocks;

		for (size_t j = 0; j < blocks; j++)
			share_add(&row[j], matrix[i * blocks + j]);
	}
	for (size_t r = 0; r < count; r++) {
		struct share *row = between + r * count;

		for (size_t j = 0; j < blocks; j++)
			share_add(&row[label[j]], reach[r * blocks + j]);
		for (size_t s = 0; s < count; s++)
			information += share_gain(row[s]);
	}
	return information;
}

double
link_information(const struct share *matrix, size_t blocks, const uint8_t *label, size_t count,
                 struct share *between)
{
	struct share *reach = NEW(count * blocks, struct share);
	const double information = sum_by_label(matrix, blocks, label, count, reach, between);

	free(reach);
	return information;
}

/* Brings the rest of the fit up to date with its labels. */
static void
evaluate(const struct graph *graph, struct fit *fit)
{
	struct partition *p = &fit->partition;

	p->count = renumber(p->label, graph->blocks);
	p->switches = count_switches(p->label, graph->blocks);
	p->information =
	    sum_by_label(graph->all, graph->blocks, p->label, p->count, fit->reach, fit->between);
	fit->value = p->information - p->price * (double)p->switches;
}

/* Viterbi: the labels of highest total score, given as cells x count, less the switches' price. */
static void
best_path(const double *score, size_t cells, size_t count, double price, uint8_t *label)
{
	uint8_t *from = NEW(cells * count, uint8_t);
	double best[MAX_REGIMES] = {0};

	for (size_t i = 0; i < cells; i++) {
		const size_t leader = largest(best, count);
		const double switched = best[leader] - price;

		for (size_t r = 0; r < count; r++) {
			from[i * count + r] = (uint8_t)(best[r] >= switched ? r : leader);
			best[r] = MAX(best[r], switched) + score[i * count + r];
		}
	}
	for (size_t i = cells, r = largest(best, count); i--; r = from[i * count + r])
		label[i] = (uint8_t)r;
	free(from);
}

/* Gives each block the regime under which its links are likeliest, as Poisson counts. */
static void
relabel(const struct graph *graph, struct fit *fit)
{
	const size_t count = fit->partition.count, blocks = graph->blocks;
	double *score = NEW(blocks * count, double);

	for (size_t r = 0; r < count; r++)
		for (size_t s = 0; s < count; s++) {
			const double rate = share_rate(fit->between[r * count + s]),
			             log_rate = logf((float)rate);
			const struct share *reach = fit->reach + s * blocks;

			for (size_t i = 0; i < blocks; i++)
				score[i * count + r] +=
				    2 * (reach[i].seen * log_rate - reach[i].chance * rate);
		}
	best_path(score, blocks, count, fit->partition.price, fit->partition.label);
	free(score);
}

/* Classification EM, for as long as it gains and keeps enough regimes. */
static void
refine(const struct graph *graph, struct fit *fit, size_t fewest)
{
	evaluate(graph, fit);
	for (size_t round = 0; round < MAX_ROUNDS; round++) {
		const struct fit before = *fit;

		relabel(graph, fit);
		if (!memcmp(fit->partition.label, before.partition.label, graph->blocks))
			return;
		evaluate(graph, fit);
		if (fit->value <= before.value || fit->partition.count < fewest) {
			*fit = before;
			evaluate(graph, fit);
			return;
		}
	}
}

/* The change in information if regimes a and b became one; gain[] is that of each pair now. */
static double
merge_gain(const struct share *between, const double *gain, size_t count, size_t a, size_t b)
{
	const struct share *of_a = between + a * count, *of_b = between + b * count;
	double change =
	    share_gain(share_sum(share_sum(of_a[a], of_a[b]), share_sum(of_b[a], of_b[b]))) -
	    gain[a * count + a] - gain[b * count + b] - 2 * gain[a * count + b];

	for (size_t s = 0; s < count; s++)
		if (s != a && s != b)
			change += 2 * (share_gain(share_sum(of_a[s], of_b[s])) -
			               gain[a * count + s] - gain[b * count + s]);
	return change;
}

static void
merge_cheapest(const struct graph *graph, struct fit *fit)
{
	struct partition *p = &fit->partition;
	const size_t count = p->count;
	double *gain = NEW(count * count, double), *change = NEW(count * count, double);

	for (size_t i = 0; i < count * count; i++)
		gain[i] = share_gain(fit->between[i]);
	for (size_t a = 0; a < count; a++)
		for (size_t b = 0; b < count; b++)
			change[a * count + b] =
			    b < a ? merge_gain(fit->between, gain, count, a, b) : -INFINITY;
	for (size_t i = 1; i < graph->blocks; i++)
		change[MAX(p->label[i - 1], p->label[i]) * count +
		       MIN(p->label[i - 1], p->label[i])] += p->price;
	const size_t pair = largest(change, count * count);

	for (size_t i = 0; count > 1 && i < graph->blocks; i++)
		if (p->label[i] == pair / count)
			p->label[i] = (uint8_t)(pair % count);
	FREE(gain, change);
}

size_t
agglomerate(const struct graph *graph, double price, size_t fewest, struct partition *found)
{
	const size_t first = MIN(MIN(MAX(FIRST_COUNT, 2 * fewest), MAX_REGIMES), graph->blocks);
	struct fit fit = {.partition.price = price,
	                  .reach = NEW(first * graph->blocks, struct share),
	                  .between = NEW(first * first, struct share)};
	size_t count = 0;

	for (size_t i = 0; i < graph->blocks; i++)
		fit.partition.label[i] = (uint8_t)(i * first / graph->blocks);
	for (;;) {
		refine(graph, &fit, fewest);
		found[count++] = fit.partition;
		if (fit.partition.count <= fewest)
			break;
		merge_cheapest(graph, &fit);
	}
	FREE(fit.reach, fit.between);
	return count;
}

/*
 * Each link votes at both ends, by log P(the other end's regime | this end's).  A cell keeps to
 * the regimes of its own block and the next on either side, so no visit is invented.
 */
void
label_rows(const struct graph *graph, const struct partition *partition, uint8_t *label)
{
	const size_t count = partition->count, blocks = graph->blocks, rows = graph->rows;
	const size_t cells = MIN(rows, FINE_CELLS);
	struct share *between = NEW(count * count, struct share);
	double *vote = NEW(count * count, double), *score = NEW(cells * count, double);
	uint8_t fine[FINE_CELLS];

	link_information(graph->all, blocks, partition->label, count, between);
	for (size_t s = 0; s < count; s++)
		for (size_t r = 0; r < count; r++)
			vote[s * count + r] = log(share_rate(between[r * count + s]));
	for (size_t l = 0; l < graph->links; l++) {
		const struct link link = graph->link[l];
		const size_t ends[2] = {link.from, link.to};

		for (size_t e = 0; e < 2; e++) {
			const double *votes =
			    vote + partition->label[ends[1 - e] * blocks / rows] * count;

			for (size_t r = 0; r < count; r++)
				score[ends[e] * cells / rows * count + r] += link.weight * votes[r];
		}
	}
	for (size_t i = 0; i < cells; i++) {
		const size_t block = i * blocks / cells;

		for (size_t r = 0; r < count; r++)
			if (r != partition->label[block] &&
			    r != partition->label[block - (block > 0)] &&
			    r != partition->label[MIN(block + 1, blocks - 1)])
				score[i * count + r] = -INFINITY;
	}
	best_path(score, cells, count, partition->price, fine);
	const bool whole = renumber(fine, cells) == count;

	for (size_t t = 0; t < rows; t++)
		label[t] = whole ? fine[t * cells / rows] : partition->label[t * blocks / rows];
	FREE(between, vote, score);
}
