/*
 * How surprising ordinary rows are: a table of the quantiles of their surprise, and each column's
 * extremes.  Both can be pooled, as the other statistics are.
 */
#include "model/model.h"

#define LEVEL_STEP (M_LN2 / 2) /* in log rarity, from one quantile to the next */
/* nats of surprise for each e-fold of rarity, so that ties are not cliffs */
#define LEAST_SLOPE 0.02
#define TAIL_SLOPE 1.0    /* the least beyond the rows seen: that of a model which is right */
#define MOST_SURPRISE 1e9 /* nats, in a table: beyond it, rounding would swallow the steps */
#define ALARM 1000.0      /* the rarity of a run that is half as long again as any seen, plus ... */
#define RUN_GRACE 10.0    /* ... this many rows */

#define RANGE_GRACE 0.25 /* and of a value that is this share of the range beyond it */

enum {
	TAIL_ROWS = 8,         /* from fewer rows than this, a quantile is extrapolated instead */
	TOP_ROWS = 32,         /* the most surprising */
	EPISODE_ROWS = 8,      /* of those, close together: by chance it is rarely half as many */
	MOST_EPISODES = 2,     /* more are ordinary for these data */
	LONGEST_EPISODE = 128, /* rows */
	SHORT_RUN = 4,         /* rows: a run no longer than this is always ordinary */
};

/* Moves the numbers to the front, and returns how many there are. */
static size_t
compact(double *surprise, size_t rows)
{
	size_t count = 0;

	for (size_t t = 0; t < rows; t++)
		if (!isnan(surprise[t]))
			surprise[count++] = MIN(surprise[t], MOST_SURPRISE);
	return count;
}

/*
 * Leaves out the worst short stretch, if it has more of the most surprising rows than chance
 * allows: a fault among the training rows should not hide the next one.
 */
static size_t
drop_episode(double *surprise, size_t count)
{
	const size_t length = MIN(count / TOP_ROWS, LONGEST_EPISODE);
	size_t most = 0, end = 0;

	if (length < EPISODE_ROWS)
		return count;
	double *sorted = COPY(surprise, count);
	partition(sorted, count, count - TOP_ROWS - 1);
	const double high = sorted[count - TOP_ROWS - 1];
	for (size_t t = 0, held = 0; t < count; t++) {
		held += surprise[t] > high;
		held -= t >= length && surprise[t - length] > high;
		end = held > most ? MAX(t + 1, length) : end;
		most = MAX(most, held);
	}
	free(sorted);
	if (most < EPISODE_ROWS)
		return count;
	memmove(surprise + end - length, surprise + end, (count - end) * sizeof *surprise);
	return count - length;
}

size_t
rarity_fit(double *quantile, double *surprise, size_t rows)
{
	size_t count = compact(surprise, rows);

	for (int i = 0; i < MOST_EPISODES; i++)
		count = drop_episode(surprise, count);
	for (size_t k = 0; !count && k < QUANTILES; k++)
		quantile[k] = MOST_SURPRISE + (double)k;

	double slope = TAIL_SLOPE;
	const size_t tail = MIN(TAIL_ROWS, count / 2);
	size_t left = count;

	for (size_t k = 0; count && k < QUANTILES; k++) {
		const double above = (double)count * exp(-LEVEL_STEP * (double)k);

		/* An exponential tail, by the excess of the last rows. */
		if (k && above < (double)tail + 1) {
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
	return count;
}

double
rarity_of_surprise(const double *quantile, double surprise)
{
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

/* Extremes. */

/* An empty range is all zeros. */
static void
widen_range(struct extremes *e, double low, double high)
{
	const bool empty = e->low == 0 && e->high == 0;

	e->low = empty ? low : MIN(low, e->low);
	e->high = empty ? high : MAX(high, e->high);
}

static void
add_repeat(struct extremes *seen, double value, double rows)
{
	if (value != seen->value)
		seen->other = MAX(seen->other, MIN(rows, seen->repeated));
	if (rows > seen->repeated) {
		seen->repeated = rows;
		seen->value = value;
	}
}

static void
follow(struct streak *streak, double value, bool opens)
{
	const bool same =
	    !opens && (value == streak->value || (isnan(value) && isnan(streak->value)));

	*streak = (struct streak){value, same ? streak->rows + 1 : 1};
}

/* A quick look at every few rows, which finds nothing in most columns. */
static bool
may_have_runs(struct rows rows, size_t j)
{
	for (size_t t = SHORT_RUN; t < rows.count; t += SHORT_RUN)
		if (!islessgreater(rows.x[t * rows.d + j], rows.x[(t - SHORT_RUN) * rows.d + j]))
			return true;
	return false;
}

void
rarity_add_extremes(struct model *m, struct streak *streaks, struct rows rows)
{
	for (size_t j = 0; j < rows.d; j++) {
		struct extremes *seen = model_extremes(m, j);
		struct streak streak = streaks[j];

		if (!m->emission.taps && !may_have_runs(rows, j) && streak.rows < SHORT_RUN) {
			streaks[j] = (struct streak){0};
			continue;
		}
		for (size_t t = 0; t < rows.count; t++) {
			follow(&streak, rows.x[t * rows.d + j], rows.mark[t] & ROW_BREAK);
			if (isnan(streak.value))
				seen->missing = MAX(seen->missing, streak.rows);
			else if (streak.rows > MAX(seen->other, SHORT_RUN))
				add_repeat(seen, streak.value, streak.rows);
			if (m->emission.taps && !isnan(streak.value))
				widen_range(seen, streak.value, streak.value);
		}
		streaks[j] = streak;
	}
}

double
rarity_of_extremes(const struct model *m, struct streak *streaks, const double *x, bool opens)
{
	double worst = 0;

	for (size_t j = 0; j < m->d; j++) {
		const struct extremes *seen = model_extremes(m, j);
		const double longest = isnan(x[j])           ? seen->missing
		                       : x[j] == seen->value ? seen->repeated
		                                             : seen->other;
		const double usual = fmax(longest, SHORT_RUN);
		const double range = seen->high - seen->low;

		if (range > 0)
			worst = fmax(worst, log(ALARM) * fmax(seen->low - x[j], x[j] - seen->high) /
			                        (RANGE_GRACE * range));
		follow(&streaks[j], x[j], opens);
		if (streaks[j].rows > usual)
			worst = fmax(worst, log(ALARM) * (streaks[j].rows - usual) /
			                        (usual / 2 + RUN_GRACE));
	}
	return worst;
}

/* The quantiles of a mixture, by bisection.  `share` is that of the rows added. */
static void
mix_quantiles(double *quantile, const double *added, double share)
{
	double old[QUANTILES];

	memcpy(old, share < 1 ? quantile : added, sizeof old);
	for (size_t k = 0; k < QUANTILES; k++) {
		double low = fmin(old[k], added[k]), high = fmax(old[k], added[k]);

		for (int halvings = 0; k && low < high && halvings < 64; halvings++) {
			const double middle = low + (high - low) / 2;
			const double beyond = (1 - share) * exp(-rarity_of_surprise(old, middle)) +
			                      share * exp(-rarity_of_surprise(added, middle));

			*(beyond > exp(-LEVEL_STEP * (double)k) ? &low : &high) = middle;
		}
		quantile[k] = k ? fmax(low, quantile[k - 1] + LEAST_SLOPE * LEVEL_STEP) : low;
	}
}

void
rarity_pool(struct model *m, const struct model *more)
{
	m->rarity.rows += more->rarity.rows;
	for (size_t judge = 0; more->rarity.rows > 0 && judge < model_judges(m); judge++)
		mix_quantiles(m->rarity.quantile[judge], more->rarity.quantile[judge],
		              more->rarity.rows / m->rarity.rows);
	for (size_t j = 0; j < m->d; j++) {
		struct extremes *seen = model_extremes(m, j);
		const struct extremes *added = model_extremes(more, j);

		add_repeat(seen, added->value, added->repeated);
		seen->other = MAX(seen->other, added->other);
		seen->missing = MAX(seen->missing, added->missing);
		if (added->low < added->high)
			widen_range(seen, added->low, added->high);
	}
}
