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
	if (base && !t->bare) {
		s->how.like = &base->columns;
		s->how.symbols = base->emission.symbolic ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
		model_enter_symbols(base, &s->words);
	}
	s->reader = reader_open(paths, count, &s->how);
	while (reader_next(s->reader, &s->batch) && !s->batch.rows.count)
		continue;
	s->symbols = s->how.symbols == SYMBOLS_ALWAYS ||
	             (s->batch.rows.count && reader_has_symbols(s->reader));
}

void
source_close(struct source *s)
{
	reader_close(s->reader);
	words_free(&s->words);
}

/* Continuing a model under the default rule: the new rows' evidence is added to the old. */

struct model *
learn_more(const struct model *base, const struct store *store, struct fit *fit)
{
	/* A chain may give no noise, which would make every row an outlier. */
	struct pass pass = {store, .lenient = base->rule == RULE_NONE};
	struct model *m = model_select(base, NULL, base->n);

	fit->log_likelihood = -INFINITY;
	for (size_t passes = 1 + passes_worth(m, store); passes--;) {
		const double before = fit->log_likelihood;

		progress("continuing");
		*fit = em_step(m, pass);
		model_pool(m, base, NULL);
		model_derive_chain(m);

		/* More than a few outliers are no accident: the states have moved. */
		const bool moved = !pass.lenient && fit->outliers > 2 + fit->rows / 100;
		if (!moved && fit->log_likelihood - before < 0.01 + 1e-6 * fit->rows)
			break;
		pass.lenient |= moved;
	}
	return m;
}

/* Hands the input to the right rule. */

static struct model *
learn_numbers(const struct training *t, const struct input *in, struct fit *fit)
{
	if (!in->store)
		return model_select(t->base, NULL, t->base->n);
	if (t->bare && in->store->d != t->base->d)
		fail("the starting weights have %zu column%s, but the data have %zu", t->base->d,
		     plural((double)t->base->d), in->store->d);
	if (t->rule == RULE_PAPER)
		return learn_paper(t, in, fit);
	if (t->base)
		return learn_more(t->base, in->store, fit);
	if (t->how.label)
		return learn_labelled(t, in, fit);
	return t->grid.axes ? learn_map(t, in, fit) : learn_plain(t, in, fit);
}

struct model *
train(const struct training *t, char *const *paths, size_t count)
{
	struct source s;
	struct fit fit = {0};
	struct model *m;

	source_open(&s, t, paths, count);
	if (s.symbols) {
		if (t->states || t->grid.axes || t->rule == RULE_PAPER)
			fail("%s: these are symbols, each of which is a state; -k, -g and --rule "
			     "paper need numbers",
			     reader_file(s.reader));
		m = symbols_count(s.reader, s.batch, &s.how, s.lag);
		if (t->base)
			model_pool(m, t->base, NULL);
		source_close(&s);
	} else {
		struct input in = input_load(s.reader, s.batch, &s.how, s.lag);

		source_close(&s);
		m = learn_numbers(t, &in, &fit);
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
	       m->d, plural((double)m->d), m->n, plural((double)m->n), fitted);
	return m;
}
