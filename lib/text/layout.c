/*
 * Lines are gathered until one is surely a row.  The first line that is like that one is the first
 * row, and the header is among the lines above it.
 */
#include "text/private.h"

enum { LOOK = 100 }; /* the most lines to gather */

/* The shapes of lines. */

static bool
is_crowded(struct field field)
{
	const char *const end = field.text + field.length;
	double value;

	for (const char *p = field.text, *start; p < end; p = skip_blanks(p)) {
		for (start = p; p < end && !is_blank(*p);)
			p++;
		if (field_kind((struct field){start, (size_t)(p - start), 0}, 0, &value) !=
		    FIELD_NUMBER)
			return false;
	}
	return !field.quote;
}

struct cursor
shape_cursor(const struct scanner *s, const struct shape *shape)
{
	return (struct cursor){s->input.text + shape->at, shape->separator,
	                       .strict = shape->strict};
}

static size_t
values_in(const struct shape *shape)
{
	return shape->numbers + shape->stamps;
}

static struct shape
measure(const struct scanner *s, struct shape shape)
{
	struct cursor cursor = shape_cursor(s, &shape);
	double value;

	for (struct field field; shape.count <= s->most && field_next(&cursor, &field);) {
		const enum kind kind = scanner_kind(s, field, 0, &value);

		shape.count++;
		shape.filled = field.length ? shape.count : shape.filled;
		shape.numbers += kind == FIELD_NUMBER;
		shape.stamps += kind == FIELD_STAMP;
		shape.words += kind == FIELD_WORD;
		shape.crowded += kind == FIELD_WORD && is_crowded(field);
	}
	return shape;
}

struct shape
shape_with(const struct scanner *s, size_t at, char separator, size_t expected)
{
	const char *const line = s->input.text + at;
	const struct shape loose = measure(s, (struct shape){at, separator, .strict = false});

	if (is_line_end(line[strcspn(line, "#'\\\r\n")]))
		return loose;
	const struct shape strict = measure(s, (struct shape){at, separator, .strict = true});
	if ((strict.count == expected) != (loose.count == expected))
		return strict.count == expected ? strict : loose;
	if (strict.count == expected)
		return values_in(&strict) >= values_in(&loose) ? strict : loose;
	return separator != ' ' && values_in(&strict) > values_in(&loose) ? strict : loose;
}

static bool
holds_unquoted(const char *line, char c)
{
	for (bool quoted = false; !is_line_end(*line); line++) {
		quoted ^= *line == '"';
		if (*line == c && !quoted)
			return true;
	}
	return false;
}

struct shape
shape_of(const struct scanner *s, size_t at)
{
	const struct shape blanks = shape_with(s, at, ' ', NOWHERE);
	struct shape best = {.count = 1};

	/* On a tie the comma loses, as it may be a decimal mark. */
	for (const char *separator = ";\t|,"; blanks.count <= s->most && *separator; separator++) {
		if (!holds_unquoted(s->input.text + at, *separator))
			continue;
		const struct shape shape = shape_with(s, at, *separator, NOWHERE);
		if (shape.count > 1 && (values_in(&shape) > values_in(&best) ||
		                        (!values_in(&best) && shape.count > best.count)))
			best = shape;
	}
	/* "1,5 2,5" is two numbers, but "Room 1,20" is a label and a number. */
	const bool blanks_explain =
	    best.words && (!blanks.words || best.crowded || !values_in(&best));
	return best.count == 1 || (blanks_explain && values_in(&blanks) > values_in(&best)) ? blanks
	                                                                                    : best;
}

/* A line with words in it is split as the line above, if that gives it as many fields. */
static struct shape
shape_below(const struct scanner *s, size_t at, const struct shape *above)
{
	const struct shape own = shape_of(s, at);

	if (!above || above->separator == ' ' || !(own.words || own.stamps) ||
	    (own.separator == above->separator && own.count == above->count))
		return own;
	const struct shape alike = shape_with(s, at, above->separator, above->count);
	return alike.count == above->count && (own.separator == ' ' || own.words) ? alike : own;
}

bool
shape_is_units(const struct scanner *s, const struct shape *shape)
{
	static const char symbols[] =
	    " - s ms us ns ps sec min h m mm cm km nm g kg C F K degC deg rad "
	    "V mV A mA pA W kW Hz Pa kPa hPa bar N ppm lux rpm unit units ";
	struct cursor cursor = shape_cursor(s, shape);
	size_t count = 0, units = 0;

	for (struct field field; field_next(&cursor, &field); count++) {
		char word[16];

		snprintf(word, sizeof word, " %.*s ", (int)MIN(field.length, sizeof word),
		         field.text);
		units += !field.length || strstr(symbols, word) || strchr("-([%\xc2", word[1]) ||
		         (strchr(word, '/') && !strpbrk(word, "(["));
	}
	return 2 * units >= count;
}

/* Gathering the first lines. */

struct opening {
	struct shape line[LOOK];
	size_t count;
	size_t named; /* the line that holds an expected name, or NOWHERE */
};

static bool
is_listed(const char *list, const char *word)
{
	const size_t length = strlen(word);

	for (const char *p = list; p && length && (p = strstr(p, word)); p++)
		if ((p == list || p[-1] == ',') && (!p[length] || p[length] == ','))
			return true;
	return false;
}

/* Whether the line names a column that the options or the model name. */
static bool
holds_expected_name(const struct scanner *s, const struct shape *shape)
{
	const struct reading *const how = &s->how;
	const char *const lists[] = {how->list, how->time, how->by, how->label, how->keep};
	const char *const known =
	    !how->list && how->like && how->like->name ? *how->like->name : "";
	struct cursor cursor = shape_cursor(s, shape);
	bool found = false;

	for (struct field field; shape->words && !found && field_next(&cursor, &field);) {
		char *const word = field_string(field);

		found = *word && !strcmp(word, known);
		for (size_t i = 0;
		     i < COUNT(lists) && word[strspn(word, "0123456789-")] && strcmp(word, "none");
		     i++)
			found |= is_listed(lists[i], word);
		free(word);
	}
	return found;
}

/* Whether the line has the model's fields, and no word where the model has numbers. */
static bool
fits_model(const struct scanner *s, const struct shape *shape)
{
	const struct columns *like = s->how.like;
	struct cursor cursor = shape_cursor(s, shape);
	bool some = shape->stamps;
	struct field field;
	double value;

	if (s->how.symbols)
		return shape->count == 1 || shape->count == like->fields;
	if (shape->count != like->fields && shape->filled != like->fields)
		return false;
	for (size_t f = 0; shape->words && field_next(&cursor, &field); f++)
		for (size_t c = 0; c < like->count; c++) {
			if (like->field[c] == f && scanner_kind(s, field, 0, &value) == FIELD_WORD)
				return false;
			some |= like->field[c] == f && field.length;
		}
	return some;
}

/* Words beside numbers may be a labelled row or a title, and only later lines can tell. */
static bool
is_sure(const struct scanner *s, const struct opening *opening)
{
	const struct shape *shape = &opening->line[opening->count - 1];
	const struct shape *above = opening->count > 1 ? shape - 1 : NULL;
	const struct columns *like = s->how.like;
	const bool symbols = like && s->how.symbols;

	if (!shape->words && shape->filled && (shape->numbers || !shape->stamps))
		return true;
	if (opening->named != NOWHERE && (values_in(shape) || (s->live && symbols)) &&
	    shape->count - opening->line[opening->named].count <= 1)
		return true;
	if (!s->live)
		return false;
	/* A row that could be answered is not kept waiting for the next. */
	if (like && (shape->words < shape->filled || symbols) && (s->how.list || !like->fields) &&
	    shape->count >= like->count &&
	    window_would_wait(&s->input, window_after(&s->input, shape->at)))
		return true;
	if (like && (like->fields || symbols))
		return fits_model(s, shape) && (!symbols || shape->count > 1 || !s->how.list);
	return values_in(shape) > shape->words ||
	       (above && above->separator == shape->separator && above->count == shape->count &&
	        (values_in(shape) || (opening->count > 2 && above[-1].count == shape->count)));
}

/* The last line of the usual shape.  Later lines and those with values weigh more than titles. */
static size_t
typical(const struct opening *opening)
{
	size_t best = 0, most = 0;

	for (size_t i = 0; i < opening->count; i++) {
		const struct shape *shape = &opening->line[i];
		size_t weight = 0;

		for (size_t k = 0; k < opening->count; k++) {
			const struct shape *other = &opening->line[k];

			if (other->separator == shape->separator && other->count == shape->count &&
			    other->words == shape->words)
				weight += (k + 1) * (values_in(other) ? 4 : 1);
		}
		if (weight >= most) {
			most = weight;
			best = i;
		}
	}
	return best;
}

/* A line such as "@bo,5" is marked like a comment, but may be a row. */
static bool
may_be_row(const struct scanner *s, size_t at, const struct shape *above)
{
	const char *const text = skip_blanks(s->input.text + at) + 1;
	double value;

	if (is_among(*text, " \t\r\n!#%-=\""))
		return false;
	if (above)
		return shape_with(s, at, above->separator, above->count).count == above->count &&
		       above->count > 1;
	const struct shape shape = shape_of(s, (size_t)(text - s->input.text));
	return shape.separator != ' ' && values_in(&shape) &&
	       field_kind(field_at(text, shape.separator), 0, &value) == FIELD_WORD;
}

/* Returns the index of the line to go by. */
static size_t
gather(struct scanner *s, struct opening *opening)
{
	struct window *const input = &s->input;

	for (size_t at = 0; scanner_has(s, at); at = window_after(input, at)) {
		struct shape *const shape = &opening->line[opening->count];
		const struct shape *const above = opening->count ? shape - 1 : NULL;
		const bool marked = line_is_comment(input->text + at);

		window_check_text(input, at);
		if (is_line_end(*skip_blanks(input->text + at)) ||
		    (marked && !may_be_row(s, at, above)))
			continue;
		*shape = marked && above ? shape_with(s, at, above->separator, above->count)
		                         : shape_below(s, at, above);
		if (!shape->count)
			continue;
		opening->count++;
		if (shape->count > s->most)
			WINDOW_SAY(fail, input, at, "more than %zu fields; the limit is %d columns",
			           s->most, MAX_COLUMNS);
		if (opening->named == NOWHERE && !marked &&
		    (s->how.labelled || holds_expected_name(s, shape)))
			opening->named = opening->count - 1;
		else if (is_sure(s, opening))
			return opening->count - 1;
		if (opening->count == LOOK || at - opening->line[0].at > WINDOW_BLOCK)
			break;
	}
	return typical(opening);
}

/* The first row. */

enum likeness { UNLIKE, HEADER_LIKE, PARTLY_ALIKE, ALIKE };

static enum likeness
compare_fields(const struct scanner *s, const struct shape *line, const struct shape *row)
{
	struct cursor ours = shape_cursor(s, line), theirs = shape_cursor(s, row);
	size_t agreeing = 0, clashing = 0, index = 0;
	bool cornered = false; /* the first field is empty, as above row names */
	double value;

	for (struct field a, b; field_next(&ours, &a) && field_next(&theirs, &b); index++) {
		const enum kind kind = scanner_kind(s, a, 0, &value),
		                wanted = scanner_kind(s, b, 0, &value);

		cornered |= !index && !a.length && b.length;
		if (kind == FIELD_WORD && wanted == FIELD_STAMP && !is_digit(a.text[a.length - 1]))
			return HEADER_LIKE;
		clashing += kind == FIELD_WORD && (wanted != FIELD_WORD || (cornered && !agreeing));
		agreeing += kind == FIELD_WORD      ? wanted == FIELD_NUMBER && field_is_mistyped(a)
		            : kind == FIELD_MISSING ? a.length > 0
		                                    : kind == wanted || (kind == FIELD_NUMBER &&
		                                                         wanted == FIELD_MISSING);
	}
	if (!clashing)
		return ALIKE;
	return agreeing && (clashing == 1 || clashing <= agreeing) ? PARTLY_ALIKE : HEADER_LIKE;
}

static enum likeness
likeness(const struct scanner *s, const struct shape *own, const struct shape *row)
{
	const struct shape shape = shape_with(s, own->at, row->separator, row->count);

	if (!own->filled)
		return shape.count == row->count ? PARTLY_ALIKE : UNLIKE;
	if (MAX(shape.filled, row->filled) <= MIN(shape.count, row->count) &&
	    (shape.count == row->count || shape.filled == row->filled)) {
		const enum likeness found = compare_fields(s, &shape, row);

		/* A title that a spreadsheet padded with separators has nothing to clash with. */
		return found == ALIKE && shape.filled == 1 && row->filled > 1 && shape.words
		           ? PARTLY_ALIKE
		           : found;
	}
	if (!shape.numbers && shape.count + 1 == row->count && values_in(row) && shape.count > 1)
		return HEADER_LIKE;
	/* A ragged row is not a title. */
	return own->numbers > own->words || (!values_in(row) && row->separator == ' ')
	           ? PARTLY_ALIKE
	           : UNLIKE;
}

/* A line that is only partly like a row is a row with a fault, unless a header comes after it. */
static size_t
first_row(const struct scanner *s, const struct opening *opening, size_t row)
{
	size_t first = NOWHERE;

	for (size_t i = opening->named < row ? opening->named + 1 : 0; i < row; i++) {
		const struct shape *const line = &opening->line[i];
		const enum likeness found = likeness(s, line, &opening->line[row]);

		/* Below a known header, a line is a row unless it holds units or more names. */
		if (found == HEADER_LIKE && opening->named < row && !opening->line[row].stamps &&
		    !shape_is_units(s, line))
			return MIN(first, i);
		first = found == HEADER_LIKE ? NOWHERE : found == UNLIKE ? first : MIN(first, i);
		if (found == ALIKE)
			break;
	}
	return MIN(first, row);
}

/*
 * Above rows of nothing but words, a header shows by a name such as "user", or by having no word
 * that comes again where most others do.
 */
static bool
heads_words(const struct scanner *s, const struct opening *opening, size_t top)
{
	enum { ENOUGH = 10 }; /* rows */
	struct cursor cursor = shape_cursor(s, &opening->line[top]);
	const size_t rows = opening->count - top - 1;
	struct words seen = {0};
	bool named = false, alone = true;
	size_t cells = 0;

	for (size_t i = top + 1; i < opening->count; i++) {
		struct cursor below = shape_cursor(s, &opening->line[i]);

		for (struct field field; field_next(&below, &field); cells++)
			words_add(&seen, field.text, field.length);
	}
	for (struct field field; field_next(&cursor, &field);) {
		char *const name = field_string(field);
		const size_t length = strlen(name);

		named |= !strpbrk(name, "0123456789")
		             ? role_by_name(name) != ROLE_OPEN
		             : length > 2 && !strcmp(name + length - 2, "-1");
		alone &= words_find(&seen, field.text, field.length) == seen.count;
		free(name);
	}
	const bool repetitive = rows >= ENOUGH && 2 * seen.count <= cells;
	words_free(&seen);
	return rows && alone && (named || repetitive);
}

bool
layout_settle(struct scanner *s)
{
	struct opening opening = {.named = NOWHERE};
	struct layout *const layout = &s->layout;

	layout_free(layout);
	const size_t last = gather(s, &opening);
	if (!opening.count || opening.named == opening.count - 1)
		return false;
	const size_t like = opening.named == NOWHERE ? last : MAX(last, opening.named + 1);
	const struct shape *const row = &opening.line[like];
	size_t first = first_row(s, &opening, like);

	if (opening.named == NOWHERE && row->count > 1 && !values_in(row) &&
	    opening.line[first].words == row->count &&
	    (!first || opening.line[first - 1].words != row->count) &&
	    heads_words(s, &opening, first))
		opening.named = first++;
	layout->separator = row->separator;
	layout->fields = row->count;
	layout->top = opening.line[0].at;
	layout->first = opening.line[first].at;
	const bool named = opening.named != NOWHERE;
	header_find(s, opening.line + (named ? opening.named : 0), named ? 1 : first, row, named);
	if (layout->header != NOWHERE) {
		const char *const header = s->input.text + layout->header;

		layout->heading = string_of(header, (size_t)(line_end(header) - header));
	}
	return true;
}

static bool
could_be_row(const struct scanner *s, size_t at)
{
	const struct shape own = shape_of(s, at);

	if (line_is_comment(s->input.text + at) || !own.filled)
		return false;
	if (own.numbers || s->layout.fields == 1)
		return true;
	return own.separator != ' ' && own.filled > 1 && !shape_is_units(s, &own) &&
	       (own.count == s->layout.fields || !s->layout.name);
}

void
layout_enter(struct scanner *s)
{
	const struct layout *const layout = &s->layout;
	struct window *const input = &s->input;
	size_t doubtful = NOWHERE, count = 0;

	for (size_t at = layout->top; at < layout->first; at = window_after(input, at)) {
		if (at != layout->header && could_be_row(s, at)) {
			doubtful = MIN(doubtful, at);
			count++;
		}
		if (at == layout->header && !s->how.labelled &&
		    (shape_with(s, at, layout->separator, layout->fields).numbers ||
		     is_digit(*skip_blanks(layout->heading))))
			WINDOW_SAY(notice, input, at, "took \"%s\" as the header",
			           field_shown(field_of(layout->heading)));
	}
	if (count)
		WINDOW_SAY(notice, input, doubtful,
		           "passed over %zu line%s as title: the rows begin at line %zu", count,
		           plural((double)count), window_line(input, layout->first));
	/* Blank lines just above rows with no header stay, so that the output can line up. */
	size_t end = layout->top == layout->first ? 0 : layout->first;
	for (size_t at = end; at < layout->first; at = window_after(input, at))
		if (scanner_line_kind(s, input->text + at) == LINE_HEADING)
			end = window_after(input, at);
	window_pass(input, end);
}

void
layout_drop_header(struct layout *layout)
{
	for (size_t f = 0; layout->name && f < layout->fields; f++) {
		free(layout->name[f]);
		if (layout->facts)
			layout->facts[f].name = "";
	}
	FREE(layout->name, layout->heading);
	layout->name = NULL;
	layout->heading = NULL;
	layout->header = NOWHERE;
	layout->first = layout->top;
}

void
layout_free(struct layout *layout)
{
	layout_drop_header(layout);
	FREE(layout->period, layout->facts, layout->movements);
	*layout = (struct layout){.point = POINT_OPEN, .header = NOWHERE};
}
