/* The fields of -p.  Each number or word is followed by a blank; the last ends the line. */
#include "predict/private.h"

const char *const output_names[] = {
    "next", "next-state", "mean",  "sd",       "next-probs", "state", "name",     "neuron",
    "code", "cell",       "probs", "surprise", "rarity",     "input", "baseline", NULL};

enum { MOST_KEPT = 1 << 16 }; /* numbers in the lines of all the neurons */

bool
format_has(const struct format *format, enum output field)
{
	for (size_t i = 0; i < format->count; i++)
		if (format->field[i] == field)
			return true;
	return false;
}

unsigned
format_needs(const struct format *format, const struct model *m)
{
	const unsigned past = m->emission.taps ? NEED_PAST : 0,
	               baseline = m->baseline.terms ? NEED_BASELINE : 0;
	const unsigned of[] = {
	    [PRINT_NEXT] = past | baseline,
	    [PRINT_NEXT_STATE] = past,
	    [PRINT_MEAN] = past | baseline,
	    [PRINT_SD] = past | baseline,
	    [PRINT_NEXT_PROBS] = past,
	    [PRINT_SURPRISE] = NEED_DENSITIES,
	    [PRINT_RARITY] = NEED_DENSITIES | NEED_RARITY,
	    [PRINT_INPUT] = NEED_INPUT | NEED_PAST | baseline,
	    [PRINT_BASELINE] = baseline,
	};
	unsigned needs = 0;

	for (size_t i = 0; i < format->count; i++)
		needs |= of[format->field[i]];
	return needs;
}

void
put_number(struct text *text, double value, struct digits digits)
{
	char *end = number_print(text_room(text, NUMBER_ROOM + 1), value, digits);

	*end++ = ' ';
	text_end(text, end);
}

static void
put_vector(const struct printer *p, const double *x, struct text *text)
{
	for (size_t j = 0; j < p->of->states->d; j++)
		put_number(text, x[j], p->digits[j]);
}

void
put_whole(struct text *text, size_t value)
{
	text_end(text, number_whole(text_room(text, NUMBER_ROOM), value));
	text_char(text, ' ');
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
name_field(const struct model *states, enum output field, struct text *text)
{
	const bool each = field == PRINT_PROBS || field == PRINT_NEXT_PROBS;
	const bool vector = field == PRINT_NEXT || field == PRINT_MEAN || field == PRINT_SD ||
	                    field == PRINT_CODE || field == PRINT_INPUT || field == PRINT_BASELINE;
	const size_t count = each                  ? states->n
	                     : vector              ? states->d
	                     : field == PRINT_CELL ? states->map.grid.axes
	                                           : 1;
	char *const *names = each ? states->states.name : vector ? states->columns.name : NULL;

	for (size_t i = 0; i < count; i++) {
		char *name;

		if ((count == 1 ? asprintf(&name, "%s", output_names[field])
		     : names    ? asprintf(&name, "%s_%s", output_names[field], names[i])
		                : asprintf(&name, "%s_%zu", output_names[field], i + !each)) < 0)
			fail("out of memory");
		put_word(text, name);
		free(name);
	}
}

void
print_header(const struct prediction *p, size_t keeps, const char *names)
{
	struct text text = {0};

	if (!p->format.header)
		return;
	for (size_t k = 0; k < keeps; k++)
		put_word(&text, reader_kept_name(p->reader, k));
	text_add(&text, names ? names : "", names ? strlen(names) : 0);
	for (size_t i = 0; i < p->format.count; i++)
		name_field(p->states, p->format.field[i], &text);
	printf("%.*s\n", (int)text.length - 1, text.bytes);
	free(text.bytes);
}

static void
label_vectors(const struct model *m, const struct digits *digits, struct labels *labels)
{
	for (size_t i = 0; i < m->n; i++) {
		if (m->emission.symbolic)
			put_word(&labels->text, m->states.name[i]);
		for (size_t j = 0; j < m->d && !m->emission.symbolic; j++)
			put_number(&labels->text, angle_shown(m, j, m->emission.W[i * m->d + j]),
			           digits[j]);
		labels_end(labels);
	}
}

struct printer
printer_new(const struct prediction *prediction, const struct filter *filter)
{
	const struct model *m = filter->model;
	const struct format *format = &prediction->format;
	const bool moments = format_has(format, PRINT_MEAN) || format_has(format, PRINT_SD);
	const bool next = format_has(format, PRINT_NEXT) || format_has(format, PRINT_NEXT_STATE);
	const bool wide = format_has(format, PRINT_PROBS) || format_has(format, PRINT_NEXT_PROBS);
	struct printer p = {prediction, outlook_new(filter, format->ahead, moments || next),
	                    model_digits(m, format->digits),
	                    .weight = 4 + format->count * MAX(m->d, wide ? m->states.count : 0)};

	if (m->emission.symbolic && (moments || format_has(format, PRINT_BASELINE)))
		fail("a chain of symbols has no mean, sd or baseline; try next-probs");
	label_vectors(m, p.digits, &p.vector);
	label_vectors(prediction->states, p.digits, &p.code);
	if (!format->count || format_needs(format, m) || m->n * p.weight > MOST_KEPT)
		return p;

	struct workspace *w = workspace_new(&p.outlook);
	for (size_t i = 0; i < m->n; i++) {
		print_line(&p, &(struct result){.posterior.neuron = i, .row = NO_ROW}, w,
		           &p.line.text);
		labels_end(&p.line);
	}
	workspace_free(w);
	return p;
}

void
printer_free(struct printer *p)
{
	labels_free(&p->vector);
	labels_free(&p->code);
	labels_free(&p->line);
	outlook_free(&p->outlook);
	free(p->digits);
}

static void
put_cell(const struct model *states, size_t state, struct digits digits, struct text *text)
{
	const struct grid *grid = &states->map.grid;
	double place[MAX_AXES];

	grid_place(grid, states->map.cell[state], place);
	for (size_t a = 0; a < grid->axes; a++)
		put_number(text, place[a], grid->hex ? digits : DEFAULT_DIGITS);
}

static void
put_input(const struct printer *p, struct result *r, struct workspace *w, struct text *text)
{
	bool imputed = false;

	if (!r->x) /* a step still to come has none */
		return;
	if (p->of->states->emission.symbolic) {
		put_word(text, isnan(*r->x) ? p->of->states->states.name[r->posterior.neuron]
		                            : p->of->words.word[(size_t)*r->x]);
		return;
	}
	for (size_t j = 0; j < p->of->states->d; j++) {
		if (isnan(r->x[j])) {
			if (!imputed)
				outlook_impute(&p->outlook, r, w);
			imputed = true;
			put_number(text, w->mean[j], p->digits[j]);
		} else if (p->of->format.digits.decimals >= 0 || r->averaged) {
			put_number(text, r->x[j], p->digits[j]);
		} else {
			text_end(text, number_exact(text_room(text, NUMBER_ROOM), r->x[j]));
			text_char(text, ' ');
		}
	}
}

static void
put_probabilities(const struct printer *p, const double *neurons, struct workspace *w,
                  struct text *text)
{
	const double *states =
	    sum_by_state(p->of->model[0], neurons, w->neurons + p->of->model[0]->n);

	for (size_t i = 0; i < p->of->states->n; i++)
		put_number(text, states[i], p->of->format.digits);
}

static void
put_field(const struct printer *p, struct result *r, enum output field, struct workspace *w,
          struct text *text)
{
	const struct model *m = p->of->model[0];
	const struct outlook *o = &p->outlook;

	switch (field) {
	case PRINT_NEXT:
		if (!m->emission.taps && !m->baseline.terms) {
			text_label(text, &p->vector, outlook_neuron(o, r, w));
		} else {
			outlook_mode(o, r, w);
			put_vector(p, w->mean, text);
		}
		break;
	case PRINT_NEXT_STATE:
		put_whole(text, model_owner(m, outlook_neuron(o, r, w)));
		break;
	case PRINT_MEAN:
		outlook_moments(o, r, w);
		put_vector(p, w->mean, text);
		break;
	case PRINT_SD:
		outlook_moments(o, r, w);
		for (size_t j = 0; j < m->d; j++)
			put_number(text, sqrt(w->variance[j]), p->of->format.digits);
		break;
	case PRINT_NEXT_PROBS:
		put_probabilities(p, outlook_probabilities(o, r, w), w, text);
		break;
	case PRINT_STATE:
	case PRINT_NAME:
		if (field == PRINT_NAME && m->states.name)
			put_word(text,
			         m->states.name[posterior_state(&r->posterior, m, w->neurons)]);
		else
			put_whole(text, posterior_state(&r->posterior, m, w->neurons));
		break;
	case PRINT_NEURON:
		put_whole(text, r->posterior.neuron);
		break;
	case PRINT_CODE:
		text_label(text, &p->code, posterior_state(&r->posterior, m, w->neurons));
		break;
	case PRINT_CELL:
		put_cell(p->of->states, posterior_state(&r->posterior, m, w->neurons),
		         p->of->format.digits, text);
		break;
	case PRINT_PROBS:
		posterior_carry(&r->posterior, NULL, m->n, w->neurons);
		put_probabilities(p, w->neurons, w, text);
		break;
	case PRINT_SURPRISE:
		put_number(text, r->surprise, p->of->format.digits);
		break;
	case PRINT_RARITY:
		put_number(text, r->rarity, p->of->format.digits);
		break;
	case PRINT_INPUT:
		put_input(p, r, w, text);
		break;
	case PRINT_BASELINE:
		outlook_baseline(o, r, 0, w);
		put_vector(p, w->baseline, text);
		break;
	}
}

void
print_line(const struct printer *p, struct result *result, struct workspace *w, struct text *text)
{
	for (size_t i = 0; i < p->of->format.count; i++)
		put_field(p, result, p->of->format.field[i], w, text);
	text->bytes[text->length - 1] = '\n';
}
