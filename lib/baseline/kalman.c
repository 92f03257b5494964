/* The Kalman filter of a column's baseline: its gains, and the terms that make it fit best. */
#include <math.h>
#include <string.h>

#include "baseline/private.h"

enum { WIDEST = 2 * MOST_TERMS, DRIFT = 0, MEMORY = 1, HUM = 2 /* places among the terms */ };

/* Decays that keep each term to its kind. */
#define FASTEST_DRIFT 1e-3
#define LONGEST_MEMORY 1e-2
#define SHORTEST_MEMORY 0.9
#define WIDEST_LINE 1e-4

/* Multiplies each row of P by the poles, and transposes.  Done twice, that is F P F'. */
static void
propagate(const struct kalman *k, double from[WIDEST][WIDEST], double to[WIDEST][WIDEST])
{
	for (size_t a = 0; a < k->width; a++)
		for (size_t b = 0; b < k->width; b += 2) {
			to[b][a] = k->pole[b] * from[a][b] - k->pole[b + 1] * from[a][b + 1];
			to[b + 1][a] = k->pole[b + 1] * from[a][b] + k->pole[b] * from[a][b + 1];
		}
}

/* The Riccati recursion: S = H P H' + white, gain = P H' / S, P = F (P - gain S gain') F' + Q. */
struct kalman
kalman_new(const struct term *term, size_t count, double white)
{
	const size_t width = 2 * count;
	struct kalman k = {.width = width,
	                   .gain = reallocate(NULL, SETTLED * width, sizeof(double)),
	                   .variance = reallocate(NULL, SETTLED, sizeof(double))};
	double P[WIDEST][WIDEST] = {0}, half[WIDEST][WIDEST] = {0};

	for (size_t a = 0; a < width; a++) {
		const struct term t = term[a / 2];

		k.pole[a] = (1 - t.decay) * (a % 2 ? sin : cos)(2 * M_PI * t.frequency);
		P[a][a] = t.variance;
	}
	for (bool settled = false; k.ages < SETTLED && !settled; k.ages++) {
		double *gain = k.gain + k.ages * width;

		for (size_t a = 0; a < width; a++)
			gain[a] = kalman_baseline(&k, P[a]);
		const double S = k.variance[k.ages] = white + fmax(kalman_baseline(&k, gain), 0);
		for (size_t a = 0; a < width; a++)
			gain[a] /= S;
		for (size_t a = 0; a < width; a++)
			for (size_t b = 0; b < width; b++)
				P[a][b] -= gain[a] * S * gain[b];
		propagate(&k, P, half);
		propagate(&k, half, P);
		for (size_t a = 0; a < width; a++)
			P[a][a] +=
			    term[a / 2].variance * term[a / 2].decay * (2 - term[a / 2].decay);
		settled = k.ages > 16 && fabs(S - k.variance[k.ages / 2]) < 1e-4 * S;
	}
	return k;
}

void
kalman_free(struct kalman *k)
{
	FREE(k->gain, k->variance);
}

/* One column's parameters, and how well they fit. */
struct column {
	struct rows rows;
	size_t j, count;
	double white, least_white;
	struct term term[MOST_TERMS];
	double log_likelihood;
};

static double
log_likelihood(const struct column *c)
{
	struct term used[MOST_TERMS];
	size_t count = 0, age = 0;

	for (size_t i = 0; i < c->count; i++)
		if (c->term[i].variance > 0)
			used[count++] = c->term[i];

	struct kalman k = kalman_new(used, count, c->white);
	double z[WIDEST] = {0}, squares = 0, logs = 0, product = 1;
	for (size_t t = 0; t < c->rows.count; t++) {
		if (c->rows.mark[t] & ROW_BREAK) {
			memset(z, 0, sizeof z);
			age = 0;
		}
		const double e = c->rows.x[t * c->rows.d + c->j] - kalman_baseline(&k, z);
		const double S = k.variance[MIN(age, k.ages - 1)], square = e * e / S;

		kalman_step(&k, age, z, square < OUTLYING * OUTLYING ? e : 0, z);
		if (isnan(e))
			continue;
		age++;
		squares += MIN(square, OUTLYING * OUTLYING);
		product *= S;
		if (product > 1e50 || product < 1e-50) { /* logs are slow */
			logs += log(product);
			product = 1;
		}
	}
	kalman_free(&k);
	return -(squares + logs + log(product)) / 2;
}

/* Keeps a change if it loses less than `allowed`. */
static bool
try_change(struct column *c, struct column changed, double allowed)
{
	if (changed.white < c->least_white)
		return false;
	changed.log_likelihood = log_likelihood(&changed);
	if (!(changed.log_likelihood > c->log_likelihood - allowed))
		return false;
	*c = changed;
	return true;
}

enum parameter { WHITE, DRIFT_DECAY, MEMORY_SHARE, MEMORY_DECAY, HUM_DECAY, PARAMETERS };

static struct column
scaled(struct column c, enum parameter parameter, double factor)
{
	struct term *drift = &c.term[DRIFT], *memory = &c.term[MEMORY];
	const double noise = c.white + memory->variance, odds = factor * memory->variance / c.white;

	switch (parameter) {
	case WHITE:
		c.white *= sqrt(factor);
		memory->variance *= sqrt(factor);
		break;
	case DRIFT_DECAY:
		drift->decay = fmin(drift->decay * factor * factor, FASTEST_DRIFT);
		break;
	case MEMORY_SHARE:
		c.white = noise / (1 + fmin(odds, 1e4));
		memory->variance = noise - c.white;
		break;
	case MEMORY_DECAY:
		memory->decay = fmin(fmax(memory->decay * factor, LONGEST_MEMORY), SHORTEST_MEMORY);
		break;
	default:
		for (size_t i = HUM; i < c.count; i++)
			c.term[i].decay = fmin(c.term[i].decay * factor * factor, WIDEST_LINE);
	}
	return c;
}

/* Coordinate ascent in the logs of the parameters, by ever smaller factors. */
static void
maximise(struct column *c, double factor, int rounds)
{
	const double worthwhile = 1 + 1e-4 * (double)c->rows.count;
	const enum parameter end = c->count > HUM ? PARAMETERS : HUM_DECAY;

	for (c->log_likelihood = log_likelihood(c); rounds--; factor = sqrt(factor))
		for (enum parameter p = 0; p < end; p++) {
			const bool rises = try_change(c, scaled(*c, p, factor), -worthwhile);

			while (
			    try_change(c, scaled(*c, p, rises ? factor : 1 / factor), -worthwhile))
				continue;
		}
}

/* Leaves out each term that gains less than its BIC penalty and a little for each row. */
static void
prune_terms(struct column *c)
{
	const double penalty = log((double)c->rows.count) + 1e-3 * (double)c->rows.count;

	for (size_t i = 0; i < c->count; i++) {
		struct column without = *c;

		without.term[i].variance = 0;
		if (i == MEMORY)
			without.white += c->term[i].variance;
		if (i == DRIFT) /* the memory may stand in for it */
			maximise(&without, 2, 3);
		try_change(c, without, penalty);
	}
}

/* From the median absolute difference, which neither the baseline nor a few outliers set. */
static double
white_variance(struct rows rows, size_t j, double floor)
{
	enum { ENOUGH = 512 };
	double gaps[ENOUGH];
	size_t count = 0;

	for (size_t t = 1; t < rows.count && count < ENOUGH; t++) {
		gaps[count] = fabs(rows.x[t * rows.d + j] - rows.x[(t - 1) * rows.d + j]);
		count += isnan(gaps[count]) ? 0 : 1;
	}
	sort(gaps, count);
	return pow(fmax(count ? gaps[count / 2] / 0.954 : 0, floor), 2);
}

double
baseline_memory(const struct model *m, size_t j)
{
	for (const struct term *term = baseline_terms(m, j); term < baseline_terms(m, j + 1);
	     term++)
		if (term->decay >= LONGEST_MEMORY)
			return term->variance;
	return 0;
}

bool
baseline_hums(const struct model *m)
{
	return m->baseline.terms && baseline_terms(m, 0)[m->baseline.terms - 1].frequency > 0;
}

void
baseline_raise_floors(const struct model *m, struct model *other)
{
	for (size_t j = 0; m->baseline.terms && j < m->d; j++)
		other->scaling.floor[j] = fmax(other->scaling.floor[j],
		                               sqrt(m->baseline.white[j] + baseline_memory(m, j)));
}

struct job {
	struct column *column;
	bool prune;
};

static void
fit_column(void *context, size_t j)
{
	const struct job *job = context;

	maximise(&job->column[j], 4, job->prune ? 4 : 2);
	if (job->prune)
		prune_terms(&job->column[j]);
}

void
baseline_fit_terms(struct model *m, struct rows residuals, struct hum hum, const double *drift,
                   bool prune)
{
	const size_t d = m->d, count = HUM + hum.lines;
	struct job job = {NEW(d, struct column), prune};
	struct rows copy = {residuals.count, d, COPY(residuals.x, residuals.count * d),
	                    residuals.mark};
	double *line = NEW(d * MOST_LINES, double);

	hum_remove(hum, copy, line);
	for (size_t j = 0; j < d; j++) {
		/* Beside far less noise, the Riccati recursion would lose its digits. */
		const double least = fmax(m->scaling.floor[j], 1e-4 * m->scaling.scale[j]);
		const double white = white_variance(copy, j, least), slow = fmax(drift[j], white);
		struct column *c = &job.column[j];

		*c = (struct column){
		    residuals,     j,
		    count,         white,
		    least * least, .term = {{1e-4 * white / slow, 0, slow}, {0.25, 0, white / 2}}};
		for (size_t i = 0; i < hum.lines; i++)
			c->term[HUM + i] =
			    (struct term){1e-5, hum.frequency[i], line[j * MOST_LINES + i]};
	}
	parallel(d, fit_column, &job);

	struct baseline *b = &m->baseline;
	RESIZE(b->white, d);
	RESIZE(b->term, d * count * TERM_NUMBERS);
	b->terms = 0;
	size_t kept[MOST_TERMS];
	for (size_t i = 0; i < count; i++) {
		bool used = false;

		for (size_t j = 0; j < d; j++)
			used |= job.column[j].term[i].variance > 0;
		if (used)
			kept[b->terms++] = i;
	}
	for (size_t j = 0; j < d; j++) {
		b->white[j] = job.column[j].white;
		for (size_t i = 0; i < b->terms; i++)
			baseline_terms(m, j)[i] = job.column[j].term[kept[i]];
	}
	FREE(job.column, copy.x, line);
}
