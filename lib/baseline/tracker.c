/*
 * A switching Kalman filter, by per-survivor processing: the Viterbi algorithm over the levels, in
 * which the best path into each level carries its own estimate of the baseline.  So where a
 * sequence starts at an unknown offset, every reading of it is followed until the rows decide.
 */
#include <math.h>
#include <string.h>

#include "baseline/private.h"

enum {
	UNSURE = 1024,  /* rows at the start of a sequence, in which the beam is wide */
	PATIENCE = 256, /* rows that are missing, or over which outliers are counted */
};

#define BEAM 12.0 /* nats behind the best path at which another is dropped */
#define WIDE_BEAM 30.0
#define LOST 0.25 /* the share of outliers at which the offset is sought anew */

struct level {
	const double *mean, *variance; /* d */
	double log_norm[MOST_TRACKED], precision[MOST_TRACKED];
	double log_move[MOST_LEVELS];
};

struct tracker {
	const struct model *model;
	size_t d, levels, width; /* the last is of one column's terms */
	struct kalman kalman[MOST_TRACKED];
	struct level level[MOST_LEVELS + 1]; /* the last moves as a sequence opens */
};

/* A path: its log-likelihood less the best one's, its level and its terms. */
struct survivor {
	double score;
	size_t level;
	double z[];
};

/* Two sets of survivors follow, best first: that of the last row, and room for the next. */
struct sequence {
	size_t age, missing, alive, set;
	double outliers;
};

void
baseline_set_levels(struct model *m, const struct model *levels)
{
	const size_t n = m->baseline.levels = levels->n, d = m->d;
	const double rows = total(levels->chain.visits, n);

	RESIZE(m->baseline.level, n * baseline_level_width(m));
	for (size_t i = 0; i < n; i++) {
		double *row = m->baseline.level + i * baseline_level_width(m), *moves = row + 2 * d;

		for (size_t j = 0; j < d; j++) {
			row[j] = levels->emission.W[i * d + j];
			row[d + j] =
			    pow(fmax(levels->emission.noise[i * d + j], m->scaling.floor[j]), 2);
		}
		for (size_t k = 0; k < n; k++)
			moves[k] = levels->chain.counts[i * n + k] + 1 / (double)n;
		normalise(moves, n);
		moves[n] = (levels->chain.visits[i] + 1) / (rows + (double)n);
	}
}

struct tracker *
tracker_new(const struct model *m)
{
	if (!m->baseline.terms && !m->baseline.seam)
		return NULL;
	struct tracker *tr = NEW(1, struct tracker);
	const size_t d = tr->d = m->d, n = tr->levels = m->baseline.terms ? m->baseline.levels : 0;

	tr->model = m;
	tr->width = 2 * m->baseline.terms;
	for (size_t j = 0; n && j < d; j++)
		tr->kalman[j] =
		    kalman_new(baseline_terms(m, j), m->baseline.terms, m->baseline.white[j]);
	for (size_t i = 0; i < n; i++) {
		const double *row = m->baseline.level + i * baseline_level_width(m);
		struct level *level = &tr->level[i];

		*level = (struct level){.mean = row, .variance = row + d};
		for (size_t j = 0; j < d; j++) {
			level->precision[j] = 1 / level->variance[j];
			level->log_norm[j] = -log(2 * M_PI * level->variance[j]) / 2;
		}
		for (size_t k = 0; k < n; k++)
			level->log_move[k] = log(fmax(row[2 * d + k], 1e-300));
		tr->level[n].log_move[i] = log(fmax(row[2 * d + n], 1e-300));
	}
	return tr;
}

void
tracker_free(struct tracker *tr)
{
	for (size_t j = 0; tr && tr->levels && j < tr->d; j++)
		kalman_free(&tr->kalman[j]);
	free(tr);
}

size_t
tracker_terms(const struct tracker *tr)
{
	return tr->d * tr->width;
}

static size_t
survivor_size(const struct tracker *tr)
{
	return sizeof(struct survivor) + tracker_terms(tr) * sizeof(double);
}

size_t
tracker_size(const struct tracker *tr)
{
	return sizeof(struct sequence) + 2 * tr->levels * survivor_size(tr);
}

static struct survivor *
survivor(const struct tracker *tr, struct sequence *s, size_t set, size_t i)
{
	return (struct survivor *)((char *)(s + 1) + (set * tr->levels + i) * survivor_size(tr));
}

/* Keeps the best path's terms as a guess, but is as unsure of them as at the start. */
static void
restart(const struct tracker *tr, struct sequence *s)
{
	*s = (struct sequence){.alive = 1, .set = s->set};
	survivor(tr, s, s->set, 0)->level = tr->levels;
}

/* The best way into a level at one row. */
struct entry {
	double score;
	size_t from;
};

/* One row's work. */
struct step {
	const double *x;
	bool settled;
	double excess[MOST_TRACKED]; /* of the innovation's variance, while the gain settles */
	double baseline[MOST_LEVELS][MOST_TRACKED];
	struct entry entry[MOST_LEVELS];
};

static double
log_density(const struct tracker *tr, const struct step *step, const struct level *level,
            const double *baseline)
{
	double sum = 0;

	for (size_t j = 0; j < tr->d; j++) {
		const double e = step->x[j] - baseline[j] - level->mean[j];
		double square = e * e * level->precision[j], log_norm = level->log_norm[j];

		if (!step->settled) {
			const double widening = 1 + step->excess[j] * level->precision[j];

			square /= widening;
			log_norm -= widening < 1.1 ? (widening - 1) / 2 : log(widening) / 2;
		}
		sum += isnan(e) ? 0 : log_norm - MIN(square, OUTLYING * OUTLYING) / 2;
	}
	return sum;
}

/* Finds the best way into each level, and returns the best level. */
static size_t
compete(const struct tracker *tr, struct sequence *s, struct step *step)
{
	size_t best = 0;

	step->settled = true;
	for (size_t j = 0; j < tr->d; j++) {
		const struct kalman *k = &tr->kalman[j];

		step->settled &= s->age >= k->ages;
		step->excess[j] =
		    s->age < k->ages ? fmax(k->variance[s->age] - k->variance[k->ages - 1], 0) : 0;
	}
	for (size_t a = 0; a < s->alive; a++) {
		const struct survivor *path = survivor(tr, s, s->set, a);

		for (size_t j = 0; j < tr->d; j++)
			step->baseline[a][j] =
			    kalman_baseline(&tr->kalman[j], path->z + j * tr->width);
		for (size_t i = 0; i < tr->levels; i++) {
			const double score =
			    path->score + tr->level[path->level].log_move[i] +
			    log_density(tr, step, &tr->level[i], step->baseline[a]);

			if (a == 0 || score > step->entry[i].score)
				step->entry[i] = (struct entry){score, a};
		}
	}
	for (size_t i = 1; i < tr->levels; i++)
		best = step->entry[i].score > step->entry[best].score ? i : best;
	return best;
}

/* Makes the next survivor of the way into level i.  Returns whether the row is an outlier there. */
static bool
extend(const struct tracker *tr, struct sequence *s, const struct step *step, size_t i,
       struct survivor *next)
{
	const struct level *level = &tr->level[i];
	const size_t from = step->entry[i].from;
	const double *z = survivor(tr, s, s->set, from)->z;
	bool outlier = false;

	next->level = i;
	for (size_t j = 0; j < tr->d; j++) {
		const double e = step->x[j] - step->baseline[from][j] - level->mean[j];
		const double limit = OUTLYING * OUTLYING * (level->variance[j] + step->excess[j]);

		outlier |= e * e >= limit;
		kalman_step(&tr->kalman[j], s->age, z + j * tr->width, e * e < limit ? e : 0,
		            next->z + j * tr->width);
	}
	return outlier;
}

static void
advance(const struct tracker *tr, struct sequence *s, const struct step *step, size_t best)
{
	const double top = step->entry[best].score, beam = s->age < UNSURE ? WIDE_BEAM : BEAM;
	const bool outlier = extend(tr, s, step, best, survivor(tr, s, !s->set, 0));
	size_t alive = 1;
	bool present = false;

	survivor(tr, s, !s->set, 0)->score = 0;
	for (size_t i = 0; i < tr->levels; i++)
		if (i != best && step->entry[i].score > top - beam) {
			struct survivor *next = survivor(tr, s, !s->set, alive++);

			extend(tr, s, step, i, next);
			next->score = step->entry[i].score - top;
		}
	for (size_t j = 0; j < tr->d; j++)
		present |= !isnan(step->x[j]);
	s->alive = alive;
	s->set = !s->set;
	s->age += present;
	s->missing = present ? 0 : s->missing + 1;
	s->outliers =
	    s->outliers < 1e-9 && !outlier ? 0 : s->outliers + (outlier - s->outliers) / PATIENCE;
	if (s->missing > PATIENCE || (s->outliers > LOST && !tr->model->baseline.provisional))
		restart(tr, s);
}

/* While the baseline is still unsure, the innovation is shrunk to the size that neurons expect. */
static void
subtract(const struct tracker *tr, const struct step *step, size_t best, double *rest,
         double *baseline)
{
	const struct level *level = &tr->level[best];

	for (size_t j = 0; j < tr->d; j++) {
		double b = step->baseline[step->entry[best].from][j];

		if (step->excess[j] > 0 && !isnan(step->x[j]))
			b += (step->x[j] - b - level->mean[j]) *
			     (1 - 1 / sqrt(1 + step->excess[j] * level->precision[j]));
		rest[j] = step->x[j] - b;
		if (baseline)
			baseline[j] = b;
	}
}

double
tracker_run(const struct tracker *tr, void *sequence, struct rows rows, struct tracked out)
{
	const size_t d = tr->d, terms = tracker_terms(tr);
	struct sequence *s = sequence;
	struct step step;
	double gained = 0;

	memmove(out.rest, rows.x, rows.count * d * sizeof *rows.x);
	for (size_t t = 0; tr->model->baseline.seam && t < rows.count; t++)
		for (size_t j = 0; j < d; j++)
			out.rest[t * d + j] = angle_from(tr->model, j, tr->model->baseline.seam[j],
			                                 out.rest[t * d + j]);
	if (out.baseline && !tr->levels)
		memset(out.baseline, 0, rows.count * d * sizeof *rows.x);
	for (size_t t = 0; tr->levels && t < rows.count; t++) {
		if (rows.mark[t] & ROW_BREAK || !s->alive) {
			memset(survivor(tr, s, s->set, 0), 0, survivor_size(tr));
			restart(tr, s);
		}
		step.x = out.rest + t * d;
		const size_t best = compete(tr, s, &step);

		advance(tr, s, &step, best);
		subtract(tr, &step, best, out.rest + t * d,
		         out.baseline ? out.baseline + t * d : NULL);
		gained += step.entry[best].score;
		if (out.level)
			out.level[t] = (uint8_t)best;
		if (out.terms)
			memcpy(out.terms + t * terms, survivor(tr, s, s->set, 0)->z,
			       terms * sizeof(double));
	}
	return gained;
}

void
tracker_forecast(const struct tracker *tr, const double *z, size_t steps, double *baseline,
                 double *variance)
{
	for (size_t j = 0; j < tr->d; j++) {
		baseline[j] = variance[j] = 0;
		for (size_t i = 0; i < tr->width / 2; i++, z += 2) {
			const struct term term = baseline_terms(tr->model, j)[i];
			const double later = (double)(steps - 1),
			             angle = 2 * M_PI * term.frequency * later;
			const double kept = steps > 1 ? pow(1 - term.decay, later) : 1;

			baseline[j] +=
			    steps > 1 ? kept * (z[0] * cos(angle) - z[1] * sin(angle)) : z[0];
			variance[j] += term.variance * (1 - kept * kept);
		}
	}
}

void
tracker_start(const struct tracker *tr, const double *normal, double *z)
{
	for (size_t i = 0; i < tracker_terms(tr); i += 2) {
		const struct term term =
		    baseline_terms(tr->model, i / tr->width)[i % tr->width / 2];
		/* Hum has its usual amplitude and any phase; the rest starts from nothing. */
		const double size =
		    term.frequency > 0
		        ? sqrt(2 * term.variance) / fmax(hypot(normal[i], normal[i + 1]), 1e-9)
		        : 0;

		z[i] = size * normal[i];
		z[i + 1] = size * normal[i + 1];
	}
}

void
tracker_add(const struct tracker *tr, double *z, const double *noise, double *x)
{
	for (size_t j = 0; j < tr->d; j++, z += tr->width) {
		if (tr->levels) {
			x[j] += kalman_baseline(&tr->kalman[j], z);
			kalman_step(&tr->kalman[j], SETTLED, z, noise[j], z);
		}
		x[j] = angle_shown(tr->model, j, x[j]);
	}
}
