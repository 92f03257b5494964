/* Pairs the states of two models: by place, and those at one place by their moves. */
#include "analysis/private.h"

enum { LOOK_AHEAD = 6 }; /* steps over which states at one place are compared */

/* In ranges of a column: beyond this an outlying state is drawn in, or it would swamp the rest. */
#define FAR 1e3

/* Throughout, i is a state of the reference and k one of the model. */
struct pairing {
	const struct model *model, *reference;
	size_t n;
	size_t *from;  /* for each i, its k */
	size_t *place; /* for each i, the first state of the reference at the same place */
	bool *open;    /* for each i, whether it may still trade its k within its place */
	double *cost;  /* n x n: of pairing i with k */
};

static double
square(double x)
{
	return x * x;
}

/* Squared distances, each column measured by its range and noise in the reference. */
static void
cost_of_places(struct pairing *p)
{
	const size_t n = p->n, d = p->model->d;
	const double *W = p->reference->emission.W;
	double *column = NEW(n, double);

	for (size_t j = 0; j < d; j++) {
		double low = INFINITY, high = -INFINITY, noise = 0;

		for (size_t i = j; i < n * d; i += d) {
			low = fmin(low, W[i]);
			high = fmax(high, W[i]);
			noise = fmax(noise, p->reference->emission.noise[i]);
		}
		const double range = high - low + 4 * noise;
		for (size_t k = 0; range > 0 && k < n; k++)
			column[k] =
			    FAR * asinh((p->model->emission.W[k * d + j] - low) / range / FAR);
		for (size_t i = 0; range > 0 && i < n; i++) {
			const double own = (W[i * d + j] - low) / range;

			for (size_t k = 0; k < n; k++)
				p->cost[i * n + k] += square(own - column[k]);
		}
	}
	free(column);
}

static bool
together(const struct model *m, size_t a, size_t b)
{
	for (size_t j = 0; j < m->d; j++)
		if (fabs(m->emission.W[a * m->d + j] - m->emission.W[b * m->d + j]) >
		    fmin(m->emission.noise[a * m->d + j], m->emission.noise[b * m->d + j]) / 2)
			return false;
	return true;
}

/* Opens the states that share a place, and says whether there are any. */
static bool
find_places(struct pairing *p)
{
	bool shared = false;

	for (size_t i = 0; i < p->n; i++) {
		size_t first = 0;

		while (first < i && (p->place[first] != first || !together(p->reference, first, i)))
			first++;
		p->place[i] = first;
		if (first < i)
			shared = p->open[first] = p->open[i] = true;
	}
	return shared;
}

/* Whether state i could take the partner of another, or keep its own. */
static bool
may_trade(const struct pairing *p, size_t i, size_t other)
{
	return p->open[other] && p->place[other] == p->place[i];
}

/* Adds to each open choice the squared distance between a row for i and a row for k. */
static void
compare(struct pairing *p, const double *theirs, const double *ours, size_t stride, size_t width)
{
	for (size_t i = 0; i < p->n; i++)
		for (size_t other = 0; p->open[i] && other < p->n; other++) {
			const size_t k = p->from[other];

			for (size_t j = 0; j < width && may_trade(p, i, other); j++)
				p->cost[i * p->n + k] +=
				    square(theirs[i * stride + j] - ours[k * stride + j]);
		}
}

/* What needs no pairing to compare: the noise, the stay, and the places that follow. */
static void
compare_futures(struct pairing *p)
{
	const struct model *const side[] = {p->reference, p->model};
	const size_t n = p->n, d = p->model->d;
	double *ahead[2], *width[2];
	size_t places = 0, *column = NEW(n, size_t);

	for (size_t i = 0; i < n; i++)
		column[i] = p->place[i] == i ? places++ : column[p->place[i]];
	for (size_t s = 0; s < 2; s++) {
		ahead[s] = NEW(n * places, double);
		width[s] = NEW(n * d, double);
		for (size_t i = 0; i < n; i++)
			ahead[s][(s ? p->from[i] : i) * places + column[i]] = 1;
		for (size_t i = 0; i < n * d; i++)
			width[s][i] = log(fmax(side[s]->emission.noise[i],
			                       p->reference->scaling.floor[i % d])) /
			              4;
	}
	compare(p, width[0], width[1], d, d);
	compare(p, side[0]->chain.A, side[1]->chain.A, n + 1, 1);
	for (int step = 0; step < LOOK_AHEAD; step++) {
		for (size_t s = 0; s < 2; s++) {
			double *next = matrix_product(side[s]->chain.A, ahead[s], n, places);

			free(ahead[s]);
			ahead[s] = next;
		}
		compare(p, ahead[0], ahead[1], places, places);
	}
	for (size_t s = 0; s < 2; s++) {
		free(ahead[s]);
		free(width[s]);
	}
	free(column);
}

/* Once a pair is fixed, the others should agree on their moves to it and from it. */
static void
compare_moves(struct pairing *p, size_t i)
{
	const size_t n = p->n, k = p->from[i];

	compare(p, p->reference->chain.A + i, p->model->chain.A + k, n, 1);
	compare(p, p->reference->chain.A + i * n, p->model->chain.A + k * n, 1, 1);
}

/* Fixes the open state whose best partner leads its second by most.  False if none is open. */
static bool
fix_surest(struct pairing *p)
{
	size_t surest = p->n, holder = 0;
	double lead = -1;

	for (size_t i = 0; i < p->n; i++) {
		const double *cost = p->cost + i * p->n;
		double second = INFINITY;
		size_t best = i;

		for (size_t other = 0; p->open[i] && other < p->n; other++) {
			if (other == i || !may_trade(p, i, other))
				continue;
			second = MIN(second, MAX(cost[p->from[other]], cost[p->from[best]]));
			best = cost[p->from[other]] < cost[p->from[best]] ? other : best;
		}
		if (p->open[i] && second - cost[p->from[best]] > lead) {
			lead = second - cost[p->from[best]];
			surest = i;
			holder = best;
		}
	}
	if (surest == p->n)
		return false;
	const size_t k = p->from[holder];
	p->from[holder] = p->from[surest];
	p->from[surest] = k;
	p->open[surest] = false;
	compare_moves(p, surest);
	return true;
}

static size_t *
by_vectors(const struct model *model, const struct model *reference)
{
	const size_t n = model->n;
	struct pairing p = {model,        reference,         n, NEW(n, size_t), NEW(n, size_t),
	                    NEW(n, bool), NEW(n * n, double)};

	cost_of_places(&p);
	assign(p.cost, n, p.from);
	if (find_places(&p)) {
		compare_futures(&p);
		for (size_t i = 0; i < n; i++)
			if (!p.open[i])
				compare_moves(&p, i);
		while (fix_surest(&p))
			continue;
	}
	FREE(p.place, p.open, p.cost);
	return p.from;
}

/* False if the model lacks one of the names, which is then *absent. */
static bool
by_names(const struct model *model, const struct model *reference, size_t *from,
         const char **absent)
{
	for (size_t i = 0; i < model->n; i++)
		while (strcmp(model->states.name[from[i]], *absent = reference->states.name[i]))
			if (++from[i] == model->n)
				return false;
	return true;
}

size_t *
align(const struct model *model, const struct model *reference, const char *path)
{
	if (reference->n != model->n)
		fail("%s: cannot align: it has %zu state%s and the model has %zu", path,
		     reference->n, plural((double)reference->n), model->n);
	if (model->states.name && reference->states.name) {
		size_t *from = NEW(model->n, size_t);
		const char *absent = NULL;

		if (by_names(model, reference, from, &absent))
			return from;
		if (model->emission.symbolic || reference->emission.symbolic)
			fail("%s: cannot align: the model has no symbol \"%s\"", path, absent);
		free(from);
	}
	if (reference->d != model->d)
		fail("%s: cannot align: its vectors have %zu column%s and the model's have %zu",
		     path, reference->d, plural((double)reference->d), model->d);
	return by_vectors(model, reference);
}
