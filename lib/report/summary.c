/* The one screen that a person reads first. */
#include "report/private.h"

enum {
	SCREEN = 100,   /* characters across */
	LINES = 20,     /* states shown */
	NEXT = 3,       /* successors shown, and names in a note */
	LISTED = 8,     /* numbers in a note */
	FEW_MOVES = 30, /* from a state, which leave its probabilities rough */
};

#define DRIFT_DECAY 2e-3 /* a row: a term of the baseline that decays no faster is drift */

/* A column of the table: a heading, then a cell for each state shown. */
struct column {
	char cell[1 + LINES][PHRASE];
	size_t width;
};

static char *
put_state(char *to, const char *before, const struct model *m, size_t i)
{
	return put_word(stpcpy(to, before), model_state_name(m, i));
}

static void
put_successors(char *to, const struct model *m, size_t i, size_t most)
{
	size_t next[NEXT];
	const size_t count = successors(m, m->chain.A, i, most, next);

	strcpy(to, "-");
	for (size_t k = 0; k < count; k++) {
		const double p = m->chain.A[i * m->n + next[k]];

		to = put_state(to, k ? ", " : "", m, next[k]);
		to += sprintf(to, p < 0.01 ? " (%.2g)" : " (%.2f)", p);
	}
}

/* Sets a column's width, and returns the room that it takes. */
static size_t
fit(struct column *column, size_t shown)
{
	for (size_t line = 0; line <= shown; line++)
		column->width = MAX(column->width, width_of(column->cell[line]));
	return column->width + 2;
}

static void
print_cell(const struct column *c, size_t line)
{
	printf("%*s%s  ", (int)(c->width - width_of(c->cell[line])), "", c->cell[line]);
}

/* The features that fit are those with most contrast, and they stand in the order of the data. */
static void
print_states(const struct description *s)
{
	const struct model *m = s->report->model;
	struct column *name = NEW(SCREEN / 2, struct column), *share = name + 1, *stay = name + 2,
	              *next = name + 3, *features = name + 4;
	size_t state[LINES], count = 0;
	const size_t shown = most_visited(s->share, m->n, LINES, state);
	double place[SCREEN / 2];

	strcpy(name->cell[0], "state");
	strcpy(share->cell[0], "share");
	strcpy(stay->cell[0], "dwell");
	strcpy(next->cell[0], "moves on to");
	for (size_t line = 1; line <= shown; line++) {
		const size_t i = state[line - 1];

		put_state(name->cell[line], "", m, i);
		put_share(share->cell[line], s->share[i]);
		put_dwell(stay->cell[line], s, i);
		put_successors(next->cell[line], m, i,
		               m->states.name || s->count > 4 ? NEXT - 1 : NEXT);
	}
	size_t used = fit(name, shown) + fit(share, shown) + fit(stay, shown) + fit(next, shown);
	for (; count < s->count; count++) {
		const struct feature f = s->features[count];

		put_feature_name(features[count].cell[0], s, f);
		for (size_t line = 1; line <= shown; line++)
			put_feature(features[count].cell[line], s, f, state[line - 1]);
		if ((used += fit(features + count, shown)) > SCREEN && count)
			break;
		place[count] = (double)(f.kind * m->d + f.column);
	}
	size_t *order = ranking(place, count);
	for (size_t line = 0; line <= shown; line++) {
		print_cell(name, line);
		for (size_t k = 0; k < count; k++)
			print_cell(features + order[k], line);
		print_cell(share, line);
		print_cell(stay, line);
		puts(next->cell[line]);
	}
	if (shown < m->n)
		printf("(the %zu most visited of %zu states)\n", shown, m->n);
	if (count < s->count)
		printf("(what differs most, of %zu column%s; -p S and -p noise have the rest)\n",
		       m->d, plural((double)m->d));
	FREE(name, order);
}

static void
print_heading(const struct description *s, const struct classes *classes)
{
	const struct report *r = s->report;
	const struct model *m = r->model;
	const double rows = rows_learnt(m);
	const struct matrix bits = entropy(m);
	double lasting = 0;
	char text[PHRASE];

	printf("%zu %s%s", m->n, r->options->neurons ? "neuron" : "state", plural((double)m->n));
	if (r->whole && !r->options->neurons && r->whole->n > m->n)
		printf(" (%zu neurons)", r->whole->n);
	if (m->emission.symbolic)
		printf(" (symbols)");
	else
		printf(" in %zu column%s", m->d, plural((double)m->d));
	for (size_t a = 0; m->map.mapped && a < m->map.grid.axes; a++)
		printf(a ? "x%zu" : " on a grid of %zu", m->map.grid.size[a]);
	if (m->rule != RULE_NONE)
		printf(", learnt from %.0f row%s%s", rows, plural(rows),
		       m->rule == RULE_PAPER ? " by the paper's rule" : "");
	if (r->lag != 1)
		printf("; a step is %.0f rows", r->lag);
	for (size_t i = 0; i < m->n; i++)
		lasting += classes->each[classes->of[i]].closed ? s->share[i] : 0;
	if (bits.rows == 1 && lasting > 0.5) /* else it is of where the rows ended */
		printf("; entropy %.3g bits per step", *bits.cell);
	const char *roughly = r->timing.irregular ? " on average, so times are rough" : "";
	if (r->timing.seconds) {
		put_time(text, r, 1);
		printf("\nRows are %s apart%s.", text, roughly);
	} else if (m->columns.timing.step > 0) {
		put_word(text, m->columns.time.name ? m->columns.time.name : "the clock");
		printf("\nIn the units of %s, rows are %g apart%s.", text, r->timing.step, roughly);
	}
	puts("\n");
	free(bits.cell);
}

/* Starts a line under the table, after a gap if it is the first. */
static void
begin_note(bool *first)
{
	fputs(*first ? "\n" : "", stdout);
	*first = false;
}

/* A line for each term of each column's baseline. */
static void
print_baseline(const struct report *r, bool *first)
{
	const struct model *m = r->model;
	char column[PHRASE], time[PHRASE];

	for (size_t k = 0, said = 0; k < m->d * m->baseline.terms && said < LISTED; k++) {
		const struct term t = baseline_terms(m, 0)[k];
		const bool hum = t.frequency > 0;

		if (!(t.variance > 0))
			continue;
		put_word(column, column_name(m, k / m->baseline.terms));
		char *end = put_time(time, r, 1 / (hum ? t.frequency : -log1p(-t.decay)));
		if (r->timing.seconds ? t.frequency > r->timing.step : m->columns.timing.step == 0)
			sprintf(end, r->timing.seconds ? " (%.4g Hz)" : " rows",
			        t.frequency / r->timing.step);
		begin_note(first);
		printf("The baseline of %s holds %s %s, sd %.2g%s\n", column,
		       hum                      ? "hum with a period of"
		       : t.decay <= DRIFT_DECAY ? "drift over"
		                                : "noise with a memory of",
		       time, sqrt(t.variance), ++said < LISTED ? "." : " ...");
	}
}

/* A row that starts no move ends its sequence, or at a longer lag is near the end. */
static void
print_ends(const struct model *m, bool *first)
{
	const double sequences = round(total(m->chain.starts, m->n) / (double)m->lag);
	double *ends = NEW(m->n, double);
	char text[PHRASE];

	for (size_t i = 0; i < m->n; i++)
		ends[i] = fmax(m->chain.visits[i] - total(m->chain.counts + i * m->n, m->n), 0);
	const double unfollowed = normalise(ends, m->n);

	/* With many more such rows than sequences, gaps in the values are their main cause. */
	if (m->rule == RULE_DEFAULT && sequences > 1 && unfollowed > 0.5 &&
	    unfollowed < 1.1 * sequences * (double)m->lag) {
		begin_note(first);
		printf("The %.0f sequences end in", sequences);
		for (size_t k = 0, i; ends[i = largest(ends, m->n)] * sequences > 0.5;
		     ends[i] = 0) {
			put_share(stpcpy(put_state(text,
			                           k                ? ", "
			                           : m->states.name ? " "
			                                            : " state ",
			                           m, i),
			                 " ("),
			          ends[i]);
			printf(k < 2 * NEXT ? "%s)" : ", ...", text);
			if (k++ == 2 * NEXT)
				break;
		}
		puts(".");
	}
	free(ends);
}

enum remark { SOUND, UNUSED, NEVER_LEFT, THIN, ABSORBING, TRANSIENT, REMARKS };

static enum remark
remark_on(const struct model *m, const struct classes *classes, size_t i)
{
	const struct chain_class *class = &classes->each[classes->of[i]];

	if (m->chain.visits[i] < 0.5 || never_left(m, i))
		return m->chain.visits[i] < 0.5 ? UNUSED : NEVER_LEFT;
	if (class->closed && class->size == 1 && m->n > 1)
		return ABSORBING;
	if (m->rule != RULE_NONE && total(m->chain.counts + i * m->n, m->n) < FEW_MOVES)
		return THIN;
	return class->closed ? SOUND : TRANSIENT;
}

static void
print_remarks(const struct model *m, const struct classes *classes, bool *first)
{
	static const char *const wording[REMARKS] = {
	    [UNUSED] = "Unused, as no row fell there",
	    [NEVER_LEFT] = "Never left, so the row of A is a guess",
	    [THIN] = "Little evidence, under 30 transitions",
	    [ABSORBING] = "Absorbing, with no way out",
	    [TRANSIENT] = "Transient, so in the end left for good",
	};
	const size_t most = m->states.name ? NEXT : LISTED;

	for (enum remark remark = UNUSED; remark < REMARKS; remark++) {
		char list[LISTED * PHRASE], *end = list;
		size_t count = 0;

		for (size_t i = 0; i < m->n; i++)
			if (remark_on(m, classes, i) == remark && count++ < most)
				end = put_state(end, end > list ? ", " : "", m, i);
		if (!count)
			continue;
		if (count > most)
			sprintf(end, ", ... (%zu in all)", count);
		begin_note(first);
		printf("%s: state%s %s.\n", wording[remark], plural((double)count), list);
	}
	for (const struct chain_class *c = classes->each; c < classes->each + classes->count; c++)
		if (c->closed && (classes->closed > 1 || c->period > 1)) {
			begin_note(first);
			if (classes->closed > 1)
				printf("%zu closed classes, with no way from one to another; see "
				       "-p classes and -p absorb.\n",
				       classes->closed);
			else
				printf("Periodic: a state can return only after a multiple of %zu "
				       "steps.\n",
				       c->period);
			break;
		}
}

void
print_summary(const struct report *report)
{
	struct description s = describe(report);
	struct classes classes = classes_find(report->model->chain.A, report->model->n);
	bool first = true;

	print_heading(&s, &classes);
	print_states(&s);
	print_baseline(report, &first);
	print_ends(report->model, &first);
	print_remarks(report->model, &classes, &first);
	classes_free(&classes);
	description_free(&s);
}
