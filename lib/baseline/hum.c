/* Hum: sharp lines in the periodogram of the differences from row to row. */
#include <complex.h>
#include <math.h>

#undef I /* the name of a chain's start probabilities */

#include "baseline/private.h"

enum {
	MOST_ROWS = 16384,
	STEADY = 2048, /* rows over which a line's phase is taken to hold */
	FEWEST_CYCLES = 8,
	NEIGHBOURS = 32, /* bins on each side, whose median is the noise at a line */
};

#define SHARP 30.0 /* times that median; by chance a bin is so high once in 2^30 */
#define FAINT 1e-3 /* of the strongest line's power */
#define STEP 6.0   /* median absolute differences, or four deviations: more is a change of level */

/* Column j's differences, with 0 if missing or over `step` medians.  Returns the share kept. */
static double
differences(struct rows rows, size_t j, double step, double *change)
{
	enum { ENOUGH = 1024 };
	double sizes[ENOUGH] = {0}, kept = 0;
	size_t count = 0;

	change[0] = NAN;
	for (size_t t = 1; t < rows.count; t++) {
		change[t] = rows.x[t * rows.d + j] - rows.x[(t - 1) * rows.d + j];
		if (count < ENOUGH && fabs(change[t]) > 0)
			sizes[count++] = fabs(change[t]);
	}
	sort(sizes, count);
	for (size_t t = 0; t < rows.count; t++) {
		const bool usual = fabs(change[t]) <= step * sizes[count / 2];

		change[t] = usual ? change[t] : 0;
		kept += usual;
	}
	return kept / (double)rows.count;
}

static double complex
turn(double cycles)
{
	return cos(2 * M_PI * cycles) + _Complex_I * sin(2 * M_PI * cycles);
}

/*
 * The fast Fourier transform, by decimation in time, of every stride-th value; n is a power of 2.
 */
static void
fourier(const double *x, size_t n, size_t stride, const double complex *twiddle,
        double complex *out)
{
	if (n == 1) {
		*out = *x;
		return;
	}
	fourier(x, n / 2, 2 * stride, twiddle, out);
	fourier(x + stride, n / 2, 2 * stride, twiddle, out + n / 2);
	for (size_t k = 0; k < n / 2; k++) {
		const double complex even = out[k], odd = out[k + n / 2] * twiddle[k * stride];

		out[k] = even + odd;
		out[k + n / 2] = even - odd;
	}
}

/* The periodogram under a Hann window, each column in its own scale, for n / 2 frequencies. */
static double *
periodogram(struct rows rows, size_t n, double step)
{
	double *power = NEW(n / 2, double), *x = NEW(n, double);
	double complex *twiddle = NEW(n / 2, double complex), *spectrum = NEW(n, double complex);

	twiddle[0] = 1;
	for (size_t k = 1; k < n / 2; k++)
		twiddle[k] = k == 1 ? turn(-1 / (double)n) : twiddle[k - 1] * twiddle[1];
	for (size_t j = 0; j < rows.d; j++) {
		differences(rows, j, STEP, x);
		const double squares = dot(x, x, rows.count);

		if (step != STEP)
			differences(rows, j, step, x);
		for (size_t t = 0; t < rows.count; t++)
			x[t] *= 1 - cos(2 * M_PI * (double)t / (double)rows.count);
		fourier(x, n, 1, twiddle, spectrum);
		for (size_t k = 0; squares > 0 && k < n / 2; k++)
			power[k] += creal(spectrum[k] * conj(spectrum[k])) / squares;
	}
	FREE(x, twiddle, spectrum);
	return power;
}

/* Whether bin k is a peak, far above most of its neighbours. */
static bool
is_line(const double *power, size_t bins, size_t k)
{
	const size_t reach = MIN(NEIGHBOURS, k), end = MIN(k + reach + 1, bins);
	size_t far_below = 0;

	for (size_t i = k - reach; i < end; i++) {
		if (power[i] > power[k] && MAX(i, k) - MIN(i, k) < FEWEST_CYCLES)
			return false;
		far_below += SHARP * power[i] < power[k];
	}
	return 2 * far_below > end - (k - reach);
}

/* Notes each new line's power before the differencing, and its frequency, at its bin. */
static void
add_lines(struct rows rows, size_t n, double step, double *height, double *frequency)
{
	double *power = periodogram(rows, n, step);

	for (size_t k = FEWEST_CYCLES * n / rows.count; k + 3 < n / 2; k++) {
		if (!is_line(power, n / 2, k) || total(height + k - 3, 7) > 0)
			continue;
		/* The top of a parabola through the logs of three bins. */
		const double before = log(power[k - 1] / power[k]),
		             after = log(power[k + 1] / power[k]);
		const double shift = (before - after) / (before + after) / 2;

		frequency[k] = ((double)k + (isfinite(shift) ? shift : 0)) / (double)n;
		height[k] = power[k] / pow(sin(M_PI * frequency[k]), 2);
	}
	free(power);
}

static size_t
stretch_end(struct rows rows, size_t t)
{
	for (t++; t < rows.count && !(rows.mark[t] & ROW_BREAK);)
		t++;
	return t;
}

struct hum
hum_find(struct rows rows)
{
	struct rows longest = rows_from(rows, 0, 0);
	struct hum hum = {0};
	size_t n = 2;

	for (size_t t = 0, end; t < rows.count; t = end)
		if ((end = stretch_end(rows, t)) - t > longest.count)
			longest = rows_from(rows, t, MIN(end - t, MOST_ROWS));
	if (longest.count < 4 * NEIGHBOURS)
		return hum;
	while (n < longest.count)
		n *= 2;

	/*
	 * Leaving out steps uncovers lines beneath them, but is itself noise where there are few.
	 */
	double *height = NEW(n / 2, double), *frequency = NEW(n / 2, double);
	add_lines(longest, n, INFINITY, height, frequency);
	add_lines(longest, n, STEP, height, frequency);

	const double least = FAINT * height[largest(height, n / 2)];
	for (size_t k; hum.lines < MOST_LINES && height[k = largest(height, n / 2)] > least;
	     height[k] = 0)
		hum.frequency[hum.lines++] = frequency[k];
	FREE(height, frequency);
	return hum;
}

/* Removes the lines from column j of one sequence, and adds their complex amplitudes. */
static void
remove_from(struct hum hum, struct rows rows, size_t j, double *change, double complex *amplitude)
{
	const double kept = differences(rows, j, STEP, change);

	for (size_t i = 0; kept > 0 && i < hum.lines; i++) {
		const double complex step = turn(hum.frequency[i]);
		double complex sum = 0, phase = 1;

		/* A window keeps the noise at the two ends out of the sum. */
		for (size_t t = 0; t < rows.count; t++, phase *= step) {
			const double along = (double)t / (double)rows.count;

			sum += 6 * along * (1 - along) * change[t] * conj(phase);
		}
		amplitude[i] += phase = 2 * sum / (kept * (double)rows.count) / (1 - conj(step));
		for (size_t t = 0; t < rows.count; t++, phase *= step)
			rows.x[t * rows.d + j] -= creal(phase);
	}
}

void
hum_remove(struct hum hum, struct rows rows, double *variance)
{
	double *change = NEW(2 * STEADY, double);

	for (size_t t = 0, count; hum.lines && t < rows.count; t += count) {
		count = stretch_end(rows, t) - t;
		count = count < 2 * STEADY ? count : STEADY;
		for (size_t j = 0; j < rows.d; j++) {
			double complex amplitude[MOST_LINES] = {0};

			for (int round = 0; round < 2;
			     round++) /* without most of it, steps show better */
				remove_from(hum, rows_from(rows, t, count), j, change, amplitude);
			for (size_t i = 0; variance && i < hum.lines; i++)
				variance[j * MOST_LINES + i] += pow(cabs(amplitude[i]), 2) / 2 *
				                                (double)count / (double)rows.count;
		}
	}
	free(change);
}
