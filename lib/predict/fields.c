/* The fields of -p. */
#include "predict/private.h"

const char *const output_names[] = {"next",       "next-state", "mean",  "sd",   "state",
                                    "name",       "neuron",     "code",  "cell", "probs",
                                    "next-probs", "surprise",   "input", NULL};

enum { MOST_KEPT = 1 << 16 }; /* numbers in the lines of all the neurons */

struct printer {
	const struct model *model;
	const struct hmm *hmm;
	const struct words *words;
	struct format format;
	struct digits *digits;              /* d */
	struct labels number, vector, line; /* of each neuron */
	struct labels name, code, place;    /* of each state */

	/* From each neuron, what lies ahead. */
	double *ahead;           /* n x n */
	size_t *next;            /* the most probable neuron there */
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

unsigned
format_needs(const struct format *format)
{
	return (format_has(format, PRINT_SURPRISE) ? NEED_DENSITIES : 0u) |
	       (format_has(format, PRINT_INPUT) ? NEED_INPUT : 0u);
}

struct result
run_result(const struct run *run, size_t t)
{
	struct result result = {.posterior = run_posterior(run, t)};

	if (run->consumer.needs & NEED_INPUT)
		result.x = run->x + t * run->filter->model->d;
	if (run->consumer.needs & NEED_DENSITIES)
		result.surprise = 0 - filter_log_density(run->filter, t);
	return result;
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

void
put_spelt(struct text *text, struct field field)
{
	bool plain = field.length && !strchr("#'", *field.text);

	for (size_t i = 0; plain && i < field.length; i++)
		plain = (unsigned char)field.text[i] > ' ' && field.text[i] != '"';
	if (plain) {
		text_add(text, field.text, field.length);
	} else {
		struct text scratch = {0};

		field = field_unquoted(field, &scratch);
		quote(text, field.text, field.length, QUOTE_PLAIN);
		free(scratch.bytes);
	}
	text_char(text, ' ');
}

/* Appends the name of each column that a field prints: its own, and what the column is of. */
static void
name_field(const struct run *run, enum output field, struct text *text)
{
	const struct model *m = run->filter->model;
	const bool states = field == PRINT_PROBS || field == PRINT_NEXT_PROBS;
	const bool vector = field == PRINT_NEXT || field == PRINT_MEAN || field == PRINT_SD ||
	                    field == PRINT_CODE || field == PRINT_INPUT;
	struct model *lumped = field == PRINT_CELL && m->states.owner ? model_lump(m) : NULL;
	const size_t count = states                ? m->states.count
	                     : vector              ? m->d
	                     : field == PRINT_CELL ? (lumped ? lumped : m)->map.grid.axes
	                                           : 1;
	struct text name = {0};

	for (size_t i = 0; i < count; i++) {
		const char *of = states                      ? model_state_name(m, i)
		                 : vector && m->columns.name ? m->columns.name[i]
		                                             : NULL;

		name.length = 0;
		text_add(&name, output_names[field], strlen(output_names[field]));
		if (count > 1) {
			text_char(&name, '_');
			if (of)
				text_add(&name, of, strlen(of));
			else
				text_end(&name, number_whole(text_room(&name, NUMBER_ROOM), i + 1));
		}
		put_spelt(text, (struct field){name.bytes, name.length, 0});
	}
	model_free(lumped);
	free(name.bytes);
}

void
print_header(const struct run *run, const char *names)
{
	const struct format *format = &run->p->format;
	struct text text = {0};

	if (!format->header)
		return;
	for (size_t k = 0; k < run->batch.keeps; k++)
		put_word(&text, reader_kept_name(run->p->reader, k));
	if (names) {
		text_add(&text, names, strlen(names));
		text_char(&text, ' ');
	}
	for (size_t i = 0; i < format->count; i++)
		name_field(run, format->field[i], &text);
	text.bytes[text.length - 1] = '\n';
	output_text(&text);
	free(text.bytes);
}

static void
label_vectors(const struct printer *p, const struct model *m, struct labels *labels)
{
	for (size_t i = 0; i < m->n; i++) {
		if (m->emission.symbolic)
			put_word(&labels->text, m->states.name[i]);
		for (size_t j = 0; j < m->d && !m->emission.symbolic; j++)
			put(&labels->text, m->emission.W[i * m->d + j], p->digits[j]);
		labels_end(labels);
	}
}

static void
make_labels(struct printer *p)
{
	const bool lump = format_has(&p->format, PRINT_CODE) || format_has(&p->format, PRINT_CELL);
	struct model *lumped = lump && p->model->states.owner ? model_lump(p->model) : NULL;
	const struct model *states = lumped ? lumped : p->model;

	label_vectors(p, p->model, &p->vector);
	label_vectors(p, states, &p->code);
	for (size_t i = 0; i < p->model->n; i++) {
		put(&p->number.text, (double)i, DEFAULT_DIGITS);
		labels_end(&p->number);
	}
	for (size_t i = 0; i < states->states.count; i++) {
		const struct grid *grid = &states->map.grid;
		double place[MAX_AXES];

		if (states->states.name)
			put_word(&p->name.text, states->states.name[i]);
		else
			text_label(&p->name.text, &p->number, i);
		labels_end(&p->name);
		grid_place(grid, states->map.cell[i], place);
		for (size_t a = 0; a < grid->axes; a++)
			put(&p->place.text, place[a],
			    grid->hex ? p->format.digits : DEFAULT_DIGITS);
		labels_end(&p->place);
	}
	model_free(lumped);
}

/* The most probable neuron of the most probable state; and the least margin by which it is that. */
static size_t
choose_neuron(const struct model *m, const double *neurons, double *scratch, double *lead)
{
	const double *states = sum_by_state(m, neurons, scratch);
	const size_t state = largest(states, m->states.count);
	size_t best = m->states.owner ? SIZE_MAX : state;

	for (size_t i = 0; m->states.owner && i < m->n; i++)
		if (m->states.owner[i] == state && (best == SIZE_MAX || neurons[i] > neurons[best]))
			best = i;
	for (size_t i = 0; lead && i < m->n; i++) {
		const size_t other = model_owner(m, i);
		const double gap = i == best        ? 1
		                   : other == state ? neurons[best] - neurons[i]
		                                    : states[state] - states[other];

		*lead = i ? MIN(*lead, gap) : gap;
	}
	return best;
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
look_ahead(struct printer *p, size_t k, bool moments, double *scratch)
{
	const struct model *m = p->model;
	const double *row = p->ahead + k * m->n;
	double sum = 0;

	p->next[k] = choose_neuron(m, row, scratch, &p->lead[k]);
	for (size_t i = 0; i < m->n; i++) {
		sum += row[i];
		for (size_t j = 0; moments && row[i] > 0 && j < m->d; j++) {
			const double noise = m->emission.noise[i * m->d + j];

			mix(&p->mean[k * m->d + j], &p->variance[k * m->d + j], row[i] / sum,
			    m->emission.W[i * m->d + j], noise * noise);
		}
	}
}

static void
make_lines(struct printer *p)
{
	vec *scratch = printer_scratch(p);

	for (size_t i = 0; i < p->model->n; i++) {
		print_line(p, &(struct result){.posterior.neuron = i}, scratch, &p->line.text);
		labels_end(&p->line);
	}
	free(scratch);
}

struct printer *
printer_new(const struct filter *filter, const struct format *format, const struct words *words)
{
	const struct model *m = filter->model;
	struct printer *p = NEW(1, struct printer);
	const bool moments = format_has(format, PRINT_MEAN) || format_has(format, PRINT_SD);

	if (moments && m->emission.symbolic)
		fail("a chain of symbols has no mean or sd; try next-probs");
	*p = (struct printer){.model = m,
	                      .hmm = filter->hmm,
	                      .words = words,
	                      .format = *format,
	                      .digits = model_digits(m, format->digits)};
	make_labels(p);
	p->ahead = matrix_power(m->chain.A, m->n, format->ahead);
	p->next = NEW(m->n, size_t);
	p->lead = NEW(m->n, double);
	p->mean = NEW(m->n * m->d, double);
	p->variance = NEW(m->n * m->d, double);
	double *scratch = NEW(m->n, double);
	for (size_t k = 0; k < m->n; k++)
		look_ahead(p, k, moments, scratch);
	free(scratch);
	if (format->count && !format_needs(format) && m->n * printer_weight(p) <= MOST_KEPT)
		make_lines(p);
	return p;
}

void
printer_free(struct printer *p)
{
	labels_free(&p->number);
	labels_free(&p->vector);
	labels_free(&p->name);
	labels_free(&p->code);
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
	return vectors(2 * p->hmm->quads + 2 * p->model->d + gaps_work(p->hmm));
}

static size_t
next_neuron(const struct printer *p, const struct posterior *b, double *scratch)
{
	double top = 0;

	for (size_t a = 0; a < b->nodes; a++)
		top = b->quad[a] == b->neuron / LANES ? b->weight[a][b->neuron % LANES] : top;
	/* The other neurons together may be too unlikely to change the answer. */
	if (!b->nodes || top * p->lead[b->neuron] > b->mass - top)
		return p->next[b->neuron];
	posterior_carry(b, p->ahead, p->model->n, scratch);
	return choose_neuron(p->model, scratch, scratch + p->model->n, NULL);
}

static void
put_moments(const struct printer *p, const struct posterior *b, enum output field, double *mean,
            struct text *text)
{
	const size_t d = p->model->d;
	double *variance = mean + d, probability, sum = 0;

	memset(mean, 0, 2 * d * sizeof *mean);
	for (size_t at = 0, k; posterior_next(b, &at, &k, &probability);) {
		const double share = probability / (sum += probability);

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
fill_in(const struct printer *p, const struct posterior *b, const double *x, vec *scratch)
{
	const size_t d = p->model->d;
	double *filled = memset(scratch, 0, d * sizeof *filled), probability;
	const bool joint = p->hmm->full && !p->hmm->inputs;
	struct conditional given;

	for (size_t at = 0, k; posterior_next(b, &at, &k, &probability);) {
		if (joint)
			hmm_kernels()->condition(p->hmm, k / LANES, x, d, scratch + d, &given);
		for (size_t j = 0; j < d; j++)
			filled[j] += probability * (p->model->emission.W[k * d + j] +
			                            (joint ? given.offset[j][k % LANES] : 0));
	}
	return filled;
}

static void
put_input(const struct printer *p, const struct result *r, vec *scratch, struct text *text)
{
	const struct posterior *b = &r->posterior;
	const double *x = r->x, *filled = NULL;

	if (p->model->emission.symbolic) {
		put_word(text,
		         isnan(*x) ? p->model->states.name[b->neuron] : p->words->word[(size_t)*x]);
		return;
	}
	for (size_t j = 0; j < p->model->d; j++) {
		if (isnan(x[j])) {
			filled = filled ? filled : fill_in(p, b, x, scratch);
			put(text, filled[j], p->digits[j]);
		} else if (p->format.digits.decimals >= 0 || r->averaged) {
			put(text, x[j], p->digits[j]);
		} else {
			text_end(text, number_exact(text_room(text, NUMBER_ROOM), x[j]));
			text_char(text, ' ');
		}
	}
}

static void
put_probabilities(const struct printer *p, const struct posterior *b, const double *matrix,
                  double *scratch, struct text *text)
{
	const struct model *m = p->model;

	posterior_carry(b, matrix, m->n, scratch);
	const double *states = sum_by_state(m, scratch, scratch + m->n);
	for (size_t i = 0; i < m->states.count; i++)
		put(text, states[i], p->format.digits);
}

static void
put_field(const struct printer *p, const struct result *r, enum output field, vec *scratch,
          struct text *text)
{
	const struct posterior *b = &r->posterior;
	double *numbers = (double *)scratch;

	switch (field) {
	case PRINT_NEXT:
		text_label(text, &p->vector, next_neuron(p, b, numbers));
		break;
	case PRINT_NEXT_STATE:
		text_label(text, &p->number, model_owner(p->model, next_neuron(p, b, numbers)));
		break;
	case PRINT_MEAN:
	case PRINT_SD:
		put_moments(p, b, field, numbers, text);
		break;
	case PRINT_STATE:
		text_label(text, &p->number, posterior_state(b, p->model, numbers));
		break;
	case PRINT_NAME:
		text_label(text, &p->name, posterior_state(b, p->model, numbers));
		break;
	case PRINT_NEURON:
		text_label(text, &p->number, b->neuron);
		break;
	case PRINT_CODE:
		text_label(text, &p->code, posterior_state(b, p->model, numbers));
		break;
	case PRINT_CELL:
		text_label(text, &p->place, posterior_state(b, p->model, numbers));
		break;
	case PRINT_PROBS:
	case PRINT_NEXT_PROBS:
		put_probabilities(p, b, field == PRINT_NEXT_PROBS ? p->ahead : NULL, numbers, text);
		break;
	case PRINT_SURPRISE:
		put(text, r->surprise, p->format.digits);
		break;
	case PRINT_INPUT:
		put_input(p, r, scratch, text);
		break;
	}
}

void
print_line(const struct printer *p, const struct result *result, vec *scratch, struct text *text)
{
	for (size_t i = 0; i < p->format.count; i++)
		put_field(p, result, p->format.field[i], scratch, text);
	text->bytes[text->length - 1] = '\n';
}
