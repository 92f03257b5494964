/* What a row says of the rows to come, and of its own missing values. */
#include "predict/private.h"

enum {
	AHEAD_PATHS = 32,     /* simulated for each row, where neurons look back */
	MOST_SIMULATED = 256, /* steps; further on, the last rows no longer matter */
};

/* Adds a component to a mixture's running mean and variance, which no offset can spoil. */
static void
mix(double *mean, double *variance, double share, double its_mean, double its_variance)
{
	const double off = its_mean - *mean;

	*mean += share * off;
	*variance =
	    (1 - share) * *variance + (1 - share) * share * off * off + share * its_variance;
}

/* The most probable neuron of the most probable state; and the least margin by which it is that. */
static size_t
choose_neuron(const struct model *m, const double *neurons, double *scratch, double *lead)
{
	const double *states = sum_by_state(m, neurons, scratch);
	const size_t state = largest(states, m->states.count);
	size_t best = m->states.owner ? SIZE_MAX : state;

	for (size_t i = 0; m->states.owner && i < m->n; i++)
		if (m->states.owner[i] == state && (best == SIZE_MAX || neurons[i] > neurons[best]))
			best = i;
	for (size_t i = 0; lead && i < m->n; i++) {
		const size_t other = model_owner(m, i);
		const double gap = i == best        ? 1
		                   : other == state ? neurons[best] - neurons[i]
		                                    : states[state] - states[other];

		*lead = i ? MIN(*lead, gap) : gap;
	}
	return best;
}

static void
tabulate(struct outlook *o, size_t k, const double *row, double *scratch)
{
	const struct model *m = o->filter->model;
	double sum = 0;

	o->next[k] = choose_neuron(m, row, scratch, &o->lead[k]);
	for (size_t i = 0; i < m->n; i++) {
		sum += row[i];
		for (size_t j = 0; row[i] > 0 && j < m->d; j++)
			mix(&o->mean[k * m->d + j], &o->variance[k * m->d + j], row[i] / sum,
			    m->emission.W[i * m->d + j], pow(m->emission.noise[i * m->d + j], 2));
	}
}

struct outlook
outlook_new(const struct filter *f, size_t steps, bool tables)
{
	const struct model *m = f->model;
	struct outlook o = {f,
	                    steps,
	                    m->emission.taps && steps <= MOST_SIMULATED,
	                    steps > 1 ? matrix_power(m->chain.A, m->n, steps)
	                    : steps   ? m->chain.A
	                              : NULL,
	                    NEW(m->n, size_t),
	                    NEW(m->n, double),
	                    NEW(m->n * m->d, double),
	                    NEW(m->n * m->d, double)};
	double *row = NEW(2 * m->n, double);

	for (size_t k = 0; tables && !o.simulated && k < m->n; k++) {
		posterior_carry(&(struct posterior){.neuron = k}, o.moves, m->n, row);
		tabulate(&o, k, row, row + m->n);
	}
	free(row);
	return o;
}

void
outlook_free(struct outlook *o)
{
	FREE(o->steps > 1 ? o->moves : NULL, o->next, o->lead, o->mean, o->variance);
}

struct workspace *
workspace_new(const struct outlook *o)
{
	const struct model *m = o->filter->model;
	const size_t n = m->n, d = m->d;
	struct workspace *w =
	    allocate(1, sizeof *w + (2 * n + 4 * d + model_width(m)) * sizeof(double));

	w->mean = w->neurons + 2 * n;
	w->variance = w->mean + d;
	w->baseline = w->variance + d;
	w->row = w->baseline + 2 * d;
	return w;
}

void
workspace_free(struct workspace *w)
{
	if (w->forecaster)
		forecast_free(w->forecaster);
	free(w);
}

static struct forecaster *
forecaster_of(const struct outlook *o, struct workspace *w)
{
	if (!w->forecaster)
		w->forecaster =
		    forecast_new(o->filter->model, o->filter->hmm, o->steps > 1 ? AHEAD_PATHS : 1);
	return w->forecaster;
}

/* Runs neurons that look back on from the row, once for all the fields of its line. */
static const struct forecaster *
simulated(const struct outlook *o, struct result *r, struct workspace *w)
{
	if (r->forecast)
		return r->forecast;
	posterior_carry(&r->posterior, NULL, o->filter->model->n, w->neurons);
	forecast_start(forecaster_of(o, w), filter_past(o->filter, r->row), w->neurons, 0);
	for (size_t step = 0; step < o->steps; step++)
		forecast_step(w->forecaster);
	return r->forecast = w->forecaster;
}

const double *
outlook_probabilities(const struct outlook *o, struct result *r, struct workspace *w)
{
	if (o->simulated)
		return simulated(o, r, w)->probability;
	posterior_carry(&r->posterior, o->moves, o->filter->model->n, w->neurons);
	return w->neurons;
}

size_t
outlook_neuron(const struct outlook *o, struct result *r, struct workspace *w)
{
	const struct model *m = o->filter->model;
	const struct posterior *p = &r->posterior;
	double top = 0;

	for (size_t a = 0; a < p->nodes; a++)
		top = p->quad[a] == p->neuron / LANES ? p->weight[a][p->neuron % LANES] : top;
	/* The other neurons together may be too improbable to change the answer. */
	if (!o->simulated && (!p->nodes || top * o->lead[p->neuron] > p->mass - top))
		return o->next[p->neuron];
	return choose_neuron(m, outlook_probabilities(o, r, w), w->neurons + m->n, NULL);
}

void
outlook_baseline(const struct outlook *o, const struct result *r, size_t steps, struct workspace *w)
{
	const struct filter *f = o->filter;
	const size_t d = f->model->d;

	memset(w->baseline, 0, 2 * d * sizeof *w->baseline);
	if (r->row == NO_ROW || !f->model->baseline.terms)
		return;
	if (r->later + steps)
		tracker_forecast(f->tracker, filter_held(f, HELD_TERMS, r->row),
		                 (r->later + steps) * f->model->lag, w->baseline, w->baseline + d);
	else
		memcpy(w->baseline, filter_held(f, HELD_BASELINE, r->row), d * sizeof *w->baseline);
}

/* From a row as the neurons see it, back to the data's terms. */
static void
restore(const struct outlook *o, const struct result *r, size_t steps, struct workspace *w)
{
	const struct model *m = o->filter->model;

	if (!o->filter->tracker)
		return;
	outlook_baseline(o, r, steps, w);
	for (size_t j = 0; j < m->d; j++) {
		w->mean[j] = angle_shown(m, j, w->mean[j] + w->baseline[j]);
		w->variance[j] += w->baseline[m->d + j];
	}
}

void
outlook_moments(const struct outlook *o, struct result *r, struct workspace *w)
{
	const size_t d = o->filter->model->d;
	double probability, sum = 0;

	if (o->simulated) {
		memcpy(w->mean, simulated(o, r, w)->mean, d * sizeof *w->mean);
		memcpy(w->variance, simulated(o, r, w)->variance, d * sizeof *w->variance);
	} else {
		memset(w->mean, 0, 2 * d * sizeof *w->mean);
		for (size_t at = 0, k; posterior_next(&r->posterior, &at, &k, &probability);) {
			const double share = probability / (sum += probability);

			for (size_t j = 0; j < d; j++)
				mix(&w->mean[j], &w->variance[j], share, o->mean[k * d + j],
				    o->variance[k * d + j]);
		}
	}
	restore(o, r, o->steps, w);
}

void
outlook_mode(const struct outlook *o, struct result *r, struct workspace *w)
{
	const struct model *m = o->filter->model;

	memcpy(w->mean,
	       o->simulated ? simulated(o, r, w)->mean
	                    : m->emission.W + outlook_neuron(o, r, w) * m->d,
	       m->d * sizeof *w->mean);
	restore(o, r, o->steps, w);
}

void
outlook_impute(const struct outlook *o, struct result *r, struct workspace *w)
{
	const struct model *m = o->filter->model;
	const size_t d = m->d, taps = m->emission.taps;

	posterior_carry(&r->posterior, NULL, m->n, w->neurons);
	if (o->filter->hmm->full) {
		const struct rows past = filter_past(o->filter, r->row);

		for (size_t k = 0; k <= taps; k++) {
			const size_t back = k < taps ? m->emission.tap[k] * m->lag : 0;

			for (size_t j = 0; j < d; j++)
				w->row[k * d + j] = back < past.count
				                        ? past.x[(past.count - 1 - back) * d + j]
				                        : NAN;
		}
		forecast_impute(forecaster_of(o, w), w->row, w->neurons);
		memcpy(w->mean, w->forecaster->mean, d * sizeof *w->mean);
		r->forecast = NULL;
	} else {
		memset(w->mean, 0, d * sizeof *w->mean);
		add_rows(w->mean, d, m->emission.W, d, w->neurons, m->n);
	}
	restore(o, r, 0, w);
}
