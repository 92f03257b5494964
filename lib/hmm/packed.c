#include "hmm/hmm.h"

#include <math.h>

#include "base/base.h"

/* An unseen move is surprising, not impossible: from a state, all of them count this many rows. */
#define UNSEEN 0.1

static const struct {
	double least_chance, beam, reach;
} precisions[] = {
    [FOR_TRAINING] = {1e-7, 1e-6, 20},
    [FOR_PREDICTION] = {1e-10, 1e-17, 40},
};

/* Copies a distribution with a floor under it, which is lower the more evidence there is. */
static void
floored(double *to, const double *from, const struct model *m, double evidence, double least)
{
	if (m->rule != RULE_NONE)
		least = fmax(least, UNSEEN / (double)m->n / fmax(evidence, 1));
	for (size_t i = 0; i < m->n; i++)
		to[i] = MAX(from[i], least);
	normalise(to, m->n);
}

static void
lay_out_moves(struct hmm *hmm, const struct model *m, double least)
{
	const size_t n = m->n, quads = hmm->quads;
	double *row = NEW(n, double);

	for (size_t k = 0; k < n; k++) {
		floored(row, m->chain.A + k * n, m, m->chain.visits[k], least);
		for (size_t i = 0; i < n; i++) {
			OF_MOVE(hmm->out, quads, k, i) = row[i];
			hmm->in[(k / LANES * quads + i / LANES) * LANES + i % LANES][k % LANES] =
			    row[i];
		}
	}
	floored(row, m->chain.I, m, total(m->chain.visits, n), least);
	for (size_t i = 0; i < n; i++)
		OF_STATE(hmm->opening, 1, i, 0) = row[i];
	if (hmm->lag == 1) /* else a cut is among the first rows of a sequence, where I holds */
		floored(row, m->chain.visits, m, 0, least);
	for (size_t i = 0; i < n; i++)
		OF_STATE(hmm->shares, 1, i, 0) = row[i];
	free(row);
}

struct hmm *
hmm_new(const struct model *m, enum precision precision)
{
	struct hmm *hmm = NEW(1, struct hmm);
	const size_t quads = quads_for(m->n);

	*hmm = (struct hmm){.n = m->n,
	                    .quads = quads,
	                    .owner = m->states.owner,
	                    .reach = precisions[precision].reach,
	                    .beam = precisions[precision].beam,
	                    .background = -1e290,
	                    .background_part = NEW(model_width(m), double)};
	hmm->lag = precision == FOR_TRAINING ? 1 : m->lag; /* a store deals out its own */
	hmm->out = vectors(quads * quads * LANES);
	hmm->in = vectors(quads * quads * LANES);
	hmm->opening = vectors(quads);
	hmm->shares = vectors(quads);
	gaussian_pack(hmm, m);
	lay_out_moves(hmm, m, precisions[precision].least_chance);
	return hmm;
}

void
hmm_free(struct hmm *hmm)
{
	FREE(hmm->centre, hmm->whiten, hmm->column_norm, hmm->log_norm, hmm->gate_norm, hmm->out,
	     hmm->in, hmm->opening, hmm->shares, hmm->background_part, hmm);
}
