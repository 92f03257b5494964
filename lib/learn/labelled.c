/* Supervised training: the states are the values of a column. */
#include "learn/private.h"

enum {
	STRETCH = 1024, /* steps: long beside the farthest tap */
	SAMPLE_ROWS = 1 << 16,
	SAMPLE_VALUES = 1 << 19,
	FEW_ROWS = 256, /* of a label, which is sampled further even when the sample is half full */
};

/*
 * Stretches spread over the store, and their labels.  One is passed over unless a label in it is
 * short of its share, so that rare labels are sampled as well as common ones.
 */
static struct store *
sample_labelled(const struct store *store, size_t count, label **states)
{
	const struct store labels = store_labels(store);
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
		const struct rows given = store_read(&labels, first, end, 0, &buffer);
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

struct model *
learn_labelled(const struct training *t, const struct input *in, struct fit *fit)
{
	const size_t count = t->how.labels->count;
	const struct store labels = store_labels(in->store);
	label *states;

	if (!count || count > MAX_STATES)
		fail("column %s has %zu different labels; it needs from 1 to %d", t->how.label,
		     count, MAX_STATES);
	struct learner learner = learner_new(in->store, in, 0, SPREAD_DIAG, t->seed);
	struct store *sample = sample_labelled(in->store, count, &states);
	struct model *m = learn_lookback(learner.blank, sample_rows(sample), states, count);

	*fit = em_step(m, (struct pass){in->store, .labels = &labels});
	name_states(m, t->how.labels);
	learner_free(&learner);
	store_free(sample);
	free(states);
	return m;
}
