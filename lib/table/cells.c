#include "table/cells.h"

#include <math.h>

#include "text/private.h"

const char *
heading_of(const char *line)
{
	line = skip_blanks(line);
	if (*line != '#')
		return NULL;
	line += strspn(line, "# \t");
	for (enum block_name kind = 0; kind < BLOCK_BARE; kind++) {
		const size_t length = strlen(block_names[kind]);

		if (!strncmp(line, block_names[kind], length) &&
		    strchr(":\r\n", line[length + strspn(line + length, " \t,;")]))
			return block_names[kind];
	}
	return NULL;
}

void
add_aside(struct table *table, const char *line, bool comments)
{
	struct text text = {0};

	if (is_line_end(*skip_blanks(line))) {
		table_add_aside(table, NULL);
	} else if (comments) {
		text_add(&text, "# ", line_is_comment(line) ? 0 : 2);
		text_add(&text, line, (size_t)(line_end(line) - line));
		text_char(&text, 0);
		table_add_aside(table, text.bytes);
	}
}

/* Whether a field in a column of numbers would make nonsense of what is to be computed. */
static bool
is_faulty(const struct plan *plan, struct field field, enum kind kind, double value)
{
	const struct loading *how = &plan->how;

	if (!how->computing && how->decimals < 0)
		return false;
	if (kind != FIELD_NUMBER)
		return kind > FIELD_TRUTH &&
		       (how->computing || is_mistyped(field) || is_grouped(field));
	if (isinf(value))
		return how->finite;
	return plan->layout.point == ',' ? memchr(field.text, '.', field.length)
	                                 : memchr(field.text, ',', field.length);
}

/* Takes a field of any kind. */
static enum stop
take_field(struct part *part, const struct plan *plan, struct cursor *cursor, struct cell *cell)
{
	const enum content content = plan->content[part->index];
	struct text scratch = {0};
	double value;

	if (!field_next(cursor, &part->field) || cursor->unclosed ||
	    memchr(part->field.text, 0, part->field.length))
		return STOP_SHAPE;
	const struct field field = field_unquoted(part->field, &scratch);
	const enum kind kind = field_kind(field, 0, &value);
	const bool number = kind == FIELD_NUMBER && content != ROW_NAMES;
	const bool missing = content <= NUMBERS ? kind == FIELD_MISSING : field_is_missing(field);
	const bool faulty = (number || content <= NUMBERS) && is_faulty(plan, field, kind, value);

	if (!faulty && number && plan->how.decimals >= 0)
		*cell = cell_of_number(value, (struct digits){plan->how.decimals, 0});
	else if (!faulty)
		*cell = cell_of(field.text, field.length,
		                number    ? CELL_NUMBER
		                : missing ? CELL_MISSING
		                          : CELL_WORD);
	free(scratch.bytes);
	return faulty ? STOP_NUMBER : STOP_NONE;
}

/*
 * The same for a run of short, plain numbers, quickly: it stops before `last`, or before any other
 * field.  Returns the next cell to fill.
 */
static __attribute__((noinline)) struct cell *
take_plain(struct cursor *cursor, const struct plan *plan, struct cell *cell,
           const struct cell *last)
{
	const char separator = cursor->separator,
	           point = plan->layout.point == ',' ? POINT_OPEN : '.';
	const int decimals = plan->how.decimals;
	const char *p = cursor->at;
	char text[NUMBER_ROOM];
	double value;

	for (; cell < last; cell++) {
		while (*p == ' ')
			p++;
		const char *const end = scan_number(p, point, &value);
		if (!end || (*end != separator && !is_line_end(*end)))
			break;
		const ptrdiff_t length =
		    decimals < 0 ? end - p : number_fixed(text, value, decimals) - text;
		if (length > CELL_ROOM)
			break;
		memcpy(cell, decimals < 0 ? p : text, sizeof *cell);
		cell->length = (uint8_t)length;
		cell->kind = CELL_PLAIN;
		if (*end != separator) {
			cursor->at = end;
			cursor->done = true;
			return cell + 1;
		}
		p = end + 1;
	}
	cursor->at = p;
	return cell;
}

/* Fills a cell for each field.  Returns the end of the line, or NULL after setting the stop. */
static const char *
take_row(struct part *part, const struct plan *plan, const char *line, struct slab *slab)
{
	struct cursor cursor = cursor_at(line, plan->layout.separator);
	struct cell *const first = slab->cell + slab->count;
	struct cell *const last = first + plan->layout.fields;
	struct cell *cell = first;

	while (cell < last) {
		if (!cursor.done && plan->content[cell - first] != ROW_NAMES &&
		    (cell = take_plain(&cursor, plan, cell, last)) == last)
			break;
		part->index = (size_t)(cell - first);
		if ((part->stop = take_field(part, plan, &cursor, cell)))
			break;
		slab->pointers |= cell++->length == UINT8_MAX;
	}
	slab->count += (size_t)(cell - first);
	if (!part->stop && !cursor.done && !fields_are_empty(cursor))
		part->stop = STOP_SHAPE;
	return part->stop ? NULL : line_end(cursor.at);
}

/* Replaces a row of every field, the last in its slab, by the chosen ones. */
static void
choose(const struct plan *plan, struct slab *slab)
{
	struct cell *const all = slab->cell + slab->count - plan->layout.fields;
	struct cell *const chosen = slab->cell + slab->count;

	for (size_t c = 0; c < plan->count; c++)
		chosen[c] = slab->pointers ? cell_copy(&all[plan->field[c]]) : all[plan->field[c]];
	for (size_t f = 0; slab->pointers && f < plan->layout.fields; f++)
		cell_free(&all[f]);
	memmove(all, chosen, plan->count * sizeof *all);
	slab->count = slab->count - plan->layout.fields + plan->count;
}

struct part
part_new(struct span span, const struct plan *plan, struct table *table)
{
	const size_t bytes = (size_t)(span.end - span.start);
	const size_t most = MIN(span_lines(span), bytes / plan->layout.fields + 1);

	return (struct part){span,
	                     .room = table_room(table, most * plan->count + plan->layout.fields)};
}

void
part_split(struct part *part, const struct plan *plan)
{
	struct slab slab = {part->room, 0, false};
	const char *p = part->span.start;

	for (const char *end; p < part->span.end; p = line_after(end), part->lines++) {
		struct cell *const row = slab.cell + slab.count;

		if (!is_digit(*p) && (layout_is_blank(&plan->layout, p) || line_is_comment(p))) {
			if (!plan->in_block && heading_of(p)) {
				part->stop = STOP_HEADING;
				break;
			}
			add_aside(&part->table, p, plan->how.comments);
			end = line_end(p);
			continue;
		}
		if (!(end = take_row(part, plan, p, &slab)))
			break;
		if (plan->field)
			choose(plan, &slab);
		table_add_row(&part->table, row);
	}
	part->span.start = p;
	table_add_slab(&part->table, slab);
}
