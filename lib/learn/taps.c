/* Chooses the earlier rows that neurons look back at, by stepwise regression. */
#include "learn/private.h"

#define TAP_PRICE 1.5  /* nats for a parameter: between those of AIC and BIC, as many are tried */
#define TAP_GAIN 0.001 /* nats for each value of each row: less is not worth another tap's time */
#define MOST_TAPS 12

enum { SEASON_VALUES = 8192 }; /* that the search for a season reads */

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
	const size_t farthest = far[COUNT(far) - 1], room = MAX(MOST_WIDTH / rows.d, 1) - 1;
	size_t wanted[MAX_TAPS], count = COUNT(near), sequences = 0, switches = 0, taps = 0;
	bool taken[MAX_REACH + 1] = {0};

	for (size_t t = 0; t < rows.count; t++) {
		sequences += !t || rows.mark[t] & ROW_BREAK;
		switches += t && sample.states && sample.states[t] != sample.states[t - 1];
	}
	const size_t reach = MIN(rows.count / MAX(4 * sequences, 1) + 1, MAX_REACH);
	memcpy(wanted, near, sizeof near);
	/* With several states, a season ago is too often in another, unless they all recur within
	 * it. */
	const size_t stay = sample.count > 1 ? rows.count / (switches + 1) : 0;
	const size_t ends[] = {MAX(COUNT(near) + 1, stay), MAX(farthest + 2, stay), reach};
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
	return score - TAP_GAIN * rows * (double)size;
}

/* Forward selection among the parts' taps.  Returns how many it put in `tap`. */
static size_t
select_forward(const struct part *part, size_t count, size_t *tap)
{
	const struct emission *all = &part->model->emission;
	double **covariance = NEW(count, double *), best = -INFINITY;
	bool chosen[MAX_TAPS + 1] = {0};
	size_t taps = 0;

	for (size_t s = 0; s < count; s++)
		covariance[s] = model_extended_covariance(part[s].model);
	for (; taps < MOST_TAPS; taps++) {
		size_t pick = all->taps;

		for (size_t k = all->taps + 1; k--;) { /* the first try adds none */
			double score = 0;

			if (chosen[k])
				continue;
			chosen[k] = true;
			for (size_t s = 0; s < count; s++)
				score += score_with(part[s].model, covariance[s], chosen);
			chosen[k] = false;
			pick = score > best ? k : pick;
			best = fmax(score, best);
		}
		if (pick == all->taps)
			break;
		chosen[pick] = true;
	}
	for (size_t k = 0, at = 0; k < all->taps; k++)
		if (chosen[k])
			tap[at++] = all->tap[k];
	for (size_t s = 0; s < count; s++)
		free(covariance[s]);
	free(covariance);
	return taps;
}

size_t
choose_taps(const struct model *blank, struct labelled sample, size_t *tap)
{
	size_t taps = list_candidates(blank, sample, tap);

	if (!taps)
		return 0;
	struct part *part = parts_new(blank, tap, taps, sample, true);
	taps = select_forward(part, sample.count, tap);
	parts_free(part, sample.count);
	return taps;
}
