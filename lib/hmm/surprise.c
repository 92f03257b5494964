/* The surprise of rows, on one scale however many of their values are missing. */
#include "hmm/hmm.h"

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

/* Leaves out the greatest, so that one spike does not stand for a stretch. */
static double
trimmed_sum(const struct recent *recent)
{
	const size_t greatest = largest(recent->surprise, RECENT_ROWS);
	double sum = 0;

	for (size_t i = 0; i < RECENT_ROWS; i++)
		sum += i == greatest ? 0 : recent->surprise[i];
	return sum;
}

void
judge_row(const struct model *m, const struct step *step, const double *usual, const double *x,
          struct recent *recent, double surprise[JUDGES])
{
	double own = -step->top - log(step->ratio);
	size_t missing = 0;

	for (size_t j = 0; step->mark & ROW_GAPS && j < m->d; j++)
		if (isnan(x[j])) {
			own += usual[j];
			missing++;
		}
	surprise[JUDGE_ROW] = missing < m->d ? own : NAN;
	surprise[JUDGE_RECENT] = NAN;
	if (step->mark & ROW_OPENS)
		recent->count = 0;
	if (m->emission.taps && missing < m->d) {
		recent->surprise[recent->count++ % RECENT_ROWS] = own;
		surprise[JUDGE_RECENT] = recent->count >= RECENT_ROWS ? trimmed_sum(recent) : NAN;
	}
}

void
hmm_surprises(const struct model *m, const struct hmm *hmm, struct rows rows, double *surprise,
              size_t stride)
{
	const size_t tile = trellis_tile(hmm);
	struct trellis emitted = {0}, trellis = {0};
	struct recent recent = {0};
	struct history history = history_new(m, 1);
	double *usual = usual_surprises(hmm),
	       *extended = NEW(hmm->inputs ? tile * hmm->d : 0, double);
	for (size_t first = 0; first < rows.count; first += tile) {
		const struct rows some = rows_from(rows, first, tile);
		const size_t held = trellis.rows;

		trellis_emit(&emitted, hmm, history_extend(&history, some, extended));
		trellis_forward(&trellis, hmm, &emitted, false);
		for (size_t t = 0; t < some.count; t++) {
			double own[JUDGES];

			judge_row(m, trellis.step + held + t, usual, some.x + t * m->d, &recent,
			          own);
			for (enum judge judge = 0; judge < model_judges(m); judge++)
				surprise[judge * stride + first + t] =
				    some.mark[t] & (ROW_MARGIN | ROW_CUT) ? NAN : own[judge];
		}
		trellis_drop(&trellis, trellis.rows - 1);
	}
	trellis_free(&emitted);
	trellis_free(&trellis);
	history_free(&history);
	FREE(usual, extended);
}
