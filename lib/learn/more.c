/* Continuing a model under the default rule: the new rows' evidence is added to the old. */
#include <math.h>

#include "base/message.h"
#include "learn/evidence.h"
#include "learn/tally.h"
#include "learn/train.h"

struct model *
learn_more(const struct model *base, const struct store *store, struct fit *fit)
{
	/* A chain may give no noise, which would make every row a stray. */
	struct pass pass = {store, .lenient = base->rule == RULE_NONE};
	struct model *m = model_select(base, NULL, base->n);

	fit->log_likelihood = -INFINITY;
	for (size_t passes = 1 + passes_worth(m, store); passes--;) {
		const double before = fit->log_likelihood;

		progress("continuing");
		*fit = relearn(m, pass);
		pool(m, base, NULL);
		model_derive_chain(m);

		/* More than a few strays are no accident: the states have moved. */
		const bool moved = !pass.lenient && fit->strays > 2 + fit->rows / 100;
		if (!moved && fit->log_likelihood - before < 0.01 + 1e-6 * fit->rows)
			break;
		pass.lenient |= moved;
	}
	return m;
}
