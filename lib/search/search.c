/* Split-and-merge EM (after Ueda and others): chooses the number of neurons and where they lie. */
#include <math.h>

#include "search/private.h"

/*
 * Nats for each nat of entropy in the shares of visits.  It makes a neuron gain something in every
 * row, or each small way in which a long recording is not Gaussian would get one.
 */
#define ENTROPY_PENALTY 0.04

/* Tolerances of EM, in nats for each parameter. */
#define ROUGHLY 0.2
#define CLOSELY 0.02

enum {
	LOOK_AHEAD = 2,     /* rounds of splits that may fail to raise the score; aliased.mc */
	NEAR_MISS = 3,      /* a merge that would pay at this many times the penalties is tried */
	FEW = 16,           /* neurons: among more, one merge matters little */
	MOST_ROUNDS = 30,   /* of splitting and then merging */
	SMALL_JOB = 100000, /* rows times neurons: so little that a given count is tried again */
};

/* A model with its score. */
struct candidate {
	struct model *model;
	double uncertainty, score;
};

/* A search under way. */
struct run {
	struct search how;
	struct random *random;
	struct found found;
};

static struct penalties
penalties_of(const struct search *s, const struct model *m)
{
	return (struct penalties){bic_penalty(m, (double)s->pass.store->rows),
	                          s->count == COUNT_CHOOSE ? ENTROPY_PENALTY : 0};
}

/* Runs EM on a model, and scores it. */
static struct candidate
converged(const struct search *s, struct model *m, double tolerance)
{
	const struct fit fit = em_converge(m, s->pass, tolerance, tolerance == ROUGHLY ? 4 : 30);
	const double entropy = entropy_of(m->chain.visits, m->n);

	progress("searching: %zu neurons", m->n);
	return (struct candidate){m, fit.uncertainty,
	                          penalised_score(m, fit) - penalties_of(s, m).entropy * entropy};
}

/* Frees whichever loses. */
static bool
replace_if(bool wins, struct candidate *holder, struct candidate challenger)
{
	model_free(wins ? holder->model : challenger.model);
	if (wins)
		*holder = challenger;
	return wins;
}

static bool
too_few(const struct search *s, const struct model *m)
{
	return s->count == COUNT_EXACTLY && m->n < s->most;
}

/* Makes one round of splits, if any are worth trying, up to `limit` neurons. */
static struct model *
split_round(struct run *r, struct model *m, size_t limit)
{
	const struct search *s = &r->how;
	struct penalties penalties = penalties_of(s, m);
	const struct penalties bic_alone = {penalties.state, 0};
	struct path path = path_draw(m, s->pass, r->random);
	struct splits splits = splits_find(&path, false, penalties, r->random);
	size_t count = splits_worth(&splits, penalties, 0);

	r->found.split_vetoed |= splits_worth(&splits, bic_alone, 2 * penalties.state);
	r->found.saturated |= m->n >= s->most && m->n >= 8 && 3 * count >= m->n;
	if (!count) { /* one that does not pay may lead to more that do */
		penalties = bic_alone;
		count = MIN(splits_worth(&splits, penalties, 0), 4 + m->n / 4);
	}
	if (!count && m->n > 2 && (s->second_order || too_few(s, m))) {
		struct splits far = splits_find(&path, true, penalties, r->random);

		count = splits_worth(&far, penalties, penalties.state);
		splits_free(count ? &splits : &far);
		splits = count ? far : splits;
	}
	if (!count && too_few(s, m))
		count = MIN(splits_worth(&splits, penalties, -INFINITY), (s->most - m->n + 1) / 2);
	count = MIN(count, limit - m->n);

	struct model *grown = count ? splits_make(&splits, penalties, count) : NULL;
	splits_free(&splits);
	path_free(&path);
	return grown;
}

/* Returns whether it ran out of splits, rather than reached the limit or stopped gaining. */
static bool
grow(struct run *r, struct candidate *c, size_t limit)
{
	double best = c->score;

	for (int misses = 0; c->model->n < limit && misses < LOOK_AHEAD;) {
		struct model *grown = split_round(r, c->model, limit);

		if (!grown)
			return true;
		replace_if(true, c, converged(&r->how, grown, ROUGHLY));
		misses = c->score > best || too_few(&r->how, grown) ? 0 : misses + 1;
		best = fmax(best, c->score);
	}
	return false;
}

/* Makes one round of merges, if any pay or there are too many neurons. */
static bool
merge_round(struct run *r, struct candidate *c)
{
	const struct search *s = &r->how;
	const size_t n = c->model->n, excess = n - MIN(n, s->most);
	const struct penalties penalties = penalties_of(s, c->model);
	struct path path = path_draw(c->model, s->pass, r->random);
	struct model *sure =
	    merge_some(&path, penalties, excess, s->count == COUNT_CHOOSE ? n : excess);

	/* A merge's cost leaves out how the other neurons would make up for it. */
	const struct penalties lenient = {NEAR_MISS * penalties.state,
	                                  NEAR_MISS * penalties.entropy};
	struct model *merged = sure ? sure : merge_some(&path, lenient, 0, 1);

	/* So the last merge to a given count is also tried on the two that overlap most. */
	const bool last =
	    s->count == COUNT_EXACTLY && excess == 1 && c->uncertainty > OVERLAPPING && n <= FEW;
	struct model *nearest = last ? merge_nearest(&path) : NULL;

	path_free(&path);
	if (!merged)
		return false;
	struct candidate less = converged(s, merged, sure && !last ? ROUGHLY : CLOSELY);
	if (nearest) {
		const struct candidate other = converged(s, nearest, CLOSELY);

		replace_if(other.score > less.score, &less, other);
	}
	return replace_if(sure || less.score > c->score, c, less);
}

static void
shrink(struct run *r, struct candidate *c)
{
	while (c->model->n > (r->how.count == COUNT_CHOOSE ? 1 : r->how.most) && merge_round(r, c))
		continue;
}

/* The least gain that makes another round worth its time. */
static double
worthwhile(const struct run *r, const struct model *m)
{
	const bool vetoed = r->found.split_vetoed && r->how.count == COUNT_CHOOSE;
	const double per_row = r->found.saturated ? 0.01 : vetoed ? 0.002 : 0;

	return penalties_of(&r->how, m).state / 4 + per_row * (double)r->how.pass.store->rows;
}

/* A model that loses by under a BIC penalty is the winner again; by root(rows), no rival. */
static void
note_runner_up(struct run *r, const struct model *loser, double margin)
{
	if (r->found.saturated || margin < penalties_of(&r->how, loser).state ||
	    margin > sqrt((double)r->how.pass.store->rows))
		return;
	model_free(r->found.runner_up);
	r->found.runner_up = model_select(loser, NULL, loser->n);
}

/*
 * Each round grows a copy of the best model, up to `depth` past the most neurons allowed, and then
 * shrinks it.  So neurons move from where they are wasted to where they are missed.
 */
struct found
split_merge(struct model *start, const struct search *s, struct random *random)
{
	struct run r = {.how = *s, .random = random};
	struct candidate best = converged(s, start, CLOSELY);
	const bool exactly = s->count == COUNT_EXACTLY;
	int retries = exactly && s->pass.store->rows * s->most < SMALL_JOB ? 3 : 0;
	size_t depth = 2 + s->most / 4;

	for (int round = 0; round < MOST_ROUNDS && depth; round++) {
		const size_t before = best.model->n;
		struct candidate trial = {model_select(best.model, NULL, before), best.uncertainty,
		                          best.score};

		r.found.split_vetoed = false;
		const bool spent = grow(&r, &trial, s->most + depth);
		const size_t grown = trial.model->n;
		shrink(&r, &trial);
		const size_t after = trial.model->n;
		if (before != grown || grown != after)
			trial = converged(s, trial.model, CLOSELY);

		const double gain = exactly && after > before ? INFINITY : trial.score - best.score;
		const bool better = gain > worthwhile(&r, trial.model);
		if (after == before)
			note_runner_up(&r, gain > 0 ? best.model : trial.model, fabs(gain));
		replace_if(gain > 0, &best, trial);
		r.found.improved |= better;
		if (spent && grown == after) { /* nothing was left to split, and nothing merged */
			r.found.split_vetoed = false;
			break;
		}
		if (s->max_uncertainty > 0 && best.uncertainty > s->max_uncertainty)
			break;
		if (better)
			continue;
		if (grown <= s->most || (r.found.saturated && retries <= 0))
			break;
		depth = retries-- > 0 ? s->most / 2 + (size_t)retries + 1
		                      : MIN(depth, grown - s->most) / 2;
	}
	r.found.model = best.model;
	r.found.score = best.score;
	r.found.uncertainty = best.uncertainty;
	return r.found;
}

struct model *
split_only(struct model *start, const struct search *s, struct random *random)
{
	struct run r = {.how = *s, .random = random};
	struct candidate c = converged(s, start, ROUGHLY);

	grow(&r, &c, s->most);
	return c.model;
}

/* Fits the neurons as a mixture, ignoring the order of the rows.  Returns an estimate by AIC. */
static double
mixture_fit(const struct search *s, struct model *m)
{
	double fit = 0;

	for (int pass = 0; pass < 3; pass++) {
		for (size_t i = 0; i < m->n * m->n; i++)
			m->chain.A[i] = m->chain.visits[i % m->n];
		fit = em_step(m, s->pass).log_likelihood;
	}
	return fit - (double)m->n * parameters_per_state(m) / 4;
}

struct model *
merge_only(struct model *many, const struct model *known, const struct search *s,
           struct random *random)
{
	struct run r = {.how = *s, .random = random};
	struct candidate old = converged(s, model_select(known, NULL, known->n), ROUGHLY);
	struct candidate new = {many, 0, -INFINITY};

	if (mixture_fit(s, many) > mixture_fit(s, old.model))
		shrink(&r, &new);
	model_free(old.model);
	if (new.score > old.score)
		return new.model;
	model_free(new.model);
	return NULL;
}

void
found_free(struct found *found)
{
	model_free(found->model);
	model_free(found->runner_up);
}
