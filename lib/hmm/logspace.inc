/*
 * The same recurrences on logarithms, with nothing pruned.  Where some moves are impossible, a path
 * that is any way behind may later be the only one left.  Every row has a node for each quad; its
 * `density` holds log alpha, with the greatest at 0.
 */

/*
 * log of the sum over k of alpha[k] A[k][i] for the neurons i of a quad; or of its greatest term.
 */
INLINE vec
log_expected(const struct hmm *hmm, const double *log_alpha, size_t q, bool best, vec *term)
{
	const struct way *way = hmm->ways + hmm->first_way[q];
	const size_t count = hmm->first_way[q + 1] - hmm->first_way[q];
	vec top = splat(-INFINITY), second = top, sum = {0};

	for (size_t w = 0; w < count; w++) {
		const label *k = way[w].from;

		term[w] =
		    (vec){log_alpha[k[0]], log_alpha[k[1]], log_alpha[k[2]], log_alpha[k[3]]} +
		    way[w].log_move;
		second = greater(second, either(term[w] < top, term[w], top));
		top = greater(term[w], top);
	}
	if (best || !any(second > top - hmm->reach))
		return top;
	for (size_t w = 0; w < count; w++)
		sum += exponential(term[w] - greater(top, splat(-DBL_MAX)));
	return top + logarithm(sum);
}

INLINE void
log_forward(const struct hmm *hmm, const struct trellis in, bool best, struct trellis tr)
{
	const size_t quads = hmm->quads;
	struct step *step = tr.step + tr.rows;

	for (const struct step *row = in.step; row < in.step + in.rows; row++, step++) {
		const struct step *last = row->mark & ROW_BREAK ? NULL : step - hmm->lag;
		const uint32_t first = step->first;
		vec *log_alpha = tr.density + first, tops = splat(-INFINITY), sum = {0};

		for (uint32_t q = 0; q < quads; q++) {
			log_alpha[q] =
			    in.density[row->first + q] +
			    (last ? log_expected(hmm, (const double *)(tr.density + last->first), q,
			                         best, tr.work)
			          : hmm->log_opening[q]);
			tops = greater(log_alpha[q], tops);
		}
		const double top = lane_max(tops);
		for (uint32_t q = 0; q < quads; q++) {
			const mask near = (log_alpha[q] -= top) > -hmm->reach;

			tr.quad[first + q] = q;
			sum += tr.alpha[first + q] =
			    any(near) ? only(near, exponential(log_alpha[q])) : (vec){0};
		}
		*step = (struct step){first,
		                      row->mark,
		                      0,
		                      row->misfit,
		                      row->top + top,
		                      lane_sum(sum),
		                      lane_sum(sum) / (last ? last->mass : 1)};
		step[1].first = first + (uint32_t)quads;
	}
}

/* posterior[k] = sum over i of posterior'[i] alpha[k] A[k][i] / (sum over j of alpha[j] A[j][i]) */
static void
log_backward(const struct hmm *hmm, const struct trellis tr)
{
	for (size_t t = tr.rows; t--;) {
		const size_t first = tr.step[t].first, next = t + hmm->lag;
		const bool followed = next < tr.rows && !(tr.step[next].mark & ROW_BREAK);
		double *posterior = (double *)(tr.posterior + first);

		for (size_t q = 0; q < hmm->quads; q++)
			tr.posterior[first + q] =
			    followed ? (vec){0} : tr.alpha[first + q] / tr.step[t].mass;
		for (size_t q = 0; followed && q < hmm->quads; q++) {
			const vec later = tr.posterior[tr.step[next].first + q];
			const struct way *way = hmm->ways + hmm->first_way[q];
			const size_t count = hmm->first_way[q + 1] - hmm->first_way[q];
			vec sum = splat(DBL_MIN);

			if (!any(later > 0))
				continue;
			const vec top = log_expected(hmm, (const double *)(tr.density + first), q,
			                             true, tr.work);
			for (size_t w = 0; w < count; w++)
				sum += tr.work[w] = only(tr.work[w] > top - hmm->reach,
				                         exponential(tr.work[w] - top));
			for (size_t w = 0; w < count; w++)
				EACH_LANE (l)
					posterior[way[w].from[l]] +=
					    later[l] > FAINT ? later[l] * tr.work[w][l] / sum[l]
					                     : 0;
		}
	}
}
