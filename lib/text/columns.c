/* Which fields of a file to read, and as what. */
#include "text/private.h"

static char *
string_copy(const char *string)
{
	return string ? string_of(string, SIZE_MAX) : NULL;
}

struct columns
columns_copy(const struct columns *columns)
{
	struct columns copy = *columns;
	char **const strings[] = {&copy.time.name, &copy.key.name, &copy.symbol.name, &copy.missing,
	                          &copy.end};

	copy.field = COPY(columns->field, columns->count);
	copy.period = COPY(columns->period, columns->count);
	copy.name = COPY(columns->name, columns->count);
	for (size_t c = 0; copy.name && c < copy.count; c++)
		copy.name[c] = string_copy(copy.name[c]);
	for (size_t i = 0; i < COUNT(strings); i++)
		*strings[i] = string_copy(*strings[i]);
	return copy;
}

void
columns_free(struct columns *c)
{
	for (size_t j = 0; c->name && j < c->count; j++)
		free(c->name[j]);
	FREE(c->name, c->field, c->period, c->time.name, c->key.name, c->symbol.name, c->missing,
	     c->end);
	*c = (struct columns){0};
}

/* Lists of columns. */

size_t
field_named(const struct layout *layout, struct field name, size_t likely)
{
	for (size_t i = 0; layout->name && i < layout->fields; i++) {
		const size_t f = (likely + i) % layout->fields;

		if (!strncmp(layout->name[f], name.text, name.length) &&
		    !layout->name[f][name.length])
			return f;
	}
	return NOWHERE;
}

/* The first item of a list.  A name may hold commas if it comes last. */
static struct field
list_item(const struct layout *layout, const char *list)
{
	return field_named(layout, field_of(list), 0) == NOWHERE
	           ? (struct field){list, strcspn(list, ","), 0}
	           : field_of(list);
}

/* Reads N, N-M, N- or -M, into fields counted from 0. */
static void
read_range(struct field item, const char *option, size_t fields, size_t *first, size_t *last)
{
	char *end = (char *)item.text;

	*first = *last = is_digit(*end) ? strtoul(item.text, &end, 10) - 1 : 0;
	if (*end == '-')
		*last = is_digit(*++end) ? strtoul(end, &end, 10) - 1 : MAX(fields - 1, *first);
	if (!item.length || end != item.text + item.length || *first > *last || *last == NOWHERE)
		misuse("%s: expected names, or numbers from 1 such as 2,4-6, not \"%.*s\"", option,
		       (int)item.length, item.text);
}

size_t *
list_fields(const struct scanner *s, const char *list, const char *option, size_t *count)
{
	const struct layout *const layout = &s->layout;
	size_t *fields = NEW(1, size_t), room = 1, first, last;

	*count = 0;
	for (bool more = true; more; more = *list++) {
		const struct field item = list_item(layout, list);

		if (strspn(list, "0123456789-") >= item.length)
			read_range(item, option, layout->fields, &first, &last);
		else if ((first = last = field_named(layout, item, 0)) == NOWHERE)
			fail("%s: no column is named \"%.*s\"%s", s->input.name, (int)item.length,
			     list, layout->name ? "" : ": there is no header");
		if (last >= layout->fields)
			WINDOW_SAY(fail, &s->input, layout->first,
			           "no column %zu: a row has %zu field%s", last + 1, layout->fields,
			           plural((double)layout->fields));
		RESERVE(fields, room, *count + last - first + 1);
		while (first <= last)
			fields[(*count)++] = first++;
		list += item.length;
	}
	return fields;
}

static struct place
place_of(const size_t *fields, size_t count, const char *what)
{
	struct place place = {.count = count};

	if (count > PLACE_FIELDS)
		fail("%s: %zu columns, but the limit is %d", what, count, PLACE_FIELDS);
	memcpy(place.field, fields, count * sizeof *fields);
	return place;
}

/* The place that an option gives, which is then no longer open to any other role. */
static struct place
place_given(struct scanner *s, const char *list, const char *option)
{
	size_t count;

	if (!list ||
	    (!strcmp(list, "none") && field_named(&s->layout, field_of(list), 0) == NOWHERE))
		return (struct place){.declined = list};
	size_t *const fields = list_fields(s, list, option, &count);
	const struct place place = place_of(fields, count, option);
	free(fields);
	return place;
}

/* The same fields as in a file of so many: by name if both have names, and else by position. */
static struct place
place_alike(const struct layout *layout, struct place like, size_t fields)
{
	const char *list = like.name;

	like.name = NULL;
	if (!list || !layout->name)
		return fields == layout->fields || like.declined ? like : (struct place){0};
	for (size_t i = 0; i < like.count; i++) {
		const struct field item = list_item(layout, list);

		if ((like.field[i] = field_named(layout, item, like.field[i])) == NOWHERE)
			return (struct place){0};
		list += item.length + (list[item.length] == ',');
	}
	return like;
}

static void
give_role(struct facts *facts, const struct place *place, enum role role)
{
	for (size_t i = 0; i < place->count; i++)
		facts[place->field[i]].role = role;
}

/* The clock and the key. */

static bool
is_time_of_day(const struct scanner *s, size_t f)
{
	return f < s->layout.fields && s->layout.facts[f].content == HOLDS_DATES &&
	       s->layout.facts[f].movement->rows &&
	       fabs(s->layout.facts[f].movement->last) < 2 * DAY_SECONDS;
}

/* Dates may have the time of day beside them, and that its AM or PM. */
static struct place
whole_stamp(const struct scanner *s, size_t f)
{
	const struct facts *const facts = s->layout.facts;
	const size_t fields = s->layout.fields;
	size_t date = f, time = f;

	for (size_t other = f ? f - 1 : 1; other <= f + 1 && other < fields; other += 2)
		if (facts[other].content == HOLDS_DATES &&
		    is_time_of_day(s, other) != is_time_of_day(s, f) && date == time)
			*(is_time_of_day(s, f) ? &date : &time) = other;
	if (date != time && fmod(facts[date].movement->last, DAY_SECONDS) != 0)
		date = time = f;
	struct place place = {.count = 1 + (date != time), .field = {date, time}};
	for (const char *half = "AM\0PM\0am\0pm\0";
	     *half && is_time_of_day(s, time) && time + 1 < fields; half += 3)
		if (facts[time + 1].movement->last == word_value(field_of(half)))
			place.field[place.count++] = time + 1;
	return place;
}

static bool
holds_dates(const struct facts *facts)
{
	return facts->content == HOLDS_DATES || facts->compact;
}

/*
 * Without time to watch the rows, dates are the clock, and otherwise names decide.  "id" may be
 * each row's own, and the step of a clock of numbers is not known in time to scale it to --dt.
 */
static struct place
place_at_sight(const struct scanner *s, enum role role)
{
	const struct facts *const facts = s->layout.facts;
	const size_t fields = s->layout.fields;
	const struct place calendar =
	    role == ROLE_TIME ? roles_calendar(facts, fields) : (struct place){0};

	for (size_t f = 0; role == ROLE_TIME && !calendar.count && f < fields; f++)
		if (facts[f].role == ROLE_OPEN && facts[f].content == HOLDS_DATES)
			return whole_stamp(s, f);
	for (size_t f = 0; !calendar.count && f < fields; f++)
		if (facts[f].role == ROLE_OPEN && role_by_name(facts[f].name) == role &&
		    (role == ROLE_KEY ? strlen(facts[f].name) > 2
		                      : facts[f].content == HOLDS_NUMBERS && !s->how.dt.option))
			return (struct place){.count = 1, .field = {f}};
	return calendar;
}

/* Values. */

/* Takes the open fields whose content is in a set, and returns how many they are. */
static size_t
take(struct columns *columns, const struct facts *facts, unsigned set)
{
	RESIZE(columns->field, columns->fields);
	columns->count = 0;
	for (size_t f = 0; f < columns->fields; f++)
		if (set >> facts[f].content & 1 && facts[f].role == ROLE_OPEN)
			columns->field[columns->count++] = f;
	return columns->count;
}

/* Several columns are one symbol if the user chose them, or if they are one and its past. */
static bool
are_symbols(const struct columns *columns, const struct facts *facts, bool chosen)
{
	size_t words = 0, originals = 0;

	for (size_t c = 0; c < columns->count; c++) {
		words += facts[columns->field[c]].content == HOLDS_WORDS;
		originals += !facts[columns->field[c]].copy;
	}
	return words == columns->count && (chosen || originals == 1);
}

static void
choose_unaided(struct scanner *s, struct plan *plan)
{
	const struct layout *const layout = &s->layout;
	const enum symbols symbols = s->how.symbols;
	struct columns *const columns = &plan->columns;

	if (symbols != SYMBOLS_ALWAYS && take(columns, layout->facts, 1 << HOLDS_NUMBERS))
		return;
	/* With nothing else to read, the first field that is no number gets the blame. */
	const size_t count = take(columns, layout->facts, 1 << HOLDS_NUMBERS | 1 << HOLDS_WORDS);
	plan->symbols |=
	    symbols && (count == 1 || (count && are_symbols(columns, layout->facts, false)));
	if (count > 1 && symbols && !scanner_has(s, window_after(&s->input, layout->first)))
		WINDOW_SAY(fail, &s->input, layout->first, "%s", "a header, but no rows of data");
	if (!count || (!plan->symbols && symbols))
		WINDOW_SAY(fail, &s->input, layout->first, "no column of numbers%s",
		           count ? "; to read one as symbols, choose it with -c" RECIPE : "");
	if (count > 1 && symbols && !are_symbols(columns, layout->facts, false))
		WINDOW_SAY(fail, &s->input, layout->first,
		           "symbols are one column, not %zu: choose with -c", count);
}

/* A whole number in front that has not changed yet may be the first recording's. */
static bool
has_measurements(const struct facts *facts, size_t fields)
{
	bool leading = true;

	for (const struct facts *c = facts; c < facts + fields; c++) {
		leading &= c->role != ROLE_OPEN ||
		           (c->movement->low == c->movement->high && c->movement->rows > 1);
		if (c->content == HOLDS_NUMBERS && c->role == ROLE_OPEN &&
		    (!leading || c->movement->fractional))
			return true;
	}
	return false;
}

/*
 * The first rows show whether there are numbers to learn, and which dates are the clock.  Other
 * roles wait for all the rows, so each column that may have one is read, as a value or an extra.
 */
static void
choose_for_training(struct scanner *s, struct plan *plan)
{
	const struct reading *const how = &s->how;
	struct facts *const facts = s->layout.facts;
	const size_t fields = s->layout.fields;
	struct place *const time = &plan->extra[EXTRA_TIME];

	if (!how->time)
		*time = roles_calendar(facts, fields);
	give_role(facts, time, how->time ? ROLE_GIVEN : ROLE_TIME);
	for (size_t f = 0; !how->list && f < fields; f++)
		if (facts[f].content == HOLDS_NUMBERS && facts[f].role == ROLE_OPEN)
			facts[f].value = 0; /* so that roles_find() leaves one of them */
	roles_find(facts, fields, how->symbols && !how->list);
	for (size_t f = 0; f < fields && !how->time && !time->count; f++)
		if (facts[f].role == ROLE_TIME && holds_dates(&facts[f])) {
			*time = whole_stamp(s, f);
			give_role(facts, time, ROLE_TIME);
		}
	if (how->list)
		return;
	const bool words = how->symbols && take(&plan->columns, facts, 1 << HOLDS_WORDS) &&
	                   !has_measurements(facts, fields);
	for (size_t f = 0; f < fields && (words || !plan->symbols); f++)
		if (facts[f].value != NOWHERE && !facts[f].compact)
			facts[f].role = words ? ROLE_COUNTER : ROLE_OPEN;
	choose_unaided(s, plan);
}

static void
add_extras(struct scanner *s, struct plan *plan)
{
	struct facts *const facts = s->layout.facts;
	bool leading = true;

	for (size_t f = 0, extra = EXTRA_LABEL + 1; f < s->layout.fields && extra < EXTRAS; f++) {
		struct facts *const c = &facts[f];
		const bool fixed = c->role == ROLE_GIVEN || holds_dates(c) ||
		                   c->content == HOLDS_NOTHING || c->content == HOLDS_ROW_NAMES ||
		                   (c->role == ROLE_TIME && plan->extra[EXTRA_TIME].count > 1);
		const bool likely = c->role != ROLE_OPEN || role_by_name(c->name) != ROLE_OPEN ||
		                    (leading && c->movement->low == c->movement->high);

		leading &= c->role != ROLE_OPEN || c->content != HOLDS_NUMBERS;
		if (fixed)
			continue;
		c->role = ROLE_OPEN;
		if (c->value == NOWHERE && likely) {
			plan->extra[extra] = (struct place){.count = 1, .field = {f}};
			c->extra = extra++;
		}
	}
}

/* A comment may only look like a header, so it is no fault if its names are others. */
static bool
match_names(const struct scanner *s, struct columns *columns, const char *owner)
{
	const struct columns *const like = s->how.like;

	for (size_t c = 0; c < like->count; c++) {
		columns->field[c] = field_named(&s->layout, field_of(like->name[c]),
		                                like->field ? like->field[c] : c);
		if (columns->field[c] != NOWHERE)
			continue;
		if (s->layout.header != NOWHERE)
			WINDOW_SAY(fail, &s->input, s->layout.header,
			           "no column is named \"%s\", as in %s; choose %s with -c",
			           like->name[c], owner, like->count > 1 ? "the columns" : "one");
		return false;
	}
	return true;
}

/* The file's fields but for row names, then dates, and for a chain words and those with a role. */
static bool
match_count(struct scanner *s, struct plan *plan, size_t count)
{
	const unsigned values = 1 << HOLDS_NOTHING | 1 << HOLDS_NUMBERS;
	struct facts *const facts = s->layout.facts;
	const bool chain = !s->how.like->fields;

	for (int round = 0; round < 1 + chain; round++) {
		if (take(&plan->columns, facts, values | 1 << HOLDS_WORDS | 1 << HOLDS_DATES) ==
		        count ||
		    take(&plan->columns, facts, values | 1 << HOLDS_WORDS) == count ||
		    (chain && take(&plan->columns, facts,
		                   plan->symbols ? 1 << HOLDS_WORDS : values) == count))
			return true;
		for (size_t f = 0; chain && f < s->layout.fields; f++)
			facts[f].role = facts[f].role || !role_by_name(facts[f].name)
			                    ? facts[f].role
			                    : ROLE_COUNTER;
	}
	take(&plan->columns, facts, values | (plan->symbols || !chain ? 1U << HOLDS_WORDS : 0));
	return false;
}

static void
choose_alike(struct scanner *s, struct plan *plan, const char *owner)
{
	const struct layout *const layout = &s->layout;
	const struct columns *const like = s->how.like;
	struct columns *const columns = &plan->columns;
	const struct place parts = place_alike(layout, like->symbol, like->fields);

	columns->count = parts.count ? parts.count : like->count;
	RESIZE(columns->field, columns->count);
	if (parts.count) {
		memcpy(columns->field, parts.field, parts.count * sizeof *parts.field);
		return;
	}
	if (like->name && layout->name && !like->symbol.count && match_names(s, columns, owner))
		return;
	if (layout->fields == like->fields && !(layout->row_names && like->field[0] == 0) &&
	    !like->symbol.count) {
		memcpy(columns->field, like->field, like->count * sizeof *like->field);
		return;
	}
	if (match_count(s, plan, like->count) ||
	    (like->symbol.count && match_count(s, plan, like->symbol.count)))
		return;
	if (like->fields > like->count)
		WINDOW_SAY(fail, &s->input, layout->first,
		           "found %zu field%s, but %s has %zu, of which it uses %zu",
		           layout->fields, plural((double)layout->fields), owner, like->fields,
		           MAX(like->count, like->symbol.count));
	WINDOW_SAY(fail, &s->input, layout->first, "found %zu column%s, but %s has %zu",
	           columns->count, plural((double)columns->count), owner, like->count);
}

/* Checks the values' fields, makes several of symbols one, and takes their names and periods. */
static void
complete_values(struct scanner *s, struct plan *plan, const char *owner)
{
	struct layout *const layout = &s->layout;
	struct columns *const columns = &plan->columns;
	const struct columns *const like = s->how.like;

	for (size_t f = 0; f < layout->fields; f++)
		layout->facts[f].value = NOWHERE;
	for (size_t c = 0; c < columns->count; c++) {
		struct facts *const facts = &layout->facts[columns->field[c]];

		if (facts->value != NOWHERE)
			fail("%s: column %zu is chosen twice", s->input.name,
			     columns->field[c] + 1);
		if (facts->paths && plan->symbols && s->how.symbols == SYMBOLS_IF_WORDS)
			WINDOW_SAY(fail, &s->input, layout->first,
			           "column %zu holds paths; to make each path one symbol, use "
			           "--symbols" RECIPE,
			           columns->field[c] + 1);
		facts->value = plan->symbols ? 0 : c;
		if (!plan->symbols && (like || !facts->content))
			facts->content = HOLDS_NUMBERS;
		facts->role = plan->symbols || like || s->how.list ? ROLE_GIVEN : facts->role;
	}
	if (like && columns->count != like->count && columns->count != like->symbol.count &&
	    (like->fields || !plan->symbols))
		fail("%s: -c gives %zu column%s, but %s has %zu", s->input.name, columns->count,
		     plural((double)columns->count), owner, MAX(like->count, like->symbol.count));
	if (columns->count > MAX_COLUMNS)
		WINDOW_SAY(fail, &s->input, layout->first, "%zu columns, but the limit is %d",
		           columns->count, MAX_COLUMNS);
	if (plan->symbols && columns->count > 1) {
		columns->symbol = place_named(
		    place_of(columns->field, columns->count, "one symbol"), layout->facts);
		columns->count = 1;
	}
	columns->name = layout->name ? NEW(columns->count, char *) : NULL;
	columns->period = layout->period ? NEW(columns->count, double) : NULL;
	for (size_t c = 0; layout->name && c < columns->count; c++)
		columns->name[c] = string_copy(layout->name[columns->field[c]]);
	for (size_t c = 0; layout->period && c < columns->count; c++)
		columns->period[c] = fmax(layout->period[columns->field[c]], 0);
}

/* Surveys the file, after mending the layout where the choice throws light on it. */
static void
look_ahead(struct scanner *s)
{
	struct layout *const layout = &s->layout;
	const struct reading *const how = &s->how;
	const struct columns *const like = how->like;
	const size_t filled =
	    shape_with(s, layout->first, layout->separator, layout->fields).filled;
	const bool lone = how->symbols && layout->fields == 1;
	const size_t first = layout->first;
	size_t chosen = layout->fields - layout->row_names;

	if (how->list)
		free(list_fields(s, how->list, "-c/--columns", &chosen));
	if (like && filled && !layout->name && !how->list && layout->fields != like->fields &&
	    layout->fields != like->count && (filled == like->fields || filled == like->count))
		layout->fields = filled; /* trailing separators */
	layout->first =
	    lone && !like ? layout->top : first; /* what looked like titles may be symbols */
	survey(s, how->symbols && !like && chosen == 1);
	layout->first = first;

	/* Only the whole file can tell whether a lone word at its top is a header or a symbol. */
	const bool expected = layout->header != NOWHERE &&
	                      ((like && like->name) || (how->list && !is_digit(*how->list)));
	if (lone && !expected &&
	    (how->symbols == SYMBOLS_ALWAYS || layout->facts->content == HOLDS_WORDS))
		layout_drop_header(layout);
	if (how->unordered || like || how->no_values)
		survey_movements(s);
}

/* The extra columns: those of the first file, or by the options and then the model. */
static void
place_extras(struct scanner *s, struct plan *plan, const struct plan *first)
{
	const struct reading *const how = &s->how;
	const struct columns *const like = how->like;
	struct place *const extra = plan->extra;

	for (size_t e = 0; first && e < EXTRAS; e++)
		extra[e] = place_alike(&s->layout, first->extra[e], first->columns.fields);
	if (like && !first) {
		extra[EXTRA_TIME] = place_alike(&s->layout, like->time, like->fields);
		extra[EXTRA_KEY] = place_alike(&s->layout, like->key, like->fields);
	}
	if (first && s->trained && !first->extra[EXTRA_KEY].count)
		extra[EXTRA_KEY] = place_alike(&s->layout, like->key, like->fields);
	if (how->time)
		extra[EXTRA_TIME] = place_given(s, how->time, "--time");
	if (how->time && extra[EXTRA_TIME].count == 1 &&
	    s->layout.facts[*extra[EXTRA_TIME].field].content == HOLDS_DATES)
		extra[EXTRA_TIME] = whole_stamp(s, *extra[EXTRA_TIME].field);
	if (how->by)
		extra[EXTRA_KEY] = place_given(s, how->by, "--by");
	extra[EXTRA_LABEL] = place_given(s, how->label, "--label");
	for (size_t e = 0; e <= EXTRA_LABEL; e++)
		give_role(s->layout.facts, &extra[e], ROLE_GIVEN);
}

/* For a model that knows nothing of this file's layout.  Dates are a clock for any model. */
static void
place_unknown(struct scanner *s, struct plan *plan)
{
	const bool known = s->how.like && s->how.like->fields == s->layout.fields;

	for (size_t f = 0; f < s->layout.fields; f++)
		s->layout.facts[f].role =
		    s->layout.facts[f].role == ROLE_GIVEN ? ROLE_GIVEN : ROLE_OPEN;
	for (size_t e = EXTRA_TIME; e <= EXTRA_KEY; e++) {
		const struct place place =
		    place_at_sight(s, e == EXTRA_TIME ? ROLE_TIME : ROLE_KEY);

		if (!plan->extra[e].count && !plan->extra[e].declined &&
		    (!known ||
		     (e == EXTRA_TIME && s->layout.facts[*place.field].content == HOLDS_DATES)))
			plan->extra[e] = place;
	}
}

struct plan
plan_choose(struct scanner *s, const struct plan *first)
{
	const struct reading *const how = &s->how;
	const char *const owner = s->trained ? "the model" : "the first file";
	struct plan plan = {.symbols = how->symbols == SYMBOLS_ALWAYS};
	struct columns *const columns = &plan.columns;

	look_ahead(s);
	struct facts *const facts = s->layout.facts;
	columns->fields = s->layout.fields;
	if (how->list)
		columns->field = list_fields(s, how->list, "-c/--columns", &columns->count);
	if (how->keep)
		plan.kept = list_fields(s, how->keep, how->no_values ? "-c/--columns" : "--keep",
		                        &plan.keeps);
	for (size_t c = 0; c < columns->count; c++)
		facts[columns->field[c]].role = ROLE_GIVEN;
	plan.symbols |= how->symbols && how->list && are_symbols(columns, facts, true);
	place_extras(s, &plan, first);
	if (how->like && !how->list)
		choose_alike(s, &plan, owner);
	else if (how->unordered && !how->like)
		choose_for_training(s, &plan);
	else if (!how->list && !how->no_values)
		choose_unaided(s, &plan);
	complete_values(s, &plan, owner);
	if (!first && how->unordered && !how->like)
		add_extras(s, &plan);
	else if (!first && (how->like || how->no_values))
		place_unknown(s, &plan);
	for (size_t e = 0; e < EXTRAS; e++)
		plan.extra[e] = place_named(plan.extra[e], facts);
	columns->time = place_named(plan.extra[EXTRA_TIME], facts);
	columns->key = place_named(plan.extra[EXTRA_KEY], facts);
	return plan;
}

void
plan_free(struct plan *plan)
{
	columns_free(&plan->columns);
	for (size_t e = 0; e < EXTRAS; e++)
		free(plan->extra[e].name);
	free(plan->kept);
}
