/* Regimes as states: searches a sample for them, and fits neurons that look back to each. */
#include "learn/private.h"
#include "regime/regime.h"

enum {
	WHOLE_ROWS = 48 << 10,  /* an input no longer is searched whole */
	SAMPLE_ROWS = 32 << 10, /* of a longer one */
	SAMPLE_VALUES = 400000, /* and fewer rows if they are wide, */
	FEWEST_WIDE = 256,      /* down to these */
	FEWEST_SEARCHED = 2048, /* rows: a smaller sample would miss regimes */
	ZOOM = 4,               /* each sample has this many times fewer rows than the last */
	FEW_SWITCHES = 16,      /* with more, briefer visits may have been missed */
	RESOLVED_VISITS = 32,   /* in a sample, that the search can tell apart well */
	TESTED_COLUMNS = 4, /* with more, BIC charges for so many weights that real regimes fail */
};

/* A finer search is believed if its information is so many times the last, and these nats. */
#define ZOOM_GAIN 1.3
#define ZOOM_INFORMATION 0.2

/*
 * The nats that a switch costs in decoding, over the square root of the mean stay in rows: the
 * errors of the neurons add up like a random walk, and must not pay for a false visit.
 */
#define PENALTY 3.0
#define LINEAR_PENALTY 0.5 /* if one neuron is all that each regime of a lone column needs */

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

static struct survey
survey_new(const struct store *store, size_t rows, struct regime_options options)
{
	struct store *sample = sample_in_order(store, rows);

	return (struct survey){sample, regime_search(sample_rows(sample), options)};
}

/* Whether there may be regimes whose visits are too brief for the blocks of this search. */
static bool
too_coarse(struct regimes found, size_t rows, struct regime_options options)
{
	if (found.periodic || options.count == 1 || rows <= 3 * (size_t)FEWEST_SEARCHED / 2 ||
	    options.dwell * RESOLVED_VISITS >= (double)rows)
		return false;
	return found.count == 1 || found.switches > FEW_SWITCHES ||
	       (options.count && found.information < ZOOM_INFORMATION);
}

/* Searches ever smaller samples, and so finer blocks of time, until the visits are resolved. */
static struct survey
find_regimes(const struct store *store, struct regime_options options)
{
	size_t rows = MIN(store->rows <= WHOLE_ROWS ? store->rows : SAMPLE_ROWS,
	                  MAX(SAMPLE_VALUES / store->d, FEWEST_WIDE));
	struct survey best = survey_new(store, rows, options);

	while (too_coarse(best.regimes, rows, options)) {
		rows = MAX(rows / ZOOM, FEWEST_SEARCHED);
		struct survey finer = survey_new(store, rows, options);
		const bool better = finer.regimes.information >
		                    fmax(ZOOM_GAIN * best.regimes.information, ZOOM_INFORMATION);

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

static bool
is_linear(const struct model *m)
{
	return m->n == m->states.count;
}

static struct model *
model_of(const struct model *blank, const struct survey *survey)
{
	const struct rows rows = sample_rows(survey->sample);
	const struct regimes found = survey->regimes;
	const double stay = (double)rows.count / (double)(found.switches + 1);
	label *states = NEW(rows.count, label);

	for (size_t t = 0; t < rows.count; t++)
		states[t] = found.label[t];
	struct model *m = learn_lookback(blank, rows, states, found.count);

	if (found.count > 1)
		m->states.penalty =
		    fmin((is_linear(m) && m->d == 1 ? LINEAR_PENALTY : PENALTY) * sqrt(stay),
		         MAX_PENALTY);
	free(states);
	return m;
}

/* The Bayesian information criterion of linear neurons on the sample. */
static double
linear_score(const struct model *model, const struct store *sample)
{
	struct model *m = model_select(model, NULL, model->n);
	const double weights = (double)(m->n * m->d * (model_inputs(m) + 2));

	m->states.penalty = 0;
	const struct fit fit = em_step(m, (struct pass){.store = sample});

	model_free(m);
	return fit.log_likelihood - weights * log((double)sample->rows) / 2;
}

/* Searches the sample again, and takes what it finds if that is linear and has the better BIC. */
static void
challenge(struct model **m, struct survey *survey, const struct model *blank,
          struct regime_options options)
{
	struct survey other = {survey->sample, regime_search(sample_rows(survey->sample), options)};
	struct model *rival =
	    other.regimes.count != survey->regimes.count ? model_of(blank, &other) : NULL;
	const bool better = rival && is_linear(rival) &&
	                    linear_score(rival, other.sample) > linear_score(*m, other.sample);

	free((better ? survey : &other)->regimes.label);
	model_free(better ? *m : rival);
	if (better) {
		*survey = other;
		*m = rival;
	}
}

struct model *
learn_regimes(const struct model *blank, const struct store *store, size_t count, double dwell,
              uint64_t seed, struct fit *fit)
{
	struct regime_options options = {
	    .count = count, .dwell = dwell / (double)store->lag, .seed = seed};
	struct survey survey = find_regimes(store, options);
	struct model *m = model_of(blank, &survey);

	/*
	 * Where one linear neuron describes each regime, the likelihood is a sharper test than the
	 * links, which may take two near resonances for one, or the swell of one for two.
	 */
	if (!count && m->n > 1 && is_linear(m) && m->d <= TESTED_COLUMNS) {
		options.spectral = true;
		if (m->d == 1) /* with more, the first search compared spectra already */
			challenge(&m, &survey, blank, options);
		options.count = 1;
		challenge(&m, &survey, blank, options);
	}
	*fit = survey.sample->rows == store->rows ? em_step_within(m, &survey)
	                                          : em_step(m, (struct pass){.store = store});
	survey_free(&survey);
	return m;
}
