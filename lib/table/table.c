/* Tables and their cells. */
#include "table/table.h"

enum { LARGEST_ARENA = 2 << 20 }; /* cells */

/* Few and large, as then they get large pages. */
struct arena {
	struct arena *older;
	size_t used, room;
	struct cell cell[];
};

struct cell
cell_of(struct table *owner, struct field text, enum cell_kind kind)
{
	struct cell cell = {.length = (uint8_t)text.length, .kind = (uint8_t)kind};

	if (text.length <= CELL_ROOM) {
		memcpy(cell.bytes, text.text, text.length);
		return cell;
	}
	char *const string =
	    memcpy(table_room(owner, text.length / sizeof cell + 1), text.text, text.length);
	string[text.length] = 0;
	memcpy(cell.bytes, &string, sizeof string);
	cell.length = UINT8_MAX;
	cell.kind = (uint8_t)MAX(kind, CELL_NUMBER);
	return cell;
}

struct cell
cell_of_number(struct table *owner, double value, struct digits digits)
{
	char text[NUMBER_ROOM];

	return cell_of(owner,
	               (struct field){text, (size_t)(number_print(text, value, digits) - text), 0},
	               CELL_PLAIN);
}

struct field
cell_field(const struct cell *cell)
{
	const char *string;

	if (cell->length != UINT8_MAX)
		return (struct field){cell->bytes, cell->length, 0};
	memcpy(&string, cell->bytes, sizeof string);
	return (struct field){string, strlen(string), 0};
}

double
cell_value(const struct cell *cell)
{
	double value = NAN;

	if (cell->kind <= CELL_NUMBER)
		field_kind(cell_field(cell), 0, &value);
	return value;
}

struct cell *
table_room(struct table *table, size_t count)
{
	struct arena *const old = table->arena;

	if (!old || old->used + count > old->room) {
		const size_t room = MAX(
		    count, old ? MIN((old->room < 4096 ? 2 : 16) * old->room, LARGEST_ARENA) : 0);

		table->arena = reallocate(NULL, sizeof *old + room * sizeof(struct cell), 1);
		*table->arena = (struct arena){old, 0, room};
	}
	table->arena->used += count;
	return table->arena->cell + table->arena->used - count;
}

void
table_add_row(struct table *table, struct cell *row)
{
	RESERVE(table->row, table->row_room, table->rows + 1);
	table->row[table->rows++] = row;
}

void
table_add_aside(struct table *table, char *text)
{
	RESERVE(table->aside, table->aside_room, table->asides + 1);
	table->aside[table->asides++] = (struct aside){table->rows, text};
}

void
table_append(struct table *table, struct table *part)
{
	for (size_t a = 0; a < part->asides; a++) {
		table_add_aside(table, part->aside[a].text);
		table->aside[table->asides - 1].row += part->aside[a].row;
	}
	for (size_t i = 0; i < part->rows; i++)
		table_add_row(table, part->row[i]);
	for (struct arena *arena;
	     (arena = part->arena);) { /* behind the table's own, which has room */
		struct arena **const behind = table->arena ? &table->arena->older : &table->arena;

		part->arena = arena->older;
		arena->older = *behind;
		*behind = arena;
	}
	part->asides = 0;
	table_free(part);
}

void
table_transpose(struct table *table)
{
	bool labelled = table->rows > 0;
	size_t kept = 0;

	for (size_t i = table->headed; labelled && i < table->rows; i++)
		labelled = table->row[i][0].kind == CELL_WORD;
	table->row_names = table->headed;
	table->headed = labelled;
	table->transposed = true;

	/* Only what frames a block of a chain has a place among the columns. */
	const bool framed = table->asides && table->aside[0].text;

	for (size_t a = 0; a < table->asides; a++) {
		const struct aside aside = table->aside[a];

		if ((!framed && !aside.text) || (aside.row && aside.row < table->rows))
			free(aside.text);
		else
			table->aside[kept++] =
			    (struct aside){aside.row ? table->columns : 0, aside.text};
	}
	table->asides = kept;
}

void
table_free(struct table *table)
{
	for (struct arena *arena = table->arena, *older; arena; arena = older) {
		older = arena->older;
		free(arena);
	}
	for (size_t a = 0; a < table->asides; a++)
		free(table->aside[a].text);
	FREE(table->row, table->aside);
	*table = (struct table){0};
}
