#include "search/private.h"

#include <math.h>

/* What each state is offered: to join one of the nearest, or to dissolve. */
enum { PARTNERS = 2, OFFERS = PARTNERS + 1 };

/* State `gone` joins `kept`, or dissolves and leaves its rows to whichever suits each. */
struct merge {
	size_t kept, gone;
	double cost;
	bool dissolves;
};

struct job {
	const struct path *path;
	struct penalties penalties;
	double limit;        /* a merge that must cost more than this is not worth pricing */
	struct merge *merge; /* n x OFFERS */
};

/* From the sums alone: what two states lose as one Gaussian, less the most the path can save. */
static double
least_cost(const struct model *m, size_t a, size_t b, struct penalties penalties)
{
	const double rows[2] = {m->chain.visits[a] + 1e-9, m->chain.visits[b] + 1e-9},
	             share = rows[1] / (rows[0] + rows[1]);
	double cost = 0, widening[2] = {1, 1};

	for (size_t j = 0; j < m->d; j++) {
		const double sa = MAX(m->emission.noise[a * m->d + j], m->scaling.floor[j]),
		             sb = MAX(m->emission.noise[b * m->d + j], m->scaling.floor[j]);
		const double gap = m->emission.W[a * m->d + j] - m->emission.W[b * m->d + j];
		const double variance =
		    (1 - share) * (sa * sa + share * gap * gap) + share * sb * sb;

		widening[0] *= variance / (sa * sa);
		widening[1] *= variance / (sb * sb);
		for (size_t c = 0; c < 2 && (j % 4 == 3 || j + 1 == m->d);
		     c++) { /* logs are dear */
			cost += rows[c] * log(widening[c]) / 2;
			widening[c] = 1;
		}
	}
	return cost - (1 + penalties.entropy) * entropy_of(rows, 2) - penalties.state;
}

/*
 * Without a state, each row loses -ln(1 - posterior in it), and the others gain its share.  Its own
 * rows stand for all, each having been drawn by that posterior.  At worst they become outliers.
 */
static double
dissolving_cost(const struct path *p, size_t a, struct penalties penalties)
{
	const double rows = (double)path_rows_in(p, a),
	             worst = OF_STATE(p->hmm->log_norm, 1, a, 0) - outlier_density(p->model);
	double cost = -penalties.state - (1 + penalties.entropy) * rows;

	for (size_t i = p->first[a]; i < p->first[a + 1] && rows >= FEWEST_ROWS; i++) {
		const double posterior = p->posterior[p->row[i]];

		cost += posterior < 1 ? -log1p(-posterior) / posterior : worst;
	}
	return cost;
}

static void
find_partners(void *context, size_t a)
{
	const struct job *job = context;
	const struct path *p = job->path;
	const struct model *m = p->model;
	struct merge *best = job->merge + a * OFFERS;

	for (size_t k = 0; k < PARTNERS; k++)
		best[k] = (struct merge){a, a, INFINITY, false};
	for (size_t b = 0; b < m->n; b++) {
		if (m->chain.visits[a] != m->chain.visits[b]
		        ? m->chain.visits[a] > m->chain.visits[b]
		        : a <= b)
			continue; /* the smaller state of a pair proposes it */
		struct merge merge = {b, a, least_cost(m, a, b, job->penalties), false};

		for (size_t k = 0; k < PARTNERS; k++)
			if (merge.cost < best[k].cost) {
				const struct merge displaced = best[k];

				best[k] = merge;
				merge = displaced;
			}
	}
	best[PARTNERS] = (struct merge){best->kept, a, dissolving_cost(p, a, job->penalties), true};
}

static void
price(void *context, size_t i)
{
	const struct job *job = context;
	struct merge *merge = &job->merge[i];

	if (!merge->dissolves && merge->cost < job->limit)
		merge->cost =
		    cut_worth(cut_between(job->path, merge->kept, merge->gone), job->penalties);
}

/* Sets into[i] to the state that i joins, or n for none, and returns how many go. */
static size_t
choose(const struct merge *offers, size_t n, size_t needed, size_t allowed, size_t *into)
{
	double *cost = NEW(n * OFFERS, double);
	bool *busy = NEW(n, bool);
	size_t made = 0;

	for (size_t i = 0; i < n * OFFERS; i++)
		cost[i] = offers[i].cost;
	size_t *order = ranking(cost, n * OFFERS);
	for (size_t k = 0; k < n * OFFERS && made < allowed; k++) {
		const struct merge merge = offers[order[k]];

		/* One that clashes with a cheaper waits its turn; it does not yield to a dearer. */
		if (merge.cost >= 0 && (made >= needed || k + 1 >= 2 * needed))
			break;
		if (busy[merge.kept] || busy[merge.gone])
			continue;
		busy[merge.kept] = busy[merge.gone] = true;
		into[merge.gone] = merge.dissolves ? n : merge.kept;
		made++;
	}
	FREE(cost, busy, order);
	return made;
}

/* A new model in which neuron i has joined into[i], or has dissolved if that is n. */
static struct model *
merged(const struct path *path, const size_t *into)
{
	const size_t n = path->model->n;
	size_t *from = NEW(n, size_t), left = 0;
	label(*as)[2] = allocate(n + 1, sizeof *as);

	for (size_t i = 0; i < n; i++)
		if (into[i] == i)
			from[as[i][0] = (label)left++] = i;
	as[n][0] = NO_STATE;
	for (size_t i = 0; i < n; i++)
		as[i][0] = as[into[i]][0];

	struct model *m = model_select(path->model, from, left);
	path_refit(path, m, as, NULL);
	FREE(from, as);
	return m;
}

static size_t *
identity(size_t n)
{
	size_t *into = NEW(n, size_t);

	for (size_t i = 0; i < n; i++)
		into[i] = i;
	return into;
}

struct model *
merge_some(const struct path *path, struct penalties penalties, size_t needed, size_t allowed)
{
	const size_t n = path->model->n;
	struct job job = {path, penalties, needed ? INFINITY : 0, NEW(n * OFFERS, struct merge)};
	size_t *into = identity(n);

	parallel(n, find_partners, &job);
	parallel(n * OFFERS, price, &job);
	struct model *m =
	    choose(job.merge, n, needed, MIN(allowed, n - 1), into) ? merged(path, into) : NULL;
	FREE(job.merge, into);
	return m;
}

struct model *
merge_nearest(const struct path *path)
{
	const struct gaussians g = {path->model, path->pass.profile};
	struct merge best = {.cost = INFINITY};
	size_t *into = identity(g.model->n);

	for (size_t a = 0; a < g.model->n; a++)
		for (size_t b = 0; b < a; b++) {
			const struct merge merge = {b, a, bhattacharyya(g, a, b), false};

			best = merge.cost < best.cost ? merge : best;
		}
	into[best.gone] = best.kept;
	struct model *m = merged(path, into);
	free(into);
	return m;
}
