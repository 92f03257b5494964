/* --plot: gathers the recording and its states into sketches. */
#include "predict/private.h"

#define LEAST_UNIX_TIME 1e8
#define SLOW_DECAY                                                                                 \
	0.01 /* a term of the baseline that fades faster is noise, and no part of a level */

/* Symbols go commonest first.  Too many states share colours: the rarer ones if they have names,
 * else those with near numbers.
 */
static void
choose_colours(struct plot *p)
{
	const struct model *m = p->states;
	size_t *rarest = ranking(m->chain.visits, m->n);

	p->colours = MIN(m->n, COLOURS);
	p->colour = NEW(m->n, size_t);
	for (size_t i = 0; i < m->n; i++)
		if (m->emission.symbolic || (m->n > COLOURS && m->states.name))
			p->colour[rarest[m->n - 1 - i]] = MIN(i, COLOURS - 1);
		else
			p->colour[i] = i * p->colours / m->n;
	free(rarest);
}

/* Of too many columns, takes those in which the states differ most. */
static void
choose_columns(struct plot *p)
{
	const struct model *m = p->states;
	double *sameness = NEW(m->d, double);

	for (size_t j = 0; j < m->d; j++)
		for (size_t i = 0; i < m->n; i++)
			sameness[j] +=
			    m->chain.visits[i] *
			    log(fmax(m->emission.noise[i * m->d + j], m->scaling.floor[j]) /
			        m->scaling.scale[j]);
	size_t *order = ranking(sameness, m->d);
	for (size_t j = 0; j < m->d && !m->emission.symbolic; j++)
		for (size_t k = 0; k < MIN(m->d, MOST_COLUMNS); k++)
			if (order[k] == j)
				p->column[p->columns++] = j;
	if (m->d > MOST_COLUMNS)
		notice("plotting the %d columns of %zu that best tell the states apart",
		       MOST_COLUMNS, m->d);
	p->traces = p->columns + p->p->format.count;
	FREE(sameness, order);
}

static void
begin(void *context, const struct run *run)
{
	struct plot *p = context;
	double value;

	if (!run->batch.rows.count)
		fail("%s: no rows of data", reader_file(run->p->reader));
	/* A clock of plain numbers is in seconds under --dt too, but then starts small. */
	p->dates = run->batch.stamp && reader_columns(run->p->reader)->timing.seconds &&
	           (field_kind(run->batch.stamp[0], 0, &value) != FIELD_NUMBER ||
	            value != run->batch.time[0] || value > LEAST_UNIX_TIME);
	p->untimed = !run->batch.time;
}

/* The state's mean, on the hum and drift; or, where neurons look back, what the row before
 * foretold. */
static void
find_levels(struct plot *p, const struct filter *f, size_t t, double *level)
{
	const struct model *m = f->model;
	const bool forecast = m->emission.taps && p->by_row.count < FORECAST_ROWS &&
	                      !(f->best.step[t].mark & ROW_BREAK);

	if (forecast)
		outlook_moments(
		    &p->outlook,
		    &(struct result){.posterior.neuron = f->path[t - m->lag], .row = t - m->lag},
		    p->workspace);
	for (size_t k = 0; k < p->columns; k++) {
		const size_t j = p->column[k], terms = m->baseline.terms;

		level[k] = p->states->emission.W[model_owner(m, f->path[t]) * m->d + j];
		for (size_t i = 0; i < terms; i++)
			if (baseline_terms(m, j)[i].decay < SLOW_DECAY)
				level[k] += filter_held(f, HELD_TERMS, t)[2 * (j * terms + i)];
		level[k] = forecast           ? p->workspace->mean[j]
		           : m->emission.taps ? NAN
		           : f->tracker       ? angle_shown(m, j, level[k])
		                              : level[k];
	}
}

/* Such that the difference of any two is finite. */
static double
bounded(double value)
{
	return fabs(value) > 1e300 ? copysign(1e300, value) : value;
}

static void
add_row(struct plot *p, const struct run *run, size_t t)
{
	const struct result result = run_result(run, t);
	const struct note *note = run->notes + t;
	const size_t colour = p->colour[model_owner(run->filter->model, result.posterior.neuron)];
	const bool opens = run->filter->best.step[t].mark & ROW_OPENS;
	double y[MOST_TRACES], level[MOST_TRACES] = {0}, *row = run->memory;

	find_levels(p, run->filter, t, level);
	for (size_t k = 0; k < p->columns; k++)
		y[k] = bounded(result.x[p->column[k]]);
	y[p->columns] = run->consumer.needs & NEED_RARITY ? log10(result.rarity) : result.surprise;
	sketch_add(&p->by_row, (double)note->serial + 1, false, colour, y, level);

	p->untimed |= !run->keys && opens && note->time < p->latest;
	p->latest = isnan(note->time) ? p->latest : note->time;
	if (!p->untimed && !isnan(note->time))
		sketch_add(&p->by_time, bounded(note->time), opens && !run->keys, colour, y, level);

	p->keys = run->key != NO_KEY ? MAX(p->keys, (size_t)run->key + 1) : p->keys;
	if (run->key != NO_KEY && p->columns && p->keys * p->traces <= MOST_PANELS) {
		const double x = p->untimed ? (double)++row[0] : bounded(note->time);

		if (!p->by_key[run->key].bin)
			p->by_key[run->key] = sketch_new(p->colours, p->traces);
		if (!isnan(x))
			sketch_add(&p->by_key[run->key], x, opens, colour, y, level);
	}
}

static void
add_rows_to_plot(void *context, const struct run *run, size_t first, size_t end)
{
	for (size_t t = first; t < end; t++)
		add_row(context, run, t);
}

void
predict_plot(const struct prediction *prediction)
{
	const struct model *m = prediction->model[0];
	struct plot p = {.p = prediction,
	                 .lumped = m->states.owner ? model_lump(m) : NULL,

	                 .latest = -INFINITY};
	struct run *run =
	    run_new(prediction,
	            (struct consumer){.decoding = DECODE_VITERBI,
	                              .needs = format_needs(&prediction->format, m) | NEED_INPUT |
	                                       NEED_PAST | NEED_BASELINE | NEED_NOTES,
	                              .memory = sizeof(double),
	                              .context = &p,
	                              .begin = begin,
	                              .rows = add_rows_to_plot});

	p.states = p.lumped ? p.lumped : m;
	p.outlook = outlook_new(run->filter, 1, false);
	p.workspace = workspace_new(&p.outlook);
	choose_colours(&p);
	choose_columns(&p);
	p.by_row = sketch_new(p.colours, p.traces);
	p.by_time = sketch_new(p.colours, p.traces);
	run_through(run);
	workspace_free(p.workspace);
	outlook_free(&p.outlook);
	run_free(run);
	print_figure(&p);
	sketch_free(&p.by_row);
	sketch_free(&p.by_time);
	for (size_t k = 0; k < MOST_PANELS; k++)
		sketch_free(&p.by_key[k]);
	model_free(p.lumped);
	free(p.colour);
}
