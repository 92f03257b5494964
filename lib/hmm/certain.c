/* Lays out a model whose neurons lie far apart, for certain.kernel.c. */
#include <math.h>

#include "hmm/hmm.h"

enum { MOST_VALUES = 1 << 17 }; /* in the lists of successors, at 16 bytes each */

#define SMALLEST_BALL                                                                              \
	3.0 /* z.z; a smaller one means a neighbour too near for rows to be certain                \
	     */

/*
 * The greatest r = |z| under neuron i at which k is surely far behind.  Under k, the row is at
 * least D - rho r away, for D the distance of i's centre and rho the greatest ratio of deviations.
 */
static double
radius_from(const struct certain *c, size_t i, size_t k)
{
	const double lead = c->log_norm[k] - c->log_norm[i] + CERTAIN_LEAD;
	double D2 = 0, rho = 0;

	for (size_t j = 0; j < c->d; j++) {
		const double z =
		    (c->centre[i * c->d + j] - c->centre[k * c->d + j]) * c->whiten[k * c->d + j];

		D2 += z * z;
		rho = MAX(rho, c->whiten[k * c->d + j] / c->whiten[i * c->d + j]);
	}
	/* The least root of (D - rho r)^2 = r^2 + lead. */
	const double D = sqrt(D2),
	             root = (D2 - lead) / (D * rho + sqrt(fmax(D2 + (rho * rho - 1) * lead, 0)));
	return root > 0 ? fmin(root, D / rho) : 0;
}

/* Returns whether no two neurons are near, and most balls hold most of their neurons' rows. */
static bool
find_balls(struct certain *c)
{
	const double half = (double)c->d / 2, usual = half + sqrt(half) + 1; /* of z.z */
	size_t large = 0;

	for (size_t i = 0; i < c->n; i++) {
		c->ball[i] = c->log_norm[i] - c->hmm->background;
		for (size_t k = 0; k < c->n && c->ball[i] > SMALLEST_BALL; k++)
			if (k != i)
				c->ball[i] = fmin(c->ball[i], pow(radius_from(c, i, k), 2));
		if (!(c->ball[i] > SMALLEST_BALL))
			return false;
		large += c->ball[i] > usual;
	}
	return 4 * large >= 3 * c->n;
}

static void
set_lane(struct successors *four, size_t lane, const struct certain *c, size_t i)
{
	four->neuron[lane] = (int64_t)i;
	four->ball[lane] = c->ball[i];
	for (size_t j = 0; j < c->d; j++) {
		four->column[j].centre[lane] = c->centre[i * c->d + j];
		four->column[j].whiten[lane] = c->whiten[i * c->d + j];
	}
}

static void
lay_out_moves(struct certain *c)
{
	const size_t n = c->n;
	double *rarity = NEW(n, double);

	c->move = NEW(n * n, struct certain_move);
	c->successors = vectors(n * c->hmm->quads * (2 + 2 * c->d));
	for (size_t k = 0; k < n; k++) {
		for (size_t i = 0; i < n; i++) {
			rarity[i] = 1 / OF_MOVE(c->hmm->out, c->hmm->quads, k, i);
			c->move[k * n + i] = (struct certain_move){rarity[i], -log(rarity[i])};
		}
		size_t *order = ranking(rarity, n);
		for (size_t rank = 0; rank < n; rank++)
			set_lane(successors_of(c, k, rank / LANES), rank % LANES, c, order[rank]);
		free(order);
	}
	free(rarity);
}

struct certain *
certain_new(const struct hmm *hmm)
{
	if (hmm->full || hmm->n * hmm->n * hmm->d > MOST_VALUES)
		return NULL;
	const size_t n = hmm->n, d = hmm->d;
	struct certain *c = NEW(1, struct certain);

	*c = (struct certain){hmm,
	                      n,
	                      d,
	                      NEW(n * d, double),
	                      NEW(n * d, double),
	                      NEW(n, double),
	                      .ball = NEW(n, double)};
	for (size_t i = 0; i < n; i++) {
		for (size_t j = 0; j < d; j++) {
			c->centre[i * d + j] = OF_STATE(hmm->centre, d, i, j);
			c->whiten[i * d + j] = OF_STATE(hmm->whiten, d, i, j);
		}
		c->log_norm[i] = OF_STATE(hmm->log_norm, 1, i, 0);
	}
	if (!find_balls(c)) {
		certain_free(c);
		return NULL;
	}
	lay_out_moves(c);
	return c;
}

void
certain_free(struct certain *c)
{
	if (c)
		FREE(c->centre, c->whiten, c->log_norm, c->ball, c->move, c->successors, c);
}
