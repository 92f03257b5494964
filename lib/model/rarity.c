/*
 * How surprising ordinary rows are: a table of the quantiles of their surprise, and the longest
 * runs of missing and of repeated values.  Both can be pooled, as the other statistics are.
 */
#include "model/model.h"

#define LEVEL_STEP (M_LN2 / 2) /* in log rarity, from one quantile to the next */
#define LEAST_SLOPE                                                                                \
	0.02           /* nats of surprise for each e-fold of rarity, so that ties are not cliffs */
#define TAIL_SLOPE 1.0 /* the least beyond the rows seen: that of a model which is right */
#define ALARM 1000.0   /* the rarity of a run that is half as long again as any seen, plus ... */
#define RUN_GRACE 10.0 /* ... this many rows */

enum { TAIL_ROWS = 8 }; /* from fewer rows than this, a quantile is extrapolated instead */

void
rarity_fit(struct model *m, double *surprise, size_t count)
{
	double *quantile = m->rarity.quantile, slope = TAIL_SLOPE;
	const size_t tail = MIN(TAIL_ROWS, count / 2);
	size_t left = count;

	m->rarity.rows = (double)count;
	for (size_t k = 0; count && k < QUANTILES; k++) {
		const double above = (double)count * exp(-LEVEL_STEP * (double)k);

		if (k && above < (double)tail +
		                     1) { /* an exponential tail, by the excess of the last rows */
			sort(surprise, left);
			if (left > 2)
				slope = fmax(slope, (surprise[left / 2] - surprise[0]) / M_LN2);
			quantile[k] = quantile[k - 1] + slope * LEVEL_STEP;
			continue;
		}
		const size_t below = left - MAX((size_t)above, 1);
		partition(surprise, left, below);
		surprise += below;
		left -= below;
		quantile[k] =
		    k ? fmax(*surprise, quantile[k - 1] + LEAST_SLOPE * LEVEL_STEP) : *surprise;
	}
}

double
rarity_of_surprise(const struct rarity *r, double surprise)
{
	const double *quantile = r->quantile;
	size_t k = 1;

	while (k < QUANTILES - 1 && quantile[k] < surprise)
		k++;
	const double within = (surprise - quantile[k - 1]) / (quantile[k] - quantile[k - 1]);
	return fmax(LEVEL_STEP * ((double)k - 1 + within), 0);
}

double
rarity_shown(double log_rarity)
{
	const double last = LEVEL_STEP * (QUANTILES - 1);

	return log_rarity < last ? exp(log_rarity)
	                         : fmin(exp(last) * (1 + log_rarity - last), 1e300);
}

/* Runs. */

static void
add_repeat(struct longest *longest, double value, double rows)
{
	if (value != longest->value)
		longest->other = MAX(longest->other, MIN(rows, longest->repeated));
	if (rows > longest->repeated) {
		longest->repeated = rows;
		longest->value = value;
	}
}

static void
follow(struct streak *streak, double value, bool opens)
{
	const bool same =
	    !opens && (value == streak->value || (isnan(value) && isnan(streak->value)));

	*streak = (struct streak){value, same ? streak->rows + 1 : 1};
}

void
rarity_add_runs(struct model *m, struct streak *streaks, struct rows rows)
{
	for (size_t j = 0; j < rows.d; j++) {
		struct longest *longest = model_longest(m, j);
		struct streak streak = streaks[j];

		for (size_t t = 0; t < rows.count; t++) {
			follow(&streak, rows.x[t * rows.d + j], rows.mark[t] & ROW_BREAK);
			if (isnan(streak.value))
				longest->missing = MAX(longest->missing, streak.rows);
			else if (streak.rows > MAX(longest->other, 1))
				add_repeat(longest, streak.value, streak.rows);
		}
		streaks[j] = streak;
	}
}

double
rarity_of_runs(const struct model *m, struct streak *streaks, const double *x, bool opens)
{
	double worst = 0;

	for (size_t j = 0; j < m->d; j++) {
		const struct longest *longest = model_longest(m, j);
		const double usual =
		    isnan(x[j])
		        ? longest->missing
		        : MAX(x[j] == longest->value ? longest->repeated : longest->other, 1);

		follow(&streaks[j], x[j], opens);
		if (streaks[j].rows > usual)
			worst = fmax(worst, log(ALARM) * (streaks[j].rows - usual) /
			                        (usual / 2 + RUN_GRACE));
	}
	return worst;
}

/* The rows of a table that are at least this surprising. */
static double
rows_beyond(const struct rarity *r, double surprise)
{
	return r->rows * exp(-rarity_of_surprise(r, surprise));
}

void
rarity_pool(struct model *m, const struct model *more)
{
	const struct rarity a = m->rarity, *b = &more->rarity;

	m->rarity.rows += b->rows;
	for (size_t k = 0; b->rows > 0 && k < QUANTILES; k++) {
		const double beyond = m->rarity.rows * exp(-LEVEL_STEP * (double)k);
		double low = a.rows > 0 ? fmin(a.quantile[k], b->quantile[k]) : b->quantile[k];
		double high = a.rows > 0 ? fmax(a.quantile[k], b->quantile[k]) : low;

		for (int halvings = 0; k && low < high && halvings < 64; halvings++) {
			const double middle = low + (high - low) / 2;

			*(rows_beyond(&a, middle) + rows_beyond(b, middle) > beyond ? &low
			                                                            : &high) =
			    middle;
		}
		m->rarity.quantile[k] =
		    k ? fmax(low, m->rarity.quantile[k - 1] + LEAST_SLOPE * LEVEL_STEP) : low;
	}
	for (size_t j = 0; j < m->d; j++) {
		struct longest *longest = model_longest(m, j);
		const struct longest *added = model_longest(more, j);

		add_repeat(longest, added->value, added->repeated);
		longest->other = MAX(longest->other, added->other);
		longest->missing = MAX(longest->missing, added->missing);
	}
}
