/* The same recurrence for a state cut in two, with four attempts in the lanes. */
#include <math.h>

#include "search/private.h"

enum { RUN = 16 }; /* rows whose probabilities can be multiplied without underflow */

static void
halves_emit(struct halves *halves, vec *log_likelihood)
{
	const struct halves h = *halves;
	vec sum = {0};

	for (size_t t = 0; t < h.rows; t++) {
		const double *x = h.x + t * h.d;
		vec logs[2] = {0};

		for (size_t j = 0; j < h.d; j++) {
			if (isnan(x[j]))
				continue;
			EACH_HALF (c) {
				const vec z = (x[j] - h.half[j][c].centre) * h.half[j][c].gain;

				logs[c] += h.half[j][c].height - z * z;
			}
		}
		const vec lead = logs[1] - logs[0];
		const vec loser = exponential(greater(-greater(lead, -lead), splat(-100)));

		sum += greater(logs[0], logs[1]);
		h.density[t][0] = either(lead > 0, loser, splat(1));
		h.density[t][1] = either(lead > 0, splat(1), loser);
	}
	*log_likelihood += sum;
}

INLINE vec
halves_forward(const struct halves h)
{
	vec y0 = splat(1), y1 = {0}, log_likelihood = {0};

	for (size_t t = 0; t < h.rows; t++) {
		const struct context *from = &h.context[h.from[t]], *to = &h.context[h.to[t]];
		const vec e0 = h.density[t][0] * to->leave[0], e1 = h.density[t][1] * to->leave[1];
		const vec next0 = (y0 * from->enter[0][0] + y1 * from->enter[1][0]) * e0;

		h.y[t][1] = y1 = (y0 * from->enter[0][1] + y1 * from->enter[1][1]) * e1;
		h.y[t][0] = y0 = next0;
		h.density[t][0] = e0;
		h.density[t][1] = e1;
		/* Scaled once in a run, which keeps the division out of the recurrence. */
		if (t % RUN == RUN - 1 || t + 1 == h.rows) {
			const vec mass = y0 + y1, scale = 1 / mass;

			h.y[t][0] = y0 *= scale;
			h.y[t][1] = y1 *= scale;
			h.density[t][0] *= scale;
			h.density[t][1] *= scale;
			log_likelihood += logarithm(mass);
		}
	}
	return log_likelihood;
}

static void
halves_sweep(struct halves *halves, vec *log_likelihood)
{
	const struct halves h = *halves;
	const vec opening[2] = {splat(1), {0}};
	vec later[2] = {splat(1), splat(1)};

	*log_likelihood += halves_forward(h);
	for (size_t t = h.rows; t--;) {
		struct context *from = &h.context[h.from[t]], *to = &h.context[h.to[t]];
		const vec *before = t ? h.y[t - 1] : opening;
		const vec posterior[2] = {h.y[t][0] * later[0], h.y[t][1] * later[1]};
		const vec pull[2] = {h.density[t][0] * later[0], h.density[t][1] * later[1]};
		const double *x = h.x + t * h.d;

		EACH_HALF (c) {
			const vec first = from->enter[c][0] * pull[0],
			          second = from->enter[c][1] * pull[1];

			from->entered[c][0] += before[c] * first;
			from->entered[c][1] += before[c] * second;
			to->left[c] += posterior[c];
			later[c] = first + second;
		}
		for (size_t j = 0; j < h.d; j++) {
			if (isnan(x[j]))
				continue;
			EACH_HALF (c) {
				struct half *half = &h.half[j][c];
				const vec off = x[j] - half->centre, weighted = posterior[c] * off;

				half->weight += posterior[c];
				half->sum += weighted;
				half->squares += weighted * off;
			}
		}
	}
}

DEFINE_KERNELS(twostate_kernels) = {halves_emit, halves_sweep};
