/* Delay embedding: each row is extended with the earlier rows that neurons look back at. */
#include "hmm/hmm.h"

struct history
history_new(const struct model *m, size_t lag)
{
	size_t span = m->emission.taps > 0;

	while (span && span <= model_reach(m) * lag)
		span *= 2;
	return (struct history){m, lag, span, NEW((span + 1) * m->d, double), 0};
}

struct rows
history_extend(struct history *h, struct rows rows, double *x)
{
	const struct model *m = h->model;
	const size_t d = m->d, taps = m->emission.taps, lag = h->lag, span = h->span;
	const struct rows extended = {rows.count, model_width(m), x, rows.mark};
	double *good = h->ring, *ring = good + d;
	size_t seen = h->seen;

	if (!taps)
		return rows;
	for (size_t t = 0; t < rows.count; t++, seen++) {
		if (rows.mark[t] & (lag > 1 ? ROW_OPENS : ROW_BREAK))
			seen = 0;
		for (size_t j = 0; j < d; j++) {
			const double value = x[taps * d + j] = rows.x[t * d + j];
			const bool spike = is_glitch(m, j, value, good[j]);

			ring[(seen & (span - 1)) * d + j] = spike ? NAN : value;
			good[j] = spike && seen ? good[j] : value;
		}
		for (size_t k = 0; k < taps; k++, x += d) {
			const size_t back = m->emission.tap[k] * lag;
			/* Gaps are slow, and a margin need only be roughly right. */
			const bool known = back <= seen || rows.mark[t] & ROW_MARGIN;
			const double *earlier = ring + ((seen - MIN(back, seen)) & (span - 1)) * d;

			for (size_t j = 0; j < d; j++)
				x[j] = known ? earlier[j] : NAN;
		}
		x += d;
	}
	h->seen = seen;
	return extended;
}

void
history_free(struct history *h)
{
	free(h->ring);
}
