/* The plane in which a model is drawn. */
#include "report/private.h"

enum { ROUNDS = 50, RING = 20 };

/* Counts the columns in which the states differ, and notes the first two. */
static size_t
varying_columns(const struct model *m, size_t column[2])
{
	size_t count = 0;

	for (size_t j = 0; j < m->d; j++) {
		bool varies = false;

		for (size_t i = 1; i < m->n; i++)
			varies |= fabs(m->emission.W[i * m->d + j] - m->emission.W[j]) >
			          1e-9 * m->scaling.scale[j];
		if (varies && count++ < 2)
			column[count - 1] = j;
	}
	return count;
}

static void
principal_axes(struct view *view, const struct model *m)
{
	const size_t n = m->n, d = m->d;
	double *points = NEW(n * d, double), *score = NEW(n, double), first = 0;

	for (size_t i = 0; i < n * d; i++)
		view->centre[i % d] += m->emission.W[i] / (double)n;
	for (size_t i = 0; i < n * d; i++)
		points[i] = (m->emission.W[i] - view->centre[i % d]) / m->scaling.scale[i % d];
	for (double *axis = view->axis; axis < view->axis + 2 * d; axis += d) {
		double *before = COPY(points, n * d);

		principal_component(points, n, d, ROUNDS, score);
		add_rows(axis, d, before, d, score, n);
		const double length = sqrt(dot(axis, axis, d));
		first = fmax(first, length);
		for (size_t j = 0; j < d; j++) /* states in a line have no second axis */
			axis[j] =
			    length > 1e-20 * first ? axis[j] / length / m->scaling.scale[j] : 0;
		free(before);
	}
	FREE(points, score);
}

static pair
project(const struct view *view, const double *x)
{
	pair point = {0, 0};

	for (size_t a = 0; a < 2; a++)
		for (size_t j = 0; j < view->d; j++)
			if (view->axis[a * view->d + j] != 0)
				point[a] += view->axis[a * view->d + j] * (x[j] - view->centre[j]);
	return point;
}

/* Round a circle or, if they are too many for that, like the seeds of a sunflower. */
static pair
ring_place(double i, double n)
{
	const double angle = i * (n <= RING ? 2 * M_PI / n : GOLDEN_ANGLE);

	return (pair){-cos(angle), sin(angle)} * (n <= RING ? 1 : sqrt(i + 0.5));
}

pair
view_state(const struct view *view, const struct model *m, size_t i)
{
	pair point = view->kind == VIEW_RING ? ring_place((double)i, (double)m->n)
	                                     : project(view, m->emission.W + i * m->d);

	for (size_t k = 0; view->kind == VIEW_NEXT && k < m->n; k++)
		point[1] += m->chain.A[i * m->n + k] *
		            (m->emission.W[k * m->d + view->column[0]] - point[0]);
	return (point - view->low) / view->span;
}

pair
view_recent(const struct view *view, const struct model *m, size_t t)
{
	pair point = project(view, m->map.recent + t * m->d);

	if (view->kind == VIEW_NEXT)
		point[1] = t + 1 < m->map.recent_count
		               ? m->map.recent[(t + 1) * m->d + view->column[0]]
		               : NAN;
	return (point - view->low) / view->span;
}

double
view_covariance(const struct view *view, const struct model *m, size_t i, size_t a, size_t b)
{
	const size_t d = m->d;
	const double *first = view->axis + a * d, *second = view->axis + b * d;
	double sum = 0;

	for (size_t j = 0; j < d; j++) {
		const double deviation = fmax(m->emission.noise[i * d + j], m->scaling.floor[j]);

		sum += first[j] * deviation / view->span[a] * second[j] * deviation / view->span[b];
		for (size_t k = 0; m->emission.covariance && k < d; k++)
			if (k != j)
				sum += first[j] / view->span[a] *
				       m->emission.covariance[(i * d + j) * d + k] * second[k] /
				       view->span[b];
	}
	return sum;
}

/* Sets the range: every point, with a margin for the circles, which shrink as they multiply. */
static void
frame(struct view *view, const struct report *report)
{
	const double margin = 0.05 + 0.3 / sqrt((double)report->model->n + 1);
	pair low = {INFINITY, INFINITY}, high = -low;

	for (size_t k = 0; k < report->count; k++) {
		const struct model *m = report->models[k];

		for (size_t i = 0; i < m->n + m->map.recent_count; i++) {
			const pair p =
			    i < m->n ? view_state(view, m, i) : view_recent(view, m, i - m->n);

			low = (pair){fmin(low[0], p[0]), fmin(low[1], p[1])};
			high = (pair){fmax(high[0], p[0]), fmax(high[1], p[1])};
		}
	}
	if (view->kind == VIEW_NEXT || view->kind == VIEW_RING) {
		low[0] = low[1] = fmin(low[0], low[1]);
		high[0] = high[1] = fmax(high[0], high[1]);
	}
	const pair middle = low / 2 + high / 2, extent = high - low;
	for (size_t a = 0; a < 2; a++) {
		const double flat =
		    view->kind == VIEW_RING ? 1 : report->model->scaling.scale[view->column[a]];
		const double least = view->kind == VIEW_PRINCIPAL ? extent[0] / 4 : 0;
		const double span = fmax(extent[a], least) > 0 ? fmax(extent[a], least) : flat;

		view->span[a] = fmax(span, 1e-12 * fabs(middle[a])) * (1 + 2 * margin);
	}
	view->low = middle - view->span / 2;
}

struct view
view_of(const struct report *report)
{
	const struct model *m = report->model;
	struct view view = {.d = m->d, .column = {0, m->d > 1}, .span = {1, 1}};
	const size_t varying = varying_columns(m, view.column);

	for (size_t k = 0; k < report->count; k++)
		if (report->models[k]->d != report->model->d)
			fail("cannot draw models of %zu and %zu columns together",
			     report->models[k]->d, report->model->d);
	view.centre = NEW(m->d, double);
	view.axis = NEW(2 * m->d, double);
	view.kind = m->emission.symbolic        ? VIEW_RING
	            : varying == 1 || m->d == 1 ? VIEW_NEXT
	            : varying > 2               ? VIEW_PRINCIPAL
	                                        : VIEW_COLUMNS;
	if (view.kind == VIEW_NEXT)
		view.column[1] = view.column[0];
	if (view.kind == VIEW_PRINCIPAL)
		principal_axes(&view, m);
	else
		view.axis[view.column[0]] = view.axis[m->d + view.column[1]] = 1;
	frame(&view, report);
	return view;
}
