/*
 * A switching Kalman filter, by per-survivor processing: the Viterbi algorithm over the levels, in
 * which the best path into each level carries its own estimate of the baseline.  A sequence may
 * start at any offset, so there is one such search for each level that its first row may be in,
 * until the rows decide between them.
 */
#include <math.h>
#include <string.h>

#include "baseline/private.h"

enum {
	UNSURE =
	    1024, /* rows at the start of a sequence, after which only the best search goes on */
	PATIENCE = 256, /* rows that are missing, or over which misfits are counted */
};

#define BEAM 12.0         /* nats behind the best path at which another is dropped, */
#define OFFSET_BEAM 100.0 /* and a search behind the best */
#define MISFIT 3.5        /* deviations */
#define LOST 0.12         /* the share of rows so far off at which the offset is sought anew */

struct level {
	const double *mean, *variance; /* d */
	double log_norm[MOST_TRACKED], precision[MOST_TRACKED];
	double log_move[MOST_LEVELS];
};

struct tracker {
	const struct model *model;
	size_t d, levels, width; /* the last is of one column's terms */
	struct kalman kalman[MOST_TRACKED];
	struct level level[2 * MOST_LEVELS]; /* then for each, a start that leads only to it */
};

/* A path: its log-likelihood less the best one's, its level and its terms. */
struct survivor {
	double score;
	size_t level;
	double z[];
};

/* Two sets of survivors follow, best first: that of the last row, and room for the next. */
struct search {
	double score; /* less the best search's */
	size_t alive, set;
};

/* A search for each level follows. */
struct sequence {
	size_t age, missing;
	size_t searches; /* those under way are the first in `order` */
	uint8_t order[MOST_LEVELS];
	double misfits;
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
		for (size_t k = 0; k < n; k++) {
			level->log_move[k] = log(row[2 * d + k]);
			tr->level[n + i].log_move[k] = k == i ? log(row[2 * d + n]) : -INFINITY;
		}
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

static size_t
search_size(const struct tracker *tr)
{
	return sizeof(struct search) + 2 * tr->levels * survivor_size(tr);
}

size_t
tracker_size(const struct tracker *tr)
{
	return sizeof(struct sequence) + tr->levels * search_size(tr);
}

static struct search *
search_of(const struct tracker *tr, struct sequence *s, size_t k)
{
	return (struct search *)((char *)(s + 1) + s->order[k] * search_size(tr));
}

static struct survivor *
survivor(const struct tracker *tr, struct search *s, size_t set, size_t i)
{
	return (struct survivor *)((char *)(s + 1) + (set * tr->levels + i) * survivor_size(tr));
}

static struct survivor *
best_path(const struct tracker *tr, struct search *s)
{
	return survivor(tr, s, s->set, 0);
}

/* Starts every search from the same guess at the terms, and as unsure of it as can be. */
static void
restart(const struct tracker *tr, struct sequence *s, const double *guess)
{
	double z[2 * MOST_TERMS * MOST_TRACKED] = {0};

	if (guess)
		memcpy(z, guess, tracker_terms(tr) * sizeof *z);
	*s = (struct sequence){.searches = tr->levels};
	for (size_t k = 0; k < tr->levels; k++) {
		s->order[k] = (uint8_t)k;
		struct search *search = search_of(tr, s, k);

		*search = (struct search){.alive = 1};
		*best_path(tr, search) = (struct survivor){.level = tr->levels + k};
		memcpy(best_path(tr, search)->z, z, tracker_terms(tr) * sizeof *z);
	}
}

/* The best way into a level at one row. */
struct entry {
	double score;
	size_t from;
};

/* One row's work. */
struct step {
	double x[MOST_TRACKED];
	size_t age;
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

static void
begin_step(const struct tracker *tr, struct step *step, const double *x, size_t age)
{
	memcpy(step->x, x, tr->d * sizeof *x);
	step->age = age;
	step->settled = true;
	for (size_t j = 0; j < tr->d; j++) {
		const struct kalman *k = &tr->kalman[j];

		step->settled &= age >= k->ages;
		step->excess[j] =
		    age < k->ages ? fmax(k->variance[age] - k->variance[k->ages - 1], 0) : 0;
	}
}

/* Finds the best way into each level, and returns the best level. */
static size_t
compete(const struct tracker *tr, struct search *s, struct step *step)
{
	size_t best = 0;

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

/* Makes the next survivor of the way into level i.  Returns whether the row fits badly there. */
static bool
extend(const struct tracker *tr, struct search *s, const struct step *step, size_t i,
       struct survivor *next)
{
	const struct level *level = &tr->level[i];
	const size_t from = step->entry[i].from;
	const double *z = survivor(tr, s, s->set, from)->z;
	bool misfit = false;

	next->level = i;
	for (size_t j = 0; j < tr->d; j++) {
		const double e = step->x[j] - step->baseline[from][j] - level->mean[j];
		const double variance = level->variance[j] + step->excess[j];

		misfit |= e * e > MISFIT * MISFIT * variance;
		kalman_step(&tr->kalman[j], step->age, z + j * tr->width,
		            e * e < OUTLYING * OUTLYING * variance ? e : 0,
		            next->z + j * tr->width);
	}
	return misfit;
}

/* Takes a search one row on.  Returns whether its best path fits the row badly. */
static bool
advance(const struct tracker *tr, struct search *s, const struct step *step, size_t best)
{
	const double top = step->entry[best].score;
	const bool misfit = extend(tr, s, step, best, survivor(tr, s, !s->set, 0));
	size_t alive = 1;

	survivor(tr, s, !s->set, 0)->score = 0;
	for (size_t i = 0; i < tr->levels; i++)
		if (i != best && step->entry[i].score > top - BEAM) {
			struct survivor *next = survivor(tr, s, !s->set, alive++);

			extend(tr, s, step, i, next);
			next->score = step->entry[i].score - top;
		}
	*s = (struct search){s->score + top, alive, !s->set};
	return misfit;
}

/* Whether two searches have come to read the rows alike. */
static bool
agree(const struct tracker *tr, const struct survivor *a, const struct survivor *b)
{
	for (size_t i = 0; a->level == b->level && i < tracker_terms(tr); i++)
		if (pow(a->z[i] - b->z[i], 2) > tr->level[a->level].variance[i / tr->width])
			return false;
	return a->level == b->level;
}

/* Puts the best search first, and ends those that are far behind it or the same as it. */
static void
keep_best(const struct tracker *tr, struct sequence *s, size_t best)
{
	const uint8_t first = s->order[best];
	size_t kept = 1;

	s->order[best] = s->order[0];
	s->order[0] = first;

	struct search *top = search_of(tr, s, 0);
	for (size_t k = 1; k < s->searches; k++) {
		struct search *other = search_of(tr, s, k);

		other->score -= top->score;
		if (other->score > -OFFSET_BEAM && s->age < UNSURE &&
		    !agree(tr, best_path(tr, top), best_path(tr, other)))
			s->order[kept++] = s->order[k];
	}
	s->searches = kept;
	top->score = 0;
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

/* Takes all of a sequence's searches one row on, and subtracts the best one's baseline. */
static double
track_row(const struct tracker *tr, struct sequence *s, struct step *step, double *x,
          double *baseline)
{
	double top = -INFINITY;
	bool misfit = false, present = false;
	size_t best = 0;

	for (size_t j = 0; j < tr->d; j++)
		present |= !isnan(x[j]);
	begin_step(tr, step, x, s->age);
	for (size_t k = 0; k < s->searches; k++) {
		struct search *search = search_of(tr, s, k);
		const size_t level = compete(tr, search, step);
		const bool off = advance(tr, search, step, level);

		if (k == 0 || search->score > top) {
			subtract(tr, step, level, x, baseline);
			top = search->score;
			misfit = off;
			best = k;
		}
	}
	keep_best(tr, s, best);
	s->age += present;
	s->missing = present ? 0 : s->missing + 1;
	s->misfits =
	    s->misfits < 1e-9 && !misfit ? 0 : s->misfits + (misfit - s->misfits) / PATIENCE;
	return top;
}

double
tracker_run(const struct tracker *tr, void *sequence, struct rows rows, struct tracked out)
{
	const size_t d = tr->d, terms = tracker_terms(tr);
	const double *seam = tr->model->baseline.seam;
	struct sequence *s = sequence;
	struct step step = {0};
	double gained = 0;

	memmove(out.rest, rows.x, rows.count * d * sizeof *rows.x);
	for (size_t i = 0; seam && i < rows.count * d; i++)
		out.rest[i] = angle_from(tr->model, i % d, seam[i % d], out.rest[i]);
	if (out.baseline && !tr->levels)
		memset(out.baseline, 0, rows.count * d * sizeof *rows.x);
	for (size_t t = 0; tr->levels && t < rows.count; t++) {
		const bool lost = s->missing > PATIENCE ||
		                  (s->misfits > LOST && !tr->model->baseline.provisional);

		if (rows.mark[t] & ROW_BREAK || !s->searches)
			restart(tr, s, NULL);
		else if (lost)
			restart(tr, s, best_path(tr, search_of(tr, s, 0))->z);
		gained += track_row(tr, s, &step, out.rest + t * d,
		                    out.baseline ? out.baseline + t * d : NULL);

		const struct survivor *path = best_path(tr, search_of(tr, s, 0));
		if (out.level)
			out.level[t] = (uint8_t)path->level;
		if (out.terms)
			memcpy(out.terms + t * terms, path->z, terms * sizeof(double));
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
