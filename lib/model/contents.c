#include "model/private.h"

#include <math.h>
#include <string.h>

#include "base/base.h"
#include "text/text.h"

static void
check_range(const struct numbers *held, const double *row, double least, double most)
{
	for (size_t j = 0; j < held->columns; j++)
		if (!(row[j] >= least && row[j] <= most))
			fail("%s:%zu: entry %zu of this row of %s is %s: %g", held->block->file,
			     held->line[held->rows], j + 1, held->block->name,
			     isnan(row[j])              ? "missing or not a number"
			     : row[j] > most            ? "too large"
			     : row[j] < 0 && least >= 0 ? "negative"
			                                : "too small",
			     row[j]);
}

struct numbers
numbers_scan(const struct block *block, double least, double most, row_taker *take, void *context)
{
	if (!block->rows && block->heading)
		fail("%s:%zu: block %s is empty", block->file, block->heading, block->name);
	if (!block->rows)
		fail("%s: block %s is missing", block->file, block->name);

	const struct reading how = {.join = true};
	struct numbers held = {.block = block, .line = NEW(block->rows, size_t)};
	struct reader *reader =
	    reader_open_text(block->file, block->line, block->text.bytes, block->text.length, &how);

	for (struct batch batch; reader_next(reader, &batch);)
		for (size_t t = 0; t < batch.rows.count; t++, held.rows++) {
			held.columns = batch.rows.d;
			held.line[held.rows] = reader_line(reader, t);
			check_range(&held, batch.rows.x + t * held.columns, least, most);
			take(context, &held, batch.rows.x + t * held.columns);
		}
	if (!held.rows)
		fail("%s:%zu: %s has no numbers", block->file, block->line, block->name);
	held.header = columns_copy(reader_columns(reader));
	/* Row names may go; any other column of text is a slip that would change the shape. */
	if (held.header.fields > held.columns + (held.rows > 1 && held.header.field[0] > 0))
		fail("%s:%zu: %s has text where numbers belong, in column %s", block->file,
		     held.line[0], block->name, reader_left_out(reader));
	reader_close(reader);
	return held;
}

static void
keep_row(void *room, struct numbers *held, const double *row)
{
	RESERVE(held->x, *(size_t *)room, (held->rows + 1) * held->columns);
	memcpy(held->x + held->rows * held->columns, row, held->columns * sizeof *row);
}

struct numbers
numbers_read(const struct block *block, double least, double most)
{
	return numbers_scan(block, least, most, keep_row, &(size_t){0});
}

void
numbers_expect(const struct numbers *held, size_t rows, size_t columns)
{
	const bool turned =
	    MIN(rows, columns) == 1 && held->rows == columns && held->columns == rows;

	if (!turned && (held->rows != rows || held->columns != columns))
		fail("%s:%zu: %s has %zu row%s of %zu, expected %zu of %zu", held->block->file,
		     held->line[0], held->block->name, held->rows, plural((double)held->rows),
		     held->columns, rows, columns);
}

void
numbers_limit(const struct numbers *held, size_t states)
{
	if (states > MAX_STATES)
		fail("%s:%zu: %zu states, but the limit is %d", held->block->file, held->line[0],
		     states, MAX_STATES);
}

void
numbers_free(struct numbers *held)
{
	free(held->x);
	free(held->line);
	columns_free(&held->header);
}

/* Counts a block's words, and copies them if there is somewhere to. */
static size_t
split(const struct block *block, char separator, char **words)
{
	const char *line = block->text.bytes, *end = line + block->text.length;
	size_t count = 0;

	for (; line < end; line = line_end(line) + 1) {
		struct cursor cursor = cursor_at(line, separator);

		for (struct field field; !line_is_comment(line) && field_next(&cursor, &field);) {
			const bool listed = memchr(field.text, ',', field.length) ||
			                    memchr(field.text, ';', field.length);

			if (listed && !field.quote)
				return 0;
			if (words && (field.length || field.quote))
				words[count] = field_string(field);
			count += field.length || field.quote;
		}
	}
	return count;
}

/* The words of a block, by whichever separator gives `count` of them. */
static char **
words_of(const struct block *block, size_t count, const char *owners)
{
	for (const char *separator = " ,;\t"; block->rows && *separator; separator++)
		if (split(block, *separator, NULL) == count) {
			char **words = NEW(count, char *);

			split(block, *separator, words);
			return words;
		}
	fail("%s:%zu: %s must have a word for each of the %zu %s", block->file, block->heading,
	     block->name, count, owners);
}

static char **
names_of(const struct block *block, size_t n)
{
	char **names = words_of(block, n, "states");
	struct words seen = {0};

	for (size_t i = 0; i < n; i++)
		if (words_add(&seen, names[i], strlen(names[i])) != i)
			fail("%s:%zu: two states are named \"%s\"", block->file, block->heading,
			     names[i]);
	words_free(&seen);
	return names;
}

void
labels_read(struct model *m, const struct blocks *blocks)
{
	const struct block *lag = &blocks->block[BLOCK_LAG], *names = &blocks->block[BLOCK_NAMES],
	                   *columns = &blocks->block[NOTE_COLUMNS];

	if (lag->heading) {
		struct numbers value = numbers_read(lag, 1, MAX_LAG);

		numbers_expect(&value, 1, 1);
		m->lag = (size_t)*value.x;
		if ((double)m->lag != *value.x)
			fail("%s:%zu: lag must be a whole number", lag->file, lag->line);
		numbers_free(&value);
	}
	if (names->heading)
		m->states.name = names_of(names, m->states.count);
	if (columns->heading && !m->columns.name)
		m->columns.name = words_of(columns, m->d, "columns");
}

void
labels_write(const struct model *m)
{
	if (m->states.name)
		printf("\n\n# %s\n", block_names[BLOCK_NAMES]);
	for (size_t i = 0; m->states.name && i < m->states.count; i++) {
		quote_print(m->states.name[i], QUOTE_PLAIN);
		putchar('\n');
	}
	if (m->lag > 1)
		printf("\n\n# %s\n%zu\n", block_names[BLOCK_LAG], m->lag);
}

void
column_names_write(const struct model *m)
{
	if (!m->columns.name)
		return;
	printf("# %s:", block_names[NOTE_COLUMNS]);
	for (size_t j = 0; j < m->d; j++) {
		putchar(' ');
		quote_print(m->columns.name[j], QUOTE_PLAIN);
	}
	putchar('\n');
}

static _Noreturn void
refuse_note(const struct block *note)
{
	fail("%s:%zu: the model is damaged: %s cannot be read", note->file, note->heading,
	     note->name);
}

/* The number that a note opens with, and in *rest what follows it. */
static double
note_number(const struct block *note, char **rest)
{
	const double value = strtod(note->text.bytes, rest);

	if (!(value > 0 && isfinite(value)))
		refuse_note(note);
	return value;
}

static struct place
place_read(const struct block *note, size_t fields)
{
	struct field name;
	char *rest;

	if (!note->rows)
		return (struct place){0};
	const double field = note_number(note, &rest);
	if (field > (double)fields || field != floor(field))
		refuse_note(note);
	struct cursor cursor = cursor_at(rest, ' ');
	return (struct place){(size_t)field,
	                      field_next(&cursor, &name) ? field_string(name) : NULL};
}

void
roles_read(struct columns *columns, const struct blocks *blocks)
{
	const struct block *block = blocks->block, *missing = &block[NOTE_MISSING];
	char *unit;

	columns->time = place_read(&block[NOTE_TIME], columns->fields);
	columns->key = place_read(&block[NOTE_KEY], columns->fields);
	if (block[NOTE_STEP].rows) {
		columns->timing.step = note_number(&block[NOTE_STEP], &unit);
		columns->timing.seconds = *unit == 's';
	}
	if (block[NOTE_GAP].rows)
		columns->timing.gap = note_number(&block[NOTE_GAP], &unit);
	if (missing->rows)
		columns->missing = string_of(missing->text.bytes, missing->text.length - 1);
}

static void
place_write(enum block_name note, struct place place)
{
	if (!place.field)
		return;
	printf("# %s: %zu%s", block_names[note], place.field, place.name ? " " : "");
	if (place.name)
		quote_print(place.name, QUOTE_PLAIN);
	putchar('\n');
}

static void
time_write(enum block_name note, double time, bool seconds)
{
	char text[NUMBER_ROOM];

	*number_exact(text, time) = 0;
	if (time > 0)
		printf("# %s: %s%s\n", block_names[note], text, seconds ? "s" : "");
}

void
roles_write(const struct columns *columns)
{
	place_write(NOTE_TIME, columns->time);
	place_write(NOTE_KEY, columns->key);
	time_write(NOTE_STEP, columns->timing.step, columns->timing.seconds);
	time_write(NOTE_GAP, columns->timing.gap, columns->timing.seconds);
	if (columns->missing)
		printf("# %s: %s\n", block_names[NOTE_MISSING], columns->missing);
}

void
block_write(enum block_name name, const double *x, size_t rows, size_t columns,
            const struct digits *digits, size_t kinds)
{
	printf("%s# %s\n", name == BLOCK_S ? "" : "\n\n", block_names[name]); /* S opens a chain */
	output_matrix(x, rows, columns, digits, kinds);
}
