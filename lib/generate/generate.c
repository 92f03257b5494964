/* Ancestral sampling: each neuron is drawn given the one before, and each row given its neuron. */
#include "generate/generate.h"

#include "baseline/baseline.h"
#include "hmm/hmm.h"

enum { BATCH = 1 << 17, OPENS = 1 << 15 /* marks a step of the path that follows a blank line */ };

/* Walker's alias method: equally likely slots, each shared by at most two outcomes. */
struct alias_table {
	size_t slots;
	struct slot {
		uint32_t share; /* of the first outcome, in units of 2^-32 */
		uint16_t outcome[2];
	} * slot;
};

struct generator {
	const struct model *model;
	const struct generation *how;
	struct ziggurat ziggurat;
	struct digits *digits;
	double *root;        /* the Cholesky factor of each neuron's covariance, or NULL */
	struct labels fixed; /* for each neuron, the part of its line that never varies */
	bool noisy;
	struct random random;
	struct alias_table *moves; /* n + 1: from each neuron, and then to open a sequence */

	/* Either of these makes a row depend on those before it. */
	struct forecaster *forecaster;
	struct tracker *tracker;
	double *terms, *scratch;

	/* The batch. */
	uint64_t done; /* rows before it */
	size_t count, room;
	uint16_t *path;
	double *rows; /* if they must be drawn in order; else each is drawn as it is printed */
};

/* Outcomes of no probability get no slot, so that no rounding can draw them. */
static struct alias_table
alias_table(const double *p, size_t n)
{
	struct alias_table table = {0};

	for (size_t i = 0; i < n; i++)
		table.slots += p[i] > 0;
	table.slot = NEW(table.slots, struct slot);

	/* The light outcomes queue from the front, and the heavy from the back. */
	double *weight = NEW(table.slots, double);
	for (size_t i = 0, light = 0, heavy = table.slots; i < n; i++)
		if (p[i] > 0) {
			const size_t k = p[i] * (double)table.slots < 1 ? light++ : --heavy;

			weight[k] = p[i] * (double)table.slots;
			table.slot[k] = (struct slot){0, {(uint16_t)i, (uint16_t)i}};
		}
	/* Each light slot is topped up from the first heavy one, which may then be light itself. */
	for (size_t k = 0, donor = 0; k < table.slots && weight[k] < 1; k++) {
		while (donor < table.slots && weight[donor] < 1)
			donor++;
		if (donor == table.slots)
			break;
		table.slot[k].share = (uint32_t)(weight[k] * 0x1p32);
		table.slot[k].outcome[1] = table.slot[donor].outcome[0];
		weight[donor] = MAX(weight[donor] - (1 - weight[k]), 0);
	}
	free(weight);
	return table;
}

static uint16_t
draw(const struct alias_table *table, struct random *random)
{
	const uint64_t bits = random_bits(random);
	const struct slot *slot = &table->slot[(bits >> 32) * table->slots >> 32];

	return slot->outcome[(uint32_t)bits >= slot->share];
}

/* Draws the batch's row t about a neuron's mean. */
static void
draw_row(const struct generator *g, size_t neuron, size_t t, double *x)
{
	const size_t d = g->model->d;
	const double *W = g->model->emission.W + neuron * d,
	             *noise = g->model->emission.noise + neuron * d;
	struct random random = random_stream(g->how->seed, g->done + t + 1);

	for (size_t j = 0; j < d; j++)
		x[j] = random_normal(&g->ziggurat, &random);
	for (size_t j = d; j--;) /* backwards, as column j needs the draws up to its own */
		x[j] = W[j] +
		       (g->root ? dot(g->root + (neuron * d + j) * d, x, j + 1) : noise[j] * x[j]);
}

static void
add_vector(struct text *text, const double *x, size_t d, const struct digits *digits)
{
	char *to = text_room(text, d * (NUMBER_ROOM + 1));

	for (size_t j = 0; j < d; j++) {
		to = number_print(to, x[j], digits[j]);
		*to++ = ' ';
	}
	to[-1] = '\n';
	text_end(text, to);
}

static void
format_rows(void *context, size_t first, size_t last, struct text *text)
{
	const struct generator *g = context;
	const size_t d = g->model->d;
	double *x = NEW(d, double);

	for (size_t t = first; t < last; t++) {
		const size_t neuron = g->path[t] % OPENS;

		if (g->path[t] & OPENS)
			text_char(text, '\n');
		text_label(text, &g->fixed, neuron);
		if (g->noisy && !g->rows)
			draw_row(g, neuron, t, x);
		if (g->noisy)
			add_vector(text, g->rows ? g->rows + t * d : x, d, g->digits);
	}
	free(x);
}

static void
add_fixed_part(struct generator *g, size_t neuron)
{
	const struct model *m = g->model;
	struct text *text = &g->fixed.text;

	if (g->how->with_state) {
		text_number(text, (double)model_owner(m, neuron), DEFAULT_DIGITS);
		text_char(text, ' ');
	}
	if (m->emission.symbolic) {
		quote(text, m->states.name[neuron], strlen(m->states.name[neuron]), QUOTE_PLAIN);
		text_char(text, '\n');
	} else if (!g->noisy) {
		add_vector(text, m->emission.W + neuron * m->d, m->d, g->digits);
	}
	labels_end(&g->fixed);
}

static void
open_sequence(struct generator *g, size_t sequence)
{
	struct random random = random_stream(~g->how->seed, sequence);

	if (g->forecaster)
		forecast_start(g->forecaster, (struct rows){0}, NULL, random_bits(&random));
	if (g->tracker) {
		for (size_t i = 0; i < tracker_terms(g->tracker); i++)
			g->scratch[i] = random_normal(&g->ziggurat, &random);
		tracker_start(g->tracker, g->scratch, g->terms);
	}
}

/* Draws the neuron after this one, and its row, where that depends on the rows before. */
static size_t
draw_in_order(struct generator *g, size_t neuron)
{
	const struct model *m = g->model;
	double *x = g->rows + g->count * m->d;

	if (g->forecaster)
		memcpy(x, forecast_draw(g->forecaster, g->how->noise, &neuron), m->d * sizeof *x);
	else
		draw_row(g, neuron = draw(&g->moves[neuron], &g->random), g->count, x);
	if (g->tracker) {
		for (size_t j = 0; j < m->d; j++)
			g->scratch[j] = x[j] - m->emission.W[neuron * m->d + j];
		tracker_add(g->tracker, g->terms, g->scratch, x);
	}
	return neuron;
}

static void
print_batch(struct generator *g)
{
	output_items(g->count, g->model->d, format_rows, g);
	g->done += g->count;
	g->count = 0;
}

static void
walk(struct generator *g)
{
	const struct generation how = *g->how;

	for (size_t sequence = 0; how.rows && sequence < how.sequences; sequence++) {
		open_sequence(g, sequence);
		for (size_t t = 0, neuron = g->model->n; t < how.rows; t++) {
			neuron = g->rows ? draw_in_order(g, neuron)
			                 : draw(&g->moves[neuron], &g->random);
			g->path[g->count++] =
			    (uint16_t)(t == 0 && sequence ? neuron | OPENS : neuron);
			if (g->count == g->room)
				print_batch(g);
		}
	}
	print_batch(g);
}

void
generate(const struct model *m, const struct generation *how)
{
	const size_t n = m->n, d = m->d;
	struct hmm *hmm = m->emission.taps ? hmm_new(m, FOR_PREDICTION) : NULL;
	struct generator g = {
	    .model = m,
	    .how = how,
	    .digits = model_digits(m, how->digits),
	    .root = COPY(m->emission.covariance, n * d * d),
	    .random = random_stream(how->seed, 0),
	    .moves = NEW(n + 1, struct alias_table),
	    .forecaster = hmm ? forecast_new(m, hmm, 1) : NULL,
	    .tracker = tracker_new(m),
	    .room = BATCH,
	    .path = NEW(BATCH, uint16_t),
	};
	const size_t terms = g.tracker ? tracker_terms(g.tracker) : 0;

	g.terms = NEW(terms, double);
	g.scratch = NEW(terms + d, double);
	if (g.forecaster || g.tracker)
		g.rows = NEW((g.room = BATCH / d) * d, double);
	g.noisy = g.rows || (!m->emission.symbolic && total(m->emission.noise, n * d) > 0);
	ziggurat_build(&g.ziggurat);
	for (size_t i = 0; i <= n; i++)
		g.moves[i] = alias_table(i < n ? m->chain.A + i * n : m->chain.I, n);
	for (size_t i = 0; i < n; i++) {
		add_fixed_part(&g, i);
		if (g.root)
			cholesky(g.root + i * d * d, d);
	}
	walk(&g);
	for (size_t i = 0; i <= n; i++)
		free(g.moves[i].slot);
	if (hmm)
		forecast_free(g.forecaster);
	hmm_free(hmm);
	tracker_free(g.tracker);
	labels_free(&g.fixed);
	FREE(g.moves, g.digits, g.root, g.path, g.rows, g.terms, g.scratch);
}
