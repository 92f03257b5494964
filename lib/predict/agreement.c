/* How well the states of the Viterbi path agree with a column of labels. */
#include "predict/private.h"

#define REACH 8.0 /* deviations of a count, beyond which it has no probability to speak of */

static void
count_rows(struct run *run, size_t first, size_t end)
{
	struct agreement *a = run->consumer.context;
	const struct model *m = run->filter->model;

	for (size_t t = first; t < end; t++) {
		if (isnan(run->notes[t].label))
			continue;
		const size_t known = a->labels, i = (size_t)run->notes[t].label;

		if (i >= MAX_STATES)
			fail("more than the limit of %d different labels", MAX_STATES);
		if (i >= known) {
			a->labels = i + 1;
			RESERVE(a->count, a->room, a->labels * a->states);
			memset(a->count + known * a->states, 0,
			       (a->labels - known) * a->states * sizeof *a->count);
		}
		a->count[i * a->states + model_owner(m, run->filter->path[t])]++;
	}
}

struct run *
agreement_run(const struct prediction *p, struct agreement *a)
{
	a->states = p->states->n;
	return run_new(
	    p, (struct consumer){DECODE_VITERBI, NEED_NOTES, .context = a, .rows = count_rows});
}

/* The rows whose label is the name of their state; NaN if no label names any state. */
static double
right_by_name(const struct agreement *a, char *const *names, const struct words *labels)
{
	double right = NAN;

	for (size_t k = 0; names && k < a->states; k++) {
		const size_t i = words_find(labels, names[k], strlen(names[k]));

		if (i < a->labels)
			right = fmax(right, 0) + a->count[i * a->states + k];
	}
	return right;
}

/* The rows that are right under the best one-to-one pairing of labels and states. */
static double
right_by_pairing(const struct agreement *a)
{
	const size_t n = MAX(a->labels, a->states);
	double *cost = NEW(n * n, double), right = 0;
	size_t *paired = NEW(n, size_t);

	for (size_t i = 0; i < a->labels; i++)
		for (size_t k = 0; k < a->states; k++)
			cost[i * n + k] = -a->count[i * a->states + k];
	assign(cost, n, paired);
	for (size_t i = 0; i < n; i++)
		right -= cost[i * n + paired[i]];
	FREE(cost, paired);
	return right;
}

double
agreement_accuracy(const struct agreement *a, const struct prediction *p)
{
	const double right = right_by_name(a, p->states->states.name, &p->labels);

	return (isnan(right) ? right_by_pairing(a) : right) /
	       total(a->count, a->labels * a->states);
}

static double
log_choose(double n, double k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

/* The mean of c log(n c / a b), where c is hypergeometric: the overlap of a and b rows out of n. */
static double
chance_information(double a, double b, double n)
{
	const double mean = a * b / n, reach = REACH * (sqrt(mean) + 1);
	const size_t least = (size_t)fmax(fmax(a + b - n, 1), mean - reach);
	const size_t most = (size_t)fmin(fmin(a, b), mean + reach);
	double sum = 0;

	for (size_t overlap = least; overlap <= most; overlap++) {
		const double c = (double)overlap;

		sum += c * log(c / mean) *
		       exp(log_choose(a, c) + log_choose(n - a, b - c) - log_choose(n, b));
	}
	return sum;
}

/* Adjusted mutual information (Vinh, Epps and Bailey, 2010): (I - E[I]) / (mean entropy - E[I]). */
double
agreement_ami(const struct agreement *a)
{
	double *of_label = NEW(a->labels, double), *of_state = NEW(a->states, double), chance = 0;

	for (size_t i = 0; i < a->labels * a->states; i++) {
		of_label[i / a->states] += a->count[i];
		of_state[i % a->states] += a->count[i];
	}
	const double rows = total(of_label, a->labels);
	const double entropies = entropy_of(of_label, a->labels) + entropy_of(of_state, a->states);
	const double information = entropies - entropy_of(a->count, a->labels * a->states);

	for (size_t i = 0; i < a->labels * a->states; i++)
		chance +=
		    chance_information(of_label[i / a->states], of_state[i % a->states], rows);
	FREE(of_label, of_state);
	return entropies / 2 - chance > 1e-9 ? (information - chance) / (entropies / 2 - chance)
	                                     : 1;
}
