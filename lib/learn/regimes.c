/* Regimes as states: searches a sample for them, and fits neurons that look back to each. */
#include "learn/private.h"
#include "regime/regime.h"

enum {
	WHOLE_ROWS = 48 << 10,  /* an input no longer is searched whole */
	SAMPLE_ROWS = 32 << 10, /* of a longer one */
	SAMPLE_VALUES = 400000,
	FEWEST_SEARCHED = 2048, /* rows: a smaller sample would miss regimes */
	STRETCHES = 16,         /* at most, in a sample */
	STRETCH_ROWS = 1024,    /* at least */
	ZOOM = 3,               /* each sample has this many times fewer rows than the last */
	VISIT_BLOCKS = 5,   /* a mean visit of so many of the search's blocks is well resolved */
	TESTED_COLUMNS = 4, /* with more, BIC charges for so many weights that real regimes fail */
};

/* A finer search is believed if its information is this many times the last, and these nats. */
#define ZOOM_GAIN 1.1
#define ZOOM_INFORMATION 0.2

/*
 * The nats that a switch costs in decoding, over the square root of the mean stay in rows: the
 * errors of the neurons add up like a random walk, and must not pay for a false visit.
 */
#define PENALTY 2.0
#define LINEAR_PENALTY 0.5 /* if one neuron is all that a regime needs */

/* A sample, with the regime of each row. */
struct survey {
	struct store *sample;
	struct regimes regimes;
};

static void
survey_free(struct survey *survey)
{
	store_free(survey->sample);
	free(survey->regimes.label);
}

/* Searches so many rows, in equal stretches from the first row of the store to the last. */
static struct survey
survey_new(const struct store *store, size_t rows, struct regime_options options)
{
	const size_t stretches =
	    rows < store->rows ? MIN(MAX(rows / STRETCH_ROWS, 2), STRETCHES) : 1;
	const size_t length = rows / stretches;
	struct store *sample = store_new(store->d, 1, rows * store->d * sizeof(double));
	struct row_buffer buffer = {0};

	for (size_t i = 0; i < stretches; i++) {
		const size_t first = i ? i * (store->rows - length) / (stretches - 1) : 0;

		sample_add(sample, store_read(store, first, first + length, 0, &buffer));
	}
	row_buffer_free(&buffer);
	return (struct survey){sample, regime_search(sample_rows(sample), options)};
}

/* Visits shorter than the search's blocks go unseen, so it looks again at fewer rows, more finely.
 */
static struct survey
find_regimes(const struct store *store, struct regime_options options)
{
	const size_t most = MAX(SAMPLE_VALUES / store->d, REGIME_BLOCKS);
	size_t rows = MIN(store->rows <= WHOLE_ROWS ? store->rows : SAMPLE_ROWS, most);
	struct survey best = survey_new(store, rows, options);

	while (!best.regimes.periodic && rows > 2 * FEWEST_SEARCHED &&
	       (double)rows / REGIME_BLOCKS * VISIT_BLOCKS > options.dwell &&
	       (best.regimes.information < (options.count ? ZOOM_INFORMATION : 1e-9) ||
	        best.regimes.switches * VISIT_BLOCKS > REGIME_BLOCKS)) {
		struct survey finer =
		    survey_new(store, rows = MAX(rows / ZOOM, FEWEST_SEARCHED), options);
		const bool better = finer.regimes.information >
		                    MAX(ZOOM_GAIN * best.regimes.information, ZOOM_INFORMATION);

		survey_free(better ? &best : &finer);
		if (better)
			best = finer;
		else if (best.regimes.information > ZOOM_INFORMATION)
			break;
	}
	return best;
}

/* A step of EM on the sample, in which each row keeps to the neurons of its regime. */
static struct fit
em_step_within(struct model *m, const struct survey *survey)
{
	struct rows given = sample_rows(survey->sample);
	struct store *labels = store_new(1, 1, given.count * sizeof(double));

	given.d = 1;
	given.x = NEW(given.count, double);
	for (size_t t = 0; t < given.count; t++)
		given.x[t] = survey->regimes.label[t];
	store_add(labels, given);
	const struct fit fit = em_step(m, (struct pass){.store = survey->sample, .labels = labels});

	store_free(labels);
	free(given.x);
	return fit;
}

/* Neurons for each regime, with no penalty for a switch. */
static struct model *
fit_regimes(const struct model *blank, const struct survey *survey, struct fit *fit)
{
	const struct rows rows = sample_rows(survey->sample);
	label *states = NEW(rows.count, label);

	for (size_t t = 0; t < rows.count; t++)
		states[t] = survey->regimes.label[t];
	struct model *m = learn_lookback(blank, rows, states, survey->regimes.count);

	m->states.penalty = 0;
	*fit = em_step_within(m, survey);
	free(states);
	return m;
}

/*
 * Where one linear neuron describes each regime, the likelihood is a sharper test than the links,
 * which can mistake the slow swell of coloured noise for regimes.  Takes the model, and returns one
 * of a single regime if that has the better BIC.
 */
static struct model *
confirm_linear(struct model *m, const struct model *blank, const struct survey *survey,
               struct fit *fit)
{
	struct model *one = learn_lookback(blank, sample_rows(survey->sample), NULL, 1);
	const struct fit plain = em_step(one, (struct pass){.store = survey->sample});
	const double parameters = (double)((m->n - 1) * m->d * (model_inputs(m) + 2));
	const bool confirmed = one->n > 1 || fit->log_likelihood - plain.log_likelihood >
	                                         parameters * log(fit->rows) / 2;

	model_free(confirmed ? one : m);
	*fit = confirmed ? *fit : plain;
	return confirmed ? m : one;
}

struct model *
learn_regimes(const struct model *blank, const struct store *store, size_t count, double dwell,
              uint64_t seed, struct fit *fit)
{
	struct survey survey =
	    find_regimes(store, (struct regime_options){count, dwell / (double)store->lag, seed});
	struct model *m = fit_regimes(blank, &survey, fit);
	const double stay = (double)survey.sample->rows / (double)(survey.regimes.switches + 1);

	if (!count && m->n > 1 && m->n == m->states.count && m->d <= TESTED_COLUMNS)
		m = confirm_linear(m, blank, &survey, fit);
	if (m->states.count > 1)
		m->states.penalty = fmin(
		    (m->n == m->states.count ? LINEAR_PENALTY : PENALTY) * sqrt(stay), MAX_PENALTY);
	if (survey.sample->rows < store->rows)
		*fit = em_step(m, (struct pass){.store = store});
	survey_free(&survey);
	return m;
}
