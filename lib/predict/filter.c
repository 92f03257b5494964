/* The forward pass of one model along a stream of rows. */
#include "predict/private.h"
#include "som/som.h"

#define TWO_JUDGES 1.5 /* they flag this many times the rows that one does, as they often agree */
#define UNSEEN_SYMBOL (-30.0) /* its log chance: below that of any unseen move */

/* While one set of tiles is emitted, the set before goes forward. */
struct round {
	struct filter *filter;
	struct rows rows;
	size_t tile, set, ready;
};

static unsigned
tracking_for(const struct model *m, enum decoding decoding, unsigned needs)
{
	const bool winners = decoding == DECODE_FILTER && m->rule == RULE_PAPER;

	return (decoding == DECODE_VITERBI ? TRACK_BEST_PATH
	        : winners                  ? TRACK_WINNERS
	                                   : TRACK_ALL_PATHS) |
	       (needs & NEED_DENSITIES ? TRACK_ALL_PATHS : 0u);
}

struct filter *
filter_new(const struct model *m, enum decoding decoding, unsigned needs, const struct words *words)
{
	const unsigned tracking = tracking_for(m, decoding, needs);
	struct filter *f = NEW(1, struct filter);

	*f = (struct filter){.model = m,
	                     .hmm = hmm_new(m, FOR_PREDICTION),
	                     .tracker = tracker_new(m),
	                     .tracking = tracking,
	                     .history = history_new(m, m->lag)};
	hmm_forbid_zeros(f->hmm, m, !(needs & NEED_ANY_START));
	f->hmm->normalised &= (needs & NEED_DENSITIES) != 0;
	f->width[HELD_INPUT] = needs & NEED_INPUT ? m->d : 0;
	f->width[HELD_REST] = needs & NEED_PAST || f->tracker ? m->d : 0;
	if (f->tracker)
		f->tracked = allocate(1, tracker_size(f->tracker));
	if (f->tracker && needs & NEED_BASELINE) {
		f->width[HELD_BASELINE] = m->d;
		f->width[HELD_TERMS] = tracker_terms(f->tracker);
	}
	if (needs & NEED_RARITY) {
		f->width[HELD_RARITY] = 1;
		f->streaks = NEW(m->d, struct streak);
		f->usual = usual_surprises(f->hmm);
	}
	if (tracking & TRACK_WINNERS) {
		f->neurons = neurons_new(m);
		f->activations = vectors(m->lag * f->hmm->quads);
	}
	if (m->emission.symbolic) {
		f->neuron_of = NEW(f->symbols = words->count, label);
		for (size_t w = 0; w < f->symbols; w++)
			f->neuron_of[w] = NO_STATE;
		for (size_t i = 0; i < m->n; i++)
			f->neuron_of[words_find(words, m->states.name[i],
			                        strlen(m->states.name[i]))] = (label)i;
	}
	return f;
}

void
filter_free(struct filter *f)
{
	for (size_t i = 0; i < (size_t)2 * TILES; i++)
		trellis_free(&f->emitted[i / TILES][i % TILES]);
	trellis_free(&f->all);
	trellis_free(&f->best);
	if (f->neurons)
		neurons_free(f->neurons);
	hmm_free(f->hmm);
	history_free(&f->history);
	tracker_free(f->tracker);
	for (enum held kind = 0; kind < HELD_KINDS; kind++)
		free(f->held[kind]);
	FREE(f->tracked, f->streaks, f->usual, f->extended, f->path, f->mark, f->activations,
	     f->neuron_of, f);
}

size_t
filter_capacity(const struct filter *f)
{
	return MAX(MIN(((size_t)1 << 17) / (f->hmm->quads + f->hmm->d / LANES), 16384),
	           MAX(1024, 8 * f->model->lag));
}

static void
emit_symbols(const struct filter *f, struct rows rows, struct trellis *emitted)
{
	label *states = NEW(rows.count, label);

	for (size_t t = 0; t < rows.count; t++)
		states[t] =
		    rows.x[t] < (double)f->symbols ? f->neuron_of[(size_t)rows.x[t]] : NO_STATE;
	trellis_clamp(emitted, f->hmm, rows, states);
	for (size_t t = 0; t < rows.count; t++)
		if (states[t] == NO_STATE && !isnan(rows.x[t]))
			emitted->step[t].top = UNSEEN_SYMBOL;
	free(states);
}

static void
go_forward(const struct round *r)
{
	struct filter *f = r->filter;

	for (size_t i = 0; i < r->ready; i++) {
		if (f->tracking & TRACK_ALL_PATHS)
			trellis_forward(&f->all, f->hmm, &f->emitted[!r->set][i], false);
		if (f->tracking & TRACK_BEST_PATH)
			trellis_forward(&f->best, f->hmm, &f->emitted[!r->set][i], true);
	}
}

static void
take_turn(void *context, size_t turn)
{
	const struct round *r = context;
	struct filter *f = r->filter;

	if (r->ready && !turn--) {
		go_forward(r);
		return;
	}
	const struct rows rows = rows_from(r->rows, turn * r->tile, r->tile);
	if (f->model->emission.symbolic)
		emit_symbols(f, rows, &f->emitted[r->set][turn]);
	else
		trellis_emit(&f->emitted[r->set][turn], f->hmm, rows);
}

static void
track_paths(struct filter *f, struct rows rows)
{
	struct round r = {.filter = f, .rows = rows, .tile = 2 * trellis_tile(f->hmm)};

	while (r.rows.count || r.ready) {
		const size_t tiles = MIN((r.rows.count + r.tile - 1) / r.tile, TILES);

		parallel(tiles + (r.ready > 0), take_turn, &r);
		r.rows = rows_from(r.rows, MIN(tiles * r.tile, r.rows.count), SIZE_MAX);
		r.ready = tiles;
		r.set = !r.set;
	}
}

static void
track_winners(struct filter *f, struct rows rows, size_t position)
{
	const struct model *m = f->model;
	struct neurons som = *f->neurons;
	double *x = NEW(m->d, double);

	for (size_t t = 0; t < rows.count; t++, position++) {
		position = rows.mark[t] & ROW_OPENS ? 0 : position;
		som.y = f->activations + position % MAX(m->lag, 1) * som.quads;
		if (rows.mark[t] & ROW_BREAK)
			neurons_rest(&som);
		neurons_input(m, rows.x + t * m->d, x);
		f->path[f->rows + t] = (label)som_kernels()->compete(&som, x, m->map.context);
	}
	free(x);
}

static void
reserve(struct filter *f, size_t rows)
{
	if (rows <= f->room)
		return;
	f->room = rows + rows / 2;
	RESIZE(f->mark, f->room);
	RESIZE(f->path, f->room);
	for (enum held kind = 0; kind < HELD_KINDS; kind++)
		if (f->width[kind])
			RESIZE(f->held[kind], f->room * f->width[kind]);
	if (f->hmm->inputs)
		RESIZE(f->extended, MIN(f->room, filter_capacity(f)) * f->hmm->d);
}

/* Where the rows being fed are to hold numbers of a kind; NULL if those are not needed. */
static double *
new_held(const struct filter *f, enum held kind)
{
	return f->width[kind] ? filter_held(f, kind, f->rows) : NULL;
}

/* Holds what is needed of the rows, and returns them as the neurons see them. */
static struct rows
prepare(const struct filter *f, struct rows rows)
{
	const size_t size = rows.count * rows.d * sizeof *rows.x;
	double *input = new_held(f, HELD_INPUT), *rest = new_held(f, HELD_REST);

	if (input)
		memcpy(input, rows.x, size);
	if (f->tracker)
		tracker_run(f->tracker, f->tracked, rows,
		            (struct tracked){.rest = rest,
		                             .baseline = new_held(f, HELD_BASELINE),
		                             .terms = new_held(f, HELD_TERMS)});
	else if (rest)
		memcpy(rest, rows.x, size);
	rows.x = rest ? rest : rows.x;
	return rows;
}

/* The rarest that any judge finds each new row, less an allowance for asking two. */
static void
judge_rows(struct filter *f, struct rows rows)
{
	const struct model *m = f->model;

	for (size_t t = 0; t < rows.count; t++) {
		const double *x = rows.x + t * m->d;
		double surprise[JUDGES],
		    rarest = rarity_of_extremes(m, f->streaks, x, rows.mark[t] & ROW_OPENS);

		judge_row(m, f->all.step + f->rows + t, f->usual, x, &f->recent, surprise);
		for (enum judge judge = 0; judge < model_judges(m); judge++)
			if (!isnan(surprise[judge]))
				rarest = fmax(rarest, rarity_of_surprise(m->rarity.quantile[judge],
				                                         surprise[judge]) -
				                          (m->emission.taps ? log(TWO_JUDGES) : 0));
		new_held(f, HELD_RARITY)[t] = rarest;
	}
}

void
filter_feed(struct filter *f, struct rows input)
{
	const size_t start = f->position, lag = f->model->lag;

	reserve(f, f->rows + input.count);
	struct rows rows = prepare(f, input);
	/* With a lag, the first rows of a sequence have none to follow. */
	memset(f->mark, 0, rows.count);
	for (size_t t = 0, end; t < rows.count; f->position += end - t, t = end) {
		end = rows_sequence_end(rows, t);
		f->position = rows.mark[t] & ROW_OPENS ? 0 : f->position;
		for (size_t i = 0; f->position + i < lag && t + i < end; i++)
			f->mark[t + i] = f->position + i ? ROW_CUT : ROW_OPENS;
	}
	rows.mark = f->mark;
	if (f->tracking & (TRACK_ALL_PATHS | TRACK_BEST_PATH))
		track_paths(f, history_extend(&f->history, rows, f->extended));
	if (f->tracking & TRACK_WINNERS)
		track_winners(f, rows, start);
	if (f->streaks)
		judge_rows(f, input);
	f->rows += rows.count;
}

void
filter_drop(struct filter *f, size_t rows)
{
	f->rows -= rows;
	if (f->tracking & TRACK_ALL_PATHS)
		trellis_drop(&f->all, rows);
	if (f->tracking & TRACK_BEST_PATH)
		trellis_drop(&f->best, rows);
	memmove(f->path, f->path + rows, f->rows * sizeof *f->path);
	for (enum held kind = 0; kind < HELD_KINDS; kind++)
		if (f->width[kind])
			memmove(f->held[kind], filter_held(f, kind, rows),
			        f->rows * f->width[kind] * sizeof(double));
}

static void
transfer_trellis(const struct filter *f, struct trellis *tr, struct transfer *t)
{
	uint32_t nodes = t->to ? tr->step[f->rows].first : 0;

	transfer(t, &nodes, sizeof nodes);
	if (t->from) {
		tr->rows = 0;
		trellis_reserve(tr, f->hmm, f->rows, nodes);
		tr->step[tr->rows = f->rows].first = nodes;
	}
	transfer(t, tr->step, f->rows * sizeof *tr->step);
	transfer(t, tr->quad, nodes * sizeof *tr->quad);
	transfer(t, tr->density, nodes * sizeof *tr->density);
	transfer(t, tr->alpha, nodes * sizeof *tr->alpha);
}

void
filter_transfer(struct filter *f, struct transfer *t)
{
	transfer(t, &f->position, sizeof f->position);
	transfer(t, &f->history.seen, sizeof f->history.seen);
	transfer(t, f->history.ring,
	         (MIN(f->history.seen, f->history.span) + (f->history.span > 0)) * f->model->d *
	             sizeof(double));
	transfer(t, &f->rows, sizeof f->rows);
	reserve(f, f->rows);
	transfer(t, f->tracked, f->tracker ? tracker_size(f->tracker) : 0);
	transfer(t, &f->recent, f->streaks ? sizeof f->recent : 0);
	transfer(t, f->streaks, f->streaks ? f->model->d * sizeof *f->streaks : 0);
	for (enum held kind = 0; kind < HELD_KINDS; kind++)
		transfer(t, f->held[kind], f->rows * f->width[kind] * sizeof(double));
	if (f->tracking & TRACK_ALL_PATHS)
		transfer_trellis(f, &f->all, t);
	if (f->tracking & TRACK_BEST_PATH)
		transfer_trellis(f, &f->best, t);
	if (f->tracking & TRACK_WINNERS) {
		transfer(t, f->path, f->rows * sizeof *f->path);
		transfer(t, f->activations, f->model->lag * f->hmm->quads * sizeof(vec));
	}
}

double
filter_log_density(const struct filter *f, size_t t)
{
	return f->all.step[t].top + log(f->all.step[t].ratio);
}

struct rows
filter_past(const struct filter *f, size_t t)
{
	const struct step *step = (f->tracking & TRACK_BEST_PATH ? f->best : f->all).step;
	const size_t reach = MIN(model_reach(f->model) * f->model->lag, t);
	size_t first = t;

	while (first > t - reach && !(step[first].mark & ROW_OPENS))
		first--;
	return (struct rows){t + 1 - first, f->model->d, filter_held(f, HELD_REST, first), NULL};
}
