#include "predict/fields.h"

#include <math.h>
#include <string.h>

#include "base/base.h"
#include "hmm/hmm.h"
#include "text/text.h"

const char *const output_names[] = {"next", "next-state", "mean",       "sd",       "state", "code",
                                    "cell", "probs",      "next-probs", "surprise", "input", NULL};

enum { MOST_KEPT = 1 << 16 }; /* numbers in the lines of all the states */

struct printer {
	const struct model *model;
	const struct hmm *hmm;
	const struct words *words;
	struct format format;
	struct digits *digits; /* d */
	struct labels number, vector, place, line;

	/* From each state, what lies ahead. */
	double *ahead;           /* n x n */
	size_t *next;            /* the likeliest state there */
	double *lead;            /* and by how much */
	double *mean, *variance; /* n x d */
};

bool
format_has(const struct format *format, enum output field)
{
	for (size_t i = 0; i < format->count; i++)
		if (format->field[i] == field)
			return true;
	return false;
}

/* Each field, and each number in one, is followed by a blank; the last becomes the line's end. */
static void
put(struct text *text, double value, struct digits digits)
{
	char *end = number_print(text_room(text, NUMBER_ROOM + 1), value, digits);

	*end++ = ' ';
	text_end(text, end);
}

static void
put_word(struct text *text, const char *word)
{
	quote(text, word, strlen(word), QUOTE_PLAIN);
	text_char(text, ' ');
}

static void
make_labels(struct printer *p)
{
	const struct model *m = p->model;

	for (size_t i = 0; i < m->n; i++) {
		double place[MAX_AXES];

		put(&p->number.text, (double)i, DEFAULT_DIGITS);
		if (m->emission.symbolic)
			put_word(&p->vector.text, m->states.name[i]);
		for (size_t j = 0; j < m->d && !m->emission.symbolic; j++)
			put(&p->vector.text, m->emission.W[i * m->d + j], p->digits[j]);
		grid_place(&m->map.grid, m->map.cell[i], place);
		for (size_t a = 0; a < m->map.grid.axes; a++)
			put(&p->place.text, place[a],
			    m->map.grid.hex ? p->format.digits : DEFAULT_DIGITS);
		labels_end(&p->number);
		labels_end(&p->vector);
		labels_end(&p->place);
	}
}

/* Adds a component to a mixture's running mean and variance, which no offset can spoil. */
static void
mix(double *mean, double *variance, double share, double its_mean, double its_variance)
{
	const double off = its_mean - *mean;

	*mean += share * off;
	*variance =
	    (1 - share) * *variance + (1 - share) * share * off * off + share * its_variance;
}

static void
look_ahead(struct printer *p, size_t k, bool moments)
{
	const struct model *m = p->model;
	const double *row = p->ahead + k * m->n;
	double second = 0, sum = 0;

	p->next[k] = largest(row, m->n);
	for (size_t i = 0; i < m->n; i++) {
		second = i == p->next[k] ? second : MAX(second, row[i]);
		sum += row[i];
		for (size_t j = 0; moments && row[i] > 0 && j < m->d; j++) {
			const double noise = m->emission.noise[i * m->d + j];

			mix(&p->mean[k * m->d + j], &p->variance[k * m->d + j], row[i] / sum,
			    m->emission.W[i * m->d + j], noise * noise);
		}
	}
	p->lead[k] = row[p->next[k]] - second;
}

static void
make_lines(struct printer *p)
{
	vec *scratch = printer_scratch(p);

	for (size_t i = 0; i < p->model->n; i++) {
		print_line(p, &(struct belief){.state = i}, p->model->emission.W, 0, scratch,
		           &p->line.text);
		labels_end(&p->line);
	}
	free(scratch);
}

struct printer *
printer_new(const struct model *m, const struct hmm *hmm, const struct format *format,
            const struct words *words)
{
	struct printer *p = NEW(1, struct printer);
	const bool moments = format_has(format, PRINT_MEAN) || format_has(format, PRINT_SD);

	if (moments && m->emission.symbolic)
		fail("a chain of symbols has no mean or sd; try next-probs");
	*p = (struct printer){.model = m,
	                      .hmm = hmm,
	                      .words = words,
	                      .format = *format,
	                      .digits = model_digits(m, format->digits)};
	make_labels(p);
	p->ahead = matrix_power(m->chain.A, m->n, format->ahead);
	p->next = NEW(m->n, size_t);
	p->lead = NEW(m->n, double);
	p->mean = NEW(m->n * m->d, double);
	p->variance = NEW(m->n * m->d, double);
	for (size_t k = 0; k < m->n; k++)
		look_ahead(p, k, moments);
	if (!format_has(format, PRINT_SURPRISE) && !format_has(format, PRINT_INPUT) &&
	    m->n * printer_weight(p) <= MOST_KEPT)
		make_lines(p);
	return p;
}

void
printer_free(struct printer *p)
{
	labels_free(&p->number);
	labels_free(&p->vector);
	labels_free(&p->place);
	labels_free(&p->line);
	FREE(p->digits, p->ahead, p->next, p->lead, p->mean, p->variance, p);
}

size_t
printer_weight(const struct printer *p)
{
	const bool wide =
	    format_has(&p->format, PRINT_PROBS) || format_has(&p->format, PRINT_NEXT_PROBS);

	return 4 + p->format.count * MAX(p->model->d, wide ? p->model->n : 0);
}

const struct labels *
printer_lines(const struct printer *p)
{
	return p->line.count ? &p->line : NULL;
}

vec *
printer_scratch(const struct printer *p)
{
	return vectors(p->hmm->quads + 2 * p->model->d + gaps_work(p->hmm));
}

static size_t
next_state(const struct printer *p, const struct belief *b, double *scratch)
{
	double top = 0;

	for (size_t a = 0; a < b->nodes; a++)
		top = b->quad[a] == b->state / LANES ? b->weight[a][b->state % LANES] : top;
	/* The other states together may be too unlikely to change the answer. */
	if (!b->nodes || top * p->lead[b->state] > b->mass - top)
		return p->next[b->state];
	belief_carry(b, p->ahead, p->model->n, scratch);
	return largest(scratch, p->model->n);
}

static void
put_moments(const struct printer *p, const struct belief *b, enum output field, double *mean,
            struct text *text)
{
	const size_t d = p->model->d;
	double *variance = mean + d, chance, sum = 0;

	memset(mean, 0, 2 * d * sizeof *mean);
	for (size_t at = 0, k; belief_next(b, &at, &k, &chance);) {
		const double share = chance / (sum += chance);

		for (size_t j = 0; j < d; j++)
			mix(&mean[j], &variance[j], share, p->mean[k * d + j],
			    p->variance[k * d + j]);
	}
	for (size_t j = 0; j < d; j++)
		put(text, field == PRINT_MEAN ? mean[j] : sqrt(variance[j]),
		    field == PRINT_MEAN ? p->digits[j] : p->format.digits);
}

/* The expected values of those that are missing from x. */
static const double *
fill_in(const struct printer *p, const struct belief *b, const double *x, vec *scratch)
{
	const size_t d = p->model->d;
	double *filled = memset(scratch, 0, d * sizeof *filled), chance;
	vec *off = memset(scratch + d, 0, d * sizeof *off);

	for (size_t at = 0, k; belief_next(b, &at, &k, &chance);) {
		if (p->hmm->full)
			impute(p->hmm, k, x, 0, off, NULL, off + d);
		for (size_t j = 0; j < d; j++)
			filled[j] += chance * (p->model->emission.W[k * d + j] + off[j][k % LANES]);
	}
	return filled;
}

static void
put_input(const struct printer *p, const struct belief *b, const double *x, vec *scratch,
          struct text *text)
{
	const double *filled = NULL;

	if (p->model->emission.symbolic) {
		put_word(text,
		         isnan(*x) ? p->model->states.name[b->state] : p->words->word[(size_t)*x]);
		return;
	}
	for (size_t j = 0; j < p->model->d; j++) {
		if (isnan(x[j])) {
			filled = filled ? filled : fill_in(p, b, x, scratch);
			put(text, filled[j], p->digits[j]);
		} else if (p->format.digits.decimals >= 0) {
			put(text, x[j], p->format.digits);
		} else {
			text_end(text, number_exact(text_room(text, NUMBER_ROOM), x[j]));
			text_char(text, ' ');
		}
	}
}

void
print_line(const struct printer *p, const struct belief *b, const double *x, double surprise,
           vec *scratch, struct text *text)
{
	double *numbers = (double *)scratch;

	for (const enum output *field = p->format.field; field < p->format.field + p->format.count;
	     field++)
		switch (*field) {
		case PRINT_NEXT:
		case PRINT_NEXT_STATE:
			text_label(text, *field == PRINT_NEXT ? &p->vector : &p->number,
			           next_state(p, b, numbers));
			break;
		case PRINT_MEAN:
		case PRINT_SD:
			put_moments(p, b, *field, numbers, text);
			break;
		case PRINT_STATE:
			text_label(text, &p->number, b->state);
			break;
		case PRINT_CODE:
			text_label(text, &p->vector, b->state);
			break;
		case PRINT_CELL:
			text_label(text, &p->place, b->state);
			break;
		case PRINT_PROBS:
		case PRINT_NEXT_PROBS:
			belief_carry(b, *field == PRINT_NEXT_PROBS ? p->ahead : NULL, p->model->n,
			             numbers);
			for (size_t i = 0; i < p->model->n; i++)
				put(text, numbers[i], p->format.digits);
			break;
		case PRINT_SURPRISE:
			put(text, surprise, p->format.digits);
			break;
		case PRINT_INPUT:
			put_input(p, b, x, scratch, text);
			break;
		}
	text->length--;
	text_char(text, '\n');
}
