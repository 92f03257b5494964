/* Tables to standard output. */
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#include "table/table.h"

enum { STRETCH = 4096 }; /* the columns formatted at a time, as a row may be millions long */

static const struct style {
	char opening[4], between[4], closing[5];
	enum dialect dialect;
} styles[] = {
    [FORM_PLAIN] = {"", " ", "\n", QUOTE_PLAIN},
    [FORM_CSV] = {"", ",", "\n", QUOTE_CSV},
    [FORM_TSV] = {"", "\t", "\n", QUOTE_TSV},
    [FORM_MARKDOWN] = {"| ", " | ", " |\n", QUOTE_MARKDOWN},
    [FORM_LATEX] = {"", " & ", " \\\\\n", QUOTE_LATEX},
    [FORM_HEAT] = {"", "", "\n", QUOTE_PLAIN},
    [FORM_ALIGNED] = {"", "  ", "\n", QUOTE_PLAIN},
};

struct column {
	uint32_t width;
	int32_t lean; /* to the left by its words, to the right by its numbers */
};

struct page {
	const struct table *table;
	enum form form;
	struct column *column; /* NULL if cells are not padded */
	size_t stretches;      /* in a row */
	size_t first;          /* the row to start from */
	double low, high;      /* the finite numbers' range, for heat */
};

static locale_t unicode;

static void
load_unicode(void)
{
	unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0);
}

/* The columns that text takes on a terminal. */
static size_t
width_of(const char *text, size_t length)
{
	size_t width = 0;

	for (size_t i = 0, size; i < length; i += size) {
		wchar_t wide = L' ';
		int own = 1;

		size = 1;
		if (text[i] & 0x80) {
			static pthread_once_t once = PTHREAD_ONCE_INIT;

			pthread_once(&once, load_unicode);
			const locale_t previous = uselocale(unicode);
			size = mbrtowc(&wide, text + i, length - i, &(mbstate_t){0});
			own = wcwidth(wide);
			size = size > length - i ? 1 : size;
			uselocale(previous);
		}
		width += own < 0 ? 1 : (size_t)own;
	}
	return width;
}

static void
spell(struct text *text, const struct page *page, const struct cell *cell)
{
	const struct field field = cell_field(cell);
	const enum dialect dialect = styles[page->form].dialect;
	const bool may_be_empty =
	    dialect != QUOTE_PLAIN && (dialect > QUOTE_TSV || table_width(page->table) > 1);
	const bool splits = dialect == QUOTE_CSV && memchr(field.text, ',', field.length);

	if (!field.length)
		text_string(text, may_be_empty ? "" : cell->kind == CELL_MISSING ? "NA" : "\"\"");
	else if (cell->kind == CELL_WORD || splits || dialect > QUOTE_TSV)
		quote(text, field.text, field.length, dialect);
	else
		text_add(text, field.text, field.length);
}

static void
measure_cell(const struct page *page, const struct cell *cell, struct column *column, bool heads,
             struct text *scratch)
{
	size_t width = cell->length;

	if (cell->kind != CELL_PLAIN) {
		scratch->length = 0;
		spell(scratch, page, cell);
		width = width_of(scratch->bytes, scratch->length);
	}
	column->width = MAX(column->width, (uint32_t)width);
	if (!heads)
		column->lean += cell->kind == CELL_WORD ? -1 : cell->kind != CELL_MISSING;
}

/* Goes through the cells as they are stored, which is far quicker if they are transposed. */
static void
measure_stretch(void *context, size_t stretch)
{
	const struct page *page = context;
	const struct table table = *page->table;
	const size_t first = stretch * STRETCH, last = MIN(first + STRETCH, table_width(&table));
	const bool turned = table.transposed;
	struct text scratch = {0};

	for (size_t j = first; page->form == FORM_MARKDOWN && j < last; j++)
		page->column[j].width = 3; /* for the rule */
	for (size_t i = turned ? first : 0; i < (turned ? last : table.rows); i++)
		for (size_t j = turned ? 0 : first; j < (turned ? table.columns : last); j++)
			measure_cell(page, &table.row[i][j], &page->column[turned ? i : j],
			             table.headed && !(turned ? j : i), &scratch);
	free(scratch.bytes);
}

static void
measure(struct page *page)
{
	const struct table *table = page->table;

	page->column = NEW(table_width(table), struct column);
	parallel(page->stretches, measure_stretch, page);
	for (size_t i = 0; page->form == FORM_HEAT && i < table->rows; i++)
		for (size_t j = 0; j < table->columns; j++) {
			const double value = cell_value(&table->row[i][j]);

			page->low = fmin(page->low, isinf(value) ? NAN : value);
			page->high = fmax(page->high, isinf(value) ? NAN : value);
		}
}

static void
repeat(struct text *text, char c, size_t count)
{
	memset(text_room(text, count + 1), c, count);
	text->length += count;
}

/* From white to black through the terminal's 24 greys, with digits that stand out from each. */
static void
shade(struct text *text, const struct page *page, double value)
{
	const double share = (value / 2 - page->low / 2) / (page->high / 2 - page->low / 2);
	const int level = (int)lround(23 * fmin(fmax(share, 0), 1));
	char *to = text_room(text, 32);

	text_end(text,
	         to + sprintf(to, "\033[38;5;%d;48;5;%dm", level < 12 ? 16 : 231, 255 - level));
}

static void
add_cell(struct text *text, const struct page *page, const struct cell *cell, size_t j, bool last)
{
	const bool heat = page->form == FORM_HEAT, shaded = heat && cell->kind <= CELL_NUMBER;

	if (shaded)
		shade(text, page, cell_value(cell));
	repeat(text, ' ', heat);
	const size_t start = text->length;
	spell(text, page, cell);
	if (page->column) {
		const size_t length = text->length - start;
		const size_t gap = page->column[j].width - width_of(text->bytes + start, length);
		const bool left = page->column[j].lean < 0;

		repeat(text, ' ',
		       left && last && !shaded && *styles[page->form].closing == '\n' ? 0 : gap);
		if (!left) {
			memmove(text->bytes + start + gap, text->bytes + start, length);
			memset(text->bytes + start, ' ', gap);
		}
	}
	if (heat)
		text_string(text, shaded ? " \033[0m" : last ? "" : " ");
}

static void
add_cells(struct text *text, const struct page *page, size_t i, size_t first, size_t last)
{
	static const char blanks[sizeof(struct cell)] = "               ";
	const struct style style = styles[page->form];
	const struct table table = *page->table;
	const struct column *const column = page->column;
	const size_t between = strlen(style.between), width = table_width(&table);
	const bool heat = page->form == FORM_HEAT;

	for (size_t j = first; j < last; j++) {
		const struct cell *const cell = table_cell(&table, i, j);
		const size_t gap = column ? column[j].width - cell->length : 0;
		char *to = text_room(text, sizeof style.between + 2 * sizeof *cell);

		if (table.transposed)
			__builtin_prefetch(table_cell(&table, i, MIN(j + 16, width - 1)));
		memcpy(to, style.between, sizeof style.between);
		to += j ? between : 0;
		if (cell->kind != CELL_PLAIN || heat || gap >= sizeof blanks ||
		    (column && column[j].lean < 0)) {
			text_end(text, to);
			add_cell(text, page, cell, j, j + 1 == width);
		} else { /* the usual case, by copies of a fixed size */
			memcpy(to, blanks, sizeof blanks);
			memcpy(to + gap, cell, sizeof *cell);
			text_end(text, to + gap + cell->length);
		}
	}
}

/* Appends the asides from `a` on that come before a row, and returns the next. */
static size_t
add_asides(struct text *text, const struct page *page, size_t a, size_t row)
{
	const struct table *table = page->table;

	for (; a < table->asides && table->aside[a].row == row; a++)
		if (page->form == FORM_LATEX && row > table->headed && row < table_height(table)) {
			text_string(text, "\\hline\n");
		} else if (page->form != FORM_LATEX && page->form != FORM_MARKDOWN) {
			text_string(text, table->aside[a].text ? table->aside[a].text : "");
			text_char(text, '\n');
		}
	return a;
}

static size_t
first_aside(const struct table *table, size_t row)
{
	size_t low = 0;

	for (size_t high = table->asides; low < high;) {
		const size_t middle = (low + high) / 2;

		if (table->aside[middle].row < row)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
add_stretches(void *context, size_t first, size_t last, struct text *text)
{
	const struct page *page = context;
	const struct style *style = &styles[page->form];
	const size_t width = table_width(page->table);
	size_t i = page->first + first / page->stretches, j = first % page->stretches * STRETCH;
	size_t a = first_aside(page->table, i + (j > 0));

	for (; first < last; first++) {
		if (!j) {
			a = add_asides(text, page, a, i);
			text_string(text, style->opening);
		}
		add_cells(text, page, i, j, MIN(j + STRETCH, width));
		if ((j += STRETCH) >= width) {
			text_string(text, style->closing);
			j = 0;
			i++;
		}
	}
}

/* What stands above the rows of Markdown and LaTeX, which set their header apart. */
static void
add_head(struct text *text, struct page *page)
{
	const size_t width = table_width(page->table);
	const bool latex = page->form == FORM_LATEX, headed = page->table->headed;

	text_string(text, latex ? "\\begin{tabular}{" : "");
	for (size_t j = 0; j < width && (latex || !headed); j++) {
		text_string(text, !latex ? "|" : page->column[j].lean < 0 ? "l" : "r");
		repeat(text, ' ', latex ? 0 : page->column[j].width + 2);
	}
	text_string(text, latex ? "}\n" : headed ? "" : "|\n");
	add_stretches(page, 0, headed ? page->stretches : 0, text);
	page->first = headed;
	for (size_t j = 0; j < width && !latex; j++) {
		text_string(text, "| ");
		repeat(text, '-', page->column[j].width - 1);
		text_string(text, page->column[j].lean < 0 ? "- " : ": ");
	}
	text_string(text, !latex ? "|\n" : headed ? "\\hline\n" : "");
}

void
table_write(const struct table *table, enum form form)
{
	static bool after_markup; /* a table would run on into the one before it */
	const size_t width = table_width(table), height = table->rows ? table_height(table) : 0;
	const bool markup = height && (form == FORM_MARKDOWN || form == FORM_LATEX);
	struct page page = {table, form, .stretches = (width + STRETCH - 1) / STRETCH,
	                    .low = INFINITY, .high = -INFINITY};
	struct text text = {0};

	if (form > FORM_TSV)
		measure(&page);
	if (markup) {
		text_string(&text, after_markup ? "\n" : "");
		add_head(&text, &page);
		after_markup = true;
	}
	output_text(&text);
	output_items((height - page.first) * page.stretches, MIN(width, STRETCH), add_stretches,
	             &page);
	add_asides(&text, &page, first_aside(table, height), height);
	text_string(&text, markup && form == FORM_LATEX ? "\\end{tabular}\n" : "");
	output_text(&text);
	FREE(text.bytes, page.column);
}
