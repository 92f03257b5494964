/* Normalising, embedding and comparing tables. */
#include <float.h>

#include "table/table.h"

struct rescaling {
	struct table *table;
	enum scaling scaling;
	bool by_rows;
	struct digits digits;
	size_t lines, length, step; /* rows or columns; the cells in each; how many make a task */
	struct table *owner;        /* of each task's longer numbers */
};

/* Long doubles, since squares and sums of doubles may overflow. */
static void
rescale(double *values, size_t count, enum scaling scaling)
{
	long double sum = 0, squares = 0, low = INFINITY, high = -INFINITY, present = 0;

	for (size_t i = 0; i < count; i++)
		if (!isnan(values[i])) {
			sum += values[i];
			low = MIN(low, values[i]);
			high = MAX(high, values[i]);
			present++;
		}
	const long double origin = scaling == SCALE_SUM                    ? 0
	                           : scaling == SCALE_RANGE || low == high ? low
	                                                                   : sum / present;
	for (size_t i = 0; scaling == SCALE_Z && i < count; i++)
		squares += isnan(values[i]) ? 0 : (values[i] - origin) * (values[i] - origin);
	const long double unit = scaling == SCALE_SUM     ? sum
	                         : scaling == SCALE_RANGE ? high - low
	                                                  : sqrtl(squares / present);
	for (size_t i = 0; i < count; i++)
		if (!isnan(values[i]))
			values[i] = (double)((values[i] - origin) / (unit == 0 ? 1 : unit)) + 0.0;
}

static struct cell *
cell_along(const struct rescaling *job, size_t line, size_t i)
{
	return job->by_rows ? &job->table->row[line][i] : &job->table->row[i][line];
}

static void
rescale_lines(void *context, size_t task)
{
	const struct rescaling *job = context;
	double *values = NEW(job->length, double);

	for (size_t line = task * job->step; line < MIN((task + 1) * job->step, job->lines);
	     line++) {
		for (size_t i = 0; i < job->length; i++)
			values[i] = cell_value(cell_along(job, line, i));
		rescale(values, job->length, job->scaling);
		for (size_t i = 0; i < job->length; i++)
			if (!isnan(values[i]))
				*cell_along(job, line, i) =
				    cell_of_number(&job->owner[task], values[i], job->digits);
	}
	free(values);
}

void
table_normalise(struct table *table, enum scaling scaling, bool by_rows, struct digits digits)
{
	const size_t lines = by_rows ? table->rows : table->columns;
	const size_t length = by_rows ? table->columns : table->rows;
	const size_t step = 16384 / (length + 1) + 1, tasks = (lines + step - 1) / step;
	struct rescaling job = {table, scaling, by_rows, digits,
	                        lines, length,  step,    NEW(tasks, struct table)};

	parallel(tasks, rescale_lines, &job);
	for (size_t task = 0; task < tasks; task++)
		table_append(table, &job.owner[task]);
	free(job.owner);
}

/* The names of earlier rows are those of the row itself, with "-1", "-2" and so on. */
static void
embed_header(struct table *embedded, const struct table *table)
{
	struct cell *const names = table_room(embedded, embedded->columns);
	struct text name = {0};

	for (size_t j = 0; j < embedded->columns; j++, name.length = 0) {
		const struct field own = cell_field(&table->row[0][j % table->columns]);

		text_add(&name, own.text, own.length);
		if (j >= table->columns) {
			text_char(&name, '-');
			text_end(&name,
			         number_whole(text_room(&name, NUMBER_ROOM), j / table->columns));
		}
		names[j] = cell_of(embedded, (struct field){name.bytes, name.length, 0}, CELL_WORD);
	}
	free(name.bytes);
	table_add_row(embedded, names);
}

/* With the rows stored latest first, each is already followed by those before it. */
void
table_embed(struct table *table, struct embedding *embedding)
{
	const size_t d = table->columns, depth = embedding->depth;
	size_t run =
	    embedding->columns == d ? embedding->past.columns : 0; /* cells of this sequence */
	struct table embedded = {
	    .columns = d * depth, .headed = table->headed, .row_names = table->row_names};
	struct cell *latest = table_room(&embedded, run + table->rows * d) + table->rows * d;

	if (run)
		memcpy(latest, *embedding->past.row, run * sizeof *latest);
	for (size_t i = 0, a = 0; i <= table->rows; i++) {
		for (; a < table->asides && table->aside[a].row == i; a++) {
			table_add_aside(&embedded, table->aside[a].text);
			run = table->aside[a].text ? run : 0;
		}
		if (i < table->headed) {
			embed_header(&embedded, table);
		} else if (i < table->rows) {
			latest = memcpy(latest - d, table->row[i], d * sizeof *latest);
			if ((run += d) >= d * depth)
				table_add_row(&embedded, latest);
		}
	}
	table->rows = table->asides = embedding->past.rows = 0;
	table_append(&embedded, table);
	table_append(&embedded, &embedding->past);
	*table = embedded;

	struct table *const past = &embedding->past;
	embedding->columns = d;
	past->columns = MIN(run, d * (depth - 1));
	table_add_row(past, table_room(past, past->columns));
	for (size_t j = 0; j < past->columns; j++)
		past->row[0][j] = cell_of(past, cell_field(&latest[j]), latest[j].kind);
}

static void
compare_cells(const struct cell *ours, const struct cell *theirs, double tolerance,
              struct difference *difference)
{
	const struct field a = cell_field(ours), b = cell_field(theirs);
	const double x = cell_value(ours), y = cell_value(theirs);

	if (x == y || (ours->kind == CELL_MISSING && theirs->kind == CELL_MISSING) ||
	    (a.length == b.length && !memcmp(a.text, b.text, a.length)))
		return;
	const double gap = isnan(x - y) ? INFINITY : fabs(x - y);
	/* In binary, 1.1 - 1 is a little more than 0.1. */
	const double slack = tolerance > 0 ? DBL_EPSILON * fmax(fabs(x), fabs(y)) : 0;

	difference->largest = fmax(difference->largest, gap);
	difference->exceeds |= isinf(gap) || gap > tolerance + fmin(slack, 1e-6 * tolerance);
}

void
table_compare(const struct table *ours, const struct table *theirs, const char *name,
              double tolerance, struct difference *difference)
{
	const size_t rows = table_height(ours) - ours->headed,
	             columns = table_width(ours) - ours->row_names;
	const size_t their_rows = theirs->rows - theirs->headed,
	             their_columns = theirs->columns - theirs->row_names;

	if (rows != their_rows || (rows && columns != their_columns))
		fail("the shapes differ: %zu x %zu, but %s is %zu x %zu", rows, columns, name,
		     their_rows, their_columns);
	for (size_t i = 0; i < rows; i++)
		for (size_t j = 0; j < columns; j++)
			compare_cells(table_cell(ours, i + ours->headed, j + ours->row_names),
			              table_cell(theirs, i + theirs->headed, j + theirs->row_names),
			              tolerance, difference);
}
