/*
 * State reduction (Grassmann, Taksar and Heyman), which solves every linear problem of a chain.
 * Eliminating a state and passing its traffic on needs only sums, products and quotients, so a
 * probability of 1e-17 beside one of 1 keeps all its digits.
 */
#include "analysis/private.h"

enum { PANEL = 32, BAND = 128 }; /* states eliminated together; rows in a thread's task */

struct panel {
	struct censored chain;
	size_t first, last;
};

struct censored
censored_new(const double *A, size_t n, const size_t *states, size_t count, const size_t *exit_of,
             size_t exits)
{
	const size_t width = count + exits + 1;
	const struct censored chain = {count, width, NEW(count * width, double)};
	size_t *column = NEW(n, size_t);

	for (size_t k = 0; k < n; k++)
		column[k] = count + (exit_of ? exit_of[k] : 0);
	for (size_t i = 0; i < count; i++)
		column[states ? states[i] : i] = i;
	for (size_t i = 0; i < count; i++) {
		for (size_t k = 0; k < n; k++)
			censored_row(chain, i)[column[k]] += A[(states ? states[i] : i) * n + k];
		censored_row(chain, i)[width - 1] = 1;
	}
	free(column);
	return chain;
}

struct censored
censored_slice(struct censored chain, size_t first, size_t count)
{
	const size_t rest = chain.width - chain.n, straight = MIN(count, chain.n - first);
	const struct censored slice = {count, count + rest, NEW(count * (count + rest), double)};

	for (size_t i = 0; i < count; i++) {
		const double *from = censored_row(chain, (first + i) % chain.n);
		double *to = censored_row(slice, i);

		memcpy(to, from + first, straight * sizeof *to);
		memcpy(to + straight, from, (count - straight) * sizeof *to);
		memcpy(to + count, from + chain.n, rest * sizeof *to);
	}
	return slice;
}

/* Sends a row's moves into states first to last-1 on to where those lead. */
static void
bypass(struct censored chain, double *row, size_t first, size_t last)
{
	for (size_t k = first; k < last; k++)
		if (row[k] != 0)
			add_rows(row + k + 1, last - k - 1, censored_row(chain, k) + k + 1, 0,
			         row + k, 1);
	add_rows(row + last, chain.width - last, censored_row(chain, first) + last, chain.width,
	         row + first, last - first);
}

static void
bypass_band(void *context, size_t band)
{
	const struct panel *panel = context;
	const size_t start = panel->last + band * BAND;

	for (size_t i = start; i < MIN(start + BAND, panel->chain.n); i++)
		bypass(panel->chain, censored_row(panel->chain, i), panel->first, panel->last);
}

static void
eliminate(struct censored chain, size_t k)
{
	double *row = censored_row(chain, k), *time = row + chain.width - 1;

	row[k] = normalise(row + k + 1, chain.width - k - 2);
	*time = row[k] > 0 ? *time / row[k] : INFINITY;
	if (row[k] == 0)
		row[chain.n] = 1;
}

void
censored_eliminate(struct censored chain, size_t first, size_t last)
{
	for (; first < last; first += PANEL) {
		struct panel panel = {chain, first, MIN(first + PANEL, last)};

		for (size_t k = first; k < panel.last; k++) {
			bypass(chain, censored_row(chain, k), first, k);
			eliminate(chain, k);
		}
		parallel((chain.n - panel.last + BAND - 1) / BAND, bypass_band, &panel);
	}
}

void
censored_substitute(struct censored chain, size_t gone, double *values, size_t width)
{
	/* A panel at a time, from the end: once its own rows are complete it serves all above. */
	for (size_t last = chain.n, first; last; last = first) {
		first = last - MIN(PANEL, last);
		for (size_t i = MIN(gone, last); i--;) {
			const size_t from = MAX(first, i + 1);

			add_rows(values + i * width, width, values + from * width, width,
			         censored_row(chain, i) + from, last - from);
		}
	}
}

long double *
censored_shares(struct censored chain)
{
	const size_t n = chain.n;
	const struct censored shut = censored_slice(chain, 0, n);
	long double *share = NEW(n, long double);

	for (size_t i = 0; i < n; i++)
		memset(censored_row(shut, i) + n, 0, (shut.width - n) * sizeof(double));
	censored_eliminate(shut, 0, n - 1);
	share[n - 1] = 1;
	/* What enters k from the later states balances what leaves; the sum is kept at 1. */
	for (size_t k = n - 1; k--;) {
		const long double out = censored_row(shut, k)[k];
		long double in = 0;

		for (size_t i = k + 1; i < n; i++)
			in += share[i] * censored_row(shut, i)[k];
		share[k] = in > 0 ? in / (in + out) : 0;
		for (size_t i = k + 1; in > 0 && i < n; i++)
			share[i] *= out / (in + out);
	}
	free(shut.cell);
	return share;
}
