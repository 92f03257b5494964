/* Chooses the earlier rows that neurons look back at, by stepwise regression. */
#include "lookback/private.h"

#define TAP_PRICE 3.0  /* nats for a parameter: about that of BIC, as many are tried */
#define TAP_GAIN 0.001 /* nats for each value of each row: less is not worth another tap's time */
#define SEASON_GAIN 0.005 /* the same, for a long season */
#define MOST_TAPS 12      /* besides a long season */

enum {
	TRIAL_WIDTH = 96,     /* values in an extended row, unless one tap takes more */
	NEAR_REACH = 49,      /* steps: a season farther back is a long one */
	SEASON_VALUES = 8192, /* that the search for a season reads */
};

static const size_t near[] = {1, 2, 3, 4, 5, 6, 7, 8},
                    far[] = {10, 12, 14, 16, 20, 24, 28, 32, 40, 48};

/* Sets r[k] to the autocorrelation, unscaled, of the changes from row to row. */
static void
correlate_changes(const struct model *blank, struct rows rows, double *r, size_t reach)
{
	const size_t count = MIN(rows.count, MAX(SEASON_VALUES / rows.d, 4 * reach));
	double *change = NEW(count + reach, double);

	for (size_t j = 0; j < rows.d; j++) {
		for (size_t t = 1; t < count; t++) {
			const double step =
			    (rows.x[t * rows.d + j] - rows.x[(t - 1) * rows.d + j]) /
			    blank->scaling.scale[j];

			change[t] = fabs(step) < 4 && !(rows.mark[t] & ROW_BREAK)
			                ? step
			                : 0; /* no spikes or gaps */
		}
		add_rows(r, reach + 1, change, 1, change, count);
	}
	free(change);
}

/*
 * The taps worth trying, which reach back at most a quarter of a sequence: the nearest rows, then a
 * season such as a day and a longer one such as a week, then the others, while there is room.
 */
static size_t
list_candidates(const struct model *blank, struct labelled sample, size_t *tap)
{
	const struct rows rows = sample.rows;
	const size_t room = 2 * rows.d > MOST_WIDTH ? 0 : MAX(TRIAL_WIDTH / rows.d, 2) - 1;
	size_t wanted[MAX_TAPS], count = COUNT(near), sequences = 0, switches = 0, taps = 0;
	bool taken[MAX_REACH + 1] = {0};

	for (size_t t = 0; t < rows.count; t++) {
		sequences += !t || rows.mark[t] & ROW_BREAK;
		switches += t && sample.states && sample.states[t] != sample.states[t - 1];
	}
	const size_t reach = MIN(rows.count / MAX(4 * sequences, 1) + 1, MAX_REACH);
	memcpy(wanted, near, sizeof near);
	/*
	 * With several states, a season ago is too often in another, unless they all recur within
	 * it.
	 */
	const size_t stay = sample.count > 1 ? rows.count / (switches + 1) : 0;
	const size_t ends[] = {MAX(COUNT(near) + 1, stay), MAX(NEAR_REACH + 1, stay), reach};
	if (room > count && ends[1] < reach) {
		double *r = NEW(reach + 1, double);

		correlate_changes(blank, rows, r, reach);
		for (size_t i = ends[0] == ends[1]; i < 2; i++, count += 2) {
			wanted[count] = ends[i] + largest(r + ends[i], ends[i + 1] - ends[i]);
			wanted[count + 1] = wanted[count] + 1;
		}
		free(r);
	}
	memcpy(wanted + count, far, sizeof far);
	for (size_t k = 0; k < count + COUNT(far) && taps < room; k++)
		if (wanted[k] <= reach && !taken[wanted[k]]) {
			taken[wanted[k]] = true;
			taps++;
		}
	for (size_t back = 1, k = 0; k < taps; back++)
		if (taken[back])
			tap[k++] = back;
	return taps;
}

/* The score of one neuron if it had only the chosen taps, from its covariance with them all. */
static double
score_with(const struct model *m, const double *covariance, const bool *chosen)
{
	const size_t d = m->d, width = model_width(m);
	const double rows = m->chain.visits[0];
	size_t kept[MOST_WIDTH], size = 0;

	for (size_t a = 0; a < width; a++)
		if (a >= model_inputs(m) || chosen[a / d])
			kept[size++] = a;
	double *root = NEW(size * size, double),
	       score = -TAP_PRICE * regression_parameters(d, (double)(size - d), rows);
	for (size_t a = 0; a < size; a++)
		for (size_t b = 0; b <= a; b++)
			root[a * size + b] = covariance[kept[a] * width + kept[b]];
	cholesky(root, size);
	for (size_t a = size - d; a < size; a++)
		score -= rows * log(fmax(root[a * size + a], m->scaling.floor[a % d]));
	free(root);
	return score;
}

/* Forward selection among the taps of a trial. */
struct selection {
	const struct part *part;
	size_t count;
	double **covariance;
	bool chosen[MAX_TAPS];
};

static double
score_all(const struct selection *s)
{
	double score = 0;

	for (size_t i = 0; i < s->count; i++)
		score += score_with(s->part[i].model, s->covariance[i], s->chosen);
	return score;
}

/* Adds the best tap from `nearest` to `farthest` steps back, if it gains more than `least`. */
static bool
add_tap(struct selection *s, size_t nearest, size_t farthest, double least)
{
	const struct emission *all = &s->part->model->emission;
	double best = score_all(s) + least;
	size_t pick = MAX_TAPS;

	for (size_t k = 0; k < all->taps; k++) {
		if (s->chosen[k] || all->tap[k] < nearest || all->tap[k] > farthest)
			continue;
		s->chosen[k] = true;
		const double score = score_all(s);
		s->chosen[k] = false;
		pick = score > best ? k : pick;
		best = fmax(score, best);
	}
	return pick < MAX_TAPS && (s->chosen[pick] = true);
}

size_t
choose_taps(const struct model *blank, struct labelled sample, size_t *tap)
{
	const size_t candidates = list_candidates(blank, sample, tap);
	size_t taps = 0;

	if (!candidates)
		return 0;
	struct part *part = parts_new(blank, tap, candidates, sample, true);
	struct selection s = {part, sample.count, NEW(sample.count, double *), {0}};
	double values = 0;

	for (size_t i = 0; i < sample.count; i++) {
		s.covariance[i] = model_extended_covariance(part[i].model);
		values += (double)(part[i].rows->rows * blank->d);
	}
	/*
	 * A season comes last, so that the model still does well on rows that have none behind
	 * them.
	 */
	for (size_t k = 0; k < MOST_TAPS && add_tap(&s, 1, NEAR_REACH, TAP_GAIN * values);)
		k++;
	while (add_tap(&s, NEAR_REACH + 1, MAX_REACH, SEASON_GAIN * values))
		continue;
	for (size_t k = 0; k < candidates; k++)
		if (s.chosen[k])
			tap[taps++] = tap[k];
	for (size_t i = 0; i < sample.count; i++)
		free(s.covariance[i]);
	free(s.covariance);
	parts_free(part, sample.count);
	return taps;
}
