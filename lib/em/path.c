#include "em/em.h"

struct path
path_draw(struct model *m, struct pass pass, struct random *random)
{
	const size_t rows = pass.store->rows, n = m->n;
	struct path p = {pass,
	                 m,
	                 .rows = sample_rows(pass.store),
	                 .state = NEW(rows, label),
	                 .first = NEW(n + 3, size_t),
	                 .row = NEW(rows, size_t)};

	pass.drawn = p.state;
	pass.posterior = p.posterior = NEW(rows, float);
	pass.seed = random_bits(random);
	em_step(m, pass);
	p.hmm = hmm_new(m, FOR_TRAINING);
	p.prior = prior_counts(m);
	for (size_t t = 0; t < rows; t++)
		p.first[MIN(p.state[t], n) + 2]++;
	for (size_t i = 0; i <= n; i++)
		p.first[i + 2] += p.first[i + 1];
	for (size_t t = 0; t < rows; t++)
		p.row[p.first[MIN(p.state[t], n) + 1]++] = t;
	return p;
}

void
path_free(struct path *p)
{
	hmm_free(p->hmm);
	FREE(p->prior, p->posterior, p->state, p->first, p->row);
}

void
path_refit(const struct path *p, struct model *m, label (*as)[2], const uint8_t *side)
{
	label *given = NEW(p->rows.count, label);
	struct pass pass = p->pass;

	for (size_t t = 0; t < p->rows.count; t++)
		given[t] = as[MIN(p->state[t], p->model->n)][side ? side[t] : 0];
	pass.given = given;
	em_step(m, pass);
	free(given);
}
