/* Baum-Welch E-step: adds each row, weighted by its posterior, to the sufficient statistics. */

INLINE void
add_diagonal(const struct hmm *hmm, size_t q, const double *x, vec posterior, bool gaps,
             const struct stats *stats)
{
	const size_t d = hmm->d;
	const vec *centre = hmm->centre + q * d;
	vec *sum = stats->sum + q * d, *squares = stats->squares + q * d;

	for (size_t j = 0; j < d; j++) {
		if (gaps && isnan(x[j])) {
			stats->absent[q * d + j] += posterior;
		} else {
			const vec off = x[j] - centre[j], weighted = posterior * off;

			sum[j] += weighted;
			squares[j] += weighted * off;
		}
	}
}

/* Puts the expected values in the gaps of `off`, and adds the covariance left about them. */
static void
impute(const struct hmm *hmm, size_t q, const double *x, vec posterior, vec *off, vec *squares)
{
	struct conditional given;

	condition(hmm, q, x, hmm->d, off + hmm->d, &given);
	for (size_t a = 0; a < hmm->d; a++) {
		if (!isnan(x[a]))
			continue;
		off[a] = only(posterior > 0, given.offset[a]);
		for (size_t k = 0; k < given.gaps; k++) {
			const vec *factor = given.factor + k * given.stride;
			const vec weighted = posterior / 2 * factor[a];

			for (size_t b = 0; b <= a; b++)
				squares[a * (a + 1) / 2 + b] += weighted * factor[b];
		}
	}
}

INLINE void
add_full(const struct hmm *hmm, size_t q, const double *x, vec posterior, bool gaps,
         const struct stats *stats, vec *off)
{
	const size_t d = hmm->d;
	vec *squares = stats->squares + q * hmm_moments(hmm);

	for (size_t j = 0; j < d; j++)
		off[j] = only(posterior > 0, x[j] - hmm->centre[q * d + j]);
	if (gaps)
		impute(hmm, q, x, posterior, off, squares);
	for (size_t a = 0; a < d; a++) {
		const vec weighted = posterior * off[a];

		stats->sum[q * d + a] += weighted;
		for (size_t b = 0; b <= a; b++)
			*squares++ += weighted * off[b];
	}
}

static void
accumulate(const struct hmm *shared_hmm, const double *x, const struct trellis *trellis,
           struct stats *into)
{
	const struct hmm hmm = *shared_hmm; /* copies, which no store can alter */
	const struct trellis tr = *trellis;
	struct stats stats = *into;
	double product = 1;
	vec uncertainty = {0};

	for (size_t t = 0; t < tr.rows; t++, x += hmm.d) {
		const uint32_t mark = tr.step[t].mark;

		if (mark & ROW_MARGIN)
			continue;
		stats.rows++;
		stats.log_likelihood += tr.step[t].top;
		if ((product *= tr.step[t].ratio) < FAINT) {
			stats.log_likelihood += log(product);
			product = 1;
		}
		if (mark & ROW_OUTLIER)
			stats.outliers++;
		for (size_t a = tr.step[t].first; a < tr.step[t + 1].first; a++) {
			const size_t q = tr.quad[a];
			const vec posterior = tr.posterior[a];

			if (mark & ROW_OPENS)
				stats.starts[q] += posterior;
			if (mark & ROW_OUTLIER)
				continue;
			stats.visits[q] += posterior;
			uncertainty += posterior * (1 - posterior);
			if (hmm.full && lane_sum(posterior) < NEGLIGIBLE)
				continue;
			if (hmm.full)
				add_full(shared_hmm, q, x, posterior, mark & ROW_GAPS, &stats,
				         tr.work);
			else if (mark & ROW_GAPS)
				add_diagonal(&hmm, q, x, posterior, true, &stats);
			else
				add_diagonal(&hmm, q, x, posterior, false, &stats);
		}
	}
	stats.log_likelihood += log(product);
	stats.uncertainty += lane_sum(uncertainty);
	*into = stats;
}
