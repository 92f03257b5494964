/*
 * Forecasting with neurons that look back.  The next row is a mixture: each neuron has the chance
 * of the move into it times its gate, and is its Gaussian conditioned on the earlier rows.  Beyond
 * that the mixture has no closed form, so antithetic pairs of paths are drawn, and their mixtures
 * averaged.
 */
#include "hmm/hmm.h"

#define BOUND 3.0         /* deviations: what is still near a neuron */
#define LINEAR_PRIOR 2.0  /* the weight of the linear fit, beside 1 for the neurons */
#define LINEAR_SHARE 0.25 /* its least share of the next row, as the decoded state may lag */
#define RADIUS 3.0        /* times the usual squared distance of earlier rows from a neuron: far */
#define STUCK 6.0 /* mean stays in one neuron, after which only its gate can be holding a path */
#define FREE_STEPS 400 /* of a forecast, in which paths have no time to run away */

struct trajectory {
	double *recent; /* reach x d, newest first */
	size_t neuron;  /* n before the first step */
	double stayed;  /* in it, in mean stays */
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
	double *low, *high; /* d: the bounds of drawn values */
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
	                         .low = NEW(d, double),
	                         .high = NEW(d, double),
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
	return f;
}

void
forecast_free(struct forecaster *f)
{
	struct simulation *s = f->simulation;

	for (size_t p = 0; p < s->paths; p++)
		free(s->path[p].recent);
	hmm_free(s->linear);
	FREE(s->path, s->sums, s->opening, s->low, s->high, s->row, s->probability, s->log_density,
	     s->nearness, s->mean, s->variance, s->work, s);
	FREE(f->probability, f->mean, f->variance, f);
}

/*
 * Conditions each probable neuron on the values present in the row.  Returns whether any is near.
 */
static bool
condition_all(struct simulation *s, const double *row)
{
	const struct hmm *hmm = s->hmm;
	const size_t d = s->model->d;
	const double radius = RADIUS * (double)hmm->inputs + BOUND * BOUND;
	bool near = false;

	for (size_t q = 0; q < hmm->quads; q++) {
		struct conditional given;

		if (total(s->probability + q * LANES, LANES) == 0)
			continue;
		hmm_kernels()->condition(hmm, q, row, hmm->d, s->work, &given);
		s->log_density[q] =
		    hmm->gate_norm[q] + hmm->log_norm[q] - given.lost - given.squares;
		EACH_LANE (l) {
			s->nearness[q][l] = radius / MAX(2 * given.squares[l], radius);
			near |= s->nearness[q][l] == 1 && s->probability[q * LANES + l] > 0;
		}
		for (size_t j = 0, a = hmm->inputs; j < d; j++, a++) {
			vec sum = {0};

			for (size_t k = 0; k < given.gaps; k++)
				sum += given.factor[k * given.stride + a] *
				       given.factor[k * given.stride + a];
			s->mean[q * d + j] = hmm->centre[q * hmm->d + a] + given.offset[a];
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
	const double kept =
	    (1 - weight) * (s->model->states.count > 1 && !s->steps ? 1 - LINEAR_SHARE : 1);
	for (size_t at = 0; at < s->hmm->quads * d; at++) {
		const size_t a = linear->inputs + at % d;
		const vec own_share = kept * s->nearness[at / d] * s->nearness[at / d];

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

/* Sets the extended row that follows a path, with the row itself missing. */
static void
extend(struct simulation *s, const struct trajectory *path)
{
	const struct model *m = s->model;

	for (size_t k = 0; k < m->emission.taps; k++)
		memcpy(s->row + k * m->d, path->recent + (m->emission.tap[k] - 1) * m->d,
		       m->d * sizeof(double));
	for (size_t j = 0; j < m->d; j++)
		s->row[s->hmm->inputs + j] = NAN;
}

/* Sets the mixture for a path's next row: over all states, or over one that it draws. */
static void
look_ahead(struct simulation *s, struct trajectory *path, bool one_state)
{
	const struct model *m = s->model;

	extend(s, path);
	memcpy(s->probability, path->neuron < m->n ? m->chain.A + path->neuron * m->n : s->opening,
	       m->n * sizeof(double));
	if (one_state) {
		const size_t state =
		    m->states.owner[draw_from(s->probability, m->n, &path->random)];

		for (size_t i = 0; i < m->n; i++)
			s->probability[i] *= m->states.owner[i] == state;
	}
	bool near = condition_all(s, s->row) && !(s->restoring && path->stayed > STUCK);
	/*
	 * A path that has strayed from every neuron forgets its past: all but one row, or else all.
	 */
	for (size_t kept = 2; s->restoring && !near && kept--; near = condition_all(s, s->row)) {
		for (size_t at = kept * m->d; at < model_reach(m) * m->d; at++)
			path->recent[at] = NAN;
		extend(s, path);
	}
	if (s->linear && !s->restoring && shrink_to_linear(s) > 0.5 && !s->steps)
		s->familiar = false;
	if (near) /* far from every neuron, gates would only choose the widest */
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
	const size_t d = m->d;
	const size_t i = draw_from(s->probability, m->n, &path->random);
	double *x = path->recent;
	struct conditional given;

	path->stayed = i == path->neuron ? path->stayed + 1 - m->chain.A[i * m->n + i] : 0;
	path->neuron = i;
	memmove(x + d, x, model_reach(m) * d * sizeof *x);
	for (size_t j = 0; j < d; j++)
		x[j] = OF_STATE(s->mean, d, i, j);
	hmm_kernels()->condition(s->hmm, i / LANES, s->row, s->hmm->d, s->work, &given);
	for (size_t k = 0; noise < 0 && k < given.gaps; k++) {
		const vec *factor = given.factor + k * given.stride + s->hmm->inputs;
		const double normal = sign * M_SQRT1_2 * random_normal(&s->ziggurat, &path->random);

		for (size_t j = 0; j < d; j++)
			x[j] += normal * factor[j][i % LANES];
	}
	for (size_t j = 0; j < d; j++) {
		x[j] = fmin(fmax(x[j], s->low[j]), s->high[j]);
		x[j] += noise > 0 ? noise * random_normal(&s->ziggurat, &path->random) : 0;
	}
}

/*
 * The range of the training rows, less any spikes.  A signal may also stay about where it is now.
 */
static void
set_bounds(struct simulation *s, size_t j, double now)
{
	const struct model *m = s->model;
	const struct extremes *seen = model_extremes(m, j);
	double low = INFINITY, high = -INFINITY;

	for (size_t at = j; at < m->n * m->d; at += m->d) {
		low = fmin(low, m->emission.W[at] - 2 * BOUND * m->emission.noise[at]);
		high = fmax(high, m->emission.W[at] + 2 * BOUND * m->emission.noise[at]);
	}
	if (seen->low < seen->high) {
		low = fmax(low, seen->low);
		high = fmin(high, seen->high);
	}
	s->low[j] = fmin(low, now - m->scaling.scale[j]);
	s->high[j] = fmax(high, now + m->scaling.scale[j]);
}

void
forecast_start(struct forecaster *f, struct rows past, const double *posterior, uint64_t seed)
{
	struct simulation *s = f->simulation;
	const struct model *m = s->model;
	const size_t d = m->d;
	double *recent = s->path->recent;

	for (size_t j = 0; j < d; j++) {
		for (size_t k = 0; k < model_reach(m); k++) {
			const size_t back = 1 + k * m->lag;
			const double value =
			    back <= past.count ? past.x[(past.count - back) * d + j] : NAN;

			recent[k * d + j] = k && is_glitch(m, j, value, recent[j]) ? NAN : value;
		}
		set_bounds(s, j, recent[j]);
	}
	memset(s->opening, 0, m->n * sizeof(double));
	if (posterior)
		add_rows(s->opening, m->n, m->chain.A, m->n, posterior, m->n);
	else
		memcpy(s->opening, m->chain.I, m->n * sizeof(double));
	s->path->neuron = m->n;
	s->path->stayed = 0;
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
		s->path[p].neuron = m->n;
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
	condition_all(s, row);
	clear_result(f);
	add_mixture(f, 1);
}
