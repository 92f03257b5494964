/*
 * Calibrates rarity by blocked cross-validation.  The rows are cut into blocks, and those dealt
 * into folds.  Each fold is scored by the model as one step of EM on the other folds leaves it.
 */
#include "learn/private.h"

enum {
	FOLDS = 5,
	LONGEST_BLOCK = 1024,  /* rows */
	ENOUGH_ROWS = 1 << 16, /* scored: they put the 1-in-1,000 quantile within an eighth */
	WARM_UP = 64,          /* rows before a block, which are followed but not scored */
	PLENTY = 200, /* rows for each parameter, beyond which the fit gains nothing from a fold */
	IN_MEMORY = 4 << 20,   /* bytes */
	MOST_VALUES = 1 << 16, /* in a block */
};

struct calibration {
	const struct store *store;
	size_t length, blocks, folds;

	/* The fold being scored. */
	size_t fold, *count; /* of the surprises in each of its blocks */
	const struct model *model;
	struct hmm *hmm;
	double *surprise;
};

static struct rows
read_block(const struct calibration *c, size_t block, size_t margin, struct row_buffer *buffer)
{
	return store_read(c->store, block * c->length, MIN((block + 1) * c->length, c->store->rows),
	                  margin, buffer);
}

static struct model *
fitted_without_fold(const struct calibration *c, const struct model *whole,
                    const struct model *base)
{
	struct store *others = store_new(c->store->d, 1, IN_MEMORY);
	struct model *m = model_select(whole, NULL, whole->n);
	struct row_buffer buffer = {0};

	for (size_t block = 0; block < c->blocks; block++)
		if (block % c->folds != c->fold)
			sample_add(others, read_block(c, block, 0, &buffer));
	em_step(m, (struct pass){.store = others});
	if (base) {
		model_pool(m, base, NULL);
		model_derive_chain(m);
	}
	store_free(others);
	row_buffer_free(&buffer);
	return m;
}

static void
score_block(void *context, size_t i)
{
	const struct calibration *c = context;
	const size_t margin = (WARM_UP / c->store->lag + 1 + model_reach(c->model)) * c->store->lag;
	struct row_buffer buffer = {0};
	struct rows rows = read_block(c, c->fold + i * c->folds, margin, &buffer);

	while (rows.mark[rows.count - 1] & ROW_MARGIN)
		rows.count--;
	c->count[i] = hmm_surprises(c->model, c->hmm, rows, c->surprise + i * c->length);
	row_buffer_free(&buffer);
}

/* Writes the fold's surprises, and returns how many there are. */
static size_t
score_fold(struct calibration c, const struct model *m, double *surprise)
{
	const size_t blocks = (c.blocks - c.fold + c.folds - 1) / c.folds;
	size_t count = 0;

	c.model = m;
	c.hmm = hmm_new(m, FOR_PREDICTION);
	c.hmm->lag = 1; /* the store deals it out */
	c.count = NEW(blocks, size_t);
	c.surprise = surprise;
	parallel(blocks, score_block, &c);
	for (size_t i = 0; i < blocks; count += c.count[i++])
		memmove(surprise + count, surprise + i * c.length, c.count[i] * sizeof *surprise);
	hmm_free(c.hmm);
	free(c.count);
	return count;
}

static void
find_quantiles(struct model *m, const struct store *store, const struct model *base, bool refit)
{
	const size_t rows = store->rows, longest = MIN(LONGEST_BLOCK * store->lag,
	                                               MAX(MOST_VALUES / store->d, WARM_UP));
	struct calibration c = {.store = store, .length = MIN((rows + FOLDS - 1) / FOLDS, longest)};
	double *surprise = NEW(MIN(rows, (size_t)3 * ENOUGH_ROWS) + 2 * c.length, double);
	size_t count = 0;

	c.blocks = (rows + c.length - 1) / c.length;
	c.folds = MIN(MAX(rows / ENOUGH_ROWS, FOLDS), c.blocks);
	for (; c.fold < c.folds && c.fold * (rows / c.folds) < ENOUGH_ROWS; c.fold++) {
		struct model *fitted = refit ? fitted_without_fold(&c, m, base) : NULL;

		count += score_fold(c, fitted ? fitted : m, surprise + count);
		model_free(fitted);
	}
	rarity_fit(m, surprise, count);
	free(surprise);
}

/* Also gives, if asked, long stretches from all over the rows: all that a baseline need be followed
 * on. */
static void
find_longest_runs(struct model *m, const struct store *store, struct store *stretches)
{
	const size_t length = MAX(MOST_VALUES / store->d, 1),
	             every = MAX(store->rows / ENOUGH_ROWS / FOLDS, 1);
	struct store in_order = *store;
	struct streak *streaks = NEW(m->d, struct streak);
	struct row_buffer buffer = {0};

	in_order.lag = 1;
	memset(m->rarity.longest, 0, m->d * sizeof(struct longest));
	for (size_t t = 0; t < store->rows; t += length) {
		const struct rows rows =
		    store_read(&in_order, t, MIN(t + length, store->rows), 0, &buffer);

		rarity_add_runs(m, streaks, rows);
		if (every > 1 && t % ENOUGH_ROWS < length)
			rows.mark[0] |= ROW_CUT;
		if (stretches && t / ENOUGH_ROWS % every == 0)
			store_add(stretches, rows);
	}
	row_buffer_free(&buffer);
	free(streaks);
}

void
calibrate(struct model *m, const struct store *store, const struct model *base)
{
	const double parameters = parameters_of(m) + (double)(m->n * model_inputs(m) * m->d);
	const bool refit =
	    (double)store->rows < PLENTY * parameters && (store->rows >= FOLDS || base);
	struct store *stretches = m->baseline.terms || m->baseline.seam
	                              ? store_new(store->d, store->lag, IN_MEMORY)
	                              : NULL;

	find_longest_runs(m, store, stretches);
	struct store *tracked = stretches ? store_tracked(stretches, m) : NULL;
	find_quantiles(m, tracked ? tracked : store, base, refit);
	m->rarity.rows = m->rarity.rows > 0 ? (double)store->rows : 0;
	store_free(stretches);
	store_free(tracked);
}
