/* Spikes, and rows caught half-way through a step: neurons that belong to the states about them. */
#include <math.h>
#include <string.h>

#include "levels/private.h"

#define BRIEF 0.1      /* the most probability of staying in a half-way state, */
#define BRIEF_WIDE 0.6 /* or in one that is wide, like a spike */
#define SPIKES 0.1     /* their greatest share of the rows */
#define RARE 0.002     /* of the rows */
#define HANDFUL 8.0    /* rows */
#define WIDE 4.0       /* times the usual deviation */

enum { LONGEST_STEP = 6 }; /* half-way states */

static double
staying(const struct model *m, size_t i)
{
	return m->chain.A[i * m->n + i];
}

/* A brief neuron of a handful of rows, or far wider than most and either very rare or very wide. */
bool
is_spike(struct gaussians g, size_t i)
{
	const struct model *m = g.model;
	const double rows = total(m->chain.visits, m->n);

	if (staying(m, i) > BRIEF_WIDE || m->chain.visits[i] > SPIKES * rows)
		return false;
	const bool rare = m->chain.visits[i] < RARE * rows;
	if (rare && m->chain.visits[i] < HANDFUL)
		return true;
	for (size_t j = 0; j < m->d; j++) {
		const double own = m->emission.noise[i * m->d + j];
		double narrower = 0;

		for (size_t k = 0; (rare || own > m->scaling.scale[j]) && k < m->n; k++)
			narrower += WIDE * neuron_deviation(g, k, j) < own ? m->chain.visits[k] : 0;
		if (narrower > (1 - 2 * SPIKES) * rows)
			return true;
	}
	return false;
}

/* The probability of each lasting state being the first after state i, or the last before it. */
static double *
lasting_neighbours(const struct model *s, size_t i, bool before)
{
	const size_t n = s->n;
	double *p = NEW(n, double), *move = NEW(n, double);

	p[i] = 1;
	for (int step = 0; step < LONGEST_STEP; step++)
		for (size_t a = 0; a < n; a++) {
			const double mass = p[a];

			if (mass == 0 || staying(s, a) >= LASTING)
				continue;
			for (size_t b = 0; b < n; b++)
				move[b] =
				    a == b ? 0 : s->chain.counts[before ? b * n + a : a * n + b];
			normalise(move, n);
			p[a] = 0;
			add_rows(p, n, move, n, &mass, 1);
		}
	for (size_t a = 0; a < n; a++)
		p[a] = staying(s, a) >= LASTING ? p[a] : 0;
	free(move);
	return p;
}

/* Whether state i is brief, and lies within its noise of the line from a to b. */
static bool
lies_between(struct gaussians g, size_t i, size_t a, size_t b)
{
	double own = 0, along = 0, length = 0;
	bool wide = false;

	for (size_t j = 0; j < g.model->d; j++) {
		const double unit = neuron_deviation(g, i, j);
		const double x = neuron_gap(g.model, a, i, j) / unit,
		             y = neuron_gap(g.model, a, b, j) / unit;

		own += x * x;
		along += x * y;
		length += y * y;
		wide |= unit > 1.5 * fmax(neuron_deviation(g, a, j), neuron_deviation(g, b, j));
	}
	return staying(g.model, i) < (wide ? BRIEF_WIDE : BRIEF) && along > 0 && along < length &&
	       own - along * along / length < 2 * (double)g.model->d;
}

static bool
is_half_way(struct gaussians g, size_t i)
{
	const struct model *s = g.model;

	if (staying(s, i) >= BRIEF_WIDE)
		return false;
	double *from = lasting_neighbours(s, i, true), *to = lasting_neighbours(s, i, false);
	double steps = 0, between = 0;

	for (size_t a = 0; a < s->n; a++)
		for (size_t b = 0; from[a] > 0.01 && b < s->n; b++)
			if (a != b && to[b] > 0.01) {
				steps += from[a] * to[b];
				between += lies_between(g, i, a, b) ? from[a] * to[b] : 0;
			}
	FREE(from, to);
	return steps > 0.3 && between > steps / 2;
}

/* Numbers the states that stay, and gives the others NO_STATE.  Returns how many stay. */
static size_t
lasting_states(struct gaussians g, const struct model *s, label *as)
{
	const struct model *m = g.model;
	double lasting = 0, brief = 0, half_way = 0;
	size_t count = 0;

	for (size_t a = 0; a < s->n; a++)
		lasting += staying(s, a) >= LASTING ? s->chain.visits[a] : 0;
	for (size_t a = 0; a < s->n && lasting > total(s->chain.visits, s->n) / 2; a++) {
		as[a] = is_half_way((struct gaussians){s, g.profile}, a) ? NO_STATE : 0;
		half_way += as[a] == NO_STATE ? s->chain.visits[a] : 0;
		brief += staying(s, a) < BRIEF_WIDE ? s->chain.visits[a] : 0;
	}
	for (size_t i = 0; i < m->n; i++)
		if (is_spike(g, i))
			as[m->states.owner[i]] = NO_STATE;
	/* Where steps are smeared, so are the stays too short to reach their level. */
	for (size_t a = 0; a < s->n; a++)
		as[a] = as[a] == NO_STATE || (half_way > brief / 2 && staying(s, a) < BRIEF_WIDE)
		            ? NO_STATE
		            : (label)count++;
	return count;
}

static double
distance_to(const struct model *m, size_t i, const double *x)
{
	double sum = 0;

	for (size_t j = 0; j < m->d; j++)
		sum += isnan(x[j])
		           ? 0
		           : pow((x[j] - m->emission.W[i * m->d + j]) / m->scaling.scale[j], 2);
	return sum;
}

/* For each row of the path, its own lasting state, or the nearer of those before and after. */
static label *
hosts_of(const struct path *p, const label *as)
{
	const struct model *m = p->model;
	label *host = NEW(p->rows.count, label), *before = NEW(p->rows.count, label),
	      last = NO_STATE;

	for (size_t t = 0; t < p->rows.count; t++) {
		last = p->rows.mark[t] & ROW_BREAK ? NO_STATE : last;
		host[t] = p->state[t] == NO_STATE ? NO_STATE : as[m->states.owner[p->state[t]]];
		before[t] = last = host[t] == NO_STATE ? last : p->state[t];
	}
	last = NO_STATE;
	for (size_t t = p->rows.count; t--;) {
		const double *x = p->rows.x + t * m->d;

		last = host[t] == NO_STATE ? last : p->state[t];
		const bool later =
		    before[t] == NO_STATE ||
		    (last != NO_STATE && distance_to(m, last, x) < distance_to(m, before[t], x));
		const label neuron = later ? last : before[t];
		host[t] = neuron == NO_STATE ? NO_STATE : as[m->states.owner[neuron]];
		last = p->rows.mark[t] & ROW_BREAK ? NO_STATE : last;
	}
	free(before);
	return host;
}

/* A model with a copy of each neuron for every state that has enough of its rows. */
static struct model *
shared_out(const struct path *p, const label *as, size_t count)
{
	const struct model *m = p->model;
	label *given = hosts_of(p, as), *copy = NEW(m->n * count, label);
	double *rows = NEW(m->n * count, double);
	size_t *from = NEW(m->n * count, size_t), *owner = NEW(m->n * count, size_t), n = 0;

	for (size_t t = 0; t < p->rows.count; t++)
		if (p->state[t] != NO_STATE && given[t] != NO_STATE)
			rows[p->state[t] * count + given[t]]++;
	for (size_t k = 0; k < m->n * count; k++) {
		const bool own = as[m->states.owner[k / count]] == k % count;

		copy[k] =
		    own || (rows[k] >= FEWEST_ROWS && n + m->n < MAX_STATES) ? (label)n : NO_STATE;
		from[n] = k / count;
		owner[n] = k % count;
		n += copy[k] != NO_STATE;
	}
	for (size_t t = 0; t < p->rows.count; t++)
		given[t] = p->state[t] == NO_STATE || given[t] == NO_STATE
		               ? NO_STATE
		               : copy[p->state[t] * count + given[t]];

	struct model *shared = model_select(m, from, n);
	struct pass pass = p->pass;
	memcpy(shared->states.owner, owner, n * sizeof *owner);
	shared->states.count = count;
	pass.given = given;
	em_step(shared, pass);
	FREE(given, copy, rows, from, owner);
	return shared;
}

struct model *
without_transients(const struct model *m, struct pass pass, size_t fewest, struct random *random)
{
	struct model *states = model_lump(m), *shared = NULL;
	label *as = NEW(states->n, label);
	const size_t count = lasting_states((struct gaussians){m, pass.profile}, states, as);

	if (count < states->n && count >= MAX(fewest, 1)) {
		struct model *copy = model_select(m, NULL, m->n);
		struct path path = path_draw(copy, pass, random);

		shared = shared_out(&path, as, count);
		path_free(&path);
		model_free(copy);
	}
	model_free(states);
	free(as);
	return shared;
}
