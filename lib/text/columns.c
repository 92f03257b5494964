#include "text/private.h"

#include <stdio.h>
#include <string.h>

static char *
string_copy(const char *string)
{
	return string ? string_of(string, SIZE_MAX) : NULL;
}

struct columns
columns_copy(const struct columns *columns)
{
	struct columns copy = *columns;

	copy.field = COPY(columns->field, columns->count);
	copy.period = COPY(columns->period, columns->count);
	copy.time.name = string_copy(columns->time.name);
	copy.key.name = string_copy(columns->key.name);
	copy.missing = string_copy(columns->missing);
	copy.name = COPY(columns->name, columns->count);
	for (size_t c = 0; copy.name && c < copy.count; c++)
		copy.name[c] = string_of(copy.name[c], strlen(copy.name[c]));
	return copy;
}

void
columns_free(struct columns *columns)
{
	for (size_t c = 0; columns->name && c < columns->count; c++)
		free(columns->name[c]);
	FREE(columns->name, columns->field, columns->period, columns->time.name, columns->key.name,
	     columns->missing);
	*columns = (struct columns){0};
}

/* The field of that name, trying `likely` first; else NOWHERE. */
static size_t
field_named(const struct layout *layout, const char *name, size_t length, size_t likely)
{
	for (size_t i = 0; layout->name && i < layout->fields; i++) {
		const size_t f = (likely + i) % layout->fields;

		if (!strncmp(layout->name[f], name, length) && !layout->name[f][length])
			return f;
	}
	return NOWHERE;
}

static bool
is_range(const char *item, size_t length)
{
	return strspn(item, "0123456789-") >= length;
}

char *
list_first_name(const char *list)
{
	for (size_t length; list && *list; list += length + (list[length] == ','))
		if (!is_range(list, length = strcspn(list, ",")))
			return string_of(list, length);
	return NULL;
}

/* Reads N, N-M, N- or -M, into fields counted from 0. */
static void
read_range(const char *item, size_t length, size_t fields, size_t *first, size_t *last)
{
	char *end = (char *)item;

	*first = *last = is_digit(*item) ? strtoul(item, &end, 10) - 1 : 0;
	if (*end == '-')
		*last = is_digit(*++end) ? strtoul(end, &end, 10) - 1 : MAX(fields - 1, *first);
	if (!length || end != item + length || *first > *last || *last == NOWHERE)
		misuse(
		    "-c/--columns: expected names, or numbers from 1 such as 2,4-6, not \"%.*s\"",
		    (int)length, item);
}

size_t *
list_fields(const char *list, const struct layout *layout, const struct window *input,
            size_t *count)
{
	size_t *fields = NEW(1, size_t), room = 1, length, first, last;

	*count = 0;
	for (const char *item = list;; item += length + 1) {
		/* A name may hold commas if it comes last. */
		length = field_named(layout, item, strlen(item), 0) == NOWHERE ? strcspn(item, ",")
		                                                               : strlen(item);
		if (is_range(item, length))
			read_range(item, length, layout->fields, &first, &last);
		else if ((first = last = field_named(layout, item, length, 0)) == NOWHERE)
			fail("%s: no column is named \"%.*s\"%s", input->name, (int)length, item,
			     layout->name ? "" : ": there is no header");
		if (last >= layout->fields)
			WINDOW_SAY(fail, input, layout->first,
			           "no column %zu: a row has %zu field%s", last + 1, layout->fields,
			           plural((double)layout->fields));
		RESERVE(fields, room, *count + last - first + 1);
		while (first <= last)
			fields[(*count)++] = first++;
		if (!item[length])
			return fields;
	}
}

/* Takes the fields whose content is in a set, and returns how many they are. */
static size_t
take(struct columns *columns, const enum content *content, unsigned set)
{
	RESIZE(columns->field, columns->fields);
	columns->count = 0;
	for (size_t f = 0; f < columns->fields; f++)
		if (set >> content[f] & 1)
			columns->field[columns->count++] = f;
	return columns->count;
}

static void
list_left_out(struct choice *choice, const struct layout *layout, const enum content *content)
{
	static const char *const kinds[] = {"empty", "numbers", "dates", "text", "row names"};

	for (size_t f = 0, c = 0; f < layout->fields; f++) {
		if (c < choice->columns.count && choice->columns.field[c] == f) {
			c++;
			continue;
		}
		const char *name =
		    layout->name && *layout->name[f] ? layout->name[f] : kinds[content[f]];
		char *to = text_room(&choice->left_out, 96);
		text_end(&choice->left_out,
		         to + sprintf(to, "%s%zu (%s)", choice->left_out.length ? ", " : "", f + 1,
		                      field_shown((struct field){name, strlen(name), 0})));
	}
}

/* Dates may run backwards; and beside nothing but words, a clock is not the thing to learn. */
static void
heed_clock(enum content *content, const struct layout *layout, const struct window *input)
{
	const enum trend trend = survey_trend(layout, input);
	bool words = false, numbers = false;

	for (size_t f = 1; f < layout->fields; f++) {
		words |= content[f] == TEXT;
		numbers |= content[f] == NUMBERS;
	}
	if (trend == TREND_DOWN && content[0] == DATES)
		WINDOW_SAY(notice, input, layout->first, "%s",
		           "the dates run backwards; reverse the rows, or the chain will too");
	if (trend == TREND_UP && content[0] == NUMBERS && words && !numbers)
		content[0] = DATES;
}

static void
choose_freely(struct choice *choice, const struct layout *layout, struct window *input,
              const struct reading *how)
{
	struct columns *columns = &choice->columns;
	const bool alone = (how->list ? columns->count : layout->fields - layout->row_names) == 1;
	struct layout voting = *layout;

	if (layout->fields == 1 && how->symbols) /* what looked like titles may be symbols */
		voting.first = layout->top;
	enum content *content = survey(&voting, input, false, alone && how->symbols);

	if (how->symbols && layout->fields > 1)
		heed_clock(content, layout, input);
	choice->symbols = how->symbols == SYMBOLS_ALWAYS;
	if (how->list) {
		choice->symbols |= how->symbols && alone && content[columns->field[0]] == TEXT;
	} else if (choice->symbols || !take(columns, content, 1 << NUMBERS)) {
		/* With nothing else to read, the first field that is no number gets the blame. */
		const size_t count = take(columns, content, 1 << NUMBERS | 1 << TEXT);

		choice->symbols |= how->symbols && count == 1;
		if (count > 1 && how->symbols &&
		    !window_has(input, window_after(input, layout->first)))
			WINDOW_SAY(fail, input, layout->first, "%s",
			           "a header, but no rows of data");
		if (!count || (count > 1 && how->symbols == SYMBOLS_IF_WORDS))
			WINDOW_SAY(fail, input, layout->first, "no column of numbers%s",
			           count ? "; to read one as symbols, choose it with -c" : "");
	}
	if (!how->list)
		list_left_out(choice, layout, content);
	free(content);
}

/* A comment may only look like a header, so it is no fault if its names are others. */
static bool
match_names(struct columns *columns, const struct layout *layout, const struct window *input,
            const struct columns *like, const char *owner)
{
	for (size_t c = 0; c < like->count; c++) {
		const char *name = like->name[c];

		columns->field[c] =
		    field_named(layout, name, strlen(name), like->field ? like->field[c] : c);
		if (columns->field[c] != NOWHERE)
			continue;
		if (layout->header != NOWHERE)
			WINDOW_SAY(fail, input, layout->header,
			           "no column is named \"%s\", as in %s; choose %s with -c", name,
			           owner, like->count > 1 ? "the columns" : "one");
		return false;
	}
	return true;
}

static void
choose_alike(struct choice *choice, struct layout *layout, struct window *input,
             const struct columns *like, const char *owner)
{
	struct columns *columns = &choice->columns;
	const size_t filled =
	    shape_with(input->text + layout->first, layout->separator, layout->fields).filled;

	if (filled && !layout->name && layout->fields != like->fields &&
	    layout->fields != like->count && (filled == like->fields || filled == like->count))
		columns->fields = layout->fields = filled; /* trailing separators */
	columns->count = like->count;
	RESIZE(columns->field, like->count);
	if (like->name && layout->name && match_names(columns, layout, input, like, owner))
		return;
	if (layout->fields == like->fields && !(layout->row_names && like->field[0] == 0)) {
		memcpy(columns->field, like->field, like->count * sizeof *like->field);
		return;
	}
	enum content *content = survey(layout, input, true, false);
	const unsigned values = 1 << NOTHING | 1 << NUMBERS;
	const bool found =
	    take(columns, content, values | 1 << TEXT | 1 << DATES) == like->count ||
	    take(columns, content, values | 1 << TEXT) == like->count ||
	    (!like->fields && !choice->symbols && take(columns, content, values) == like->count);
	free(content);
	if (!found && like->fields > like->count)
		WINDOW_SAY(fail, input, layout->first,
		           "found %zu field%s, but %s has %zu, of which it uses %zu",
		           layout->fields, plural((double)layout->fields), owner, like->fields,
		           like->count);
	if (!found)
		WINDOW_SAY(fail, input, layout->first, "found %zu column%s, but %s has %zu",
		           columns->count, plural((double)columns->count), owner, like->count);
}

static void
check_choice(const struct choice *choice, const struct layout *layout, const struct window *input,
             const struct columns *like, const char *owner)
{
	const size_t count = choice->columns.count;

	if (like && count != like->count)
		fail("%s: -c gives %zu column%s, but %s has %zu", input->name, count,
		     plural((double)count), owner, like->count);
	if (choice->symbols && count > 1)
		WINDOW_SAY(fail, input, layout->first,
		           "symbols are one column, not %zu: choose it with -c", count);
	if (count > MAX_COLUMNS)
		WINDOW_SAY(fail, input, layout->first, "%zu columns, but the limit is %d", count,
		           MAX_COLUMNS);
}

struct choice
columns_choose(struct layout *layout, struct window *input, const struct reading *how,
               const char *owner)
{
	struct choice choice = {.symbols = how->like && how->symbols};
	struct columns *columns = &choice.columns;

	if (!how->like)
		survey_trim(layout, input);
	columns->fields = layout->fields;
	if (how->list)
		columns->field = list_fields(how->list, layout, input, &columns->count);
	if (!how->like)
		choose_freely(&choice, layout, input, how);
	else if (!how->list)
		choose_alike(&choice, layout, input, how->like, owner);
	check_choice(&choice, layout, input, how->like, owner);
	text_char(&choice.left_out, 0);

	/* Only the whole file can tell whether a lone word at its top is a header or a symbol. */
	const bool expected = layout->header != NOWHERE && ((how->like && how->like->name) ||
	                                                    (how->list && !is_range(how->list, 1)));
	if (choice.symbols && layout->fields == 1 && !expected) {
		layout_free(layout);
		layout->header = NOWHERE;
		layout->first = layout->top;
	}
	columns->name = layout->name ? NEW(columns->count, char *) : NULL;
	for (size_t c = 0; layout->name && c < columns->count; c++)
		columns->name[c] = string_of(layout->name[columns->field[c]], MAX_LINE);
	return choice;
}
