/* Models: the evidence, written so that it reads back exactly. */
#include <ctype.h>
#include <float.h>
#include <inttypes.h>

#include "model/private.h"

enum { FORMAT = 2, PARTS = 32 };

#define MOST 1e18     /* of anything counted */
#define MISMATCH 1e-9 /* between M and what the counts imply */

static const char *const rules[] = {[RULE_DEFAULT] = "default", [RULE_PAPER] = "paper", NULL};
static const char *const spreads[] = {
    [SPREAD_DIAG] = "diag", [SPREAD_SHARED] = "shared", [SPREAD_FULL] = "full", NULL};

/* What may follow a grid's shape, by 2 * mapped + hex. */
static const char *const lattices[] = {"", " hex", " map", " hex map", NULL};

/* A block of a model, and the member that it fills. */
struct part {
	enum block_name name;
	size_t rows, columns; /* no rows: it does not apply */
	double least, most;
	double *real;
	size_t *whole;
	bool optional; /* left out when all zero */
};

struct parts {
	struct part part[PARTS];
};

/* The one description of the format.  W and M come last, to be what a terminal is left showing. */
static struct parts
parts_of(struct model *m)
{
	const size_t n = m->n, d = m->d, full = m->emission.spread == SPREAD_FULL,
	             paper = m->rule == RULE_PAPER;
	const size_t taps = m->emission.taps, width = model_width(m);
	const size_t from_file = m->columns.field != NULL;
	const double last_cell = (double)grid_cells(&m->map.grid) - 1;

	return (struct parts){{
	    {BLOCK_FIELDS, from_file, 1, (double)d, MAX_LINE, .whole = &m->columns.fields},
	    {BLOCK_USED, from_file, d, 0, MAX_LINE, .whole = m->columns.field},
	    {BLOCK_PERIOD, m->columns.period != NULL, d, 0, DBL_MAX, .real = m->columns.period},
	    {BLOCK_ORIGIN, 1, d, -DBL_MAX, DBL_MAX, .real = m->scaling.origin},
	    {BLOCK_SCALE, 1, d, DBL_TRUE_MIN, DBL_MAX, .real = m->scaling.scale},
	    {BLOCK_FLOOR, 1, d, 0, DBL_MAX, .real = m->scaling.floor},
	    {BLOCK_CELLS, 1, n, 0, last_cell, .whole = m->map.cell},
	    {BLOCK_OWNER, m->states.owner != NULL, n, 0, (double)n - 1, .whole = m->states.owner},
	    {BLOCK_SEAMS, m->baseline.seam ? 2 : 0, d, -DBL_MAX, DBL_MAX, .real = m->baseline.seam},
	    {BLOCK_TERMS, d * m->baseline.terms, TERM_NUMBERS, 0, DBL_MAX,
	     .real = m->baseline.term},
	    {BLOCK_WHITE, m->baseline.terms > 0, d, DBL_MIN, DBL_MAX, .real = m->baseline.white},
	    {BLOCK_TRACKED, m->baseline.levels, baseline_level_width(m), -DBL_MAX, DBL_MAX,
	     .real = m->baseline.level},
	    {BLOCK_JUDGED, 1, 1, 0, MOST, .real = &m->rarity.rows, .optional = true},
	    {BLOCK_QUANTILES, m->rarity.rows > 0 ? model_judges(m) : 0, QUANTILES, -MOST, MOST,
	     .real = (double *)m->rarity.quantile},
	    {BLOCK_EXTREMES, d, EXTREMES_NUMBERS, -DBL_MAX, DBL_MAX, .real = m->rarity.extremes,
	     .optional = true},
	    {BLOCK_PENALTY, m->states.owner != NULL, 1, 0, MAX_PENALTY, .real = &m->states.penalty,
	     .optional = true},
	    {BLOCK_CONTEXT, paper, 1, -DBL_MAX, DBL_MAX, .real = &m->map.context},
	    {BLOCK_STEPS, 1, 1, 0, MOST, .whole = &m->map.steps, .optional = true},
	    {BLOCK_RECENT, m->map.recent_count, d, -DBL_MAX, DBL_MAX, .real = m->map.recent},
	    {BLOCK_VISITS, 1, n, 0, MOST, .real = m->chain.visits},
	    {BLOCK_STARTS, 1, n, 0, MOST, .real = m->chain.starts},
	    {BLOCK_ABSENT, n, d, 0, MOST, .real = m->emission.absent, .optional = true},
	    {BLOCK_TAPS, taps > 0, taps, 1, MAX_REACH, .whole = m->emission.tap},
	    {BLOCK_PAST, taps ? n : 0, taps * d, -DBL_MAX, DBL_MAX, .real = m->emission.past},
	    {BLOCK_VARIANCE, full ? n * width : n, width, full ? -DBL_MAX : 0, DBL_MAX,
	     .real = m->emission.variance},
	    {BLOCK_COUNTS, paper ? 0 : n, n, 0, MOST, .real = m->chain.counts},
	    {BLOCK_W, n, d, -DBL_MAX, DBL_MAX, .real = m->emission.W},

	}};
}

static void
write_part(const struct part *part)
{
	const size_t count = part->rows * part->columns;
	double *converted = part->whole ? NEW(count, double) : NULL;
	const double *x = part->whole ? converted : part->real;
	bool needed = count && !part->optional;

	for (size_t i = 0; part->whole && i < count; i++)
		converted[i] = (double)part->whole[i];
	for (size_t i = 0; !needed && i < count; i++)
		needed = x[i] != 0;
	if (needed)
		block_write(part->name, x, part->rows, part->columns, &EXACT_DIGITS, 1);
	free(converted);
}

static void
write_synapses(const struct model *m)
{
	double *row = NEW(m->n, double);

	block_write(BLOCK_M, NULL, 0, m->n, &EXACT_DIGITS, 1);
	for (size_t i = 0; i < m->n; i++) {
		model_synapses(m, i, row);
		output_matrix(row, 1, m->n, &EXACT_DIGITS, 1);
	}
	free(row);
}

void
model_write(const struct model *model)
{
	struct model m = *model;
	const struct parts parts = parts_of(&m);

	printf("# %s %d\n", MODEL_OPENING, FORMAT);
	printf("# %s: %s\n", block_names[NOTE_RULE], rules[m.rule == RULE_PAPER]);
	printf("# %s: %s\n", block_names[NOTE_SPREAD], spreads[m.emission.spread]);
	printf("# %s: ", block_names[NOTE_GRID]);
	for (size_t a = 0; a < m.map.grid.axes; a++)
		printf("%s%zu", a ? "x" : "", m.map.grid.size[a]);
	printf("%s\n", lattices[2 * m.map.mapped + m.map.grid.hex]);
	if (m.parent)
		printf("# %s: %016" PRIx64 "\n", block_names[NOTE_PARENT], m.parent);
	column_names_write(&m);
	roles_write(&m.columns);
	labels_write(&m);
	for (size_t i = 0; i < PARTS; i++)
		write_part(&parts.part[i]);
	write_synapses(&m);
	printf("\n\n# %s\n", MODEL_CLOSING);
}

static _Noreturn void
refuse(const struct block *block, const char *fault)
{
	if (!block->heading)
		fail("%s: the model is damaged: %s is missing", block->file, block->name);
	fail("%s:%zu: the model is damaged: %s %s", block->file, block->heading, block->name,
	     fault);
}

static void
fill_part(void *context, struct numbers *held, const double *row)
{
	const struct part *part = context;
	const size_t first = held->rows * held->columns;

	if (first + held->columns > part->rows * part->columns)
		return;
	if (part->real)
		memcpy(part->real + first, row, held->columns * sizeof *row);
	for (size_t j = 0; part->whole && j < held->columns; j++) {
		if (row[j] != floor(row[j]))
			refuse(held->block, "must hold whole numbers");
		part->whole[first + j] = (size_t)row[j];
	}
}

static void
read_part(const struct part *part, const struct block *block)
{
	if (!part->rows && block->heading)
		refuse(block, "does not belong in it");
	if (!part->rows || (part->optional && !block->heading))
		return;

	struct numbers m = numbers_scan(block, part->least, part->most, fill_part, (void *)part);
	numbers_expect(&m, part->rows, part->columns);
	numbers_free(&m);
}

static void
read_synapses(struct model *m, const struct block *block)
{
	m->map.M = NEW(m->n * m->n, double);
	read_part(&(struct part){BLOCK_M, m->n, m->n, -MOST, MOST, .real = m->map.M}, block);
}

struct synapse_check {
	const struct model *model;
	double *arrivals; /* n */
	bool differs;
};

/* Where all the entries that are not 0 agree and sum to 1, so do the others. */
static void
check_synapse_row(void *context, struct numbers *held, const double *row)
{
	struct synapse_check *c = context;
	const size_t n = c->model->n, i = held->rows;
	double sum = 0;

	if (i >= n || held->columns != n)
		return;
	for (size_t k = 0; k < n; k++)
		if (row[k] > 0) {
			const double implied = c->model->chain.counts[k * n + i] / c->arrivals[i];

			c->differs |= !(fabs(row[k] - implied) <= MISMATCH);
			sum += implied;
		}
	c->differs |= c->arrivals[i] > 0 && sum < 1 - MISMATCH;
}

/* Under the default rule, M follows from the counts. */
static void
check_synapses(const struct model *m, const struct block *block)
{
	struct synapse_check c = {m, arrivals_of(m), false};
	struct numbers M = numbers_scan(block, 0, MOST, check_synapse_row, &c);

	numbers_expect(&M, m->n, m->n);
	if (c.differs)
		refuse(block, "does not agree with the counts");
	numbers_free(&M);
	free(c.arrivals);
}

static void
count_states(struct model *m, const struct block *block)
{
	bool owns[MAX_STATES] = {0};

	if (!m->states.owner)
		return;
	m->states.count = 0;
	for (size_t i = 0; i < m->n; i++) {
		owns[m->states.owner[i]] = true;
		m->states.count = MAX(m->states.count, m->states.owner[i] + 1);
	}
	if (memchr(owns, false, m->states.count))
		refuse(block, "leaves a state without a neuron");
}

static void
shape_baseline(struct model *m, const struct block *block)
{
	struct baseline *b = &m->baseline;

	b->seam = block[BLOCK_SEAMS].heading ? NEW(2 * m->d, double) : NULL;
	b->terms = block[BLOCK_TERMS].rows / m->d;
	b->levels = b->terms ? MAX(block[BLOCK_TRACKED].rows, 1) : 0;
	if (!b->terms)
		return;
	if (b->terms > MOST_TERMS || b->levels > MOST_LEVELS || m->d > MOST_TRACKED)
		refuse(&block[BLOCK_TERMS], "is of too large a baseline");
	b->term = NEW(m->d * b->terms * TERM_NUMBERS, double);
	b->white = NEW(m->d, double);
	b->level = NEW(b->levels * baseline_level_width(m), double);
}

static void
check_baseline(const struct model *m, const struct block *block)
{
	for (size_t i = 0; i < m->d * m->baseline.terms; i++)
		if (baseline_terms(m, 0)[i].decay > 1)
			refuse(&block[BLOCK_TERMS], "has a decay over 1");
	for (size_t i = 0; i < m->baseline.levels; i++)
		for (size_t k = m->d; k < baseline_level_width(m); k++)
			if (m->baseline.level[i * baseline_level_width(m) + k] < DBL_MIN)
				refuse(&block[BLOCK_TRACKED],
				       "has a variance or probability of 0 or less");
}

/* Which of the choices a note holds, from the given byte on. */
static size_t
choice(const struct block *note, size_t from, const char *const *choices)
{
	for (size_t i = 0; note->rows && choices[i]; i++)
		if (note->text.length == from + strlen(choices[i]) + 1 &&
		    !memcmp(note->text.bytes + from, choices[i], strlen(choices[i])))
			return i;
	refuse(note, "is of no known kind");
}

static void
read_grid(struct model *m, const struct block *note)
{
	const size_t length = note->rows ? strcspn(note->text.bytes, " \n") : 0;
	const size_t lattice = choice(note, length, lattices);
	char *shape = string_of(note->text.bytes, length);

	m->map.mapped = lattice / 2;
	m->map.grid.hex = lattice % 2;
	if (!grid_parse(&m->map.grid, shape) || (m->map.grid.hex && m->map.grid.axes != 2))
		refuse(note, "is of no known shape");
	free(shape);
}

static void
check_places(const struct model *m, const struct block *block)
{
	bool taken[MAX_STATES] = {0};

	for (size_t i = 0; i < m->n; i++) {
		if (taken[m->map.cell[i]])
			refuse(&block[BLOCK_CELLS], "has two states in one place");
		taken[m->map.cell[i]] = true;
	}
	for (size_t j = 0; m->columns.field && j < m->d; j++)
		if (m->columns.field[j] >= m->columns.fields)
			refuse(&block[BLOCK_USED], "goes beyond the fields");
}

/* Completes the model, and checks that its blocks agree with one another. */
static void
check_evidence(struct model *m, const struct block *block)
{
	const size_t width = model_width(m);

	for (size_t i = 0; m->emission.covariance && i < m->n * width; i++)
		if (m->emission.variance[i * width + i % width] < 0)
			refuse(&block[BLOCK_VARIANCE], "is negative");
	for (size_t judge = 0; m->rarity.rows > 0 && judge < model_judges(m); judge++)
		for (size_t k = 1; k < QUANTILES; k++)
			if (m->rarity.quantile[judge][k] <= m->rarity.quantile[judge][k - 1])
				refuse(&block[BLOCK_QUANTILES], "must rise");
	m->emission.symbolic = m->states.name && !m->states.owner;
	if (m->emission.symbolic && m->d != 1)
		refuse(&block[BLOCK_NAMES], "needs a model of one column");
	model_derive(m);

	for (size_t i = 0; i < m->n * m->d; i++)
		if (!isfinite(m->emission.noise[i]))
			refuse(&block[BLOCK_VARIANCE], "is out of range");
}

/* A new model with the shape of W.  No array of it is larger than the text that must fill it. */
static struct model *
shaped(const struct block *block, enum spread spread)
{
	struct numbers W = numbers_read(&block[BLOCK_W], -DBL_MAX, DBL_MAX);
	const size_t n = W.rows, d = W.columns;

	numbers_limit(&W, n);
	numbers_free(&W);
	if (block[BLOCK_M].text.length < n * n)
		refuse(&block[BLOCK_M], "is too small for W");
	if (spread == SPREAD_FULL && block[BLOCK_VARIANCE].text.length < n * d * d)
		refuse(&block[BLOCK_VARIANCE], "is too small for W");
	return model_new(n, d, spread);
}

static void
read_taps(struct model *m, const struct block *block)
{
	struct numbers held = numbers_read(&block[BLOCK_TAPS], 1, MAX_REACH);
	const size_t taps = held.rows * held.columns, width = (taps + 1) * m->d;
	size_t tap[MAX_TAPS];

	if (m->emission.spread != SPREAD_FULL || m->rule != RULE_DEFAULT ||
	    !block[BLOCK_OWNER].heading)
		refuse(&block[BLOCK_TAPS], "does not belong in it");
	if (taps > MAX_TAPS || block[BLOCK_VARIANCE].text.length < m->n * width * width)
		refuse(&block[BLOCK_TAPS], "is too long");
	for (size_t k = 0; k < taps; k++)
		if ((tap[k] = (size_t)held.x[k]) <= (k ? tap[k - 1] : 0))
			refuse(&block[BLOCK_TAPS], "must rise");
	model_set_taps(m, tap, taps);
	numbers_free(&held);
}

struct model *
model_from(struct blocks *blocks)
{
	const struct block *block = blocks->block, *parent = &block[NOTE_PARENT];

	if (blocks->version > FORMAT)
		fail("%s: this model is in format %zu, from a newer thsom; this one reads up to "
		     "format %d",
		     block->file, blocks->version, FORMAT);

	struct model *m = shaped(block, (enum spread)choice(&block[NOTE_SPREAD], 0, spreads));
	m->rule = (enum rule)choice(&block[NOTE_RULE], 0, rules);
	read_grid(m, &block[NOTE_GRID]);
	if (block[BLOCK_TAPS].heading)
		read_taps(m, block);
	if (parent->rows && !(isxdigit((unsigned char)*parent->text.bytes) &&
	                      (m->parent = strtoull(parent->text.bytes, NULL, 16))))
		refuse(parent, "is not a fingerprint");
	m->columns.field = block[BLOCK_FIELDS].heading ? NEW(m->d, size_t) : NULL;
	m->columns.period = block[BLOCK_PERIOD].heading ? NEW(m->d, double) : NULL;
	m->map.recent_count = MIN(block[BLOCK_RECENT].rows, RECENT);
	m->states.owner = block[BLOCK_OWNER].heading ? NEW(m->n, size_t) : NULL;

	shape_baseline(m, block);
	m->rarity.rows = block[BLOCK_JUDGED].heading > 0;

	const struct parts parts = parts_of(m);
	for (size_t i = 0; i < PARTS; i++)
		read_part(&parts.part[i], &block[parts.part[i].name]);
	if (m->rule == RULE_PAPER)
		read_synapses(m, &block[BLOCK_M]);
	else
		check_synapses(m, &block[BLOCK_M]);
	/* With thousands of states, these two are as large as A will be. */
	for (size_t i = 0; i < 2; i++) {
		struct text *text = &blocks->block[i ? BLOCK_M : BLOCK_COUNTS].text;

		free(text->bytes);
		*text = (struct text){0};
	}
	count_states(m, &block[BLOCK_OWNER]);
	labels_read(m, blocks);
	roles_read(&m->columns, blocks);
	check_places(m, block);
	check_baseline(m, block);
	check_evidence(m, block);
	return m;
}

struct model *
weights_from(const struct blocks *blocks)
{
	struct model *m = shaped(blocks->block, SPREAD_DIAG);

	read_part(&(struct part){BLOCK_W, m->n, m->d, -DBL_MAX, DBL_MAX, .real = m->emission.W},
	          &blocks->block[BLOCK_W]);
	read_synapses(m, &blocks->block[BLOCK_M]);
	return m;
}
