#include "hmm/hmm.h"

#include <math.h>

#include "base/base.h"

enum { MOST_DOUBLED = 512 }; /* neurons: with more, a second copy of A costs more than it saves */

/* Nats, or 20 deviations.  A spike would outweigh any penalty, and so pass for a visit. */
#define WILD_MISFIT 200.0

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
	const double reluctance = exp(-m->states.penalty);
	double *row = NEW(n, double);

	for (size_t k = 0; k < n; k++) {
		floored(row, m->chain.A + k * n, m, m->chain.visits[k], least);
		for (size_t i = 0; m->states.owner && i < n; i++)
			row[i] *= m->states.owner[i] == m->states.owner[k] ? 1 : reluctance;
		if (reluctance < 1)
			normalise(row, n);
		for (size_t i = 0; i < n; i++) {
			OF_MOVE(hmm->out, quads, k, i) = row[i];
			if (hmm->in)
				hmm->in[(k / LANES * quads + i / LANES) * LANES + i % LANES]
				       [k % LANES] = row[i];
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
	                    .reach = precisions[precision].reach + m->states.penalty,
	                    .beam = precisions[precision].beam * exp(-m->states.penalty),
	                    .background = -1e290,
	                    .background_part = NEW(model_width(m), double)};
	hmm->wild_misfit =
	    precision == FOR_PREDICTION && m->states.penalty > 0 ? WILD_MISFIT : INFINITY;
	hmm->lag = precision == FOR_TRAINING ? 1 : m->lag; /* a store deals out its own */
	hmm->out = vectors(quads * quads * LANES);
	hmm->in = precision == FOR_TRAINING || m->n <= MOST_DOUBLED ? vectors(quads * quads * LANES)
	                                                            : NULL;
	hmm->opening = vectors(quads);
	hmm->shares = vectors(quads);
	gaussian_pack(hmm, m);
	lay_out_moves(hmm, m, precisions[precision].least_chance);
	return hmm;
}

static bool
has_zero(const double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (values[i] == 0)
			return true;
	return false;
}

/* Lists the possible moves into a quad, or with no list just counts them. */
static size_t
list_ways(const struct model *m, size_t q, struct way *ways)
{
	size_t most = 0;

	for (size_t i = q * LANES; i < MIN((q + 1) * LANES, m->n); i++)
		for (size_t k = 0, w = 0; k < m->n; k++) {
			if (m->chain.A[k * m->n + i] == 0)
				continue;
			if (ways && w == most)
				ways[w] = (struct way){.log_move = splat(-INFINITY)};
			if (ways) {
				ways[w].log_move[i % LANES] = log(m->chain.A[k * m->n + i]);
				ways[w].from[i % LANES] = (label)k;
			}
			w++;
			most = MAX(most, w);
		}
	return most;
}

void
hmm_forbid_zeros(struct hmm *hmm, const struct model *m, bool opening)
{
	if (m->rule != RULE_NONE || m->emission.symbolic ||
	    !(has_zero(m->chain.A, m->n * m->n) || (opening && has_zero(m->chain.I, m->n))))
		return;
	hmm->first_way = NEW(hmm->quads + 1, size_t);
	for (size_t q = 0; q < hmm->quads; q++)
		hmm->first_way[q + 1] = hmm->first_way[q] + list_ways(m, q, NULL);
	hmm->ways =
	    (struct way *)vectors(hmm->first_way[hmm->quads] * sizeof(struct way) / sizeof(vec));
	hmm->log_opening = vectors(hmm->quads);
	for (size_t q = 0; q < hmm->quads; q++)
		list_ways(m, q, hmm->ways + hmm->first_way[q]);
	for (size_t i = 0; i < hmm->quads * LANES; i++)
		OF_STATE(hmm->log_opening, 1, i, 0) =
		    log(opening && i < m->n ? m->chain.I[i] : OF_STATE(hmm->opening, 1, i, 0));
}

void
hmm_free(struct hmm *hmm)
{
	if (!hmm)
		return;
	FREE(hmm->ways, hmm->first_way, hmm->log_opening, hmm->centre, hmm->whiten,
	     hmm->column_norm, hmm->log_norm, hmm->gate_norm, hmm->out, hmm->in, hmm->opening,
	     hmm->shares, hmm->background_part, hmm);
}
