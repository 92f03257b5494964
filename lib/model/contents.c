/* What one block of a chain or model holds: a matrix, words, or a note on the columns. */
#include "model/private.h"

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

static struct numbers
read_as(const struct block *block, double least, double most, const struct reading *how,
        row_taker *take, void *context)
{
	if (!block->rows && block->heading)
		fail("%s:%zu: block %s is empty", block->file, block->heading, block->name);
	if (!block->rows)
		fail("%s: block %s is missing", block->file, block->name);

	struct numbers held = {.block = block,
	                       .line = NEW(block->rows, size_t),
	                       .label = how->keep ? NEW(block->rows, char *) : NULL};
	struct reader *reader =
	    reader_open_text(block->file, block->line, block->text.bytes, block->text.length, how);

	for (struct batch batch; reader_next(reader, &batch);)
		for (size_t t = 0; t < batch.rows.count; t++, held.rows++) {
			held.columns = batch.rows.d;
			held.line[held.rows] = reader_line(reader, t);
			if (held.label)
				held.label[held.rows] = field_string(batch.kept[t]);
			check_range(&held, batch.rows.x + t * held.columns, least, most);
			take(context, &held, batch.rows.x + t * held.columns);
		}
	if (!held.rows)
		fail("%s:%zu: %s has no numbers", block->file, block->line, block->name);
	held.header = columns_copy(reader_columns(reader));
	/* Row names may go; any other column of text is a slip that would change the shape. */
	for (size_t f = held.rows > 1 || how->labelled; f < held.header.fields; f++)
		if (reader_facts(reader)[f].value == NOWHERE)
			fail("%s:%zu: %s has text where numbers belong, in column %zu", block->file,
			     held.line[0], block->name, f + 1);
	reader_close(reader);
	return held;
}

struct numbers
numbers_scan(const struct block *block, double least, double most, row_taker *take, void *context)
{
	return read_as(block, least, most, &(struct reading){.join = true}, take, context);
}

static void
keep_row(void *room, struct numbers *held, const double *row)
{
	const size_t needed = (held->rows + 1) * held->columns;

	if (!held->x || needed > *(size_t *)room)
		RESIZE(held->x, *(size_t *)room = 2 * needed);
	memcpy(held->x + held->rows * held->columns, row, held->columns * sizeof *row);
}

struct numbers
numbers_read(const struct block *block, double least, double most)
{
	return numbers_scan(block, least, most, keep_row, &(size_t){0});
}

static void
forget_labels(struct numbers *held)
{
	for (size_t i = 0; held->label && i < held->rows; i++)
		free(held->label[i]);
	free(held->label);
	held->label = NULL;
}

/*
 * Labels may be numbers.  They show by one line too many, which lacks a corner or has a word there.
 */
static bool
is_labelled(const struct block *block)
{
	const char *const top = block->text.bytes, *last = top + block->text.length - 1;

	while (last > top && last[-1] != '\n')
		last--;
	for (const char *separator = ",;\t "; *separator; separator++) {
		struct cursor lines[] = {cursor_at(top, *separator), cursor_at(last, *separator)};
		size_t count[2] = {0};
		struct field corner = {"", 0, 0}, field;
		double value;

		for (size_t i = 0; i < 2; i++)
			for (; field_next(&lines[i], &field); count[i]++)
				corner = i || count[i] ? corner : field;
		if (count[1] < 2 || count[1] != block->rows || count[1] - count[0] > 1)
			continue;
		if (field_kind(corner, 0, &value) != FIELD_NUMBER ||
		    (corner.quote && count[0] < count[1]))
			return true;
	}
	return false;
}

/* Labels that the rows and the columns do not share are only remarks, unless they share some. */
static void
match_labels(struct numbers *held)
{
	const size_t n = held->rows;
	size_t *const place = NEW(n, size_t), shared = 0;
	double *const row = NEW(n, double);
	struct words labels = {0}, columns = {0};

	for (size_t i = 0; i < n; i++) {
		words_add(&labels, held->label[i], strlen(held->label[i]));
		if (held->header.name)
			words_add(&columns, held->header.name[i], strlen(held->header.name[i]));
	}
	for (size_t i = 0; i < n; i++)
		shared += (place[i] = words_find(&columns, held->label[i],
		                                 strlen(held->label[i]))) < columns.count;
	if (shared && (shared < n || labels.count < n || columns.count < n))
		fail("%s:%zu: the rows and the columns of %s must have the same labels, each once",
		     held->block->file, held->line[0], held->block->name);
	for (size_t i = 0; shared && i < n; i++) {
		memcpy(row, held->x + i * n, n * sizeof *row);
		for (size_t k = 0; k < n; k++)
			held->x[i * n + k] = row[place[k]];
	}
	if (labels.count < n || (columns.count && !shared))
		forget_labels(held);
	words_free(&labels);
	words_free(&columns);
	FREE(place, row);
}

struct numbers
square_read(const struct block *block, double least, double most)
{
	struct numbers held =
	    read_as(block, least, most,
	            &(struct reading){
	                .join = true, .keep = "1", .labelled = block->rows && is_labelled(block)},
	            keep_row, &(size_t){0});
	bool numbered = true;

	if (held.rows != held.columns || *held.header.field == 0)
		forget_labels(&held);
	if (held.label)
		match_labels(&held);
	for (size_t i = 0; held.label && i < held.rows; i++) {
		char number[NUMBER_ROOM];

		*number_whole(number, i) = 0;
		numbered &= !strcmp(held.label[i], number);
	}
	if (numbered)
		forget_labels(&held);
	return held;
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
	forget_labels(held);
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

/* Fields from 1 with commas between, and then their names if they have any; or "none". */
static struct place
place_read(const struct block *note, size_t fields)
{
	struct place place = {.declined = note->rows && !strncmp(note->text.bytes, "none", 4)};
	struct field name;
	char *rest = note->text.bytes;

	if (!note->rows || place.declined)
		return place;
	do {
		const size_t field = strtoul(rest + (place.count > 0), &rest, 10);

		if (!field || field > fields || place.count == PLACE_FIELDS)
			refuse_note(note);
		place.field[place.count++] = field - 1;
	} while (*rest == ',');
	struct cursor cursor = cursor_at(rest, ' ');
	place.name = field_next(&cursor, &name) ? field_string(name) : NULL;
	return place;
}

void
roles_read(struct columns *columns, const struct blocks *blocks)
{
	const struct block *block = blocks->block, *missing = &block[NOTE_MISSING];
	char *unit;

	columns->time = place_read(&block[NOTE_TIME], columns->fields);
	columns->key = place_read(&block[NOTE_KEY], columns->fields);
	columns->symbol = place_read(&block[NOTE_SYMBOL], columns->fields);
	columns->timing.clocked = columns->time.count;
	if (block[NOTE_DATES].rows)
		columns->timing.order =
		    *block[NOTE_DATES].text.bytes == 'm' ? MONTH_FIRST : DAY_FIRST;
	if (block[NOTE_END].rows) {
		char **const words = words_of(&block[NOTE_END], 1, "end states");

		columns->end = *words;
		free(words);
	}
	if (block[NOTE_STEP].rows) {
		columns->timing.step = note_number(&block[NOTE_STEP], &unit);
		columns->timing.seconds = *unit == 's';
		columns->timing.irregular = unit[*unit == 's'] == ' ';
	}
	if (block[NOTE_UNIT].rows)
		columns->timing.unit = note_number(&block[NOTE_UNIT], &unit);
	if (block[NOTE_GAP].rows)
		columns->timing.gap = note_number(&block[NOTE_GAP], &unit);
	if (missing->rows)
		columns->missing = string_of(missing->text.bytes, missing->text.length - 1);
}

static void
place_write(enum block_name note, struct place place)
{
	if (!place.count && !place.declined)
		return;
	printf("# %s: %s", block_names[note], place.declined ? "none" : "");
	for (size_t i = 0; i < place.count; i++)
		printf("%s%zu", i ? "," : "", place.field[i] + 1);
	fputs(place.name ? " " : "", stdout);
	if (place.name)
		quote_print(place.name, QUOTE_PLAIN);
	putchar('\n');
}

static void
time_write(enum block_name note, double time, bool seconds, bool irregular)
{
	char text[NUMBER_ROOM];

	*number_exact(text, time) = 0;
	if (time > 0)
		printf("# %s: %s%s%s\n", block_names[note], text, seconds ? "s" : "",
		       irregular ? " irregular" : "");
}

void
roles_write(const struct columns *columns)
{
	place_write(NOTE_TIME, columns->time);
	place_write(NOTE_KEY, columns->key);
	place_write(NOTE_SYMBOL, columns->symbol);
	if (columns->end) {
		printf("# %s: ", block_names[NOTE_END]);
		quote_print(columns->end, QUOTE_PLAIN);
		putchar('\n');
	}
	if (columns->timing.order)
		printf("# %s: %s first\n", block_names[NOTE_DATES],
		       columns->timing.order == MONTH_FIRST ? "month" : "day");
	time_write(NOTE_STEP, columns->timing.step, columns->timing.seconds,
	           columns->timing.irregular);
	time_write(NOTE_UNIT, columns->timing.unit, true, false);
	time_write(NOTE_GAP, columns->timing.gap, columns->timing.seconds, false);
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
