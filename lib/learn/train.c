/* Hands the input to the right rule. */
#include <math.h>
#include <stdio.h>

#include "base/base.h"
#include "hmm/hmm.h"
#include "learn/private.h"

void
source_open(struct source *s, const struct training *t, char *const *paths, size_t count)
{
	const struct model *base = t->base;

	*s = (struct source){.how = t->how, .lag = base && !t->bare ? base->lag : t->lag};
	s->how.words = &s->words;
	s->how.unordered = true;
	if (base && !t->bare) {
		s->how.like = &base->columns;
		s->how.symbols = base->emission.symbolic ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
		model_enter_symbols(base, &s->words);
		if (t->how.label && !(base->states.name && base->states.owner))
			fail("--label: the model was not trained with labels");
		for (size_t i = 0; t->how.label && i < base->states.count; i++)
			words_add(t->how.labels, base->states.name[i],
			          strlen(base->states.name[i]));
	}
	s->reader = reader_open(paths, count, &s->how);
	while (reader_next(s->reader, &s->batch) && !s->batch.rows.count)
		continue;
	s->symbols = s->how.symbols == SYMBOLS_ALWAYS ||
	             (s->batch.rows.count && reader_has_symbols(s->reader));
}

struct input
source_load(struct source *s, const struct training *t)
{
	struct input in = input_load(s->reader, s->batch, &s->how, s->lag);

	if (t->how.label && t->base && t->how.labels->count > t->base->states.count)
		fail("the model has no state \"%s\"; to add one, train on all the rows afresh",
		     t->how.labels->word[t->base->states.count]);
	if (t->how.label && in.store) {
		s->labels = store_labels(in.store);
		in.labels = &s->labels;
	}
	return in;
}

void
source_close(struct source *s)
{
	reader_close(s->reader);
	words_free(&s->words);
}

struct asked
asked_of(const struct training *t, const struct input *in)
{
	return (struct asked){.states = t->states,
	                      .dwell = duration_rows(t->dwell, &in->columns.timing),
	                      .spread = t->spread,
	                      .spread_given = t->spread_given,
	                      .seed = t->seed};
}

/* Continues a model: the new rows' sufficient statistics are added to the old. */
static struct model *
learn_more(const struct model *base, const struct input *in, struct fit *fit)
{
	const struct store *store = in->store;
	struct store *tracked = store_tracked(store, base);
	/* A chain may give no noise, which would make every row an outlier. */
	struct pass pass = {tracked ? tracked : store, .labels = in->labels,
	                    .lenience = base->rule == RULE_NONE ? LENIENT : 0};
	struct model *m = model_select(base, NULL, base->n);

	fit->log_likelihood = -INFINITY;
	for (size_t passes = 1 + passes_worth(m, store); passes--;) {
		const double before = fit->log_likelihood;

		progress("continuing");
		*fit = em_step(m, pass);
		model_pool(m, base, NULL);
		model_derive_chain(m);
		/*
		 * More than a few outliers are no accident: states may have moved, by up to a
		 * scale.
		 */
		const bool moved = pass.lenience == 0 && fit->outliers > 2 + fit->rows / 100;
		if (moved)
			pass.lenience = 1;
		else if (fit->log_likelihood - before < 0.01 + 1e-6 * fit->rows)
			break;
	}
	if (fit->outliers > fit->rows / 2)
		notice("most of the new rows fit none of the states; to find new states, train on "
		       "all the rows afresh");
	store_free(tracked);
	return m;
}

/* Learns a new model under the default rule, with any angles cut where the fewest values lie. */
static struct model *
learn_afresh(const struct training *t, struct input *in, struct fit *fit)
{
	const struct asked asked = asked_of(t, in);
	struct model *angles = model_new(1, in->store->d, SPREAD_DIAG), *m;

	angles->baseline.seam =
	    find_angles(in->store, &in->columns, t->plain && !t->angles ? "none" : t->angles);
	angles->columns = columns_copy(&in->columns);
	struct input wrapped = *in;
	struct store *store = store_tracked(in->store, angles);
	wrapped.store = store ? store : in->store;

	m = t->how.label ? learn_labelled(t, &wrapped, fit)
	    : t->plain   ? learn_plain(&asked, &wrapped, fit)
	                 : learn_states(t, &wrapped, fit);
	m->baseline.seam = COPY(angles->baseline.seam, 2 * m->d);
	if (m->baseline.seam && !m->states.owner)
		own_each(m);
	model_free(angles);
	store_free(store);
	return t->how.label ? m : number_states(m);
}

static void
snapshot_unchanged(const struct training *t)
{
	if (t->bare || t->paper.snapshot[t->paper.snapshots - 1] > 0)
		fail("--snapshots: there are no rows to learn from");
	model_write(t->base);
}

static struct model *
learn_numbers(const struct training *t, struct input *in, struct fit *fit)
{
	if (!in->store && t->paper.snapshots) /* only step 0 can come */
		snapshot_unchanged(t);
	if (!in->store)
		return model_select(t->base, NULL, t->base->n);
	if (t->bare && in->store->d != t->base->d)
		fail("the starting weights have %zu column%s, but the data have %zu", t->base->d,
		     plural((double)t->base->d), in->store->d);
	if (t->rule == RULE_PAPER)
		return learn_paper(t, in, fit);
	if (t->base)
		return learn_more(t->base, in, fit);

	const struct asked asked = asked_of(t, in);
	return t->grid.axes ? orient_map(learn_map(&asked, &t->grid, in, fit))
	                    : learn_afresh(t, in, fit);
}

struct model *
train(const struct training *t, char *const *paths, size_t count)
{
	struct source s;
	struct fit fit = {0};
	struct model *m;

	source_open(&s, t, paths, count);
	if (s.symbols) {
		if (t->how.label)
			fail("%s: these are symbols, each of which is a state; --label needs "
			     "numbers",
			     reader_file(s.reader));
		if (t->states || t->grid.axes || t->rule == RULE_PAPER)
			fail("%s: these are symbols, each of which is a state; -k, -g and --rule "
			     "paper need numbers",
			     reader_file(s.reader));
		m = symbols_count(s.reader, s.batch, &s.how, s.lag);
		if (t->base)
			model_pool(m, t->base, NULL);
		source_close(&s);
	} else {
		struct input in = source_load(&s, t);

		source_close(&s);
		m = learn_numbers(t, &in, &fit);
		if (t->rule == RULE_PAPER) {
			m->rarity.rows = 0;
		} else if (in.store) {
			calibrate(m, in.store, t->base);
			if (t->base)
				rarity_pool(m, t->base);
		}
		input_free(&in);
	}
	m->rule = m->rule == RULE_NONE ? RULE_DEFAULT : m->rule;
	m->parent = 0;
	model_derive(m);
	tell_of_outliers(fit);
	model_notice_dead_ends(m);

	char fitted[64] = "";
	if (fit.rows > 0)
		snprintf(fitted, sizeof fitted, ", log-likelihood %.4g a row",
		         fit.log_likelihood / fit.rows);
	remark("%.0f rows, %zu column%s, %zu state%s%s",
	       fit.rows > 0   ? fit.rows
	       : m->map.steps ? (double)m->map.steps
	                      : total(m->chain.visits, m->n),
	       m->d, plural((double)m->d), m->states.count, plural((double)m->states.count),
	       fitted);
	return m;
}
