/* The default rule: search on a sample, then finish on all the rows. */
#include <math.h>

#include "base/base.h"
#include "learn/private.h"

#include "model/model.h"

enum {
	GLANCE = 4096,  /* rows that most of the search needs */
	SAMPLE = 32768, /* rows that check it */
	SAMPLE_VALUES = 1 << 20,
	MOST_UNAIDED = 256, /* states */
	FEW_CODES = 4,      /* so few distinct rows are states, whatever follows what */
	LOOKS = 3,          /* at all the rows, for states that the sample missed */

};

#define CERTAIN                                                                                    \
	1e-3 /* with less uncertainty than this about the states, one pass is the last word */
#define BLURRED 0.05 /* with more, the states found may each straddle several true ones */

struct learner {
	const struct training *training;
	const struct store *store;
	struct store *sample, first; /* and the part of it being searched */
	struct model *blank;         /* one state, as wide as the data */
	struct model *runner_up;
	struct search search;
	struct fit fit; /* over all the rows */
};

static size_t
most_states(const struct training *t, size_t rows)
{
	return t->states ? t->states : MIN(MOST_UNAIDED, (size_t)sqrt((double)rows));
}

static void
take_sample(struct learner *l, size_t times)
{
	const struct training *t = l->training;
	const size_t states = t->grid.axes ? grid_cells(&t->grid) : t->states;
	const size_t rows = MAX(MIN(SAMPLE, SAMPLE_VALUES / l->store->d), MAX(2048, 32 * states));

	if (l->sample)
		store_free(l->sample);
	l->search.pass.store = l->sample =
	    sample_new(l->store, times * rows, (size_t)LOOKS * MISFIT_ROWS);
}

static struct model *
blank_model(struct learner *l, const struct input *in)
{
	struct model *m = model_new(1, l->store->d, l->training->spread);

	m->columns = columns_copy(&in->columns);
	m->lag = l->store->lag;
	l->search.pass.profile = profile_new(sample_rows(l->sample), in->step, m);
	m->chain.visits[0] = 1;
	for (size_t j = 0; j < m->d; j++) {
		m->emission.W[j] = m->scaling.origin[j];
		m->emission.variance[model_diagonal(m, 0, j)] =
		    m->scaling.scale[j] * m->scaling.scale[j];
	}
	model_derive_chain(m);
	return m;
}

/* Points the search at the first rows of the sample. */
static struct search *
on_first(struct learner *l, size_t rows)
{
	struct search *s = &l->search;
	const bool all = rows >= l->sample->rows;

	l->first = *l->sample;
	l->first.rows = all ? l->sample->rows : rows;
	s->pass.store = &l->first;
	s->counted = l->training->states;
	s->fill = s->counted && all;
	s->runner_up = all && l->sample->rows < l->store->rows ? &l->runner_up : NULL;
	s->most = most_states(l->training, l->store->rows);
	s->most = all ? s->most : MIN(s->most, rows / 32);
	return s;
}

/*
 * Splitting stalls where no one split pays, as in a crowd of touching states.  This starts from
 * too many instead, and returns the better of the two models.
 */
static struct model *
search_from_above(struct learner *l, struct model *m)
{
	const struct search known = l->search;
	const size_t given = l->training->states;
	const size_t many = given ? 2 * given : MIN(MIN(200, 10 * m->n), 2 * known.most);
	struct search *s = on_first(l, MAX(2 * GLANCE, 64 * given));
	struct model *other = search_down(
	    s, codebook_scattered(l->blank, s->pass, MIN(many, MAX_STATES), &s->random), m);

	on_first(l, SIZE_MAX);
	other = other ? search_from(s, other) : NULL;
	if (other && s->score > known.score) {
		model_free(m);
		return other;
	}
	model_free(other);
	l->search = known;
	return m;
}

static struct model *
search_afresh(struct learner *l)
{
	struct search *s = &l->search;
	struct model *m = model_select(l->blank, NULL, 1);

	s->first_look = true;
	if (l->sample->rows >= 2 * GLANCE) {
		m = search_from(on_first(l, GLANCE), m);
		s->first_look = false;
	}
	m = search_from(on_first(l, SIZE_MAX), m);
	s->first_look = false;

	const bool stalled =
	    (s->split_vetoed || s->uncertainty > BLURRED) && (s->counted || !s->saturated);
	return stalled ? search_from_above(l, m) : m;
}

static bool
has_wild_state(const struct model *m)
{
	for (size_t i = 0; i < m->n * m->d; i++)
		if (m->chain.visits[i / m->d] < FEWEST_ROWS &&
		    is_wild(m, i % m->d, m->emission.W[i]))
			return true;
	return false;
}

/* Takes the best model so far, or NULL, and returns the best for the sample as it is now. */
static struct model *
find_states(struct learner *l, struct model *m)
{
	const size_t given = l->training->states, rows = l->sample->rows;
	const size_t most =
	    given ? given : MAX(most_states(l->training, l->store->rows), MIN((rows + 1) / 2, 16));
	struct model *codes = codebook_exact(l->blank, on_first(l, SIZE_MAX)->pass, most);

	if (codes && !given && has_wild_state(codes)) {
		model_free(codes);
		codes = NULL;
	}
	if (!codes || (!given && codes->n > FEW_CODES)) {
		m = m ? search_from(on_first(l, SIZE_MAX), m) : search_afresh(l);
		if (!codes || penalised_score(m, em_step(m, l->search.pass)) >
		                  penalised_score(codes, em_step(codes, l->search.pass))) {
			model_free(codes);
			return m;
		}
	}
	l->search.moved = !m || m->n != codes->n;
	l->search.split_vetoed = l->search.saturated = false;
	model_free(m);
	return codes;
}

/* A first pass over all the rows, which sends the search back for whatever the sample missed. */
static struct model *
look_at_all(struct learner *l, struct model *m)
{
	for (int look = 0;; look++) {
		const size_t seen = l->sample->rows;
		const bool unseen = seen < l->store->rows && look < LOOKS;

		progress("finishing: %zu states", m->n);
		l->fit = em_step(m, (struct pass){l->store, l->search.pass.profile,
		                                  .misfits = unseen ? l->sample : NULL});
		if (l->sample->rows == seen || (l->search.saturated && l->fit.outliers == 0))
			return m;
		struct model *other = model_select(m, NULL, m->n);
		other = m->map.mapped ? map_mend(other, &l->search) : find_states(l, other);
		model_free(l->search.moved ? m : other);
		if (!l->search.moved)
			return m;
		m = other;
	}
}

/* Settles the model on all the rows, which also decide between it and a close rival. */
static struct model *
finish(struct learner *l, struct model *m)
{
	const struct pass pass = {.store = l->store, .profile = l->search.pass.profile};
	const double tolerance = l->store->rows > SAMPLE ? 0.01 : 0.0005;
	const size_t passes = passes_worth(m, l->store);
	struct model *rival = l->runner_up;
	const bool contested = rival && rival->n == m->n;

	if (l->fit.uncertainty > CERTAIN || contested)
		l->fit = em_converge(m, pass, tolerance, passes);
	if (!contested)
		return m;
	const struct fit fit = em_converge(rival, pass, tolerance, passes);
	if (fit.log_likelihood <= l->fit.log_likelihood)
		return m;
	l->fit = fit;
	l->runner_up = m;
	return rival;
}

static void
report(const struct learner *l, const struct model *m)
{
	const size_t given = l->training->states;

	if (m->n < given)
		notice("only %zu state%s, as the data have no more distinct rows", m->n,
		       plural((double)m->n));
	else if (!given && !m->map.mapped && m->n > 1 &&
	         m->n >= most_states(l->training, l->store->rows) && l->search.saturated)
		notice("stopped at %zu states: the signal is smooth, and has no true count; set "
		       "one with -k",
		       m->n);
	else if (!given && !m->map.mapped && l->search.split_vetoed)
		notice("chose %zu state%s; more would fit better, but gain little for each row; "
		       "set the count with -k",
		       m->n, plural((double)m->n));
}

struct model *
learn_default(const struct training *t, const struct input *in, struct fit *fit)
{
	struct learner l = {
	    .training = t, .store = in->store, .search.random = random_stream(t->seed, 0)};
	struct model *m;

	l.search.pass.smooth = true;
	take_sample(&l, 1);
	l.blank = blank_model(&l, in);
	if (t->grid.axes) {
		m = map_mend(map_order(l.blank, &t->grid, &l.search), &l.search);
	} else {
		m = find_states(&l, NULL);
		/* Many states that touch take more rows to tell apart. */
		if (m->n > 12 && l.sample->rows < l.store->rows && !l.search.saturated &&
		    em_step(m, l.search.pass).uncertainty > 0.02) {
			take_sample(&l, 2);
			m = find_states(&l, m);
		}
	}
	m = look_at_all(&l, m);
	if (m->map.mapped)
		m = orient_map(m);
	else
		arrange_anew(m = number_states(finish(&l, m)));
	report(&l, m);
	*fit = l.fit;
	model_free(l.runner_up);
	model_free(l.blank);
	store_free(l.sample);
	free((void *)l.search.pass.profile);
	return m;
}
