/*
 * Forecasting with neurons that look back.  The next row is a mixture: each neuron has the chance
 * of the move into it times its gate, and is its Gaussian conditioned on the earlier rows.  Beyond
 * that the mixture has no closed form, so antithetic pairs of paths are drawn, and their mixtures
 * averaged.
 */
#include "hmm/hmm.h"

#define BOUND 3.0 /* deviations: no drawn value lies further than this outside all the neurons */
#define LINEAR_PRIOR 0.5 /* the weight of the linear fit, beside 1 for the neurons */
#define RADIUS 3.0       /* times the usual squared distance of earlier rows from a neuron: far */
#define FREE_STEPS 100   /* of a forecast, in which paths have no time to run away */

struct trajectory {
	double *recent; /* reach x d, newest first */
	size_t neuron;  /* n before the first step */
	struct random random;
};

struct simulation {
	const struct model *model;
	const struct hmm *hmm;
	struct hmm *linear; /* all the neurons pooled into one; NULL if there is only one */
	struct ziggurat ziggurat;
	size_t paths, steps;
	bool familiar, restoring; /* the start was like the training rows; the paths are kept so */
	struct trajectory *path;
	double *opening;    /* n: the chances of the first step's moves */
	double *low, *high; /* 2 x d: the bounds of the model, then of this forecast */
	double weight;      /* in the result so far */

	/* The mixture for one extended row. */
	double *row, *probability;
	double *sums;         /* two for each state */
	vec *log_density;     /* quads: of the values present */
	vec *nearness;        /* quads: 1 if those are near the neuron, and less beyond */
	vec *mean, *variance; /* quads x d */
	vec *work;
};

static struct hmm *
linear_fit(const struct model *m)
{
	size_t *as = NEW(m->n, size_t);
	struct model *one = model_select(m, as, 1);

	model_clear(one);
	model_pool(one, m, as);
	one->states.owner[0] = 0;
	struct hmm *hmm = hmm_new(one, FOR_PREDICTION);
	model_free(one);
	free(as);
	return hmm;
}

struct forecaster *
forecast_new(const struct model *m, const struct hmm *hmm, size_t paths)
{
	const size_t d = m->d, padded = hmm->quads * LANES;
	struct simulation *s = NEW(1, struct simulation);
	struct forecaster *f = NEW(1, struct forecaster);

	*f = (struct forecaster){NEW(m->n, double), NEW(d, double), NEW(d, double), s};
	*s = (struct simulation){.model = m,
	                         .hmm = hmm,
	                         .paths = paths,
	                         .path = NEW(paths, struct trajectory),
	                         .opening = NEW(m->n, double),
	                         .low = NEW(2 * d, double),
	                         .high = NEW(2 * d, double),
	                         .sums = NEW(2 * m->states.count, double),
	                         .row = NEW(hmm->d, double),
	                         .probability = NEW(padded, double),
	                         .nearness = vectors(hmm->quads),
	                         .log_density = vectors(hmm->quads),
	                         .mean = vectors(hmm->quads * d),
	                         .variance = vectors(hmm->quads * d),
	                         .work = vectors_unset(gaps_work(hmm))};
	s->linear = hmm->inputs && m->n > 1 ? linear_fit(m) : NULL;
	ziggurat_build(&s->ziggurat);
	for (size_t p = 0; p < paths; p++)
		s->path[p].recent = NEW((model_reach(m) + 1) * d, double);
	for (size_t at = 0; at < m->n * d; at++) {
		const double centre = m->emission.W[at], room = BOUND * m->emission.noise[at];

		s->low[at % d] = fmin(centre - room, at < d ? INFINITY : s->low[at % d]);
		s->high[at % d] = fmax(centre + room, at < d ? -INFINITY : s->high[at % d]);
	}
	return f;
}

void
forecast_free(struct forecaster *f)
{
	struct simulation *s = f->simulation;

	for (size_t p = 0; p < s->paths; p++)
		free(s->path[p].recent);
	if (s->linear)
		hmm_free(s->linear);
	FREE(s->path, s->nearness, s->sums, s->opening, s->low, s->high, s->row, s->probability,
	     s->log_density, s->mean, s->variance, s->work, s);
	FREE(f->probability, f->mean, f->variance, f);
}

/*
 * Conditions each neuron that has a chance on the values present in the row.  If `restoring`,
 * earlier rows far from a neuron are first drawn in towards it, so that a drawn path cannot run
 * away.
 */
static bool
condition_all(struct simulation *s, const double *row, bool restoring)
{
	const struct hmm *hmm = s->hmm;
	const size_t d = s->model->d;
	const double radius = RADIUS * (double)hmm->inputs + BOUND * BOUND;
	bool near = false;

	for (size_t q = 0; q < hmm->quads; q++) {
		struct conditional given;
		vec trust = {0};

		if (total(s->probability + q * LANES, LANES) == 0)
			continue;
		hmm_kernels()->condition(hmm, q, row, hmm->d, s->work, &given);
		s->log_density[q] =
		    hmm->gate_norm[q] + hmm->log_norm[q] - given.lost - given.squares;
		EACH_LANE (l) {
			s->nearness[q][l] = radius / MAX(2 * given.squares[l], radius);
			trust[l] = restoring ? sqrt(s->nearness[q][l]) : 1;
			near |= trust[l] == 1 && s->probability[q * LANES + l] > 0;
		}
		for (size_t j = 0, a = hmm->inputs; j < d; j++, a++) {
			vec sum = {0};

			for (size_t k = 0; k < given.gaps; k++)
				sum += given.factor[k * given.stride + a] *
				       given.factor[k * given.stride + a];
			s->mean[q * d + j] = hmm->centre[q * hmm->d + a] + trust * given.offset[a];
			s->variance[q * d + j] = sum / 2;
		}
	}
	return near;
}

/*
 * A neuron's regression is not to be trusted far from its own rows.  So the means are drawn towards
 * the one linear fit, by its posterior probability given the earlier rows, which is returned.
 */
static double
shrink_to_linear(struct simulation *s)
{
	const struct hmm *linear = s->linear;
	const size_t n = s->model->n, d = s->model->d;
	struct conditional given;
	double odds = 0;

	hmm_kernels()->condition(linear, 0, s->row, linear->d, s->work, &given);
	const vec own = linear->gate_norm[0] + linear->log_norm[0] - given.lost - given.squares;
	for (size_t i = 0; i < n; i++)
		if (s->probability[i] > 0)
			odds += s->probability[i] *
			        exp(fmin(OF_STATE(s->log_density, 1, i, 0) - own[0], 100));
	const double weight = LINEAR_PRIOR / (LINEAR_PRIOR + odds);
	for (size_t at = 0; at < s->hmm->quads * d; at++) {
		const size_t a = linear->inputs + at % d;
		const vec own_share = (1 - weight) * s->nearness[at / d] * s->nearness[at / d];

		s->mean[at] +=
		    (1 - own_share) * (linear->centre[a][0] + given.offset[a][0] - s->mean[at]);
	}
	return weight;
}

/* The gates share out each state's probability among its neurons, and so leave stays as counted. */
static void
apply_gates(struct simulation *s)
{
	const struct model *m = s->model;
	const double *gate = (const double *)s->log_density;
	double *before = s->sums, *after = before + m->states.count, widest = -1e300;

	memset(s->sums, 0, 2 * m->states.count * sizeof(double));
	for (size_t i = 0; i < m->n; i++)
		widest = s->probability[i] > 0 ? MAX(gate[i], widest) : widest;
	for (size_t i = 0; i < m->n; i++)
		if (s->probability[i] > 0) {
			before[m->states.owner[i]] += s->probability[i];
			s->probability[i] *=
			    exp(MAX(s->hmm->gating * (gate[i] - widest), s->hmm->least_gate));
			after[m->states.owner[i]] += s->probability[i];
		}
	for (size_t i = 0; i < m->n; i++)
		if (s->probability[i] > 0)
			s->probability[i] *= before[m->states.owner[i]] / after[m->states.owner[i]];
}

static size_t
draw_from(const double *probability, size_t n, struct random *random)
{
	double rest = random_uniform(random) * total(probability, n);
	size_t i = 0;

	for (size_t k = 0; k < n && rest >= 0; rest -= probability[k++])
		i = probability[k] > 0 ? k : i;
	return i;
}

/* Sets the mixture for a path's next row: over all states or, to save time, over one that it draws.
 */
static void
look_ahead(struct simulation *s, struct trajectory *path, bool one_state)
{
	const struct model *m = s->model;

	for (size_t k = 0; k < m->emission.taps; k++)
		memcpy(s->row + k * m->d, path->recent + (m->emission.tap[k] - 1) * m->d,
		       m->d * sizeof(double));
	for (size_t j = 0; j < m->d; j++)
		s->row[s->hmm->inputs + j] = NAN;
	memcpy(s->probability, path->neuron < m->n ? m->chain.A + path->neuron * m->n : s->opening,
	       m->n * sizeof(double));
	if (one_state) {
		const size_t state =
		    m->states.owner[draw_from(s->probability, m->n, &path->random)];

		for (size_t i = 0; i < m->n; i++)
			s->probability[i] *= m->states.owner[i] == state;
	}
	const bool near = condition_all(s, s->row, s->restoring);
	if (s->linear && !s->restoring && shrink_to_linear(s) > 0.5 && !s->steps)
		s->familiar = false;
	if (near) /* or else the chain alone leads a lost path back */
		apply_gates(s);
}

static void
clear_result(struct forecaster *f)
{
	const struct model *m = f->simulation->model;

	f->simulation->weight = 0;
	memset(f->probability, 0, m->n * sizeof(double));
	memset(f->mean, 0, m->d * sizeof(double));
	memset(f->variance, 0, m->d * sizeof(double));
}

/* Adds the mixture to the result, by the law of total variance. */
static void
add_mixture(struct forecaster *f, double weight)
{
	struct simulation *s = f->simulation;
	const size_t d = s->model->d;

	for (size_t i = 0; i < s->model->n; i++) {
		const double probability = weight * s->probability[i];

		if (!(probability > 0))
			continue;
		const double share = probability / (s->weight += probability);
		f->probability[i] += probability;
		for (size_t j = 0; j < d; j++) {
			const double shift = OF_STATE(s->mean, d, i, j) - f->mean[j];

			f->mean[j] += share * shift;
			f->variance[j] = (1 - share) * (f->variance[j] + share * shift * shift) +
			                 share * OF_STATE(s->variance, d, i, j);
		}
	}
}

/* Draws a path's next neuron and row from the mixture.  A `noise` below 0 is the neuron's own. */
static void
advance(struct simulation *s, struct trajectory *path, double sign, double noise)
{
	const struct model *m = s->model;
	const size_t d = m->d, inputs = s->hmm->inputs;
	const size_t i = path->neuron = draw_from(s->probability, m->n, &path->random);
	double *x = path->recent;
	struct conditional given;

	memmove(x + d, x, model_reach(m) * d * sizeof *x);
	for (size_t j = 0; j < d; j++)
		x[j] = OF_STATE(s->mean, d, i, j);
	hmm_kernels()->condition(s->hmm, i / LANES, s->row, s->hmm->d, s->work, &given);
	for (size_t k = 0; k < (noise < 0 ? given.gaps : d); k++) {
		const double normal = sign * random_normal(&s->ziggurat, &path->random);

		for (size_t j = 0; j < d; j++)
			x[j] +=
			    normal *
			    (noise < 0 ? M_SQRT1_2 *
			                     given.factor[k * given.stride + inputs + j][i % LANES]
			     : j == k ? noise
			              : 0);
	}
	for (size_t j = 0; j < d; j++)
		x[j] = fmin(fmax(x[j], s->low[d + j] - fmax(BOUND * noise, 0)),
		            s->high[d + j] + fmax(BOUND * noise, 0));
}

void
forecast_start(struct forecaster *f, struct rows past, const double *posterior, uint64_t seed)
{
	struct simulation *s = f->simulation;
	const struct model *m = s->model;
	const size_t d = m->d;
	double *recent = s->path->recent;

	for (size_t k = 0; k < model_reach(m); k++)
		for (size_t j = 0; j < d; j++)
			recent[k * d + j] = k * m->lag < past.count
			                        ? past.x[(past.count - 1 - k * m->lag) * d + j]
			                        : NAN;
	for (size_t j = 0; j < d;
	     j++) { /* a signal that has left its old range may stay where it is */
		s->low[d + j] = fmin(s->low[j], recent[j] - m->scaling.scale[j]);
		s->high[d + j] = fmax(s->high[j], recent[j] + m->scaling.scale[j]);
	}
	memset(s->opening, 0, m->n * sizeof(double));
	if (posterior)
		add_rows(s->opening, m->n, m->chain.A, m->n, posterior, m->n);
	else
		memcpy(s->opening, m->chain.I, m->n * sizeof(double));
	s->path->neuron = m->n;
	s->path->random = (struct random){seed};
	s->steps = 0;
	s->restoring = s->linear && !past.count;
	s->familiar = s->linear != NULL;
}

/* Draws every path's first row, from the mixture of the first step. */
static void
branch(struct simulation *s)
{
	const struct model *m = s->model;

	for (size_t p = s->paths; p--;) {
		memmove(s->path[p].recent, s->path->recent, model_reach(m) * m->d * sizeof(double));
		s->path[p].random = random_stream(s->path->random.state, p / 2);
		advance(s, &s->path[p], p % 2 ? -1 : 1, -1);
	}
}

void
forecast_step(struct forecaster *f)
{
	struct simulation *s = f->simulation;
	const size_t paths = s->steps ? s->paths : 1;

	if (s->steps == 1)
		branch(s);
	s->restoring |= s->familiar && s->steps >= FREE_STEPS;
	clear_result(f);
	for (size_t p = 0; p < paths; p++) {
		look_ahead(s, &s->path[p], false);
		add_mixture(f, 1 / (double)paths);
		if (s->steps)
			advance(s, &s->path[p], p % 2 ? -1 : 1, -1);
	}
	s->steps++;
}

const double *
forecast_draw(struct forecaster *f, double noise, size_t *neuron)
{
	struct simulation *s = f->simulation;

	look_ahead(s, s->path, true);
	advance(s, s->path, 1, noise);
	*neuron = s->path->neuron;
	return s->path->recent;
}

void
forecast_impute(struct forecaster *f, const double *row, const double *posterior)
{
	struct simulation *s = f->simulation;

	memcpy(s->probability, posterior, s->model->n * sizeof(double));
	condition_all(s, row, false);
	clear_result(f);
	add_mixture(f, 1);
}
