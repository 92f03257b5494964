#include "analysis/walk.h"

#include <math.h>
#include <string.h>

#include "base/base.h"

enum { PANEL = 32, BAND = 128 }; /* states taken out together; rows in a thread's task */

struct panel {
	struct walk walk;
	size_t first, last;
};

struct walk
walk_new(const double *A, size_t n, const size_t *states, size_t count, const size_t *exit_of,
         size_t exits)
{
	const size_t width = count + exits + 1;
	const struct walk walk = {count, width, NEW(count * width, double)};
	size_t *column = NEW(n, size_t);

	for (size_t k = 0; k < n; k++)
		column[k] = count + (exit_of ? exit_of[k] : 0);
	for (size_t i = 0; i < count; i++)
		column[states ? states[i] : i] = i;
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < n; k++)
			walk_row(walk, i)[column[k]] += A[(states ? states[i] : i) * n + k];
		walk_row(walk, i)[width - 1] = 1;
	}
	free(column);
	return walk;
}

struct walk
walk_slice(struct walk walk, size_t first, size_t count)
{
	const size_t rest = walk.width - walk.n, straight = MIN(count, walk.n - first);
	const struct walk slice = {count, count + rest, NEW(count * (count + rest), double)};

	for (size_t i = 0; i < count; i++) {
		const double *from = walk_row(walk, (first + i) % walk.n);
		double *to = walk_row(slice, i);

		memcpy(to, from + first, straight * sizeof *to);
		memcpy(to + straight, from, (count - straight) * sizeof *to);
		memcpy(to + count, from + walk.n, rest * sizeof *to);
	}
	return slice;
}

/* Sends a row's moves into states first to last-1 on to where those lead. */
static void
bypass(struct walk walk, double *row, size_t first, size_t last)
{
	for (size_t k = first; k < last; k++)
		if (row[k] != 0)
			add_rows(row + k + 1, last - k - 1, walk_row(walk, k) + k + 1, 0, row + k,
			         1);
	add_rows(row + last, walk.width - last, walk_row(walk, first) + last, walk.width,
	         row + first, last - first);
}

static void
bypass_band(void *context, size_t band)
{
	const struct panel *panel = context;
	const size_t start = panel->last + band * BAND;

	for (size_t i = start; i < MIN(start + BAND, panel->walk.n); i++)
		bypass(panel->walk, walk_row(panel->walk, i), panel->first, panel->last);
}

static void
take_out(struct walk walk, size_t k)
{
	double *row = walk_row(walk, k), *time = row + walk.width - 1;

	row[k] = normalise(row + k + 1, walk.width - k - 2);
	*time = row[k] > 0 ? *time / row[k] : INFINITY;
	if (row[k] == 0)
		row[walk.n] = 1;
}

void
walk_reduce(struct walk walk, size_t first, size_t last)
{
	for (; first < last; first += PANEL) {
		struct panel panel = {walk, first, MIN(first + PANEL, last)};

		for (size_t k = first; k < panel.last; k++) {
			bypass(walk, walk_row(walk, k), first, k);
			take_out(walk, k);
		}
		parallel((walk.n - panel.last + BAND - 1) / BAND, bypass_band, &panel);
	}
}

void
walk_back(struct walk walk, size_t gone, double *values, size_t width)
{
	/* A panel at a time, from the end: once its own rows are complete it serves all above. */
	for (size_t last = walk.n, first; last; last = first) {
		first = last - MIN(PANEL, last);
		for (size_t i = MIN(gone, last); i--;) {
			const size_t from = MAX(first, i + 1);

			add_rows(values + i * width, width, values + from * width, width,
			         walk_row(walk, i) + from, last - from);
		}
	}
}

long double *
walk_shares(struct walk walk)
{
	const size_t n = walk.n;
	const struct walk shut = walk_slice(walk, 0, n);
	long double *share = NEW(n, long double);

	for (size_t i = 0; i < n; i++)
		memset(walk_row(shut, i) + n, 0, (shut.width - n) * sizeof(double));
	walk_reduce(shut, 0, n - 1);
	share[n - 1] = 1;
	/* What enters k from the later states balances what leaves; the sum is kept at 1. */
	for (size_t k = n - 1; k--;) {
		const long double out = walk_row(shut, k)[k];
		long double in = 0;

		for (size_t i = k + 1; i < n; i++)
			in += share[i] * walk_row(shut, i)[k];
		share[k] = in > 0 ? in / (in + out) : 0;
		for (size_t i = k + 1; in > 0 && i < n; i++)
			share[i] *= out / (in + out);
	}
	free(shut.cell);
	return share;
}
