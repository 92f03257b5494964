/*
 * Calibrates rarity by blocked cross-validation.  The rows are cut into blocks, and those dealt
 * into folds.  Each fold is scored by the model as one step of EM on the other folds leaves it.
 */
#include "learn/private.h"

enum {
	FOLDS = 5,
	MANY_NEURONS = 512,   /* with more there are two folds, as each takes a matrix */
	STRETCH = 1 << 16,    /* rows: a baseline is followed, and runs are measured, along these */
	LONGEST_BLOCK = 1024, /* rows */
	ENOUGH_ROWS = 1 << 16, /* scored: they put the 1-in-1,000 quantile within an eighth */
	WARM_UP = 64,          /* rows before a block, which are followed but not scored */
	PLENTY = 200, /* rows for each parameter, beyond which the fit gains nothing from a fold */
	IN_MEMORY = 4 << 20,   /* bytes */
	MOST_VALUES = 1 << 16, /* in a block */
};

struct calibration {
	const struct store *store;
	size_t length, blocks, folds;
	size_t scored; /* of the folds; the others count as one */

	double *surprise; /* for each judge, `room` of them: a slot for each block that is scored */
	size_t room, used;

	/* The fold being scored. */
	size_t fold;
	const struct model *model;
	struct hmm *hmm;
};

static struct rows
read_block(const struct calibration *c, size_t block, size_t margin, struct row_buffer *buffer)
{
	return store_read(c->store, block * c->length, MIN((block + 1) * c->length, c->store->rows),
	                  margin, buffer);
}

/* A new model with the sufficient statistics of one fold's rows. */
static struct model *
fold_statistics(const struct calibration *c, const struct model *whole, size_t fold)
{
	struct store *rows = store_new(c->store->d, 1, IN_MEMORY);
	struct model *m = model_select(whole, NULL, whole->n);
	struct row_buffer buffer = {0};

	for (size_t block = 0; block < c->blocks; block++)
		if (MIN(block % c->folds, c->scored) == fold)
			store_add(rows, read_block(c, block, MAX(model_reach(m), 1) * c->store->lag,
			                           &buffer));
	em_step(m, (struct pass){.store = rows});
	store_free(rows);
	row_buffer_free(&buffer);
	return m;
}

static struct model *
fitted_without_fold(const struct calibration *c, struct model *const *folds,
                    const struct model *base)
{
	struct model *m = model_select(folds[c->fold], NULL, folds[c->fold]->n);

	model_clear(m);
	for (size_t fold = 0; fold <= c->scored; fold++)
		if (fold != c->fold && folds[fold])
			model_pool(m, folds[fold], NULL);
	if (base)
		model_pool(m, base, NULL);
	model_derive_chain(m);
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
	double *all = NEW(JUDGES * rows.count, double);
	hmm_surprises(c->model, c->hmm, rows, all, rows.count);
	for (enum judge judge = 0; judge < model_judges(c->model); judge++) {
		double *slot = c->surprise + judge * c->room + c->used + i * c->length;
		size_t count = 0;

		for (size_t t = 0; t < rows.count; t++)
			if (!(rows.mark[t] & ROW_MARGIN))
				slot[count++] = all[judge * rows.count + t];
		while (count < c->length)
			slot[count++] = NAN;
	}
	row_buffer_free(&buffer);
	free(all);
}

/* Returns whether there were any rows to judge by. */
static bool
find_quantiles(struct model *m, const struct store *store, const struct model *base, bool refit)
{
	const size_t rows = store->rows, longest = MIN(LONGEST_BLOCK * store->lag,
	                                               MAX(MOST_VALUES / store->d, WARM_UP));
	const size_t fewest = m->n > MANY_NEURONS ? 2 : FOLDS;
	struct calibration c = {.store = store, .length = MIN((rows + FOLDS - 1) / FOLDS, longest)};
	bool any = false;

	if (!rows || !c.length)
		return false;
	c.blocks = (rows + c.length - 1) / c.length;
	c.folds = MAX(rows / ENOUGH_ROWS, fewest);
	c.scored = MIN(MIN((ENOUGH_ROWS * c.folds - 1) / rows + 1, fewest), MIN(c.folds, c.blocks));
	c.room = c.scored * (c.blocks / c.folds + 1) * c.length;
	c.surprise = NEW(model_judges(m) * c.room, double);
	struct model *folds[FOLDS + 1] = {0};
	for (size_t fold = 0; refit && fold <= c.scored && fold < c.folds; fold++)
		folds[fold] = fold_statistics(&c, m, fold);
	for (; c.fold < c.scored; c.fold++) {
		const size_t blocks = (c.blocks - c.fold + c.folds - 1) / c.folds;
		struct model *fitted = refit ? fitted_without_fold(&c, folds, base) : NULL;

		c.model = fitted ? fitted : m;
		c.hmm = hmm_new(c.model, FOR_PREDICTION);
		c.hmm->lag = 1; /* the store deals it out */
		parallel(blocks, score_block, &c);
		c.used += blocks * c.length;
		hmm_free(c.hmm);
		model_free(fitted);
	}
	for (enum judge judge = 0; judge < model_judges(m); judge++)
		any |=
		    rarity_fit(m->rarity.quantile[judge], c.surprise + judge * c.room, c.used) > 0;
	for (size_t fold = 0; fold <= c.scored; fold++)
		model_free(folds[fold]);
	free(c.surprise);
	return any;
}

/* Goes through long stretches from all over the rows, and keeps them if asked. */
static void
find_extremes(struct model *m, const struct store *store, struct store *kept)
{
	const size_t length = MAX(MOST_VALUES / store->d, WARM_UP),
	             every = MAX(store->rows / STRETCH / FOLDS, 1);
	const struct store in_order = store_in_order(store);
	struct streak *streaks = NEW(m->d, struct streak);
	struct row_buffer buffer = {0};

	memset(m->rarity.extremes, 0, m->d * sizeof(struct extremes));
	for (size_t first = 0; first < store->rows; first += every * STRETCH)
		for (size_t t = first, end = MIN(first + STRETCH, store->rows); t < end;
		     t += length) {
			const struct rows rows =
			    store_read(&in_order, t, MIN(t + length, end), 0, &buffer);

			if (every > 1 && t == first)
				rows.mark[0] |= ROW_CUT;
			rarity_add_extremes(m, streaks, rows);
			if (kept)
				store_add(kept, rows);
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

	find_extremes(m, store, stretches);
	struct store *tracked = stretches ? store_tracked(stretches, m) : NULL;
	m->rarity.rows =
	    find_quantiles(m, tracked ? tracked : store, base, refit) ? (double)store->rows : 0;
	store_free(stretches);
	store_free(tracked);
}
