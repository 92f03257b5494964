/* The surprise of rows, on one scale however many of their values are missing. */
#include "hmm/hmm.h"

#define MOST_SURPRISE 1e9 /* nats, in a table: beyond it, rounding would swallow the steps */

double *
usual_surprises(const struct hmm *hmm)
{
	const size_t d = hmm->d - hmm->inputs;
	double *usual = NEW(d, double);

	for (size_t i = 0; i < hmm->n; i++)
		for (size_t j = 0; j < d; j++)
			usual[j] += OF_STATE(hmm->shares, 1, i, 0) *
			            (0.5 - OF_STATE(hmm->column_norm, hmm->d, i, hmm->inputs + j));
	return usual;
}

double
completed_surprise(const struct step *step, const double *usual, const double *x, size_t d)
{
	double surprise = -step->top - log(step->ratio);
	size_t missing = 0;

	for (size_t j = 0; step->mark & ROW_GAPS && j < d; j++)
		if (isnan(x[j])) {
			surprise += usual[j];
			missing++;
		}
	return missing < d ? surprise : NAN;
}

size_t
hmm_surprises(const struct model *m, const struct hmm *hmm, struct rows rows, double *surprise)
{
	const size_t tile = trellis_tile(hmm);
	struct trellis emitted = {0}, trellis = {0};
	struct history history = history_new(m, 1);
	double *usual = usual_surprises(hmm),
	       *extended = NEW(hmm->inputs ? tile * hmm->d : 0, double);
	size_t count = 0;

	for (size_t first = 0; first < rows.count; first += tile) {
		const struct rows some = rows_from(rows, first, tile);
		const size_t held = trellis.rows;

		trellis_emit(&emitted, hmm, history_extend(&history, some, extended));
		trellis_forward(&trellis, hmm, &emitted, false);
		for (size_t t = 0; t < some.count; t++) {
			const double value = completed_surprise(trellis.step + held + t, usual,
			                                        some.x + t * m->d, m->d);

			if (!(some.mark[t] & (ROW_MARGIN | ROW_CUT)) && !isnan(value))
				surprise[count++] = MIN(value, MOST_SURPRISE);
		}
		trellis_drop(&trellis, trellis.rows - 1);
	}
	trellis_free(&emitted);
	trellis_free(&trellis);
	history_free(&history);
	FREE(usual, extended);
	return count;
}
