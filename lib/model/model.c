/* Making, copying and freeing a model, and the names of its states. */

#include "model/private.h"

/* One of a model's arrays of doubles. */
struct array {
	double **values;
	enum { PER_MODEL, PER_NEURON, PER_PAIR } kind;
	size_t width; /* 0 if the model has none */
	bool summed;  /* a sufficient statistic that starts at 0 */
};

enum { ARRAYS = 21 };

struct arrays {
	struct array array[ARRAYS];
};

/* The one list of them, for allocation, selection and freeing. */
static struct arrays
arrays_of(struct model *m)
{
	const size_t d = m->d, moments = model_moments(m);

	return (struct arrays){{
	    {&m->scaling.origin, PER_MODEL, d, false},
	    {&m->scaling.scale, PER_MODEL, d, false},
	    {&m->scaling.floor, PER_MODEL, d, false},
	    {&m->emission.W, PER_NEURON, d, false},
	    {&m->emission.past, PER_NEURON, model_inputs(m), false},
	    {&m->emission.variance, PER_NEURON, moments, true},
	    {&m->emission.absent, PER_NEURON, d, true},
	    {&m->emission.noise, PER_NEURON, d, false},
	    {&m->emission.covariance, PER_NEURON, m->emission.spread == SPREAD_FULL ? d * d : 0,
	     false},
	    {&m->chain.counts, PER_PAIR, 1, true},
	    {&m->chain.visits, PER_NEURON, 1, true},
	    {&m->chain.starts, PER_NEURON, 1, true},
	    {&m->chain.A, PER_PAIR, 1, false},
	    {&m->chain.I, PER_NEURON, 1, false},
	    {&m->map.M, PER_PAIR, 0, false}, /* the paper's rule makes its own */
	    {&m->rarity.extremes, PER_MODEL, d * EXTREMES_NUMBERS, false},
	    {&m->map.recent, PER_MODEL, RECENT * d, false},
	    {&m->baseline.term, PER_MODEL, d * m->baseline.terms * TERM_NUMBERS, false},
	    {&m->baseline.white, PER_MODEL, m->baseline.terms ? d : 0, false},
	    {&m->baseline.level, PER_MODEL, m->baseline.levels * baseline_level_width(m), false},
	    {&m->baseline.seam, PER_MODEL, m->baseline.seam ? 2 * d : 0, false},
	}};
}

static size_t
length_of(struct array array, size_t n)
{
	return array.kind == PER_PAIR     ? n * n
	       : array.kind == PER_NEURON ? n * array.width
	                                  : array.width;
}

struct model *
model_new(size_t n, size_t d, enum spread spread)
{
	struct model *m = NEW(1, struct model);

	*m = (struct model){.n = n,
	                    .d = d,
	                    .lag = 1,
	                    .columns.count = d,
	                    .states.count = n,
	                    .emission.spread = spread};
	const struct arrays all = arrays_of(m);
	for (const struct array *a = all.array; a < all.array + ARRAYS; a++)
		*a->values = a->width ? NEW(length_of(*a, n), double) : NULL;
	m->map.grid = (struct grid){.axes = 1, .size = {n}};
	m->map.cell = NEW(n, size_t);
	for (size_t j = 0; j < d; j++)
		m->scaling.scale[j] = 1;
	for (size_t i = 0; i < n; i++)
		m->map.cell[i] = i;
	return m;
}

void
model_set_taps(struct model *m, const size_t *tap, size_t taps)
{
	struct emission *e = &m->emission;

	FREE(e->past, e->variance, e->covariance);
	for (e->taps = 0; e->taps < taps; e->taps++)
		e->tap[e->taps] = tap[e->taps];
	e->spread = taps ? SPREAD_FULL : e->spread;
	e->past = taps ? NEW(m->n * model_inputs(m), double) : NULL;
	e->variance = NEW(m->n * model_moments(m), double);
	e->covariance = e->spread == SPREAD_FULL ? NEW(m->n * m->d * m->d, double) : NULL;
}

void
model_clear(struct model *m)
{
	const struct arrays all = arrays_of(m);

	for (const struct array *a = all.array; a < all.array + ARRAYS; a++)
		if (a->summed && *a->values)
			memset(*a->values, 0, length_of(*a, m->n) * sizeof(double));
}

/* A new matrix of the chosen rows. */
static void *
pick(const void *matrix, size_t row_size, const size_t *from, size_t n)
{
	char *picked = matrix ? allocate(n, row_size) : NULL;

	for (size_t i = 0; picked && i < n; i++)
		memcpy(picked + i * row_size,
		       (const char *)matrix + (from ? from[i] : i) * row_size, row_size);
	return picked;
}

/* And of the same columns. */
static double *
pick_square(const double *matrix, size_t size, const size_t *from, size_t n)
{
	double *picked = matrix ? NEW(n * n, double) : NULL;

	for (size_t i = 0; picked && i < n; i++)
		for (size_t k = 0; k < n; k++)
			picked[i * n + k] =
			    from ? matrix[from[i] * size + from[k]] : matrix[i * size + k];
	return picked;
}

char **
names_copy(char *const *names, const size_t *from, size_t count)
{
	char **copy = pick(names, sizeof *names, from, count);

	for (size_t i = 0; copy && i < count; i++)
		copy[i] = string_of(copy[i], SIZE_MAX);
	return copy;
}

static void
states_free(struct states *states)
{
	for (size_t i = 0; states->name && i < states->count; i++)
		free(states->name[i]);
	FREE(states->name, states->owner);
}

struct model *
model_select(const struct model *model, const size_t *from, size_t n)
{
	struct model *m = COPY(model, 1);
	const struct states old = model->states;
	const struct arrays all = arrays_of(m);

	m->n = n;
	for (const struct array *a = all.array; a < all.array + ARRAYS; a++)
		*a->values = a->kind == PER_MODEL ? COPY(*a->values, a->width)
		             : a->kind == PER_PAIR
		                 ? pick_square(*a->values, model->n, from, n)
		                 : pick(*a->values, a->width * sizeof(double), from, n);
	m->columns = columns_copy(&model->columns);
	m->map.cell = pick(model->map.cell, sizeof(size_t), from, n);
	m->states.count = old.owner ? old.count : n;
	m->states.owner = pick(old.owner, sizeof(size_t), from, n);
	m->states.name = names_copy(old.name, old.owner ? NULL : from, m->states.count);
	return m;
}

struct model *
model_neurons(const struct model *model)
{
	struct model *m = model_select(model, NULL, model->n);

	if (m->states.owner) {
		states_free(&m->states);
		m->states = (struct states){.count = m->n};
	}
	for (size_t i = 0; i < m->n * m->d; i++)
		m->emission.W[i] = angle_shown(m, i % m->d, m->emission.W[i]);
	return m;
}

void
model_take_baseline(struct model *m, struct model *from)
{
	const struct baseline old = m->baseline;

	m->baseline = from->baseline;
	from->baseline = old;
}

void
model_free(struct model *m)
{
	if (!m)
		return;
	const struct arrays all = arrays_of(m);
	for (const struct array *a = all.array; a < all.array + ARRAYS; a++)
		free(*a->values);
	states_free(&m->states);
	columns_free(&m->columns);
	FREE(m->map.cell, m);
}

double
angle_from(const struct model *m, size_t j, double start, double value)
{
	const double period = columns_period(&m->columns, j);

	return period > 0 ? value - period * floor((value - start) / period) : value;
}

double
angle_shown(const struct model *m, size_t j, double value)
{
	return m->baseline.seam ? angle_from(m, j, m->baseline.seam[m->d + j], value) : value;
}

/* The significant digits that resolve a value: to three of its deviation, or of the floor. */
static double
digits_needed(double value, double noise, double floor)
{
	return ceil(log10(fabs(value) / (noise > 0 ? noise : floor))) + 3;
}

struct digits *
model_digits(const struct model *m, struct digits digits)
{
	struct digits *each = NEW(m->d, struct digits);

	for (size_t j = 0; j < m->d; j++) {
		double needed = digits.significant;

		for (size_t i = j; i < m->n * m->d; i += m->d)
			needed = fmax(needed, digits_needed(m->emission.W[i], m->emission.noise[i],
			                                    m->scaling.floor[j]));
		each[j] = digits;
		each[j].significant = (int)fmin(needed, 17);
	}
	return each;
}

const char *
model_state_name(const struct model *m, size_t i)
{
	static char number[NUMBER_ROOM];

	*number_whole(number, i) = 0;
	return m->states.name ? m->states.name[i] : number;
}

size_t
model_state(const struct model *m, const char *word)
{
	for (size_t i = 0; m->states.name && i < m->states.count; i++)
		if (!strcmp(word, m->states.name[i]))
			return i;
	const size_t state = strtoul(word, NULL, 10);
	if (!*word || word[strspn(word, "0123456789")] || state >= m->states.count)
		misuse("no state \"%s\": the states are numbered 0 to %zu", word,
		       m->states.count - 1);
	return state;
}

void
model_enter_symbols(const struct model *m, struct words *words)
{
	for (size_t i = 0; m->emission.symbolic && i < m->n; i++)
		words_add(words, m->states.name[i], strlen(m->states.name[i]));
}
