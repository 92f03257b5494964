/* What a model of levels leaves unexplained: memory from row to row, and correlation. */
#include <math.h>

#include "levels/private.h"

enum { MOST_REGRESSORS = 10, PROBED_COLUMNS = 8, COMBINED_COLUMNS = 64, TILES = 128 };

#define CHANCE 6.0 /* nats: three deviations of what eight idle regressors gain */
#define SPIKE 8.0  /* of a column's scales: such a value would outweigh all the others */
#define CLIP 4.0   /* deviations: a residual counts as no more */

/* Least squares: the cross products of p regressors and then the response. */
struct regression {
	size_t p;
	double rows, sum[(MOST_REGRESSORS + 1) * (MOST_REGRESSORS + 1)];
};

/* A row with a missing value is passed over. */
static void
regression_add(struct regression *r, const double *row)
{
	const size_t width = r->p + 1;

	if (isnan(total(row, width)))
		return;
	r->rows++;
	for (size_t a = 0; a < width; a++)
		for (size_t b = 0; b <= a; b++)
			r->sum[a * width + b] += row[a] * row[b];
}

/* The deviation of the response that is left, and that before. */
static double
regression_solve(struct regression *r, double *before)
{
	const size_t last = r->p * (r->p + 2);

	*before = sqrt(r->sum[last] / fmax(r->rows, 1));
	cholesky(r->sum, r->p + 1);
	return r->sum[last] / sqrt(fmax(r->rows - (double)r->p, 1));
}

/* The nats a row that the regressors gain. */
static double
regression_gain(struct regression *r)
{
	double before;
	const double after = regression_solve(r, &before);

	return r->rows > 4 * (double)r->p && before > 1e-9 ? log(before / fmax(after, 1e-9)) : 0;
}

static size_t
probe_stride(size_t d)
{
	return (d + PROBED_COLUMNS - 1) / PROBED_COLUMNS;
}

/* A value less the mean of the neuron drawn for it, in that neuron's deviations; or NaN. */
static double
residual(const struct path *path, size_t t, size_t j)
{
	const struct model *m = path->model;
	const size_t i = path->state[t];

	if (i == NO_STATE)
		return NAN;
	const double z = (path->rows.x[t * m->d + j] - m->emission.W[i * m->d + j]) /
	                 MAX(m->emission.noise[i * m->d + j], m->scaling.floor[j]);
	return fabs(z) > CLIP ? copysign(CLIP, z) : z;
}

double
residual_memory(const struct model *model, struct pass pass, struct random random)
{
	static const double rates[] = {1, 1. / 2, 1. / 8, 1. / 48}; /* of running means */
	enum { P = COUNT(rates) };
	struct model *m = model_select(model, NULL, model->n);
	struct path path = path_draw(m, pass, &random);
	double most = 0;

	for (size_t j = 0; j < m->d; j += probe_stride(m->d)) {
		struct regression r = {.p = P};
		double row[P + 1] = {0};

		for (size_t t = 0; t < path.rows.count; t++) {
			for (size_t k = 0; path.rows.mark[t] & ROW_BREAK && k < P; k++)
				row[k] = 0;
			if (isnan(row[P] = residual(&path, t, j)))
				continue;
			regression_add(&r, row);
			for (size_t k = 0; k < P; k++)
				row[k] += rates[k] * (row[P] - row[k]);
		}
		most = fmax(most, regression_gain(&r) - 3 * P / fmax(r.rows, 1));
	}
	path_free(&path);
	model_free(m);
	return most;
}

/* -ln det R / 2, for the correlation matrix R of the residuals. */
double
residual_correlation(const struct model *model, struct pass pass, struct random random)
{
	const size_t d = model->d;
	struct model *m = model_select(model, NULL, model->n);
	struct path path = path_draw(m, pass, &random);
	double *R = NEW(d * d, double), *z = NEW(d, double), gain = 0;

	for (size_t t = 0; t < path.rows.count; t++)
		for (size_t a = 0; a < d; a++) {
			z[a] = residual(&path, t, a);
			z[a] = isnan(z[a]) ? 0 : z[a];
			add_rows(R + a * d, a + 1, z, 0, z + a, 1);
		}
	for (size_t a = 0; a < d; a++)
		z[a] = sqrt(R[a * d + a]);
	cholesky(R, d);
	for (size_t a = 0; a < d; a++)
		gain += z[a] > 1e-6 ? log(z[a] / fmax(R[a * d + a], 1e-3 * z[a])) : 0;

	const double rows = (double)path.rows.count;
	path_free(&path);
	model_free(m);
	FREE(R, z);
	return gain - (double)(d * (d - 1)) / 4 * log(rows) / rows;
}

/* What a series' last values add to knowing the class of the last: an analysis of covariance. */
static double
series_memory(const double *x, struct rows rows, const label *class, size_t classes)
{
	enum { P = 8 };
	double(*mean)[P + 2] = allocate(classes, sizeof *mean), row[P + 1];
	struct regression r = {.p = P};

	for (int round = 0; round < 2; round++)
		for (size_t t = 0, known = 0; t < rows.count; t++) {
			known = isnan(x[t]) ? 0 : rows.mark[t] & ROW_BREAK ? 1 : known + 1;
			if (known <= P || class[t - 1] == NO_STATE)
				continue;
			double *own = mean[class[t - 1]];

			own[P + 1] += round == 0;
			for (size_t k = 0; k <= P; k++)
				if (round == 0)
					own[k] += x[t - P + k];
				else
					row[k] = x[t - P + k] - own[k] / own[P + 1];
			if (round == 1)
				regression_add(&r, row);
		}
	free(mean);
	return regression_gain(&r) - CHANCE / fmax(r.rows, 1);
}

/* The mean of that over some columns; or that of their principal component, if it is more. */
static double
memory_beyond(const struct model *m, struct rows rows, const label *class, size_t classes)
{
	const size_t stride = (rows.d + COMBINED_COLUMNS - 1) / COMBINED_COLUMNS,
	             d = (rows.d + stride - 1) / stride;
	double *points = NEW(rows.count * d, double), *x = NEW(rows.count, double), gain = 0,
	       probed = 0;

	for (size_t k = 0, j = 0; k < d; k++, j += stride) {
		for (size_t t = 0; t < rows.count; t++) {
			x[t] =
			    (rows.x[t * rows.d + j] - m->scaling.origin[j]) / m->scaling.scale[j];
			x[t] = fabs(x[t]) < SPIKE ? x[t] : NAN;
			points[t * d + k] = fabs(x[t]) < CLIP ? x[t] : 0;
		}
		if (k % probe_stride(d) == 0) {
			gain += series_memory(x, rows, class, classes);
			probed++;
		}
	}
	gain /= probed;
	if (d > PROBED_COLUMNS) { /* where each of many columns is mostly noise */
		principal_component(points, rows.count, d, 3, x);
		gain = fmax(gain, series_memory(x, rows, class, classes));
	}
	FREE(points, x);
	return gain;
}

double
memory_beyond_neurons(const struct model *model, struct pass pass, struct random random)
{
	struct model *m = model_select(model, NULL, model->n);
	struct path path = path_draw(m, pass, &random);
	const double gain = memory_beyond(m, path.rows, path.state, m->n);

	path_free(&path);
	model_free(m);
	return gain;
}

double
memory_beyond_tiles(const struct model *blank, struct pass pass, struct random random)
{
	const struct rows rows = sample_rows(pass.store);
	const size_t tiles = MIN(TILES, rows.count / 16 + 1);
	label *tile = NEW(rows.count, label);
	size_t *first = NEW(tiles, size_t);

	seeds_draw(blank, pass.store, tiles, &random, first, tile);
	const double gain = memory_beyond(blank, rows, tile, tiles);
	FREE(tile, first);
	return gain;
}
