/*
 * Missing values under full covariance, where those present say something of those that are not.
 *
 * With z = G (x - centre), the likeliest missing values are those that make z shortest: a least
 * squares problem in the columns of G that belong to them.  Gram-Schmidt solves it, and carries
 * along what each orthogonal direction means in terms of the missing values.  So each vector here
 * is of twice the width: a value of z, then the offsets from the centre that give it.
 */

INLINE vec
inner(const vec *a, const vec *b, size_t count)
{
	vec sum = {0};

	for (size_t i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

/* The direction is zero before `first`. */
INLINE void
take_away(vec *from, const vec *direction, size_t first, size_t width)
{
	const vec along = inner(from + first, direction + first, width - first);

	for (size_t a = first; a < width; a++) {
		from[a] -= along * direction[a];
		from[width + a] -= along * direction[width + a];
	}
}

/* The gaps go last to first, as G is triangular and so the later directions are short. */
static void
condition(const struct hmm *hmm, size_t q, const double *x, size_t width, vec *work,
          struct conditional *given)
{
	const vec *whiten = hmm->whiten + q * hmm_moments(hmm), *centre = hmm->centre + q * hmm->d;
	vec *const z = work, *const directions = work + 2 * width, *direction = directions;

	*given = (struct conditional){
	    .offset = z + width, .factor = directions + width, .stride = 2 * width};
	for (size_t a = 0; a < width; a++) {
		direction[a] = isnan(x[a]) ? splat(0) : x[a] - centre[a];
		z[a] = inner(whiten + a * (a + 1) / 2, direction, a + 1);
		z[width + a] = splat(0);
	}
	for (size_t j = width; j--;) {
		if (!isnan(x[j]))
			continue;
		const vec own = 1 / whiten[j * (j + 3) / 2];

		for (size_t a = 0; a < width; a++) {
			direction[a] = a < j ? splat(0) : whiten[a * (a + 1) / 2 + j] * own;
			direction[width + a] = a == j ? own : splat(0);
		}
		for (size_t k = j + 1, later = given->gaps; k < width; k++)
			if (isnan(x[k]))
				take_away(direction, directions + --later * 2 * width, k, width);
		const vec squares = inner(direction + j, direction + j, width - j);
		vec shrink = {0};

		EACH_LANE (s)
			shrink[s] = 1 / sqrt(squares[s]);
		for (size_t a = j; a < 2 * width; a++)
			direction[a] *= shrink;
		take_away(z, direction, j, width);
		given->lost += hmm->column_norm[q * hmm->d + j] + logarithm(squares) / 2;
		given->gaps++;
		direction += 2 * width;
	}
	given->squares = inner(z, z, width);
}
