/* Groups neurons into the states that a person would name, by agglomerative clustering. */
#include <math.h>

#include "levels/private.h"

/*
 * For each grouping, the greatest information_ratio() and the least valley() of two states that are
 * one.  Independent noise has a ratio of 0, stays of five rows 0.3, and most chains over 0.8.  The
 * valley is 0.74 between equal Gaussians three deviations apart, and 0.6 in a fit to uniform noise.
 */
static const struct {
	double ratio, valley;
} limits[] = {
    [BY_SHAPE] = {0.15, 0.58}, [BY_INFORMATION] = {0.5, 0.74}, [BY_HUMPS] = {INFINITY, 0.74}};

#define SAME_PLACE 0.06   /* the Bhattacharyya distance of Gaussians 0.7 deviations apart */
#define SAME_CONTEXT 0.05 /* of context_overlap(); aliased.mc has 0, and ion channels over 0.15 */
#define MIXING 3.0        /* visits to each part of a basin, for each time that it is left */
#define FEW_ROWS 30.0     /* a state of fewer counts as less distinct */

struct pair {
	size_t a, b;
	double cost;
};

static void
keep_cheaper(struct pair *best, struct pair pair)
{
	if (pair.cost < best->cost)
		*best = pair;
}

void
own_each(struct model *m)
{
	RESIZE(m->states.owner, m->states.count = m->n);
	for (size_t i = 0; i < m->n; i++)
		m->states.owner[i] = i;
}

static void
join_states(struct model *m, size_t kept, size_t gone)
{
	for (size_t *owner = m->states.owner; owner < m->states.owner + m->n; owner++) {
		*owner = *owner == gone ? kept : *owner;
		*owner -= *owner > gone;
	}
	m->states.count--;
}

static double
entropy_of_two(double a, double b)
{
	return a > 0 && b > 0 ? entropy_of((double[]){a, b}, 2) : 0;
}

/* What joining two states loses of the mutual information between rows, over their own entropy. */
static double
information_ratio(const struct model *s, size_t a, size_t b)
{
	const size_t n = s->n;
	const double *C = s->chain.counts;
	const double within[] = {C[a * n + a], C[a * n + b], C[b * n + a], C[b * n + b]};
	double into[2] = {0}, loss = entropy_of_two(total(C + a * n, n), total(C + b * n, n)) -
	                             entropy_of(within, 4);

	for (size_t k = 0; k < n; k++) {
		into[0] += C[k * n + a];
		into[1] += C[k * n + b];
		if (k != a && k != b)
			loss -= entropy_of_two(C[a * n + k], C[b * n + k]) +
			        entropy_of_two(C[k * n + a], C[k * n + b]);
	}
	return (loss + entropy_of_two(into[0], into[1])) /
	       (entropy_of_two(s->chain.visits[a], s->chain.visits[b]) + 1e-9);
}

/* The pairs of neurons that touch, nearest first. */
struct contacts {
	size_t count;
	struct pair *pair;
};

static int
by_cost(const void *left, const void *right)
{
	const struct pair *p = left, *q = right;

	return p->cost != q->cost ? (p->cost > q->cost ? 1 : -1)
	       : p->a != q->a     ? (p->a > q->a ? 1 : -1)
	                          : (p->b > q->b) - (p->b < q->b);
}

static struct contacts
contacts_of(struct gaussians g)
{
	const size_t n = g.model->n;
	struct contacts c = {0, NEW(n * n / 2, struct pair)};

	for (size_t b = 0; b < n; b++)
		for (size_t a = 0; a < b; a++) {
			const struct pair pair = {a, b, separation(g, a, b)};

			if (pair.cost < TOUCHING && !is_spike(g, a) && !is_spike(g, b))
				c.pair[c.count++] = pair;
		}
	qsort(c.pair, c.count, sizeof *c.pair, by_cost);
	return c;
}

/* The Bhattacharyya coefficient of the other places that two states go to, or come from. */
static double
context_overlap(const struct model *s, const size_t *place, size_t a, size_t b, bool before)
{
	double *from_a = NEW(2 * s->n, double), *from_b = from_a + s->n, overlap = 0;

	for (size_t k = 0; k < s->n; k++)
		if (place[k] != place[a]) {
			from_a[place[k]] += s->chain.counts[before ? k * s->n + a : a * s->n + k];
			from_b[place[k]] += s->chain.counts[before ? k * s->n + b : b * s->n + k];
		}
	const bool unknown = fmin(normalise(from_a, s->n), normalise(from_b, s->n)) < 1;
	for (size_t k = 0; k < s->n; k++)
		overlap += sqrt(from_a[k] * from_b[k]);
	free(from_a);
	return unknown ? 1 : overlap;
}

/* For each state, the lowest of those at its place. */
static size_t *
places_of(struct gaussians states, const struct contacts *c, const size_t *owner)
{
	const size_t n = states.model->n;
	size_t *place = NEW(n, size_t);

	for (size_t i = 0; i < n; i++)
		place[i] = i;
	for (const struct pair *p = c->pair; p < c->pair + c->count && p->cost < TOUCHING / 2;
	     p++) {
		const size_t a = place[owner[p->a]], b = place[owner[p->b]];

		if (a != b && bhattacharyya(states, owner[p->a], owner[p->b]) < SAME_PLACE)
			for (size_t i = 0; i < n; i++)
				place[i] = place[i] == MAX(a, b) ? MIN(a, b) : place[i];
	}
	return place;
}

/*
 * Two states that are one: they make one hump, and either telling them apart says little of what
 * comes next, or they lie at one place and what comes before and after does not tell them apart.
 */
static struct pair
redundant_pair(struct gaussians g, const struct contacts *c, enum grouping grouping)
{
	const size_t *owner = g.model->states.owner;
	struct model *s = model_lump(g.model);
	size_t *place = places_of((struct gaussians){s, g.profile}, c, owner);
	bool *tried = NEW(s->n * s->n, bool);
	struct pair best = {.cost = INFINITY};

	for (const struct pair *p = c->pair; p < c->pair + c->count; p++) {
		const size_t a = MIN(owner[p->a], owner[p->b]), b = MAX(owner[p->a], owner[p->b]);

		if (a == b || tried[a * s->n + b])
			continue;
		tried[a * s->n + b] = true;

		const double cost = grouping == BY_HUMPS ? p->cost : information_ratio(s, a, b);
		const bool alike =
		    cost < limits[grouping].ratio ||
		    (place[a] == place[b] && context_overlap(s, place, a, b, true) *
		                                     context_overlap(s, place, a, b, false) >
		                                 SAME_CONTEXT);
		if (alike && cost < best.cost && valley(g, p->a, p->b) > limits[grouping].valley)
			best = (struct pair){a, b, cost};
	}
	model_free(s);
	FREE(place, tried);
	return best;
}

void
group_neurons(struct model *m, const struct profile *profile, enum grouping grouping, size_t fewest)
{
	const struct gaussians g = {m, profile};
	const struct contacts contacts = contacts_of(g);

	if (!m->states.owner)
		own_each(m);
	while (contacts.count && m->states.count > MAX(fewest, 1)) {
		const struct pair pair = redundant_pair(g, &contacts, grouping);

		if (pair.cost == INFINITY)
			break;
		join_states(m, pair.a, pair.b);
	}
	free(contacts.pair);
}

/* Whether a typical row's state is entered far more often than its hump is. */
static bool
mixes_quickly(const struct model *s, const size_t *hump, size_t h)
{
	double entries = 0, escapes = 0, rows = 0;

	for (size_t a = 0; a < s->n; a++)
		if (hump[a] == h) {
			entries +=
			    s->chain.visits[a] * leaving(s->chain.counts + a * s->n, s->n, a);
			rows += s->chain.visits[a];
			for (size_t b = 0; b < s->n; b++)
				escapes += hump[b] == h ? 0 : s->chain.counts[a * s->n + b];
		}
	return escapes >= 1 && entries > MIXING * escapes * rows;
}

/* Joins the states of each hump that is metastable: the rows cross it often before they leave. */
static void
join_basins(struct model *m, const struct model *humps, size_t fewest)
{
	struct model *s = model_lump(m);
	size_t *hump = NEW(s->n, size_t);
	for (size_t i = 0; i < m->n; i++)
		hump[m->states.owner[i]] = humps->states.owner[i];
	for (size_t b = s->n; b-- && m->states.count > MAX(fewest, 1);) {
		size_t a = 0;

		while (hump[a] != hump[b])
			a++;
		if (a < b && mixes_quickly(s, hump, hump[b]))
			join_states(m, a, b);
	}
	model_free(s);
	free(hump);
}

void
join_brief_states(struct model *m, double dwell, size_t fewest)
{
	while (m->states.count > MAX(fewest, 1)) {
		struct model *s = model_lump(m);
		struct pair best = {.cost = dwell};

		for (size_t a = 0; a < s->n; a++) {
			double *flux = NEW(s->n, double);

			for (size_t b = 0; b < s->n; b++)
				flux[b] = a == b ? -1
				                 : s->chain.counts[a * s->n + b] +
				                       s->chain.counts[b * s->n + a];
			keep_cheaper(&best,
			             (struct pair){largest(flux, s->n), a,
			                           (double)s->lag /
			                               leaving(s->chain.A + a * s->n, s->n, a)});
			free(flux);
		}
		model_free(s);
		if (best.cost == dwell)
			return;
		join_states(m, best.a, best.b);
	}
}

/* Average linkage, on the root of the Bhattacharyya distance. */
void
keep_distinct_states(struct model *m, const struct profile *profile, size_t count)
{
	if (m->states.count <= count)
		return;
	struct model *s = model_lump(m);
	const size_t n = s->n;
	double *distance = NEW(n * n, double), *rows = s->chain.visits;
	size_t *now = NEW(n, size_t); /* each first state's number, or n once it has gone */

	for (size_t i = 0; i < n * n; i++)
		distance[i] =
		    sqrt(bhattacharyya((struct gaussians){s, profile}, now[i / n] = i / n, i % n));
	while (m->states.count > count) {
		struct pair best = {.cost = INFINITY};

		for (size_t b = 0; b < n; b++)
			for (size_t a = 0; a < b && now[b] < n; a++)
				if (now[a] < n)
					keep_cheaper(
					    &best,
					    (struct pair){
					        a, b,
					        log1p(distance[a * n + b]) *
					            fmin(fmin(rows[a], rows[b]) / FEW_ROWS, 1)});
		join_states(m, now[best.a], now[best.b]);

		const double share = rows[best.b] / (rows[best.a] + rows[best.b] + 1e-9);
		for (size_t k = 0; k < n; k++) {
			distance[k * n + best.a] = distance[best.a * n + k] +=
			    share * (distance[best.b * n + k] - distance[best.a * n + k]);
			now[k] -= k > best.b && now[k] < n;
		}
		rows[best.a] += rows[best.b];
		now[best.b] = n;
	}
	model_free(s);
	FREE(distance, now);
}

struct model *
states_of(struct model *m, struct pass pass, enum grouping grouping, size_t fewest,
          struct random *random)
{
	group_neurons(m, pass.profile, grouping == BY_HUMPS ? BY_HUMPS : BY_SHAPE, fewest);
	if (grouping == BY_INFORMATION) {
		struct model *humps = model_select(m, NULL, m->n);

		/* In a single hump, any order is all there is to find. */
		group_neurons(humps, pass.profile, BY_HUMPS, 1);
		if (humps->states.count > 1 && humps->states.count < m->states.count) {
			group_neurons(m, pass.profile, BY_INFORMATION, fewest);
			join_basins(m, humps, fewest);
		}
		model_free(humps);
	}
	struct model *shared = without_transients(m, pass, fewest, random);

	model_free(shared ? m : NULL);
	return shared ? shared : m;
}

size_t
states_in(const struct model *m, struct pass pass, enum grouping grouping)
{
	struct model *grouped =
	    states_of(model_select(m, NULL, m->n), pass, grouping, 1, &(struct random){0});
	const size_t count = grouped->states.count;

	model_free(grouped);
	return count;
}
