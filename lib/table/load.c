#include "table/load.h"

#include <math.h>

#include "base/base.h"
#include "table/cells.h"
#include "text/private.h"

struct loader {
	char *const *paths;
	size_t paths_left;
	struct loading how;

	/* A block is cut out of its file, so that no look ahead can run into the next. */
	struct window file, block, *input;
	const char *heading; /* of that block */
	bool settled;
	struct plan plan;

	size_t columns; /* of the present table; 0 before its first row */
	size_t gap;     /* blank lines since its last row */
	struct part part[WINDOW_PIECES];
};

static void
pass_line(struct window *input)
{
	window_pass(input, window_after(input, 0), 1);
}

static void
unsettle(struct loader *loader)
{
	layout_free(&loader->plan.layout);
	FREE(loader->plan.content, loader->plan.field);
	loader->plan = (struct plan){.how = loader->how};
	loader->settled = false;
}

/* Whether a block holds amounts, which can be rounded, as names and counts of things cannot. */
static bool
holds_amounts(const char *heading)
{
	static const enum block_name others[] = {BLOCK_NAMES, BLOCK_LAG,   BLOCK_FIELDS,
	                                         BLOCK_USED,  BLOCK_CELLS, BLOCK_STEPS};

	for (size_t i = 0; heading && i < COUNT(others); i++)
		if (!strcmp(heading, block_names[others[i]]))
			return false;
	return true;
}

/* Goes on with the block whose heading is the file's next line. */
static void
enter_block(struct loader *loader)
{
	struct window *const file = &loader->file;
	size_t end = window_after(file, 0);

	loader->heading = heading_of(file->text);
	while (window_has(file, end) && !heading_of(file->text + end))
		end = window_after(file, end);
	const bool wanted = !loader->how.block || !strcmp(loader->heading, loader->how.block);
	loader->block = window_of_text(file->name, file->line, file->text, wanted ? end : 0);
	loader->input = &loader->block;
	window_pass(file, end, window_line(file, end) - file->line);
}

/* Leaves a block or a file that is used up; false after the last. */
static bool
move_on(struct loader *loader)
{
	unsettle(loader);
	if (loader->input == &loader->block) {
		window_close(&loader->block);
		loader->input = &loader->file;
		return true;
	}
	window_close(&loader->file);
	if (!loader->paths_left)
		return false;
	loader->paths_left--;
	loader->heading = NULL;
	if (loader->how.block && !loader->how.bare_too) {
		const struct block block = block_find(*loader->paths++, loader->how.block);

		loader->file =
		    window_of_text(block.file, block.line, block.text.bytes, block.text.length);
		loader->heading = loader->how.block;
		free(block.text.bytes);
	} else {
		loader->file = window_open(*loader->paths++);
	}
	return true;
}

static void
add_header(struct table *table, const struct plan *plan)
{
	const struct slab slab = {table_room(table, plan->count), plan->count, true};

	for (size_t c = 0; c < plan->count; c++) {
		const char *const name = plan->layout.name[plan->field ? plan->field[c] : c];

		slab.cell[c] = cell_of(name, strlen(name), CELL_WORD);
	}
	table_add_slab(table, slab);
	table_add_row(table, slab.cell);
	table->headed = true;
}

/* Takes the lines above the first row: into the table, or else as the reader passes them. */
static void
take_opening(struct loader *loader, struct table *table)
{
	const struct plan *const plan = &loader->plan;
	const struct layout *const layout = &plan->layout;
	struct window *const input = loader->input;
	const bool fresh = !loader->columns;

	if (!fresh && plan->count != loader->columns)
		WINDOW_SAY(fail, input, layout->first,
		           "found %zu column%s, but the first file has %zu", plan->count,
		           plural((double)plan->count), loader->columns);
	if (!fresh && !loader->gap)
		table_add_aside(table, NULL);
	if (fresh && layout->name && layout->header == NOWHERE && plan->how.named)
		add_header(table, plan);
	for (size_t at = 0; at < layout->first; at = window_after(input, at))
		if (at == layout->header && fresh && layout->name)
			add_header(table, plan);
		else if (at != layout->header && (layout->top == layout->first ||
		                                  !is_line_end(*skip_blanks(input->text + at))))
			add_aside(table, input->text + at, plan->how.comments);
	if (plan->how.comments || layout->top == layout->first)
		window_pass(input, layout->first, window_line(input, layout->first) - input->line);
	else
		layout_enter(layout, input);
	loader->columns = plan->count;
}

static void
settle(struct loader *loader, struct table *table)
{
	struct plan *const plan = &loader->plan;
	struct window *const input = loader->input;
	char *const listed = list_first_name(loader->how.list);
	const struct expecting expecting = {
	    .name = listed, .live = loader->how.live, .most = MAX_LINE};

	plan->in_block = input == &loader->block;
	plan->how.comments |= plan->in_block && !plan->how.named;
	loader->settled = layout_settle(&plan->layout, input, &expecting);
	free(listed);
	while (!loader->settled && window_has(input, 0)) {
		add_aside(table, input->text, plan->how.comments);
		pass_line(input);
	}
	if (!loader->settled)
		return;
	if (!holds_amounts(loader->heading)) {
		layout_free(&plan->layout);
		plan->layout.header = NOWHERE;
		plan->layout.first = plan->layout.top;
		plan->how.decimals = -1;
		plan->how.computing = false;
	}
	survey_trim(&plan->layout, input);
	plan->content = survey(&plan->layout, input, loader->how.live, false);
	plan->count = plan->layout.fields;
	if (loader->how.list)
		plan->field = list_fields(loader->how.list, &plan->layout, input, &plan->count);
	take_opening(loader, table);
}

/* Whether a heading comes before any row.  If so, the lines above it go into the table. */
static bool
reach_heading(struct loader *loader, struct table *table)
{
	struct window *const file = &loader->file;
	size_t at = 0;

	for (; window_has(file, at) && !heading_of(file->text + at); at = window_after(file, at))
		if (!is_line_end(*skip_blanks(file->text + at)) &&
		    !line_is_comment(file->text + at))
			return false;
	if (at >= file->whole)
		return false;
	for (const char *const heading = file->text + at; file->text < heading; pass_line(file))
		add_aside(table, file->text, !loader->how.named);
	return true;
}

static void
split(void *context, size_t i)
{
	struct loader *const loader = context;
	struct part part = loader->part[i]; /* off the shared cache lines */

	part_split(&part, &loader->plan);
	loader->part[i] = part;
}

/* The input's first line stopped a part.  Returns whether it begins another table. */
static bool
resolve(struct loader *loader, const struct part *part)
{
	struct layout *const layout = &loader->plan.layout;
	double value;

	if (part->stop == STOP_HEADING || (part->stop == STOP_SHAPE && loader->gap >= 2))
		return true;
	if (part->stop == STOP_SHAPE)
		layout_refuse_row(layout, loader->input, 0);
	if (layout->point != POINT_OPEN || field_kind(part->field, 0, &value) != FIELD_NUMBER ||
	    isinf(value))
		layout_refuse_number(layout, loader->input, 0, part->index, part->field);
	layout_settle_point(layout, loader->input, part->field, loader->how.live);
	return false;
}

static void
count_gap(struct loader *loader, const struct table *table)
{
	loader->gap = table->rows ? 0 : loader->gap;
	for (size_t a = table->asides; a-- && table->aside[a].row == table->rows;)
		loader->gap += !table->aside[a].text;
}

/* Adds the lines at hand to the table.  Returns whether it has ended. */
static bool
take_lines(struct loader *loader, struct table *table)
{
	struct window *const input = loader->input;
	struct span spans[WINDOW_PIECES];
	const size_t count =
	    window_spans(input, spans, loader->columns && loader->part->stop ? 1 : WINDOW_PIECES);
	bool stopped = false;

	for (size_t i = 0; i < count; i++)
		loader->part[i] = part_new(spans[i], &loader->plan, table);
	parallel(count, split, loader);
	for (struct part *part = loader->part; part < loader->part + count; part++) {
		if (!stopped) {
			count_gap(loader, &part->table);
			table_append(table, &part->table);
			window_pass(input, (size_t)(part->span.start - input->text), part->lines);
		}
		stopped |= part->stop != STOP_NONE;
		table_free(&part->table);
	}
	return loader->part->stop && !loader->part->lines && resolve(loader, loader->part);
}

bool
loader_next(struct loader *loader, struct table *table)
{
	for (;;) {
		bool ended = false;

		table->columns = loader->columns;
		if (!window_has(loader->input, 0)) {
			ended = loader->input == &loader->block;
			if (!move_on(loader))
				return table->rows || table->asides;
		} else if (loader->settled) {
			table->row_names |=
			    loader->plan.content[loader->plan.field ? *loader->plan.field : 0] ==
			    ROW_NAMES;
			ended = take_lines(loader, table);
			if (loader->how.live && !ended && (table->rows || table->asides))
				return true;
		} else if (loader->input != &loader->file || !reach_heading(loader, table)) {
			settle(loader, table);
		} else if (!(ended = loader->columns)) {
			enter_block(loader);
		}
		if (ended) {
			unsettle(loader);
			loader->columns = loader->gap = 0;
			if (table->rows)
				return true;
		}
	}
}

struct loader *
loader_open(char *const *paths, size_t count, const struct loading *how)
{
	static char *const standard[] = {"-"};
	struct loader *loader = NEW(1, struct loader);

	loader->paths = count ? paths : standard;
	loader->paths_left = MAX(count, 1);
	loader->how = *how;
	loader->input = &loader->file;
	move_on(loader);
	return loader;
}

void
loader_close(struct loader *loader)
{
	unsettle(loader);
	window_close(&loader->block);
	window_close(&loader->file);
	free(loader);
}
