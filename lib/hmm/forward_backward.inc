/* The recurrence through time, forward and backward, and the sums that it yields. */

#define FAINT 0x1p-300 /* activations are scaled up only when they get this small */

#include "hmm/logspace.inc"
#define NEGLIGIBLE 1e-13 /* a probability that adds nothing to any sum */

/* A 4 x 4 block times a vector; or, for the best path, the greatest term of each sum. */
INLINE vec
through(const vec *block, const vec *v, bool best)
{
	const vec a = block[0] * (*v)[0], b = block[1] * (*v)[1];
	const vec c = block[2] * (*v)[2], d = block[3] * (*v)[3];

	return best ? greater(greater(a, b), greater(c, d)) : (a + b) + (c + d);
}

/* The block's transpose times a vector. */
INLINE vec
back_through(const vec *block, vec v)
{
	return (vec){lane_sum(block[0] * v), lane_sum(block[1] * v), lane_sum(block[2] * v),
	             lane_sum(block[3] * v)};
}

/* Drops the nodes with no activation to speak of, and returns the new end. */
INLINE size_t
prune(struct trellis *tr, size_t first, size_t end, double least)
{
	size_t kept = first;

	for (size_t i = first; i < end; i++) {
		const vec alpha = tr->alpha[i];

		tr->quad[kept] = tr->quad[i];
		tr->density[kept] = tr->density[i];
		tr->alpha[kept] = alpha;
		kept += lane_sum(alpha) >= least;
	}
	return kept;
}

/*
 * The sum over k of A[k][i] * alpha[k], for the states i of quad q and the activations of a step.
 */
INLINE vec
expected_in(const struct hmm *hmm, const struct trellis *tr, const struct step *last, size_t q,
            bool best)
{
	const vec *column = hmm->out + q * LANES;
	const size_t stride = hmm->quads * LANES;

	if (last->mark & ROW_SURE)
		return column[last->state / LANES * stride + last->state % LANES];
	vec sum = through(column + tr->quad[last->first] * stride, &tr->alpha[last->first], best);
	for (size_t p = last->first + 1; p < last[1].first; p++) {
		const vec more = through(column + tr->quad[p] * stride, &tr->alpha[p], best);

		sum = best ? greater(sum, more) : sum + more;
	}
	return sum;
}

/* alpha[i] = density[i] * expected[i] */
INLINE void
forward_by(const struct hmm hmm, const struct trellis in, bool best, struct trellis tr)
{
	struct step *step = tr.step + tr.rows;
	size_t end = step->first;

	for (const struct step *row = in.step; row < in.step + in.rows; row++, step++) {
		const struct step *last = row->mark & ROW_BREAK ? NULL : step - hmm.lag;
		const vec *opening = row->mark & ROW_OPENS ? hmm.opening : hmm.shares;
		const double before = last ? last->mass : 1;
		const size_t first = end;

		*step = (struct step){(uint32_t)first, row->mark, row->state, row->misfit,
		                      row->top,        1,         0};
		if (row->mark & ROW_SURE) {
			const size_t q = row->state / LANES, lane = row->state % LANES;
			const vec expected =
			    last ? expected_in(&hmm, &tr, last, q, best) : opening[q];
			const double chance = lane_sum(expected * unit_in(lane));

			tr.quad[end] = (uint32_t)q;
			tr.density[end] = unit_in(lane) * (1 / chance);
			tr.alpha[end++] = unit_in(lane);
			step->ratio = chance / before;
			continue;
		}
		const double boost = __builtin_expect(before < FAINT, 0) ? 1 / FAINT : 1;
		vec sum = {0};

		for (size_t c = row->first; c < row[1].first; c++, end++) {
			const size_t q = tr.quad[end] = in.quad[c];
			const vec density = tr.density[end] = in.density[c] * boost;

			sum += tr.alpha[end] =
			    density * (last ? expected_in(&hmm, &tr, last, q, best) : opening[q]);
		}
		step->mass = lane_sum(sum);
		step->ratio = step->mass / (before * boost);
		if (end - first > 1)
			end = prune(&tr, first, end, step->mass * hmm.beam);
	}
	step->first = (uint32_t)end;
}

/* Divides each new row's density by the sum of its gates, weighted by the chances of the moves. */
static void
normalise_gates(const struct hmm *hmm, const struct trellis *in, const struct trellis *tr)
{
	const vec *gate = in->gate;

	for (struct step *step = tr->step + tr->rows; step < tr->step + tr->rows + in->rows;
	     step++) {
		const struct step *last = step->mark & ROW_BREAK ? NULL : step - hmm->lag;
		const vec *opening = step->mark & ROW_OPENS ? hmm->opening : hmm->shares;
		vec sum = {0};

		for (size_t q = 0; !last && q < hmm->quads; q++)
			sum += gate[q] * opening[q];
		for (size_t a = last ? last->first : 0; last && a < last[1].first; a++) {
			const vec *blocks = hmm->out + tr->quad[a] * hmm->quads * LANES;

			if (lane_sum(tr->alpha[a]) < NEGLIGIBLE * last->mass)
				continue;
			for (size_t q = 0; q < hmm->quads; q++)
				sum += gate[q] * through(blocks + q * LANES, &tr->alpha[a], false);
		}
		gate += hmm->quads;
		if (!(step->mark & ROW_OUTLIER))
			step->top -= log(lane_sum(sum) / (last ? last->mass : 1));
	}
}

static void
forward(const struct hmm *hmm, const struct trellis *emitted, bool best, struct trellis *trellis)
{
	if (hmm->ways)
		log_forward(hmm, *emitted, best, *trellis);
	else if (best)
		forward_by(*hmm, *emitted, true, *trellis);
	else
		forward_by(*hmm, *emitted, false, *trellis);
	if (hmm->normalised && !best)
		normalise_gates(hmm, emitted, trellis);
	trellis->rows += emitted->rows;
}

/*
 * posterior = alpha * beta, where later[k] = sum over i of A[k][i] * pull'[i] and pull = density *
 * beta carry back what the rows to come say.  The sweep needs no scaling: it undoes the forward
 * one's.
 */
static void
backward(const struct hmm *hmm, struct trellis *trellis, struct stats *stats)
{
	const struct trellis tr = *trellis;
	const size_t quads = hmm->quads, lag = hmm->lag;
	const vec *in = hmm->in;
	vec *pairs = stats ? stats->pairs : NULL;
	vec *const ring = tr.work, *const ring_end = ring + (lag + 1) * quads; /* the last pulls */
	vec *pull = ring;
	const bool sparse = hmm->inputs > 0; /* the forward pass has kept many unlikely neurons */

	if (hmm->ways) {
		log_backward(hmm, tr);
		return;
	}
	for (size_t t = tr.rows; t--;) {
		const size_t first = tr.step[t].first, end = tr.step[t + 1].first;
		const bool followed = t + lag < tr.rows && !(tr.step[t + lag].mark & ROW_BREAK);
		const struct step *next = tr.step + (followed ? t + lag : t);
		const size_t next_count = followed ? next[1].first - next->first : 0;
		const uint32_t *next_quad = tr.quad + next->first;
		const bool counted = pairs && !(next->mark & ROW_MARGIN);
		vec *const next_pull = pull + quads == ring_end ? ring : pull + quads;

		if (tr.step[t].mark & ROW_SURE) { /* beta rows have nothing to add */
			const size_t k = tr.step[t].state;

			for (size_t b = 0; counted && b < next_count; b++)
				pairs[(k / LANES * quads + next_quad[b]) * LANES + k % LANES] +=
				    next_pull[b];
			*pull = tr.density[first];
			tr.posterior[first] = tr.alpha[first];
			pull = next_pull;
			continue;
		}
		for (size_t a = first; a < end; a++) {
			const size_t row = tr.quad[a] * quads;
			vec beta = followed ? (vec){0} : splat(1 / tr.step[t].mass);

			for (size_t b = 0; b < next_count; b++) {
				const size_t block = (row + next_quad[b]) * LANES;
				const vec to = next_pull[b];

				if (sparse && lane_sum(tr.posterior[next->first + b]) < NEGLIGIBLE)
					continue;
				beta += in ? through(in + block, &next_pull[b], false)
				           : back_through(hmm->out + block, to);
				if (counted)
					EACH_LANE (l)
						pairs[block + l] += tr.alpha[a][l] * to;
			}
			pull[a - first] = tr.density[a] * beta;
			tr.posterior[a] = tr.alpha[a] * beta;
		}
		pull = next_pull;
	}
}
