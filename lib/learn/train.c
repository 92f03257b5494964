/* Hands the input to the right rule. */
#include "learn/train.h"

#include <stdio.h>

#include "base/array.h"

#include "base/message.h"
#include "learn/source.h"
#include "learn/symbols.h"
#include "learn/tally.h"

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
	return t->base ? learn_more(t->base, in->store, fit) : learn_default(t, in, fit);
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
			pool(m, t->base, NULL);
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
	tell_of_strays(fit);
	model_notice_dead_ends(m);

	char fitted[64] = "";
	if (fit.rows > 0)
		snprintf(fitted, sizeof fitted, ", log-likelihood %.4g a row",
		         fit.log_likelihood / fit.rows);
	remark("%.0f rows, %zu column%s, %zu state%s%s",
	       fit.rows > 0 ? fit.rows
	       : m->steps   ? (double)m->steps
	                    : total(m->visits, m->n),
	       m->d, plural((double)m->d), m->n, plural((double)m->n), fitted);
	return m;
}
