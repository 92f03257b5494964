/* Training in parts: a pass over each file with the model held fixed, and the pooling of those. */
#include <string.h>

#include "base/base.h"
#include "hmm/hmm.h"
#include "learn/private.h"
#include "model/model.h"

/* FNV-1a */
static uint64_t
hash_in(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return hash;
}

/* Of all that a pass depends on; never 0. */
static uint64_t
fingerprint(const struct model *m)
{
	uint64_t hash = hash_in(0xcbf29ce484222325 + m->lag, m->emission.W,
	                        m->n * m->d * sizeof *m->emission.W);

	hash = hash_in(hash, m->emission.variance,
	               m->n * model_moments(m) * sizeof *m->emission.variance);
	hash = hash_in(hash, m->chain.counts, m->n * m->n * sizeof *m->chain.counts);
	for (size_t i = 0; m->emission.symbolic && i < m->n; i++)
		hash = hash_in(hash, m->states.name[i], strlen(m->states.name[i]) + 1);
	return hash | 1;
}

static struct model *
part_of(const struct training *t, char *const *path, size_t count)
{
	const struct model *base = t->base;
	struct source s;
	struct model *m;

	source_open(&s, t, path, count);
	if (s.symbols) {
		m = symbols_count(s.reader, s.batch, &s.how, s.lag);
	} else {
		struct input in = source_load(&s, t);

		struct store *tracked = in.store ? store_tracked(in.store, base) : NULL;

		m = model_select(base, NULL, base->n);
		tell_of_outliers(
		    em_step(m, (struct pass){tracked    ? tracked
		                             : in.store ? in.store
		                                        : &(struct store){.lag = 1},
		                             .labels = in.labels,
		                             .lenience = base->rule == RULE_NONE ? LENIENT : 0}));
		store_free(tracked);
		if (in.store)
			calibrate(m, in.store, base);
		else
			m->rarity.rows = 0;
		input_free(&in);
	}
	source_close(&s);
	m->parent = fingerprint(base);
	m->map.steps = m->map.recent_count = 0;
	return m;
}

/* Takes both.  Parts of symbols may each have met some that their model had not. */
static struct model *
pooled(struct model *m, struct model *more)
{
	struct words words = {0};
	size_t *as = NULL;

	if (!m)
		return more;
	if (m->emission.symbolic) {
		model_enter_symbols(m, &words);
		as = NEW(more->n, size_t);
		for (size_t i = 0; i < more->n; i++)
			as[i] =
			    words_add(&words, more->states.name[i], strlen(more->states.name[i]));
		if (words.count > MAX_STATES)
			fail("the parts have more than the limit of %d symbols", MAX_STATES);
		struct model *wider = symbols_model(&words, &m->columns, m->lag);
		wider->parent = m->parent;
		model_pool(wider, m, NULL);
		model_free(m);
		m = wider;
	}
	model_pool(m, more, as);
	rarity_pool(m, more);
	model_free(more);
	words_free(&words);
	free(as);
	return m;
}

/* File by file, so that the sums are added in the order that merging their parts would add them. */
struct model *
train_part(const struct training *t, char *const *paths, size_t count)
{
	struct model *m = NULL;

	for (size_t i = 0; i < MAX(count, 1); i++)
		m = pooled(m, part_of(t, paths + i, MIN(count, 1)));
	model_derive(m);
	return m;
}

struct model *
merge_parts(char *const *paths, size_t count)
{
	struct model *m = NULL;

	for (size_t i = 0; i < MAX(count, 1); i++) {
		const char *path = count ? paths[i] : "-";
		size_t found;
		struct model **parts = model_read_all(path, &found);

		for (size_t k = 0; k < found; k++) {
			const struct model *p = parts[k];

			if (!p->parent)
				fail("%s: not a part; make parts with --part MODEL", path);
			if (m && (p->parent != m->parent || p->d != m->d ||
			          p->emission.taps != m->emission.taps ||
			          p->emission.spread != m->emission.spread ||
			          !p->emission.symbolic != !m->emission.symbolic ||
			          (!p->emission.symbolic && p->n != m->n)))
				fail("%s: a part of a different model than those before it", path);
			m = pooled(m, parts[k]);
		}
		free(parts);
	}
	model_derive(m);
	return m;
}
