/*
 * The densities of rows under every state.  Here the lanes are four rows, so that finding the best
 * state and those near it takes no sums across a vector.
 */

#define ONE ((uint64_t)1 << 32)

enum { WORD = 64 }; /* states to a word of flags */

/* What four rows make of one quad of states. */
struct distances {
	vec squares[LANES]; /* z.z */
	vec lost[LANES];    /* the part of the log_norm that belongs to missing values */
};

INLINE struct distances
diagonal_distances(const struct hmm *hmm, size_t q, const vec *x, bool gaps)
{
	const size_t d = hmm->d;
	const vec *centre = hmm->centre + q * d, *whiten = hmm->whiten + q * d;
	struct distances to = {0};

	for (size_t j = 0; j < d; j++) {
		const mask present = x[j] == x[j];

		EACH_LANE (s) {
			const vec z = (x[j] - centre[j][s]) * whiten[j][s];

			to.squares[s] += gaps ? only(present, z * z) : z * z;
			if (gaps)
				to.lost[s] += only(~present, splat(hmm->column_norm[q * d + j][s]));
		}
	}
	return to;
}

/* Adds the squares of z[a] and, if `two`, of z[a + 1].  Here the lanes are states. */
INLINE void
add_squares(const vec *whiten, const vec *off, size_t a, bool two, vec squares[LANES])
{
	const vec *one = whiten + a * (a + 1) / 2, *other = one + a + 1;
	vec z[LANES] = {0}, next[LANES] = {0};

	for (size_t b = 0; b <= a; b++)
		EACH_LANE (r) {
			z[r] += off[b * LANES + r] * one[b];
			if (two)
				next[r] += off[b * LANES + r] * other[b];
		}
	EACH_LANE (r) {
		squares[r] += z[r] * z[r];
		if (two) {
			next[r] += off[(a + 1) * LANES + r] * other[a + 1];
			squares[r] += next[r] * next[r];
		}
	}
}

/* Over values first to end-1, given those before them.  `off` is x - centre, row by row. */
INLINE struct distances
full_distances(const vec *whiten, const vec *off, size_t first, size_t end)
{
	vec squares[LANES] = {0};
	struct distances to = {0};

	if ((end - first) % 2)
		add_squares(whiten, off, first++, false, squares);
	for (size_t a = first; a < end; a += 2) /* two at a time, to halve the loads */
		add_squares(whiten, off, a, true, squares);
	EACH_LANE (s)
		to.squares[s] = (vec){squares[0][s], squares[1][s], squares[2][s], squares[3][s]};
	return to;
}

/* Four rows against all the states. */
struct group {
	const double *row[LANES];
	mask gaps;
	vec top, misfit, background;
	vec *x;     /* d */
	vec *logs;  /* for each state, its log densities */
	vec *gates; /* and its log gates */
	mask *near; /* a bit for each state within reach of the top */
	vec *work;
};

INLINE void
load_group(const struct hmm *hmm, struct group *g)
{
	g->gaps = (mask){0};
	for (size_t j = 0; j < hmm->d; j++) {
		g->x[j] = (vec){g->row[0][j], g->row[1][j], g->row[2][j], g->row[3][j]};
		g->gaps |= g->x[j] != g->x[j];
	}
	g->background = splat(hmm->background);
	for (size_t j = 0; any(g->gaps) && j < hmm->d; j++)
		g->background -= only(g->x[j] != g->x[j], splat(hmm->background_part[j]));
}

/* Redoes the group's row r, which has gaps: the row given the earlier ones is all less those. */
static void
mend_distances(const struct hmm *hmm, size_t q, const struct group *g, size_t r,
               struct distances *earlier, struct distances *to)
{
	struct conditional before, all;

	condition(hmm, q, g->row[r], hmm->inputs, g->work, &before);
	condition(hmm, q, g->row[r], hmm->d, g->work, &all);
	EACH_LANE (s) {
		earlier->squares[s][r] = before.squares[s];
		earlier->lost[s][r] = before.lost[s];
		to->squares[s][r] = all.squares[s] - before.squares[s];
		to->lost[s][r] = all.lost[s] - before.lost[s];
	}
}

INLINE struct distances
gated_distances(const struct hmm *hmm, size_t q, struct group *g, bool gaps)
{
	const vec *whiten = hmm->whiten + q * hmm_moments(hmm);
	vec *off = g->work;

	for (size_t a = 0; a < hmm->d; a++) {
		const vec centre = hmm->centre[q * hmm->d + a];

		EACH_LANE (r)
			off[a * LANES + r] = g->row[r][a] - centre;
	}
	struct distances earlier = full_distances(whiten, off, 0, hmm->inputs);
	struct distances to = full_distances(whiten, off, hmm->inputs, hmm->d);

	for (size_t r = 0; gaps && r < LANES; r++)
		if (g->gaps[r])
			mend_distances(hmm, q, g, r, &earlier, &to);
	EACH_LANE (s)
		g->gates[q * LANES + s] =
		    hmm->gating * ((hmm->gate_norm[q][s] - earlier.lost[s]) - earlier.squares[s]);
	return to;
}

INLINE void
weigh_group(const struct hmm *hmm, struct group *g, bool full, bool gaps)
{
	vec top = splat(-INFINITY), nearest = top;

	for (size_t q = 0; q < hmm->quads; q++) {
		const struct distances to = full ? gated_distances(hmm, q, g, gaps)
		                                 : diagonal_distances(hmm, q, g->x, gaps);

		EACH_LANE (s) {
			const vec log = (hmm->log_norm[q][s] - to.lost[s]) - to.squares[s];

			g->logs[q * LANES + s] = log;
			top = greater(log, top);
			nearest = greater(-to.squares[s], nearest);
		}
	}
	g->top = top;
	g->misfit = -greater(nearest, splat(-1e30));
}

/*
 * Multiplies the densities by the gates, over the greatest, and gives those if there is a `gate`.
 */
INLINE void
gate_group(const struct hmm *hmm, struct group *g, vec *gate)
{
	vec widest = splat(-1e300);

	for (size_t i = 0; i < hmm->n; i++)
		widest = greater(g->gates[i], widest);
	g->top = splat(-INFINITY);
	for (size_t i = 0; i < hmm->n; i++) {
		const vec log = greater(g->gates[i] - widest, splat(hmm->least_gate));

		g->logs[i] += log;
		g->top = greater(g->logs[i], g->top);
		if (gate) {
			const vec value = exponential(log);

			EACH_LANE (r)
				OF_STATE(gate + r * hmm->quads, 1, i, 0) = value[r];
		}
	}
}

/* Silences the neurons that the rows' given states do not own. */
INLINE void
confine_group(const struct hmm *hmm, struct group *g, const double *states, size_t count)
{
	vec given = {0};

	EACH_LANE (r)
		given[r] = states[r < count ? r : 0];
	g->top = splat(-INFINITY);
	for (size_t i = 0; i < hmm->n; i++) {
		const mask allowed = (given == (double)hmm->owner[i]) | (given != given);

		g->logs[i] = either(allowed, g->logs[i], splat(-INFINITY));
		g->top = greater(g->logs[i], g->top);
	}
}

/* Flags the states within reach.  Returns, for each row, the sum over them of ONE + number. */
INLINE mask
flag_group(const struct hmm *hmm, struct group *g)
{
	const vec least = g->top - hmm->reach;
	mask count = {0};

	for (size_t first = 0; first < hmm->n; first += WORD) {
		mask flags = {0};

		for (size_t i = hmm->n - first < WORD ? hmm->n : first + WORD; i-- > first;) {
			const mask near = g->logs[i] >= least;

			flags = (mask)((bits)flags + (bits)flags - (bits)near);
			count += near & (int64_t)(ONE + i);
		}
		g->near[first / WORD] = flags;
	}
	return count;
}

/* Adds the nodes of the group's row r, from `at` on.  Returns their end. */
INLINE uint32_t
emit_row(const struct hmm *hmm, const struct group *g, size_t r, uint32_t at,
         uint32_t *restrict quad, vec *restrict density)
{
	for (size_t word = 0; word * WORD < hmm->n; word++)
		for (uint64_t flags = (uint64_t)g->near[word][r]; flags; at++) {
			const size_t shift = (size_t)__builtin_ctzll(flags) / LANES * LANES;
			const mask near = ((mask){1, 2, 4, 8} & (int64_t)(flags >> shift)) != 0;
			const vec *logs = g->logs + word * WORD + shift;
			const vec log = {logs[0][r], logs[1][r], logs[2][r], logs[3][r]};

			quad[at] = (uint32_t)((word * WORD + shift) / LANES);
			density[at] = only(near, exponential(log - g->top[r]));
			flags &= ~((uint64_t)15 << shift);
		}
	return at;
}

/* The same for logspace.inc: the log of every density, over the greatest. */
INLINE uint32_t
emit_logs(const struct hmm *hmm, const struct group *g, size_t r, bool outlier, uint32_t at,
          vec *density)
{
	for (const vec *logs = g->logs; logs < g->logs + hmm->quads * LANES; logs += LANES)
		density[at++] =
		    outlier
		        ? (vec){0}
		        : greater((vec){logs[0][r], logs[1][r], logs[2][r], logs[3][r]} - g->top[r],
		                  splat(hmm->background));
	return at;
}

static void
emit(const struct hmm *shared_hmm, struct rows rows, const double *states, struct trellis *emitted)
{
	const struct hmm copy = *shared_hmm, *hmm = &copy; /* which no store can alter */
	struct trellis out = *emitted;
	struct group g = {.x = out.work};
	uint32_t at = 0;

	g.logs = g.x + hmm->d;
	g.gates = g.logs + hmm->quads * LANES;
	g.near = (mask *)(g.gates + hmm->quads * LANES);
	g.work = (vec *)(g.near + hmm->quads);
	for (size_t t = 0; t < rows.count; t += LANES) {
		EACH_LANE (r)
			g.row[r] = rows.x + (t + r < rows.count ? t + r : t) * rows.d;
		load_group(hmm, &g);
		if (hmm->full)
			weigh_group(hmm, &g, true, any(g.gaps));
		else if (any(g.gaps))
			weigh_group(hmm, &g, false, true);
		else
			weigh_group(hmm, &g, false, false);
		if (hmm->inputs)
			gate_group(hmm, &g, hmm->normalised ? out.gate + t * hmm->quads : NULL);
		if (states)
			confine_group(hmm, &g, states + t, rows.count - t);
		const mask near = flag_group(hmm, &g), outlier = ~(g.top >= g.background);
		const mask added = (g.gaps & ROW_GAPS) | (outlier & ROW_OUTLIER);
		const vec top = either(outlier, g.background, g.top);

		EACH_LANE (r) {
			if (t + r >= rows.count)
				break;
			struct step *step = &out.step[t + r];

			step->first = at;
			step->mark = (uint16_t)(rows.mark[t + r] | added[r]);
			step->misfit = (float)g.misfit[r];
			step->top = top[r];
			if (hmm->ways)
				at = emit_logs(hmm, &g, r, step->mark & ROW_OUTLIER, at,
				               out.density);
			else if (step->mark & ROW_OUTLIER || step->misfit > hmm->wild_misfit)
				at = emit_unseen(hmm, &out, at);
			else if ((uint64_t)near[r] < 2 * ONE)
				at = emit_sure(&out, step, (uint64_t)near[r] - ONE, at);
			else
				at = emit_row(hmm, &g, r, at, out.quad, out.density);
		}
	}
	emitted->rows = rows.count;
	out.step[rows.count].first = at;
}
