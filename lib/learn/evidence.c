#include "learn/evidence.h"

#include <math.h>

#include "base/memory.h"
#include "learn/prior.h"

enum { FINISHING_ROWS = 1 << 21 };

double
parameters_per_state(const struct model *m)
{
	const double d = (double)m->d;

	return 1 + d +
	       (m->spread == SPREAD_FULL   ? d * (d + 1) / 2
	        : m->spread == SPREAD_DIAG ? d
	                                   : 0);
}

double
parameters_of(const struct model *m)
{
	double used = (double)m->n * parameters_per_state(m);

	for (size_t i = 0; i < m->n * m->n; i++)
		used += MIN(m->counts[i], 1);
	return used;
}

double
state_price(const struct model *m, double rows)
{
	return parameters_per_state(m) * log(rows) / 2;
}

double
evidence_for(const struct model *m, struct fit fit)
{
	return fit.log_likelihood - (double)m->n * state_price(m, fit.rows) - prior_cost(m);
}

struct fit
settle(struct model *m, struct pass pass, double tolerance, size_t most_passes)
{
	struct fit fit = relearn(m, pass);

	for (double gain = INFINITY; --most_passes && gain > tolerance * parameters_of(m);) {
		gain = -fit.log_likelihood;
		fit = relearn(m, pass);
		gain += fit.log_likelihood;
	}
	return fit;
}

size_t
passes_worth(const struct model *m, const struct store *store)
{
	return MAX(MIN(FINISHING_ROWS / store->rows / (1 + m->n / 8), 200), 1);
}
