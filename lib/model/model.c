#include "model/model.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/message.h"

struct model *
model_new(size_t n, size_t d, enum spread spread)
{
	struct model *m = NEW(1, struct model);

	*m = (struct model){.spread = spread, .n = n, .d = d, .lag = 1, .columns.count = d};
	m->W = NEW(n * d, double);
	m->M = NEW(n * n, double);
	m->counts = NEW(n * n, double);
	m->visits = NEW(n, double);
	m->starts = NEW(n, double);
	m->variance = NEW(n * model_moments(m), double);
	m->absent = NEW(n * d, double);
	m->origin = NEW(d, double);
	m->scale = NEW(d, double);
	m->floor = NEW(d, double);
	m->grid = (struct grid){.axes = 1, .size = {n}};
	m->cell = NEW(n, size_t);
	m->recent = NEW(RECENT * d, double);
	m->A = NEW(n * n, double);
	m->I = NEW(n, double);
	m->noise = NEW(n * d, double);
	m->covariance = spread == SPREAD_FULL ? NEW(n * d * d, double) : NULL;
	for (size_t j = 0; j < d; j++)
		m->scale[j] = 1;
	for (size_t i = 0; i < n; i++)
		m->cell[i] = i;
	return m;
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
	double *picked = NEW(n * n, double);

	for (size_t i = 0; i < n; i++)
		for (size_t k = 0; k < n; k++)
			picked[i * n + k] =
			    from ? matrix[from[i] * size + from[k]] : matrix[i * size + k];
	return picked;
}

struct model *
model_select(const struct model *model, const size_t *from, size_t n)
{
	struct model *m = COPY(model, 1);
	const size_t vector = m->d * sizeof(double), moments = model_moments(m) * sizeof(double);

	m->n = n;
	m->columns = columns_copy(&model->columns);
	m->names = pick(model->names, sizeof(char *), from, n);
	for (size_t i = 0; m->names && i < n; i++)
		m->names[i] = string_of(m->names[i], strlen(m->names[i]));
	m->W = pick(model->W, vector, from, n);
	m->M = pick_square(model->M, model->n, from, n);
	m->counts = pick_square(model->counts, model->n, from, n);
	m->visits = pick(model->visits, sizeof(double), from, n);
	m->starts = pick(model->starts, sizeof(double), from, n);
	m->variance = pick(model->variance, moments, from, n);
	m->absent = pick(model->absent, vector, from, n);
	m->origin = COPY(model->origin, m->d);
	m->scale = COPY(model->scale, m->d);
	m->floor = COPY(model->floor, m->d);
	m->cell = pick(model->cell, sizeof(size_t), from, n);
	m->recent = COPY(model->recent, RECENT * m->d);
	m->A = pick_square(model->A, model->n, from, n);
	m->I = pick(model->I, sizeof(double), from, n);
	m->noise = pick(model->noise, vector, from, n);
	m->covariance = pick(model->covariance, moments, from, n);
	return m;
}

void
model_free(struct model *m)
{
	if (!m)
		return;
	for (size_t i = 0; m->names && i < m->n; i++)
		free(m->names[i]);
	FREE(m->W, m->M, m->counts, m->visits, m->starts, m->variance, m->absent, m->origin,
	     m->scale, m->floor, m->cell, m->recent, m->A, m->I, m->noise, m->names, m->covariance);
	columns_free(&m->columns);
	free(m);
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
			needed = fmax(needed, digits_needed(m->W[i], m->noise[i], m->floor[j]));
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
	return m->names ? m->names[i] : number;
}

size_t
model_state(const struct model *m, const char *word)
{
	for (size_t i = 0; m->names && i < m->n; i++)
		if (!strcmp(word, m->names[i]))
			return i;
	const size_t state = strtoul(word, NULL, 10);
	if (!*word || word[strspn(word, "0123456789")] || state >= m->n)
		misuse("no state \"%s\": the states are numbered 0 to %zu", word, m->n - 1);
	return state;
}

void
model_enter_symbols(const struct model *m, struct words *words)
{
	for (size_t i = 0; m->names && i < m->n; i++)
		words_add(words, m->names[i], strlen(m->names[i]));
}
