#include "hmm/hmm.h"

#include <math.h>
#include <string.h>

#include "base/base.h"

static void
widen(vec **array, size_t kept, size_t room)
{
	vec *wider = vectors_unset(room);

	if (kept)
		memcpy(wider, *array, kept * sizeof(vec));
	free(*array);
	*array = wider;
}

void
trellis_reserve(struct trellis *tr, const struct hmm *hmm, size_t rows, size_t nodes)
{
	const size_t used = tr->rows ? tr->step[tr->rows].first : 0;
	const size_t work =
	    (2 * LANES + 1) * (hmm->quads + hmm->d) + hmm->lag * hmm->quads + gaps_work(hmm);

	RESERVE(tr->step, tr->row_room, tr->rows + rows + 1);
	tr->step[tr->rows].first = (uint32_t)used;
	if (used + nodes > tr->node_room) {
		tr->node_room = 2 * (used + nodes);
		if (tr->node_room > UINT32_MAX)
			fail("out of memory");
		RESIZE(tr->quad, tr->node_room);
		widen(&tr->density, used, tr->node_room);
		widen(&tr->alpha, used, tr->node_room);
		widen(&tr->posterior, 0, tr->node_room);
	}
	if (work > tr->work_room)
		widen(&tr->work, 0, tr->work_room = work);
}

size_t
trellis_tile(const struct hmm *hmm)
{
	return MIN(MAX(4096 / hmm->quads, 16), 256);
}

void
trellis_emit_within(struct trellis *emitted, const struct hmm *hmm, struct rows rows,
                    const double *states)
{
	const size_t gates = hmm->normalised ? (rows.count + LANES) * hmm->quads : 0;

	emitted->rows = 0;
	trellis_reserve(emitted, hmm, rows.count, rows.count * hmm->quads);
	if (gates > emitted->gate_room)
		widen(&emitted->gate, 0, emitted->gate_room = gates);
	if (gates) /* for the spare lanes */
		memset(emitted->gate, 0, gates * sizeof(vec));
	hmm_kernels()->emit(hmm, rows, states, emitted);
}

void
trellis_emit(struct trellis *emitted, const struct hmm *hmm, struct rows rows)
{
	trellis_emit_within(emitted, hmm, rows, NULL);
}

void
trellis_clamp(struct trellis *emitted, const struct hmm *hmm, struct rows rows, const label *states)
{
	uint32_t at = 0;

	emitted->rows = 0;
	trellis_reserve(emitted, hmm, rows.count, rows.count * hmm->quads);
	for (size_t t = 0; t < rows.count; t++) {
		emitted->step[t] = (struct step){.first = at, .mark = rows.mark[t]};
		for (size_t j = 0; j < rows.d; j++)
			emitted->step[t].mark |= isnan(rows.x[t * rows.d + j]) ? ROW_GAPS : 0;
		if (states[t] == NO_STATE) {
			emitted->step[t].mark |= ROW_OUTLIER;
			at = emit_unseen(hmm, emitted, at);
		} else {
			at = emit_sure(emitted, &emitted->step[t], states[t], at);
		}
	}
	emitted->rows = rows.count;
	emitted->step[rows.count].first = at;
}

void
trellis_forward(struct trellis *tr, const struct hmm *hmm, const struct trellis *emitted, bool best)
{
	trellis_reserve(tr, hmm, emitted->rows, emitted->step[emitted->rows].first);
	hmm_kernels()->forward(hmm, emitted, best, tr);
}

void
trellis_drop(struct trellis *tr, size_t rows)
{
	const uint32_t gone = tr->step[rows].first, left = tr->step[tr->rows].first - gone;

	tr->rows -= rows;
	for (size_t t = 0; t <= tr->rows; t++) {
		tr->step[t] = tr->step[t + rows];
		tr->step[t].first -= gone;
	}
	memmove(tr->quad, tr->quad + gone, left * sizeof *tr->quad);
	memmove(tr->density, tr->density + gone, left * sizeof(vec));
	memmove(tr->alpha, tr->alpha + gone, left * sizeof(vec));
}

/* In log space: the neuron that leads to `next`, by the Gumbel-max trick if it is to be drawn. */
static label
way_into(const struct hmm *hmm, const double *log_alpha, label next, struct random *random)
{
	const size_t q = next / LANES, l = next % LANES;
	double top = -INFINITY;
	label best = 0;

	for (const struct way *way = hmm->ways + hmm->first_way[q];
	     way < hmm->ways + hmm->first_way[q + 1]; way++) {
		const double score = log_alpha[way->from[l]] + way->log_move[l] -
		                     (random ? log(-log(random_uniform(random))) : 0);

		best = score > top ? way->from[l] : best;
		top = MAX(score, top);
	}
	return best;
}

label
trellis_before(const struct trellis *tr, const struct hmm *hmm, size_t t, label next,
               struct random *random)
{
	const size_t first = tr->step[t].first, count = tr->step[t + 1].first - first;
	const double *chance = (const double *)tr->work;
	size_t pick = 0;
	vec sum = {0};

	if (tr->step[t].mark & ROW_SURE)
		return tr->step[t].state;
	if (hmm->ways && next != NO_STATE)
		return way_into(hmm, (const double *)(tr->density + first), next, random);

	for (size_t a = 0; a < count; a++) {
		tr->work[a] = tr->alpha[first + a];
		if (next != NO_STATE)
			tr->work[a] *= moves_into(hmm, tr->quad[first + a], next);
		sum += tr->work[a];
	}
	if (random) {
		double rest = (1 - 0x1p-30) * random_uniform(random) * lane_sum(sum);

		for (size_t i = 0; i + 1 < count * LANES; i++)
			pick += (rest -= chance[i]) >= 0;
	} else {
		pick = largest(chance, count * LANES);
	}
	return (label)((size_t)tr->quad[first + pick / LANES] * LANES + pick % LANES);
}

void
trellis_path(const struct trellis *tr, const struct hmm *hmm, struct random *random, label *path)
{
	for (size_t t = tr->rows; t--;) {
		const size_t next = t + hmm->lag;
		const bool followed = next < tr->rows && !(tr->step[next].mark & ROW_BREAK);

		path[t] = trellis_before(tr, hmm, t, followed ? path[next] : NO_STATE, random);
	}
}

void
trellis_free(struct trellis *tr)
{
	FREE(tr->step, tr->quad, tr->density, tr->alpha, tr->posterior, tr->gate, tr->work);
}
