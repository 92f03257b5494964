/* The one screen that a person reads first. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/classes.h"
#include "analysis/dynamics.h"
#include "base/base.h"
#include "report/report.h"

enum {
	SCREEN = 100, /* characters across */
	LINES = 20,   /* states shown */
	WORD = 18,    /* characters of a name */
	NEXT = 3,     /* successors shown */
	LISTED = 8,   /* states named in a warning */
	CELL = 512,   /* bytes: room for a number, or for NEXT names with their chances */
	FEW_MOVES = 30,
};

/* A column of the table: a heading, then a cell for each state shown. */
struct column {
	char cell[1 + LINES][CELL];
	size_t width;
};

struct summary {
	const struct report *report;
	const struct model *model;
	size_t shown, state[LINES];
	double *share;
	struct classes classes;
};

/* In characters, taking the text as UTF-8. */
static size_t
width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

/* Writes a name cut to fit, with nothing in it that would steer a terminal.  Returns the end. */
static char *
put_word(char *to, const char *word)
{
	const size_t most = width_of(word) > WORD ? WORD - 1 : WORD;

	for (size_t width = 0, bytes = 0; *word && bytes++ < 4 * WORD; word++) {
		if ((*word & 0xc0) != 0x80 && width++ == most)
			break;
		*to++ = (char)(iscntrl((unsigned char)*word) ? '?' : *word);
	}
	return stpcpy(to, *word ? "~" : "");
}

static char *
put_state(char *to, const struct model *m, size_t i)
{
	return put_word(to, model_state_name(m, i));
}

static void
put_successors(char *to, const struct model *m, size_t i)
{
	const double *row = m->chain.A + i * m->n;
	size_t next[NEXT];
	const size_t count = successors(row, m->n, i, m->emission.symbolic ? NEXT - 1 : NEXT, next);

	strcpy(to, "-");
	for (size_t k = 0; k < count; k++) {
		to = put_state(stpcpy(to, k ? ", " : ""), m, next[k]);
		to += sprintf(to, row[next[k]] < 0.01 ? " (%.2g)" : " (%.2f)", row[next[k]]);
	}
}

/* Sets a column's width, and returns the room that it takes. */
static size_t
measure(struct column *column, size_t shown)
{
	for (size_t line = 0; line <= shown; line++)
		column->width = MAX(column->width, width_of(column->cell[line]));
	return column->width + 2;
}

/* Column j of the vectors, with the decimals that show the narrowest state's place. */
static void
fill_vectors(const struct summary *s, size_t j, struct column *column)
{
	const struct model *m = s->model;
	struct digits digits = s->report->digits;
	double fine = m->scaling.scale[j] / 10, far = 0;

	for (size_t line = 0; line < s->shown; line++) {
		const size_t at = s->state[line] * m->d + j;

		fine = m->emission.noise[at] > 0 ? fmin(fine, m->emission.noise[at]) : fine;
		far = fmax(far, fabs(m->emission.W[at]));
	}
	digits.significant = (int)fmin(fmax(ceil(log10(far / fine)) + 1, 3), 17);
	if (digits.decimals < 0 && far > 1e-3 && far < 1e12 && fine > 1e-8)
		digits.decimals = (int)fmax(1 - floor(log10(fine)), 0);
	if (m->columns.name)
		put_word(column->cell[0], m->columns.name[j]);
	else
		sprintf(column->cell[0], "col%zu", column_number(m, j));
	for (size_t line = 0; line < s->shown; line++) {
		const double x = m->emission.W[s->state[line] * m->d + j];
		const bool zero = digits.decimals >= 0 && fabs(x) < pow(10, -digits.decimals) / 2;

		*number_print(column->cell[1 + line], zero ? 0 : x, digits) = 0; /* not -0.00 */
	}
}

static void
print_states(const struct summary *s)
{
	const struct model *m = s->model;
	const size_t d = m->emission.symbolic && m->d == 1 ? 0 : m->d;
	struct column *columns = NEW(SCREEN / 2, struct column), *vectors = columns + 4;
	struct column *name = columns, *share = name + 1, *stay = name + 2, *next = name + 3;
	const struct matrix dwells = dwell(m);
	size_t used = 0, fit = 0;

	strcpy(name->cell[0], "state");
	strcpy(share->cell[0], "share");
	strcpy(stay->cell[0], "dwell");
	strcpy(next->cell[0], "moves on to");
	for (size_t line = 1; line <= s->shown; line++) {
		const size_t i = s->state[line - 1];
		const double rows = dwells.cell[i] * s->report->lag, percent = 100 * s->share[i];

		put_state(name->cell[line], m, i);
		sprintf(share->cell[line], percent > 0 && percent < 0.1 ? "%.1g%%" : "%.1f%%",
		        percent);
		sprintf(stay->cell[line], rows < 100 ? "%.2f" : rows < 1e7 ? "%.0f" : "%.2g", rows);
		put_successors(next->cell[line], m, i);
	}
	for (struct column *c = columns; c < vectors; c++)
		used += measure(c, s->shown);
	for (; fit < d; fit++) {
		fill_vectors(s, fit, vectors + fit);
		if ((used += measure(vectors + fit, s->shown)) > SCREEN && fit)
			break;
	}
	for (size_t line = 0; line <= s->shown; line++) {
		for (size_t k = 0; k < fit + 3; k++) {
			const struct column *c = !k         ? name
			                         : k <= fit ? vectors + k - 1
			                                    : columns + k - fit;

			printf("%*s%s  ", (int)(c->width - width_of(c->cell[line])), "",
			       c->cell[line]);
		}
		puts(next->cell[line]);
	}
	if (s->shown < m->n)
		printf("(the %zu most visited of %zu states)\n", s->shown, m->n);
	if (fit < d)
		printf("(the first %zu of %zu columns; -p S has them all)\n", fit, d);
	FREE(dwells.cell, columns);
}

/* The share of time spent in closed classes. */
static double
lasting_share(const struct summary *s)
{
	double share = 0;

	for (size_t i = 0; i < s->model->n; i++)
		share += s->classes.each[s->classes.of[i]].closed ? s->share[i] : 0;
	return share;
}

static void
print_heading(const struct summary *s)
{
	const struct model *m = s->model;
	const double rows = rows_learnt(m);
	const struct matrix bits = entropy(m);

	printf("%zu state%s", m->n, plural((double)m->n));
	if (m->emission.symbolic && m->d == 1)
		printf(" (symbols)");
	else
		printf(" in %zu column%s", m->d, plural((double)m->d));
	for (size_t a = 0; m->map.mapped && a < m->map.grid.axes; a++)
		printf(a ? "x%zu" : " on a grid of %zu", m->map.grid.size[a]);
	if (m->rule != RULE_NONE)
		printf(", learnt from %.0f row%s%s", rows, plural(rows),
		       m->rule == RULE_PAPER ? " by the paper's rule" : "");
	if (s->report->lag != 1)
		printf("; a step is %.0f rows", s->report->lag);
	if (bits.rows == 1 && lasting_share(s) > 0.5) /* else it is of where the rows ended */
		printf("; entropy %.3g bits per step", *bits.cell);
	puts("\n");
	free(bits.cell);
}

enum doubt { SOUND, UNUSED, NEVER_LEFT, THIN, ABSORBING, TRANSIENT, DOUBTS };

static enum doubt
doubt_about(const struct model *m, const struct classes *classes, size_t i)
{
	const struct chain_class *class = &classes->each[classes->of[i]];
	const double moves = total(m->chain.counts + i * m->n, m->n);

	if (m->rule != RULE_NONE && (m->chain.visits[i] < 0.5 || moves < FEW_MOVES))
		return m->chain.visits[i] < 0.5 ? UNUSED : moves < 1e-3 ? NEVER_LEFT : THIN;
	return !class->closed ? TRANSIENT : class->size == 1 && m->n > 1 ? ABSORBING : SOUND;
}

static void
print_doubts(const struct model *m, struct classes classes)
{
	static const char *const wording[DOUBTS] = {
	    [UNUSED] = "Unused, as no row fell there",
	    [NEVER_LEFT] = "Never left, so the row of A is a guess",
	    [THIN] = "Little evidence, under 30 transitions",
	    [ABSORBING] = "Absorbing, with no way out",
	    [TRANSIENT] = "Transient, so in the end left for good",
	};
	const char *gap = "\n";

	for (enum doubt doubt = UNUSED; doubt < DOUBTS; doubt++) {
		char list[LISTED * CELL], *end = list;
		size_t count = 0;

		for (size_t i = 0; i < m->n; i++)
			if (doubt_about(m, &classes, i) == doubt &&
			    count++ < (m->emission.symbolic ? NEXT : LISTED))
				end = put_state(stpcpy(end, end > list ? ", " : ""), m, i);
		if (count > (m->emission.symbolic ? NEXT : LISTED))
			sprintf(end, ", ... (%zu in all)", count);
		if (count)
			printf("%s%s: state%s %s.\n", gap, wording[doubt], plural((double)count),
			       list);
		gap = count ? "" : gap;
	}
	if (classes.closed > 1)
		printf("%s%zu closed classes, with no way from one to another; see -p classes.\n",
		       gap, classes.closed);
	for (size_t c = 0; classes.closed == 1 && c < classes.count; c++)
		if (classes.each[c].closed && classes.each[c].period > 1)
			printf(
			    "%sPeriodic: a state can return only after a multiple of %zu steps.\n",
			    gap, classes.each[c].period);
}

void
print_summary(const struct report *report)
{
	struct summary s = {
	    .report = report, .model = report->model, .share = occupancy(report->model)};

	s.classes = classes_find(s.model->chain.A, s.model->n);
	s.shown = most_visited(s.share, s.model->n, LINES, s.state);
	print_heading(&s);
	print_states(&s);
	print_doubts(s.model, s.classes);
	classes_free(&s.classes);
	free(s.share);
}
