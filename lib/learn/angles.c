/* Columns that wrap: finds them, and cuts each circle where the fewest values lie. */
#include <math.h>
#include <string.h>

#include "learn/private.h"

enum { BINS = 72, FEWEST_CROSSINGS = 3 };

#define ROUNDING 1e-3 /* of a turn, by which a printed angle may pass its end */
#define REACHED 0.01  /* of a turn: values come so near both ends, */
#define NEAR 0.1      /* and cross from so near one to so near the other */
#define CROSSING 0.02 /* in at least this share of the rows that are there */

struct range {
	double least, most;
};

static struct range
range_of(struct rows rows, size_t j)
{
	struct range r = {INFINITY, -INFINITY};

	for (size_t i = j; i < rows.count * rows.d; i += rows.d) {
		r.least = rows.x[i] < r.least ? rows.x[i] : r.least;
		r.most = rows.x[i] > r.most ? rows.x[i] : r.most;
	}
	return r;
}

static double
turn_start(struct range r, double period)
{
	return r.least < -ROUNDING * period ? -period / 2 : 0;
}

/* Whether the values fill a turn to both its ends and no further, and often cross between those. */
static bool
crosses_seam(struct rows rows, size_t j, struct range r, double period)
{
	const double start = turn_start(r, period), reached = REACHED + 3 / (double)rows.count;
	const double below = (r.least - start) / period, above = 1 - (r.most - start) / period;
	double near = 0, crossings = 0;

	if (!(fmin(below, above) >= -ROUNDING && fmax(below, above) <= reached))
		return false;
	for (size_t t = 1; t < rows.count; t++) {
		const double x = rows.x[t * rows.d + j], change = x - rows.x[(t - 1) * rows.d + j];

		near += fabs((x - start) / period - 0.5) > 0.5 - NEAR;
		crossings +=
		    fabs(change) > (1 - 2 * NEAR) * period && fabs(change) < r.most - r.least;
	}
	return crossings >= fmax(FEWEST_CROSSINGS, CROSSING * near);
}

/* The least of a kernel density estimate. */
static double
emptiest_angle(struct rows rows, size_t j, double start, double period)
{
	double count[BINS] = {0}, room[BINS] = {0};

	for (size_t i = j; i < rows.count * rows.d; i += rows.d) {
		const double turns = (rows.x[i] - start) / period;

		if (!isnan(turns))
			count[(size_t)((turns - floor(turns)) * BINS) % BINS]++;
	}
	for (size_t a = 0; a < BINS; a++)
		for (size_t apart = 0; apart < BINS; apart++)
			room[a] -=
			    count[(a + apart) % BINS] * exp(-(double)MIN(apart, BINS - apart));
	return start + ((double)largest(room, BINS) + 0.5) * period / BINS;
}

/* Whether a list such as "2,4-6,phi" has column j.  Each item must name a column in use. */
static bool *
listed(const struct columns *columns, const char *list)
{
	bool *has = NEW(columns->count, bool);
	char *copy = string_of(list, SIZE_MAX), *rest = strcmp(list, "none") ? copy : NULL;

	while (rest) {
		char *item = strsep(&rest, ","), *end;
		const size_t first = strtoul(item, &end, 10);
		const size_t last = *end != '-' ? first
		                    : end[1]    ? strtoul(end + 1, &end, 10)
		                                : (end++, SIZE_MAX);
		bool found = false;

		for (size_t j = 0; j < columns->count; j++)
			if (*end ? columns->name && !strcmp(item, columns->name[j])
			         : columns->field[j] + 1 >= first && columns->field[j] < last)
				has[j] = found = true;
		if (!found)
			fail("--angles: \"%s\" is not one of the columns learnt from", item);
	}
	free(copy);
	return has;
}

double *
find_angles(const struct store *store, struct columns *columns, const char *list)
{
	bool *given = list ? listed(columns, list) : NULL;
	struct store *sample = sample_new(store, MIN(4 * SMALL_SAMPLE, (1 << 18) / store->d), 0);
	const struct rows rows = sample_rows(sample);
	double *period = NEW(rows.d, double), *seam = NEW(2 * rows.d, double);

	for (size_t j = 0; j < rows.d; j++) {
		const struct range r = range_of(rows, j);
		const bool radians = fmax(-r.least, r.most) <= 2 * M_PI * (1 + ROUNDING);
		const double turn = columns_period(columns, j) > 0 ? columns_period(columns, j)
		                    : radians                      ? 2 * M_PI
		                                                   : 360;

		if (given ? !given[j]
		          : !(columns_period(columns, j) > 0 || crosses_seam(rows, j, r, turn)))
			continue;
		if (!given)
			notice("took column %zu for an angle that wraps every %g; choose with "
			       "--angles",
			       columns->field[j] + 1, turn);
		period[j] = turn;
		seam[j] = emptiest_angle(rows, j, seam[rows.d + j] = turn_start(r, turn), turn);
	}
	store_free(sample);
	FREE(columns->period, given);
	columns->period = period;
	if (total(period, rows.d) > 0)
		return seam;
	FREE(period, seam);
	return columns->period = NULL;
}
