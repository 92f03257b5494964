/* A state's dominant period: the first high peak in the autocorrelation of rows drawn from it. */
#include "generate/generate.h"
#include "hmm/hmm.h"

enum { ROWS = 8192, LONGEST = 512 /* steps */ };

#define LEAST_PEAK 0.3 /* of the autocorrelation: with less, no one would see a cycle */
#define NEAR_PEAK 0.8  /* of the highest: later peaks are only multiples of the period */

/* A new matrix of the rows that the state emits if it is never left, a column to a row. */
static double *
draw_stay(const struct model *model, size_t state)
{
	size_t *own = NEW(model->n, size_t), n = 0, neuron;

	for (size_t i = 0; i < model->n; i++)
		if (model->states.owner[i] == state)
			own[n++] = i;
	struct model *m = model_select(model, own, n);
	model_derive_chain(m);
	struct hmm *hmm = hmm_new(m, FOR_PREDICTION);
	struct forecaster *forecaster = forecast_new(m, hmm, 1);
	double *x = NEW(m->d * ROWS, double);

	forecast_start(forecaster, (struct rows){0}, NULL, 1);
	for (size_t t = 0; t < ROWS; t++) {
		const double *row = forecast_draw(forecaster, -1, &neuron);

		for (size_t j = 0; j < m->d; j++)
			x[j * ROWS + t] = row[j];
	}
	forecast_free(forecaster);
	hmm_free(hmm);
	model_free(m);
	free(own);
	return x;
}

double
dominant_period(const struct model *m, size_t state)
{
	double r[LONGEST + 1] = {0};
	size_t k = 0;

	if (!m->emission.taps)
		return 0;
	double *all = draw_stay(m, state);
	for (double *x = all; x < all + m->d * ROWS; x += ROWS) {
		const double mean = total(x, ROWS) / ROWS,
		             scale = m->scaling.scale[(size_t)(x - all) / ROWS];

		for (size_t t = 0; t < ROWS; t++)
			x[t] = (x[t] - mean) / scale;
		add_rows(r, LONGEST + 1, x, 1, x, ROWS - LONGEST);
	}
	free(all);
	while (k < LONGEST && r[k] > 0)
		k++;
	const double highest = r[k + largest(r + k, LONGEST + 1 - k)];
	while (k < LONGEST && (r[k] < NEAR_PEAK * highest || r[k + 1] > r[k]))
		k++;
	if (k == LONGEST || !(highest > LEAST_PEAK * r[0]))
		return 0;
	/* The top of a parabola through three points. */
	return (double)m->lag *
	       ((double)k + (r[k + 1] - r[k - 1]) / (4 * r[k] - 2 * r[k - 1] - 2 * r[k + 1]));
}
