#include "learn/private.h"

#include <math.h>

#include "base/base.h"

#define ENTROPY_PRICE 0.04 /* makes a state earn its place in every row */
#define ROUGHLY 0.2        /* tolerances for em_converge() */
#define CLOSELY 0.02

enum { LOOK_AHEAD = 2, MOST_BREATHS = 30, NEAR_MISS = 3, SMALL_JOB = 100000 };

struct rival {
	struct model *model;
	double uncertainty, score;
};

static struct penalties
penalties_of(const struct search *s, const struct model *m)
{
	return (struct penalties){bic_penalty(m, (double)s->pass.store->rows),
	                          s->counted ? 0 : ENTROPY_PRICE};
}

/* Settles a model, which takes the rival's place. */
static void
enter(const struct search *s, struct rival *rival, struct model *m, double tolerance)
{
	const struct fit fit = em_converge(m, s->pass, tolerance, tolerance == ROUGHLY ? 4 : 30);

	if (m != rival->model)
		model_free(rival->model);
	*rival = (struct rival){m, fit.uncertainty,
	                        penalised_score(m, fit) -
	                            penalties_of(s, m).entropy * entropy_of(m->chain.visits, m->n)};
	progress("searching: %zu states", m->n);
}

/* Frees whichever loses. */
static bool
replace_if(bool wins, struct rival *holder, struct rival challenger)
{
	model_free(wins ? holder->model : challenger.model);
	if (wins)
		*holder = challenger;
	return wins;
}

/* Makes one round of splits, if any are worth trying, up to `limit` states. */
static struct model *
split_some(struct search *s, struct model *m, size_t limit)
{
	struct penalties penalties = penalties_of(s, m);
	struct path path = path_draw(m, s->pass, &s->random);
	struct splits splits = splits_find(&path, false, penalties, &s->random);
	size_t count = splits_worth(&splits, penalties, 0);

	s->split_vetoed |=
	    splits_worth(&splits, (struct penalties){penalties.state, 0}, 2 * penalties.state);
	s->saturated |= m->n >= s->most && m->n >= 8 && 3 * count >= m->n;
	if (!count) { /* one that does not pay may lead to more that do */
		penalties.entropy = 0;
		count = MIN(splits_worth(&splits, penalties, 0), 4 + m->n / 4);
	}
	if (!count && m->n > 2 && (s->first_look || (s->fill && m->n < s->most))) {
		struct splits far = splits_find(&path, true, penalties, &s->random);

		count = splits_worth(&far, penalties, penalties.state);
		splits_free(count ? &splits : &far);
		splits = count ? far : splits;
	}

	if (!count && s->fill && m->n < s->most)
		count = MIN(splits_worth(&splits, penalties, -INFINITY), (s->most - m->n + 1) / 2);
	count = MIN(count, limit - m->n);
	struct model *grown = count ? splits_make(&splits, penalties, count) : NULL;
	splits_free(&splits);
	path_free(&path);
	return grown;
}

/* Returns whether it ran out of splits, rather than of room or patience. */
static bool
grow(struct search *s, struct rival *r, size_t limit)
{
	double peak = r->score;

	for (int misses = 0; r->model->n < limit && misses < LOOK_AHEAD;) {
		struct model *grown = split_some(s, r->model, limit);

		if (!grown)
			return true;
		enter(s, r, grown, ROUGHLY);
		misses = r->score > peak || (s->fill && grown->n < s->most) ? 0 : misses + 1;
		peak = fmax(peak, r->score);
	}
	return false;
}

/* Makes one round of merges, if any pay or there are too many states. */
static bool
merge_round(struct search *s, struct rival *r)
{
	const size_t n = r->model->n, excess = n - MIN(n, s->most);
	const struct penalties penalties = penalties_of(s, r->model);
	struct path path = path_draw(r->model, s->pass, &s->random);
	struct model *sure = merge_some(&path, penalties, excess, s->counted ? excess : n);

	/* Prices leave out what the other states would do to make up, so a near miss is tried. */
	const struct penalties lenient = {NEAR_MISS * penalties.state,
	                                  NEAR_MISS * penalties.entropy};
	struct rival less = {.model = sure ? sure : merge_some(&path, lenient, 0, 1)};

	path_free(&path);
	if (!less.model)
		return false;
	enter(s, &less, less.model, sure ? ROUGHLY : CLOSELY);
	return replace_if(sure || less.score > r->score, r, less);
}

static void
shrink(struct search *s, struct rival *r)
{
	while (r->model->n > (s->counted ? s->most : 1) && merge_round(s, r))
		continue;
}

/* The least gain that makes another breath worth taking. */
static double
worthwhile(const struct search *s, const struct model *m)
{
	const double per_row = s->saturated ? 0.01 : s->split_vetoed && !s->counted ? 0.002 : 0;

	return penalties_of(s, m).state / 4 + per_row * (double)s->pass.store->rows;
}

/* By less than a state's price it is the same model again; by the root of the rows, no rival. */
static void
note_runner_up(const struct search *s, const struct model *loser, double margin)
{
	if (!s->runner_up || s->saturated || margin < penalties_of(s, loser).state ||
	    margin > sqrt((double)s->pass.store->rows))
		return;
	model_free(*s->runner_up);
	*s->runner_up = model_select(loser, NULL, loser->n);
}

/*
 * Each breath grows a copy of the best model, up to `depth` past the most states allowed, and then
 * shrinks it.  So neurons move from where they are wasted to where they are missed.
 */
struct model *
search_from(struct search *s, struct model *m)
{
	struct rival best = {.model = m};
	size_t depth = 2 + s->most / 4;
	int retries = s->fill && s->pass.store->rows * s->most < SMALL_JOB ? 3 : 0;

	enter(s, &best, m, CLOSELY);
	s->moved = s->saturated = false;
	for (int breath = 0; breath < MOST_BREATHS && depth; breath++) {
		const size_t before = best.model->n;
		struct rival trial = {model_select(best.model, NULL, before), best.uncertainty,
		                      best.score};

		s->split_vetoed = false;
		const bool spent = grow(s, &trial, s->most + depth);
		const size_t grown = trial.model->n;
		shrink(s, &trial);
		const size_t after = trial.model->n;
		if (before != grown || grown != after)
			enter(s, &trial, trial.model, CLOSELY);

		const double gain = s->fill && after > before ? INFINITY : trial.score - best.score;
		const bool better = gain > worthwhile(s, trial.model);
		note_runner_up(s, gain > 0 ? best.model : trial.model,
		               after == before ? fabs(gain) : INFINITY);
		replace_if(gain > 0, &best, trial);
		s->moved |= better;
		if (spent && grown == after) { /* nothing was left to split, and nothing merged */
			s->split_vetoed = false;
			break;
		}
		if (s->max_uncertainty > 0 && best.uncertainty > s->max_uncertainty)
			break;
		if (better)
			continue;
		if (grown <= s->most || (s->saturated && retries <= 0))
			break;
		depth = retries-- > 0 ? s->most / 2 + (size_t)retries + 1
		                      : MIN(depth, grown - s->most) / 2;
	}
	s->score = best.score;
	s->uncertainty = best.uncertainty;
	return best.model;
}

/* Fits the states as if the rows came in no order, and returns that fit less what chance adds. */
static double
settle_in_space(const struct search *s, struct model *m)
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
search_down(struct search *s, struct model *many, const struct model *known)
{
	struct rival old = {.model = model_select(known, NULL, known->n)},
	             new = {many, 0, -INFINITY};

	enter(s, &old, old.model, ROUGHLY);
	if (settle_in_space(s, many) > settle_in_space(s, old.model))
		shrink(s, &new);
	model_free(old.model);
	if (new.score > old.score)
		return new.model;
	model_free(new.model);
	return NULL;
}
