/*
 * Supervised training: the states are the values of a column.  They may be regimes or plain levels,
 * so the kind of model, its penalty and any baseline are chosen by two-fold cross-validation.
 */
#include "learn/private.h"

enum {
	STRETCH = 1024, /* steps: long beside the farthest tap */
	SAMPLE_ROWS = 1 << 16,
	SAMPLE_VALUES = 1 << 19,
	FEW_ROWS = 256, /* of a label, which is sampled further even when the sample is half full */
	MOST_LABELS = 256,
	MOST_PASSES = 20, /* of EM, where rows have no label */
};

#define PREFERENCE 0.15    /* of the errors: added for a penalty e times the expected, or less */
#define CLEARLY_FEWER 0.75 /* times the errors of the best so far, to replace it */

/* In order of preference.  The others are of one neuron a state, with this spread. */
enum design { LOOKING_BACK, OWN_NOISE, SHARED_NOISE, DESIGNS };

static const double penalties[] = {0, 6, 24, 96}; /* nats */

struct choice {
	enum design design;
	double penalty, errors;
};

/*
 * Stretches spread over the store, and their labels.  One is passed over unless a label in it is
 * short of its share, so that rare labels are sampled as well as common ones.
 */
static struct store *
sample_labelled(const struct store *store, const struct store *labels, size_t count, label **states)
{
	const size_t most = MAX(MIN(SAMPLE_ROWS, SAMPLE_VALUES / store->d), STRETCH);
	const size_t length = store->rows <= most ? store->rows : MIN(STRETCH * store->lag, most);
	const size_t stretches = (store->rows + length - 1) / length;
	struct store *sample = store_new(store->d, 1, (most + length) * store->d * sizeof(double));
	size_t *have = NEW(count, size_t), stride = (size_t)(0.6180339887 * (double)stretches);
	struct row_buffer buffer = {0};

	*states = NEW(most + length, label);
	while (common_divisor(stretches, stride) != 1)
		stride++;
	for (size_t turn = 0; turn < stretches && sample->rows < most; turn++) {
		const size_t first = turn * stride % stretches * length,
		             end = MIN(first + length, store->rows);
		const size_t share = sample->rows < most / 2 ? most / 2 / count + 1 : FEW_ROWS;
		const struct rows given = store_read(labels, first, end, 0, &buffer);
		label *state = *states + sample->rows;
		bool needed = false;

		for (size_t t = 0; t < given.count; t++) {
			state[t] = isnan(given.x[t]) ? NO_STATE : (label)given.x[t];
			needed |= state[t] != NO_STATE && have[state[t]]++ < share;
		}
		if (needed)
			sample_add(sample, store_read(store, first, end, 0, &buffer));
	}
	row_buffer_free(&buffer);
	free(have);
	return sample;
}

/* Names the states, which are numbered as in `labels`, and renumbers them in sorted order. */
static void
name_states(struct model *m, const struct words *labels)
{
	size_t *place = NEW(labels->count, size_t);

	m->states.name = COPY(labels->word, labels->count);
	symbols_sort(m->states.name, labels->count);
	for (size_t s = 0; s < labels->count; s++) {
		char *name = m->states.name[s] = string_of(m->states.name[s], SIZE_MAX);

		place[words_find(labels, name, strlen(name))] = s;
	}
	for (size_t i = 0; i < m->n; i++)
		m->states.owner[i] = place[m->states.owner[i]];
	free(place);
}

static struct model *
fit_design(enum design design, struct learner *l, const struct store *sample, const label *states,
           size_t count)
{
	learner_set_spread(l, design == SHARED_NOISE ? SPREAD_SHARED : SPREAD_DIAG);
	if (design == LOOKING_BACK)
		return learn_lookback(l->blank, sample_rows(sample), states, count);
	size_t *from = NEW(count, size_t);
	struct model *m = model_select(l->blank, from, count);

	em_step(m, (struct pass){sample, .given = states});
	own_each(m);
	arrange_anew(m);
	free(from);
	return m;
}

/*
 * The labelled rows, of those hidden from the model, that are on the wrong side of its best path.
 */
static double
count_errors(const struct model *m, struct rows rows, const label *states, const label *shown)
{
	struct hmm *hmm = hmm_new(m, FOR_TRAINING);
	struct history history = history_new(m, 1);
	struct trellis emitted = {0}, trellis = {0};
	const size_t length = MIN(4 * STRETCH, SAMPLE_VALUES / LANES / hmm->quads);
	double *x = NEW(length * hmm->d, double), errors = 0;
	label *path = NEW(length, label);

	hmm->normalised = false;
	for (size_t first = 0; first < rows.count; first += length) {
		trellis_emit(&emitted, hmm,
		             history_extend(&history, rows_from(rows, first, length), x));
		emitted.step->mark |= ROW_CUT;
		trellis.rows = 0;
		trellis_forward(&trellis, hmm, &emitted, true);
		trellis_path(&trellis, hmm, NULL, path);
		for (size_t t = first; t < first + trellis.rows; t++)
			errors +=
			    states[t] != shown[t] && states[t] != m->states.owner[path[t - first]];
	}
	trellis_free(&emitted);
	trellis_free(&trellis);
	history_free(&history);
	hmm_free(hmm);
	FREE(x, path);
	return errors;
}

/* A new array of the labels, with the earlier or the later half of each one's rows hidden. */
static label *
hide_half(const label *states, size_t rows, size_t count, bool later)
{
	label *shown = COPY(states, rows);
	size_t *all = NEW(count, size_t), *seen = NEW(count, size_t);

	for (size_t t = 0; t < rows; t++)
		if (states[t] != NO_STATE)
			all[states[t]]++;
	for (size_t t = 0; t < rows; t++)
		if (states[t] != NO_STATE && (2 * seen[states[t]]++ >= all[states[t]]) == later)
			shown[t] = NO_STATE;
	FREE(all, seen);
	return shown;
}

static struct choice
cross_validate(struct learner *l, const struct store *sample, const label *states, size_t count)
{
	double errors[DESIGNS][COUNT(penalties)] = {0};
	struct choice best = {LOOKING_BACK, 0, count > 1 ? INFINITY : 0};

	for (int fold = 0; fold < 2 && count > 1; fold++) {
		label *shown = hide_half(states, sample->rows, count, fold);

		for (enum design design = 0; design < DESIGNS; design++) {
			struct model *m = fit_design(design, l, sample, shown, count);
			const double expected = m->emission.taps ? m->states.penalty : 0;

			for (size_t p = 0; p < COUNT(penalties); p++) {
				const double steps = fabs(log((penalties[p] + 2) / (expected + 2)));

				m->states.penalty = penalties[p];
				errors[design][p] +=
				    (count_errors(m, sample_rows(sample), states, shown) + 0.25) *
				    (1 + PREFERENCE * steps);
			}
			model_free(m);
		}
		free(shown);
	}
	for (enum design design = 0; design < DESIGNS; design++)
		for (size_t p = 0; p < COUNT(penalties); p++)
			if (errors[design][p] <
			    (design == best.design ? 1 : CLEARLY_FEWER) * best.errors)
				best = (struct choice){design, penalties[p], errors[design][p]};
	return best;
}

/* The best model of a store, unless it makes `*errors` or more in cross-validation. */
static struct model *
best_model(const struct training *t, const struct input *in, const struct store *store,
           double *errors, struct fit *fit)
{
	const size_t count = t->how.labels->count;
	struct learner l = learner_new(store, in, 0, SPREAD_DIAG, t->seed);
	label *states;
	struct store *sample = sample_labelled(store, in->labels, count, &states);
	const struct choice choice =
	    t->plain ? (struct choice){OWN_NOISE, 0, 0} : cross_validate(&l, sample, states, count);
	struct model *m =
	    choice.errors < *errors ? fit_design(choice.design, &l, sample, states, count) : NULL;
	size_t passes = 1;

	for (size_t row = 0; row < sample->rows; row++)
		passes = states[row] == NO_STATE ? MOST_PASSES : passes;
	if (m) {
		m->states.penalty = choice.penalty;
		*fit =
		    em_converge(m, (struct pass){store, .labels = in->labels, .lenience = LENIENT},
		                0.01, MIN(passes, passes_worth(m, store)));
		*errors = choice.errors;
	}
	learner_free(&l);
	store_free(sample);
	free(states);
	return m;
}

/* The levels that are found without the labels, if they lie on a baseline; or NULL. */
static struct model *
levels_with_baseline(const struct training *t, const struct input *in)
{
	const struct asked asked = asked_of(t, in);
	struct learner l = learner_new(in->store, in, 0, SPREAD_DIAG, t->seed);
	const bool was_quiet = quiet;

	quiet = true; /* what it has to say is of other states than the user's */
	struct model *m = learn_levels(&asked, in, &l, false, &(struct fit){0});
	quiet = was_quiet;
	learner_free(&l);
	if (m && m->baseline.terms)
		return m;
	model_free(m);
	return NULL;
}

struct model *
learn_labelled(const struct training *t, const struct input *in, struct fit *fit)
{
	const size_t count = t->how.labels->count;
	double errors = INFINITY;

	if (!count || count > MOST_LABELS)
		fail("column %s has %zu different labels, but --label needs from 1 to %d",
		     t->how.label, count, MOST_LABELS);
	struct model *m = best_model(t, in, in->store, &errors, fit);
	struct model *levels = errors >= 1 ? levels_with_baseline(t, in) : NULL;

	if (levels) {
		struct store *rest = store_tracked(in->store, levels);
		struct model *better = best_model(t, in, rest, &errors, fit);

		if (better) {
			model_free(m);
			model_take_baseline(m = better, levels);
		}
		store_free(rest);
		model_free(levels);
	}
	name_states(m, t->how.labels);
	return m;
}
