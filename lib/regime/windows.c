/* Turns windows of rows into short vectors of features, free of the data's units. */
#include "regime/private.h"

enum { QUANTILE_SAMPLE = 512 }; /* values from which a column's usual range is taken */

#define OUTLIER_RANGES 2.0 /* beyond the 1% and 99% quantiles, values are clipped */
#define DITHER 0.003       /* deviations of noise added, so that ties fall at random */
#define FLAT 0.05          /* deviations: a flatter window is not magnified */
#define POWER_FLOOR 0.01   /* of an octave's mean power: less counts as silence */

static void
standardise(double *x, size_t count)
{
	const double mean = total(x, count) / (double)count;

	for (size_t t = 0; t < count; t++)
		x[t] -= mean;
	const double deviation = sqrt(dot(x, x, count) / (double)count);

	for (size_t t = 0; t < count && deviation > 0; t++)
		x[t] /= deviation;
}

static void
winsorise(double *x, size_t count)
{
	const size_t taken = MIN(count, QUANTILE_SAMPLE);
	double sample[QUANTILE_SAMPLE];

	for (size_t i = 0; i < taken; i++)
		sample[i] = x[i * count / taken];
	sort(sample, taken);
	const double low = sample[taken / 100], high = sample[taken - 1 - taken / 100];
	const double range = high - low;

	/* Dividing by the range keeps the squares of very large and very small units finite. */
	for (size_t t = 0; t < count && range > 0; t++)
		x[t] = MIN(MAX((x[t] - low) / range, -OUTLIER_RANGES), 1 + OUTLIER_RANGES);
}

/* Column j, standardised, with straight lines drawn across missing values. */
static void
read_column(struct rows rows, size_t j, double *x)
{
	size_t filled = 0;

	for (size_t t = 0; t < rows.count; t++) {
		const double value = rows.x[t * rows.d + j];

		if (isnan(value))
			continue;
		for (; filled < t; filled++)
			x[filled] = filled ? x[filled - 1] +
			                         (value - x[filled - 1]) / (double)(t - filled + 1)
			                   : value;
		x[filled++] = value;
	}
	for (; filled < rows.count; filled++)
		x[filled] = filled ? x[filled - 1] : 0;
	winsorise(x, rows.count);
	standardise(x, rows.count);
}

/* The columns one after another or, if they are many, a random projection of them. */
static double *
read_channels(struct rows rows, size_t channels, struct random *random)
{
	double *x = NEW(channels * rows.count, double), *column = NEW(rows.count, double);

	for (size_t j = 0; j < rows.d; j++) {
		read_column(rows, j, column);
		for (size_t c = 0; c < channels; c++) {
			const double weight =
			    channels == rows.d ? c == j : random_uniform(random) - .5;

			add_rows(x + c * rows.count, rows.count, column, 0, &weight, 1);
		}
	}
	free(column);
	return x;
}

static void
accumulate(double *sums, const double *x, size_t count)
{
	for (size_t t = 0; t < count; t++)
		sums[t + 1] = sums[t] + x[t];
}

/* The running sums of x[t] - memory * x[t - 1], standardised. */
static void
accumulate_change(const struct signal *signal, double *sums, const double *x, double memory,
                  double *work)
{
	for (size_t t = 0; t < signal->count; t++) {
		const bool follows = t && signal->breaks[t + 1] == signal->breaks[t];

		work[t] = x[t] - memory * x[follows ? t - 1 : t];
	}
	standardise(work, signal->count);
	accumulate(sums, work, signal->count);
}

/* The running sums of the squared Haar wavelet whose halves are `half` rows long. */
static void
accumulate_power(double *sums, const double *level, size_t count, size_t half)
{
	for (size_t t = 0; t < count; t++) {
		const double detail = t + 2 * half <= count
		                          ? level[t + 2 * half] - 2 * level[t + half] + level[t]
		                          : 0;

		sums[t + 1] = sums[t] + detail * detail;
	}
}

static void
add_channel(struct signal *signal, size_t c, double *x, struct random *random)
{
	const size_t count = signal->count, at = c * (count + 1);
	double *work = NEW(count, double);

	standardise(x, count);
	if (dot(x, x, count) > 0) {
		for (size_t t = 0; t < count; t++)
			x[t] += DITHER * (random_uniform(random) - .5);
		accumulate(signal->level + at, x, count);
		accumulate_change(signal, signal->slope + at, x, 1, work);
		accumulate_change(signal, signal->innovation + at, x,
		                  dot(x, x + 1, count - 1) / dot(x, x, count - 1), work);
		for (size_t o = 0; o < OCTAVES; o++)
			accumulate_power(signal->power[o] + at, signal->level + at, count,
			                 (size_t)1 << o);
	}
	free(work);
}

struct signal
signal_new(struct rows rows, struct random *random)
{
	struct signal signal = {.count = rows.count, .d = MIN(rows.d, MAX_CHANNELS)};
	const size_t size = signal.d * (rows.count + 1);
	double *x = read_channels(rows, signal.d, random);

	signal.breaks = NEW(rows.count + 1, uint32_t);
	signal.missing = NEW(rows.count + 1, uint32_t);
	for (size_t t = 0; t < rows.count; t++) {
		bool missing = true;

		for (size_t j = 0; j < rows.d && missing; j++)
			missing = isnan(rows.x[t * rows.d + j]);
		signal.breaks[t + 1] = signal.breaks[t] + ((rows.mark[t] & ROW_BREAK) != 0);
		signal.missing[t + 1] = signal.missing[t] + missing;
	}
	signal.level = NEW(size, double);
	signal.slope = NEW(size, double);
	signal.innovation = NEW(size, double);
	for (size_t o = 0; o < OCTAVES; o++)
		signal.power[o] = NEW(size, double);
	for (size_t c = 0; c < signal.d; c++)
		add_channel(&signal, c, x + c * rows.count, random);
	free(x);
	return signal;
}

void
signal_free(struct signal *signal)
{
	for (size_t o = 0; o < OCTAVES; o++)
		free(signal->power[o]);
	FREE(signal->level, signal->slope, signal->innovation, signal->breaks, signal->missing);
}

bool
window_usable(const struct signal *signal, size_t start, size_t width)
{
	return signal->breaks[start + width] == signal->breaks[start + 1] &&
	       signal->missing[start + width] - signal->missing[start] <= width / 2;
}

/* Piecewise aggregate approximation: the means of equal parts of the window. */
static size_t
means(const double *sums, size_t width, size_t parts, float *features)
{
	const size_t step = width / parts;
	const double scale = 1 / (double)step;

	for (size_t i = 0; i < parts; i++)
		features[i] = (float)((sums[(i + 1) * step] - sums[i * step]) * scale);
	return parts;
}

static void
z_normalise(float *features, size_t count)
{
	float mean = 0, squares = 0;

	for (size_t i = 0; i < count; i++)
		mean += features[i];
	mean /= (float)count;
	for (size_t i = 0; i < count; i++) {
		features[i] -= mean;
		squares += features[i] * features[i];
	}
	const float scale = 1 / (sqrtf(squares / (float)count) + (float)FLAT);

	for (size_t i = 0; i < count; i++)
		features[i] *= scale;
}

/* The mean innovation, and the log amplitude of each octave that fits twice into the window. */
static size_t
spectrum(const struct signal *signal, size_t at, size_t start, size_t width, float *features)
{
	size_t count = means(signal->innovation + at + start, width, 1, features);

	for (size_t o = 0; o < OCTAVES && (size_t)4 << o <= width; o++) {
		const double *sums = signal->power[o] + at;
		const size_t places = width - ((size_t)2 << o) + 1;
		const double power = (sums[start + places] - sums[start]) / (double)places;
		const double usual = sums[signal->count] / (double)signal->count + 1e-12;

		features[count++] = logf((float)(power / usual + POWER_FLOOR)) / 2;
	}
	return count;
}

size_t
window_features(const struct signal *signal, struct view view, size_t start, float *features)
{
	const size_t parts = MIN(view.width, signal->d == 1 ? 16 : signal->d <= 4 ? 8 : 4);
	const double *sums = view.aspect == ASPECT_SLOPE ? signal->slope : signal->level;
	size_t count = 0;

	for (size_t c = 0; c < signal->d; c++) {
		const size_t at = c * (signal->count + 1);

		if (view.aspect == ASPECT_SPECTRUM)
			count += spectrum(signal, at, start, view.width, features + count);
		else
			count += means(sums + at + start, view.width, parts, features + count);
		if (view.aspect == ASPECT_SHAPE)
			z_normalise(features + count - parts, parts);
	}
	return count;
}
