/* The textbook hidden Markov model: search for neurons on a sample, then EM on all the rows. */
#include <math.h>

#include "search/private.h"

enum {
	MOST_FULL = 256,         /* columns under full covariance, unless the rows are more */
	SAMPLE = 32768,          /* rows that the search runs on */
	SAMPLE_VALUES = 1 << 20, /* and fewer if they are wide */
	MOST_UNAIDED = 256,      /* neurons */
	FEW_CODES = 4,           /* so few distinct rows are states, whatever follows what */
	LOOKS = 3,               /* at all the rows, for neurons that the sample missed; rare.mc */
	CROWD = 12,              /* neurons */
};

/* Of the mean probability that a row's neuron is not the one drawn for it. */
#define CERTAIN 1e-3 /* with less, one pass over all the rows is the last */
#define CROWDED 0.02 /* with more, a crowd of neurons needs a larger sample; crowd30.mc */
#define BLURRED 0.05 /* with more, each neuron may straddle several true ones */

static size_t
most_neurons(const struct learner *l)
{
	return l->count ? l->count : MIN(MOST_UNAIDED, (size_t)sqrt((double)l->store->rows));
}

static void
take_sample(struct learner *l, size_t times)
{
	const size_t rows = MAX(MIN(SAMPLE, SAMPLE_VALUES / l->store->d), MAX(2048, 32 * l->count));

	if (l->sample)
		store_free(l->sample);
	l->sample = sample_new(l->store, times * rows, (size_t)LOOKS * MISFIT_ROWS);
	l->sparse = sample_close_gaps(l->sample);
}

void
learner_set_spread(struct learner *l, enum spread spread)
{
	struct model *m = l->blank;

	m->emission.spread = spread;
	model_set_taps(m, NULL, 0);
	m->chain.visits[0] = 1;
	for (size_t j = 0; j < m->d; j++) {
		m->emission.W[j] = m->scaling.origin[j];
		m->emission.variance[model_diagonal(m, 0, j)] = pow(m->scaling.scale[j], 2);
	}
	model_derive_chain(m);
}

struct learner
learner_new(const struct store *store, const struct input *in, size_t count, enum spread spread,
            uint64_t seed)
{
	struct learner l = {.store = store, .count = count, .random = random_stream(seed, 0)};

	if (spread == SPREAD_FULL && store->d > MOST_FULL && store->d >= store->rows)
		fail("--spread full needs more rows than the %zu columns, but there are %zu",
		     store->d, store->rows);
	struct model *m = l.blank = model_new(1, store->d, SPREAD_DIAG);

	take_sample(&l, 1);
	m->columns = columns_copy(&in->columns);
	m->lag = store->lag;
	l.profile = profile_new(sample_rows(l.sample), in->step, m);
	learner_set_spread(&l, spread);
	return l;
}

void
learner_set_floors(struct learner *l, const struct model *model)
{
	for (size_t j = 0; j < model->d; j++)
		l->blank->scaling.floor[j] =
		    fmax(l->blank->scaling.floor[j], model->scaling.floor[j]);
}

void
learner_free(struct learner *l)
{
	model_free(l->blank);
	store_free(l->sample);
	free(l->profile);
}

struct search
learner_search(struct learner *l, size_t rows)
{
	const bool all = rows >= l->sample->rows;

	l->searched = *l->sample;
	l->searched.rows = MIN(rows, l->sample->rows);
	return (struct search){
	    .pass = {&l->searched, l->profile, .smooth = true},
	    .most = all ? most_neurons(l) : MIN(most_neurons(l), rows / 32),
	    .count = !l->count ? COUNT_CHOOSE
	             : all     ? COUNT_EXACTLY
	                       : COUNT_AT_MOST,
	};
}

static struct found
search_sample(struct learner *l, struct model *start, size_t rows, bool second_order)
{
	struct search search = learner_search(l, rows);

	search.second_order = second_order;
	return split_merge(start, &search, &l->random);
}

/* Splitting stalls where no one split pays.  This comes down from a k-means++ start instead. */
static struct found
restart_from_above(struct learner *l, struct found known)
{
	const size_t many =
	    l->count ? 2 * l->count : MIN(MIN(200, 10 * known.model->n), 2 * most_neurons(l));
	const struct search search = learner_search(l, MAX(2 * SMALL_SAMPLE, 64 * l->count));
	struct model *seeds =
	    seeds_scattered(l->blank, search.pass, MIN(many, MAX_STATES), &l->random);
	struct model *start = merge_only(seeds, known.model, &search, &l->random);

	if (!start)
		return known;
	struct found other = search_sample(l, start, SIZE_MAX, false);
	found_free(other.score > known.score ? &known : &other);
	return other.score > known.score ? other : known;
}

static bool
sample_is_large(const struct learner *l)
{
	return l->sample->rows >= 2 * SMALL_SAMPLE;
}

/* In many columns, one full covariance spans far-apart groups so well that splitting finds none. */
static struct model *
start_from_diagonal(struct learner *l)
{
	learner_set_spread(l, SPREAD_DIAG);
	const struct found found = first_search(l, NULL);

	learner_set_spread(l, SPREAD_FULL);
	model_set_spread(found.model, SPREAD_FULL);
	model_free(found.runner_up);
	return found.model;
}

struct found
first_search(struct learner *l, struct model *start)
{
	if (l->blank->emission.spread == SPREAD_FULL && l->blank->d > FEW_COLUMNS) {
		model_free(start);
		start = start_from_diagonal(l);
	}
	return search_sample(l, start ? start : model_select(l->blank, NULL, 1),
	                     sample_is_large(l) ? SMALL_SAMPLE : SIZE_MAX, true);
}

/* Takes the first search on to the whole sample. */
static struct found
search_further(struct learner *l, struct found found)
{
	if (sample_is_large(l)) {
		model_free(found.runner_up);
		found = search_sample(l, found.model, SIZE_MAX, false);
	}
	const bool stalled =
	    (found.split_vetoed || found.uncertainty > BLURRED) && (l->count || !found.saturated);
	return stalled && !l->rough ? restart_from_above(l, found) : found;
}

static bool
has_outlying_neuron(const struct model *m)
{
	for (size_t i = 0; i < m->n * m->d; i++)
		if (m->chain.visits[i / m->d] < FEWEST_ROWS &&
		    is_wild(m, i % m->d, m->emission.W[i]))
			return true;
	return false;
}

/* A neuron for each distinct row, if there are few enough. */
static struct model *
codes_of(struct learner *l)
{
	const size_t rows = l->sample->rows;
	const size_t most =
	    l->count ? l->count : MAX(MAX(most_neurons(l), l->most_codes), MIN((rows + 1) / 2, 16));
	struct model *codes = seeds_distinct(l->blank, learner_search(l, SIZE_MAX).pass, most);

	if (!codes || l->count || !has_outlying_neuron(codes))
		return codes;
	model_free(codes);
	return NULL;
}

/* Takes what was found, and returns the better of the codes and a search from it. */
static struct found
find_neurons(struct learner *l, struct found found, bool first)
{
	struct model *codes = l->rounded ? NULL : codes_of(l);
	const size_t before = found.model->n;

	if (!codes || (!l->count && codes->n > FEW_CODES)) {
		found = first ? search_further(l, found)
		              : search_sample(l, found.model, SIZE_MAX, false);
		const struct pass pass = learner_search(l, SIZE_MAX).pass;

		if (!codes || penalised_score(found.model, em_step(found.model, pass)) >
		                  penalised_score(codes, em_step(codes, pass))) {
			model_free(codes);
			return found;
		}
	}
	found_free(&found);
	return (struct found){.model = codes, .codes = true, .improved = before != codes->n};
}

/* Takes what was found, and searches on from it.  A runner-up stays until there is another. */
static struct found
search_on(struct learner *l, struct found old, struct model *start)
{
	struct found found =
	    start->map.mapped
	        ? map_mend(start, learner_search(l, SIZE_MAX), old.uncertainty, &l->random)
	        : find_neurons(l, (struct found){.model = start}, false);

	if (found.runner_up)
		model_free(old.runner_up);
	else
		found.runner_up = old.runner_up;
	return found;
}

/*
 * A pass over all the rows adds the stretches that fit worst to the sample, to be searched again.
 */
static struct found
add_misfits(struct learner *l, struct found found)
{
	for (int look = 0;; look++) {
		const size_t seen = l->sample->rows;
		const bool unseen = seen < l->store->rows && look < LOOKS && !l->sparse;
		struct model *m = found.model;

		progress("finishing: %zu neurons", m->n);
		l->fit = em_step(
		    m, (struct pass){l->store, l->profile, .misfits = unseen ? l->sample : NULL});
		if (l->sample->rows == seen || (found.saturated && l->fit.outliers == 0))
			return found;
		found = search_on(l, found, model_select(m, NULL, m->n));
		model_free(found.improved ? m : found.model);
		if (!found.improved) {
			found.model = m;
			return found;
		}
	}
}

/* EM on all the rows, which also decide between the model and a runner-up on the sample. */
static struct found
converge_on_all(struct learner *l, struct found found)
{
	const struct pass pass = {.store = l->store, .profile = l->profile};
	const double tolerance = l->rough ? 0.01 : l->store->rows > SAMPLE ? 0.01 : 0.0005;
	const size_t passes = passes_worth(found.model, l->store);
	struct model *rival = found.runner_up;
	const bool contested =
	    rival && rival->n == found.model->n && l->sample->rows < l->store->rows;

	if (l->fit.uncertainty > CERTAIN || contested)
		l->fit = em_converge(found.model, pass, tolerance, passes);
	if (contested) {
		const struct fit fit = em_converge(rival, pass, tolerance, passes);

		if (fit.log_likelihood > l->fit.log_likelihood) {
			l->fit = fit;
			found.runner_up = found.model;
			found.model = rival;
		}
	}
	model_free(found.runner_up);
	found.runner_up = NULL;
	return found;
}

struct found
learn_neurons(struct learner *l, struct found first)
{
	struct found found = find_neurons(l, first, true);

	if (found.model->n > CROWD && l->sample->rows < l->store->rows && !found.saturated &&
	    em_step(found.model, learner_search(l, SIZE_MAX).pass).uncertainty > CROWDED) {
		take_sample(l, 2);
		found = search_on(l, found, found.model);
	}
	return converge_on_all(l, add_misfits(l, found));
}

static void
tell_of_count(const struct learner *l, struct found found)
{
	const size_t n = found.model->n;

	if (n < l->count)
		notice("only %zu state%s, as the data have no more distinct rows", n,
		       plural((double)n));
	else if (!l->count && n > 1 && n >= most_neurons(l) && found.saturated)
		notice("stopped at %zu states: the signal is smooth, and has no true count; set "
		       "one with -k",
		       n);
	else if (!l->count && found.split_vetoed)
		notice("chose %zu state%s; more would fit better, but gain little for each row; "
		       "set the count with -k",
		       n, plural((double)n));
}

struct model *
learn_plain(const struct asked *asked, const struct input *in, struct fit *fit)
{
	struct learner l = learner_new(in->store, in, asked->states, asked->spread, asked->seed);
	const struct found found = learn_neurons(&l, first_search(&l, NULL));

	tell_of_count(&l, found);
	*fit = l.fit;
	learner_free(&l);
	return found.model;
}

struct model *
learn_map(const struct asked *asked, const struct grid *grid, const struct input *in,
          struct fit *fit)
{
	struct learner l = learner_new(in->store, in, grid_cells(grid), asked->spread, asked->seed);
	struct found found = map_order(l.blank, grid, learner_search(&l, SIZE_MAX).pass, &l.random);

	found = add_misfits(&l, search_on(&l, found, found.model));
	model_free(found.runner_up);
	*fit = l.fit;
	learner_free(&l);
	return found.model;
}
