#include "em/em.h"

#include <math.h>

enum { MASSES = 50 }; /* a point mass is a value that has at least one in so many of the rows */

/* A gap holds one value in GAP_SHARE, and is wider than GAP_SIDE times as many on each side. */
enum { GAP_SHARE = 200, GAP_SIDE = 16, GAP_STEPS = 4 /* and than so many steps of rounding */ };

#define WILD 200                /* deviations */
#define FUZZ 4e-16              /* of a value: a difference that only arithmetic made */
#define FLAT 0.3989422804014327 /* the deviation whose peak density is 1 */

/* One for each column. */
struct profile {
	double resolution; /* the usual step between values */
	double gap;        /* the middle of a wide range that has hardly any, or NaN */
	size_t masses;
	struct {
		double value, width;
	} mass[MASSES];
};

struct job {
	struct profile *profile;
	struct rows sample;
	const double *step;
	struct model *model;
};

/* Some of a column's values, one from each part of the sample, in order. */
static size_t
sorted_values(struct rows sample, size_t j, double *values, size_t wanted)
{
	struct random random = {0};
	size_t count = 0;

	for (size_t i = 0; i < wanted; i++) {
		const size_t first = i * sample.count / wanted,
		             size = (i + 1) * sample.count / wanted - first;
		const size_t pick = random_bits(&random) % size;
		double x = NAN;

		for (size_t k = 0; k < size && isnan(x); k++)
			x = sample.x[(first + (pick + k) % size) * sample.d + j];
		if (!isnan(x))
			values[count++] = x;
	}
	sort(values, count);
	return count;
}

/* The mean and deviation with the extremes drawn in, so that a wild row sets neither. */
static void
centre_and_scale(const double *values, size_t count, double *centre, double *scale)
{
	const size_t trim = count < 16 ? 0 : 1 + count / 200;
	const double low = values[trim], range = values[count - 1 - trim] - low;
	double sum = 0, squares = 0;

	for (size_t i = 0; range > 0 && i < count; i++) {
		const double x = (values[MIN(MAX(i, trim), count - 1 - trim)] - low) / range;

		sum += x / (double)count;
		squares += x * x / (double)count;
	}
	*centre = low + range * sum;
	*scale = range * sqrt(squares - sum * sum);
}

/* How far one must go from the run values[first..end) to find a quarter as many other rows. */
static double
mass_width(const double *values, size_t count, size_t first, size_t end)
{
	const double value = values[first];
	double width = 0;

	for (size_t left = MIN((end - first + 3) / 4, (count - (end - first) + 1) / 2); left--;)
		if (end == count || (first > 0 && value - values[first - 1] < values[end] - value))
			width = value - values[--first];
		else
			width = values[end++] - value;
	return width;
}

/* Finds the resolution and the point masses, and returns the least step between values, or 0. */
static double
granularity(struct profile *c, const double *values, size_t count)
{
	double *gaps = NEW(count, double);
	size_t found = 0;

	for (size_t first = 0, end = 1; first < count; first = end++) {
		while (end < count && values[end] - values[first] <= FUZZ * fabs(values[first]))
			end++;
		if (end < count)
			gaps[found++] = values[end] - values[first];
		if (end - first >= 3 && (end - first) * MASSES >= count) {
			c->mass[c->masses].value = values[first];
			c->mass[c->masses++].width = mass_width(values, count, first, end);
		}
	}
	sort(gaps, found);
	const double least = gaps[0];
	c->resolution = gaps[found / 4];
	free(gaps);
	return least;
}

/* The emptiest range between two well-filled ones, by the spacings of the order statistics. */
static double
find_gap(const double *values, size_t count, double resolution)
{
	const size_t few = count / GAP_SHARE + 1, many = GAP_SIDE * few;
	double widest = GAP_STEPS * resolution, middle = NAN;

	for (size_t i = many; i + few + many < count; i++) {
		const double width = values[i + few] - values[i];

		if (width > widest && width > values[i] - values[i - many] &&
		    width > values[i + few + many] - values[i + few]) {
			widest = width;
			middle = values[i] + width / 2;
		}
	}
	return middle;
}

static void
profile_column(void *context, size_t j)
{
	const struct job *job = context;
	struct model *m = job->model;
	const size_t wanted = MIN(job->sample.count, m->d > 32 ? 512 : 2048);
	double *values = NEW(wanted, double);
	const size_t count = sorted_values(job->sample, j, values, wanted);
	double least = granularity(&job->profile[j], values, count);

	centre_and_scale(values, count, &m->scaling.origin[j], &m->scaling.scale[j]);
	if (m->scaling.scale[j] == 0) { /* constant, or nearly */
		least = least > 0          ? least
		        : job->step[j] > 0 ? job->step[j]
		                           : fabs(m->scaling.origin[j]);
		m->scaling.scale[j] = least > 1e-100 && least < 1e100 ? least : 1;
		least = m->scaling.scale[j] / 100;
		job->profile[j] = (struct profile){0};
	}
	job->profile[j].gap = find_gap(values, count, job->profile[j].resolution);
	m->scaling.floor[j] = fmax(least / 10, 1e-20 * m->scaling.scale[j]);
	free(values);
}

struct profile *
profile_new(struct rows sample, const double *step, struct model *m)
{
	struct job job = {NEW(m->d, struct profile), sample, step, m};

	parallel(m->d, profile_column, &job);
	for (size_t j = 0; j < m->d; j++) /* variances are squares, and must fit in a double */
		if (!(m->scaling.scale[j] > 1e-120 && m->scaling.scale[j] < 1e120))
			fail("column %zu varies by too %s; rescale it to between 1e-120 and 1e120",
			     m->columns.field[j] + 1, m->scaling.scale[j] < 1 ? "little" : "much");
	return job.profile;
}

double
effective_deviation(const struct profile *profile, size_t j, double mean, double deviation)
{
	const struct profile *c = &profile[j];
	double width = c->resolution;

	for (size_t h = 0; h < c->masses; h++)
		if (fabs(c->mass[h].value - mean) <= deviation)
			width = MAX(width, c->mass[h].width);
	return MAX(deviation, FLAT * width);
}

double
rounding_deviation(const struct profile *profile, size_t j)
{
	return FLAT * profile[j].resolution;
}

double
widest_gap(const struct profile *profile, size_t j)
{
	return profile[j].gap;
}

bool
is_wild(const struct model *m, size_t j, double value)
{
	return fabs(value - m->scaling.origin[j]) > WILD * m->scaling.scale[j];
}
