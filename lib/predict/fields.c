/* The fields of -p.  Each, and each number in one, is followed by a blank; the last ends the line.
 */
#include "predict/private.h"

const char *const output_names[] = {
    "next", "next-state", "mean",  "sd",       "next-probs", "state", "name",     "neuron",
    "code", "cell",       "probs", "surprise", "rarity",     "input", "baseline", NULL};

enum { MOST_KEPT = 1 << 16 }; /* numbers in the lines of all the neurons */

struct printer {
	const struct model *model;
	const struct words *words;
	struct format format;
	struct outlook outlook;
	bool fixed;                         /* a neuron's vector depends on no earlier row */
	struct digits *digits;              /* d */
	struct labels number, vector, line; /* of each neuron */
	struct labels name, code, place;    /* of each state */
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

static void
put(struct text *text, double value, struct digits digits)
{
	char *end = number_print(text_room(text, NUMBER_ROOM + 1), value, digits);

	*end++ = ' ';
	text_end(text, end);
}

static void
put_vector(const struct printer *p, const double *x, struct text *text)
{
	for (size_t j = 0; j < p->model->d; j++)
		put(text, x[j], p->digits[j]);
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
name_field(const struct run *run, enum output field, struct text *text)
{
	const struct model *m = run->filter->model;
	const bool states = field == PRINT_PROBS || field == PRINT_NEXT_PROBS;
	const bool vector = field == PRINT_NEXT || field == PRINT_MEAN || field == PRINT_SD ||
	                    field == PRINT_CODE || field == PRINT_INPUT || field == PRINT_BASELINE;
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
	text.length--;
	text_char(&text, '\n');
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
			put(&labels->text, angle_shown(m, j, m->emission.W[i * m->d + j]),
			    p->digits[j]);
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
		put_whole(&p->number.text, i);
		labels_end(&p->number);
	}
	for (size_t i = 0; i < states->states.count; i++) {
		const struct grid *grid = &states->map.grid;
		double place[MAX_AXES];

		if (states->states.name)
			put_word(&p->name.text, states->states.name[i]);
		else
			put_whole(&p->name.text, i);
		labels_end(&p->name);
		grid_place(grid, states->map.cell[i], place);
		for (size_t a = 0; a < grid->axes; a++)
			put(&p->place.text, place[a],
			    grid->hex ? p->format.digits : DEFAULT_DIGITS);
		labels_end(&p->place);
	}
	model_free(lumped);
}

static void
make_lines(struct printer *p)
{
	struct workspace *w = printer_workspace(p);

	for (size_t i = 0; i < p->model->n; i++) {
		print_line(p, &(struct result){.posterior.neuron = i, .row = NO_ROW}, w,
		           &p->line.text);
		labels_end(&p->line);
	}
	workspace_free(w);
}

struct printer *
printer_new(const struct filter *filter, const struct format *format, const struct words *words)
{
	const struct model *m = filter->model;
	const bool moments = format_has(format, PRINT_MEAN) || format_has(format, PRINT_SD);
	struct printer *p = NEW(1, struct printer);

	if (m->emission.symbolic && (moments || format_has(format, PRINT_BASELINE)))
		fail("a chain of symbols has no mean, sd or baseline; try next-probs");
	*p = (struct printer){.model = m,
	                      .words = words,
	                      .format = *format,
	                      .outlook = outlook_new(filter, format->ahead,
	                                             moments || format_has(format, PRINT_NEXT) ||
	                                                 format_has(format, PRINT_NEXT_STATE)),
	                      .fixed = !m->emission.taps && !m->baseline.terms,
	                      .digits = model_digits(m, format->digits)};
	make_labels(p);
	if (format->count && !format_needs(format, m) && m->n * printer_weight(p) <= MOST_KEPT)
		make_lines(p);
	return p;
}

void
printer_free(struct printer *p)
{
	struct labels *all[] = {&p->number, &p->vector, &p->line, &p->name, &p->code, &p->place};

	for (size_t i = 0; i < COUNT(all); i++)
		labels_free(all[i]);
	outlook_free(&p->outlook);
	FREE(p->digits, p);
}

size_t
printer_weight(const struct printer *p)
{
	const bool wide =
	    format_has(&p->format, PRINT_PROBS) || format_has(&p->format, PRINT_NEXT_PROBS);

	return 4 + p->format.count * MAX(p->model->d, wide ? p->model->states.count : 0);
}

const struct labels *
printer_lines(const struct printer *p)
{
	return p->line.count ? &p->line : NULL;
}

struct workspace *
printer_workspace(const struct printer *p)
{
	return workspace_new(&p->outlook);
}

static void
put_input(const struct printer *p, struct result *r, struct workspace *w, struct text *text)
{
	bool imputed = false;

	if (!r->x) /* a step still to come has none */
		return;
	if (p->model->emission.symbolic) {
		put_word(text, isnan(*r->x) ? p->model->states.name[r->posterior.neuron]
		                            : p->words->word[(size_t)*r->x]);
		return;
	}
	for (size_t j = 0; j < p->model->d; j++) {
		if (isnan(r->x[j])) {
			if (!imputed)
				outlook_impute(&p->outlook, r, w);
			imputed = true;
			put(text, w->mean[j], p->digits[j]);
		} else if (p->format.digits.decimals >= 0 || r->averaged) {
			put(text, r->x[j], p->digits[j]);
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
	const double *states = sum_by_state(p->model, neurons, w->neurons + p->model->n);

	for (size_t i = 0; i < p->model->states.count; i++)
		put(text, states[i], p->format.digits);
}

static void
put_field(const struct printer *p, struct result *r, enum output field, struct workspace *w,
          struct text *text)
{
	const struct model *m = p->model;
	const struct outlook *o = &p->outlook;

	switch (field) {
	case PRINT_NEXT:
		if (p->fixed) {
			text_label(text, &p->vector, outlook_neuron(o, r, w));
		} else {
			outlook_mode(o, r, w);
			put_vector(p, w->mean, text);
		}
		break;
	case PRINT_NEXT_STATE:
		text_label(text, &p->number, model_owner(m, outlook_neuron(o, r, w)));
		break;
	case PRINT_MEAN:
		outlook_moments(o, r, w);
		put_vector(p, w->mean, text);
		break;
	case PRINT_SD:
		outlook_moments(o, r, w);
		for (size_t j = 0; j < m->d; j++)
			put(text, sqrt(w->variance[j]), p->format.digits);
		break;
	case PRINT_NEXT_PROBS:
		put_probabilities(p, outlook_probabilities(o, r, w), w, text);
		break;
	case PRINT_STATE:
		text_label(text, &p->number, posterior_state(&r->posterior, m, w->neurons));
		break;
	case PRINT_NAME:
		text_label(text, &p->name, posterior_state(&r->posterior, m, w->neurons));
		break;
	case PRINT_NEURON:
		text_label(text, &p->number, r->posterior.neuron);
		break;
	case PRINT_CODE:
		text_label(text, &p->code, posterior_state(&r->posterior, m, w->neurons));
		break;
	case PRINT_CELL:
		text_label(text, &p->place, posterior_state(&r->posterior, m, w->neurons));
		break;
	case PRINT_PROBS:
		posterior_carry(&r->posterior, NULL, m->n, w->neurons);
		put_probabilities(p, w->neurons, w, text);
		break;
	case PRINT_SURPRISE:
		put(text, r->surprise, p->format.digits);
		break;
	case PRINT_RARITY:
		put(text, r->rarity, p->format.digits);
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
	for (size_t i = 0; i < p->format.count; i++)
		put_field(p, result, p->format.field[i], w, text);
	text->bytes[text->length - 1] = '\n';
}
