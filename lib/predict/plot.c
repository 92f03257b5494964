/* --plot: gathers the recording and its states into sketches. */
#include "predict/private.h"

#define LEAST_UNIX_TIME 1e8
#define SLOW_DECAY 0.01 /* a term of the baseline that fades faster is noise, not level */
#define APART 3.0       /* deviations between the states' levels, for those to be worth drawing */

/*
 * Symbols go commonest first.  Of too many states, the rarest named or neighbours share a colour.
 */
static void
choose_colours(struct plot *p)
{
	const struct model *m = p->p->states;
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

/* The range of the states' levels in a column, in units of their usual deviation. */
static double
separation_in(const struct model *m, size_t j)
{
	double low = INFINITY, high = -INFINITY, noise = 0;

	for (size_t i = 0; i < m->n; i++) {
		low = fmin(low, m->emission.W[i * m->d + j]);
		high = fmax(high, m->emission.W[i * m->d + j]);
		noise += m->chain.visits[i] * m->emission.noise[i * m->d + j];
	}
	return (high - low) / fmax(noise / total(m->chain.visits, m->n), m->scaling.floor[j]);
}

/* Of too many columns, takes those in which the states' levels differ most. */
static void
choose_columns(struct plot *p)
{
	const struct model *m = p->p->states;
	double *sameness = NEW(m->d, double);

	for (size_t j = 0; j < m->d; j++)
		sameness[j] = -separation_in(m, j);
	size_t *order = ranking(sameness, m->d);
	for (size_t j = 0; j < m->d && !m->emission.symbolic; j++)
		for (size_t k = 0; k < MIN(m->d, MOST_COLUMNS); k++)
			if (order[k] == j) {
				p->level[p->columns] =
				    m->n <= COLOURS &&
				    (-sameness[j] > APART || p->p->model[0]->baseline.terms);
				p->column[p->columns++] = j;
			}
	if (m->d > MOST_COLUMNS)
		notice("plotting the %d columns of %zu in which the states lie furthest apart",
		       MOST_COLUMNS, m->d);
	p->traces = p->columns + p->p->format.count;
	FREE(sameness, order);
}

/* A clock of plain numbers is in seconds under --dt too, but then starts small. */
static bool
is_date(const struct run *run, const struct note *note)
{
	double value;

	return note->stamp && reader_columns(run->p->reader)->timing.seconds &&
	       (!number_parse(run->text.bytes + note->text, note->stamp - 1, '.', &value) ||
	        value != note->time || value > LEAST_UNIX_TIME);
}

/* The state's mean on the hum and drift; or, where neurons look back, the row's forecast. */
static void
find_levels(const struct plot *p, const struct run *run, size_t t, double *level)
{
	const struct filter *f = run->filter;
	const struct model *m = f->model;
	const bool forecast = m->emission.taps && p->by_row.count < FORECAST_ROWS &&
	                      !(f->best.step[t].mark & ROW_BREAK);

	if (forecast)
		outlook_moments(
		    &run->printer.outlook,
		    &(struct result){.posterior.neuron = f->path[t - m->lag], .row = t - m->lag},
		    run->workspace);
	for (size_t k = 0; k < p->columns; k++) {
		const size_t j = p->column[k], terms = m->baseline.terms;

		level[k] = p->p->states->emission.W[model_owner(m, f->path[t]) * m->d + j];
		for (size_t i = 0; i < terms; i++)
			if (baseline_terms(m, j)[i].decay < SLOW_DECAY)
				level[k] += filter_held(f, HELD_TERMS, t)[2 * (j * terms + i)];
		level[k] = forecast           ? run->workspace->mean[j]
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

/* Where a row lies that has no clock, and so many before it. */
static double
place_of(const struct plot *p, double before)
{
	return p->dt > 0 ? before * p->dt : before + 1;
}

static void
add_row(struct plot *p, const struct run *run, size_t t)
{
	const struct result result = run_result(run, t);
	const struct note *note = run->notes + t;
	const size_t colour = p->colour[model_owner(run->filter->model, result.posterior.neuron)];
	const bool opens = run->filter->best.step[t].mark & ROW_OPENS;
	double y[MOST_TRACES], level[MOST_TRACES] = {0}, *row = run->memory;

	find_levels(p, run, t, level);
	for (size_t k = 0; k < p->columns; k++)
		y[k] = bounded(result.x[p->column[k]]);
	y[p->columns] = run->consumer.needs & NEED_RARITY ? log10(result.rarity) : result.surprise;
	if (!p->by_row.count && !note->stamp && reader_columns(run->p->reader)->timing.seconds)
		p->dt = reader_columns(run->p->reader)->timing.step;
	sketch_add(&p->by_row, place_of(p, (double)note->serial), false, colour, y, level);

	if (!p->by_time.count && !p->untimed)
		p->dates = is_date(run, note);
	p->untimed |= !run->keys && opens && p->by_time.count &&
	              note->time <= (p->by_time.origin + p->latest) / 2;
	p->latest = isnan(note->time) ? p->latest : note->time;
	if (!p->untimed && !isnan(note->time))
		sketch_add(&p->by_time, bounded(note->time), opens && !run->keys, colour, y, level);

	p->keys = run->key != NO_KEY ? MAX(p->keys, (size_t)run->key + 1) : p->keys;
	if (run->key != NO_KEY && p->columns && p->keys * p->traces <= MOST_PANELS) {
		const double x = !note->stamp ? place_of(p, row[0]++) : bounded(note->time);

		if (!p->by_key[run->key].bin)
			p->by_key[run->key] = sketch_new(p->colours, p->traces);
		if (!isnan(x))
			sketch_add(&p->by_key[run->key], x, opens, colour, y, level);
	}
}

static void
take_rows(struct run *run, size_t first, size_t end)
{
	for (size_t t = first; t < end; t++)
		add_row(run->consumer.context, run, t);
}

void
predict_plot(const struct prediction *prediction)
{
	const unsigned needs = NEED_INPUT | NEED_PAST | NEED_BASELINE | NEED_NOTES;
	struct plot p = {.p = prediction, .latest = -INFINITY};

	choose_colours(&p);
	choose_columns(&p);
	p.by_row = sketch_new(p.colours, p.traces);
	p.by_time = sketch_new(p.colours, p.traces);
	run_through(run_new(prediction, (struct consumer){DECODE_VITERBI, needs, sizeof(double),
	                                                  .context = &p, .rows = take_rows}));
	if (!p.by_row.count)
		fail("%s: no rows of data", reader_file(prediction->reader));
	print_figure(&p);
	sketch_free(&p.by_row);
	sketch_free(&p.by_time);
	for (size_t k = 0; k < MOST_PANELS; k++)
		sketch_free(&p.by_key[k]);
	free(p.colour);
}
