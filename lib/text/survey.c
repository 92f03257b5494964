/* What each column holds, by the first rows. */
#include "text/private.h"

enum {
	VOTERS = 100,       /* the rows that vote on what a column holds */
	WATCHED = 1000,     /* the rows that show how it moves */
	SEARCH = 256 << 10, /* the most bytes to look at */
};

struct votes {
	uint32_t of[FIELD_WORD + 1]; /* empty fields do not count as missing */
	uint32_t fractions, padded;  /* numbers such as 0.5, and as 05 */
	uint32_t compact;            /* and as 20240131 */
	uint32_t paths;              /* words such as "a > b" */
};

static uint32_t
votes_cast(const struct votes *votes)
{
	return votes->of[FIELD_NUMBER] + votes->of[FIELD_TRUTH] + votes->of[FIELD_STAMP] +
	       votes->of[FIELD_WORD];
}

static bool
is_compact_date(struct field field)
{
	return (field.length == 8 || field.length == 12 || field.length == 14) &&
	       strspn(field.text, "0123456789") >= field.length &&
	       (!strncmp(field.text, "19", 2) || !strncmp(field.text, "20", 2));
}

static void
vote(const struct scanner *s, struct votes *votes, struct field field)
{
	double value;
	enum kind kind = scanner_kind(s, field, 0, &value);
	const char *const arrow = memchr(field.text, '>', field.length);

	/* Better refused than left out; but 10.0.0.1 and 192.168.100.200 are addresses. */
	if (kind > FIELD_TRUTH && field_is_grouped(field) && field.length < 15)
		kind = FIELD_NUMBER;
	votes->of[kind] += field.length > 0;
	votes->fractions += kind == FIELD_NUMBER && value != floor(value);
	votes->padded += kind == FIELD_NUMBER && *field.text == '0' && is_digit(field.text[1]);
	votes->compact +=
	    is_compact_date(field) && !isnan(date_parse(field, &(struct calendar){0}));
	votes->paths += arrow && arrow > field.text && arrow < field.text + field.length - 1 &&
	                !memchr(field.text, '<', field.length);
}

/* Whole numbers among many words are symbols too, as in the brackets 0, 1-5 and 6+. */
static enum content
verdict(const struct votes *votes, bool alone)
{
	const uint32_t words = votes->of[FIELD_WORD] + (alone ? votes->of[FIELD_TRUTH] : 0);
	const uint32_t others = words + votes->of[FIELD_STAMP], cast = votes_cast(votes);

	if (!cast)
		return votes->of[FIELD_MISSING] ? HOLDS_NUMBERS : HOLDS_NOTHING;
	if (2 * others > cast)
		return words > votes->of[FIELD_STAMP] ? HOLDS_WORDS : HOLDS_DATES;
	return alone && !votes->fractions && words > 2 && 5 * words >= cast ? HOLDS_WORDS
	                                                                    : HOLDS_NUMBERS;
}

/* Splits the next row from *at on, and notes whether it opens a sequence.  False at the end. */
static bool
next_row(struct scanner *s, size_t *at, struct tile *tile, bool *opens)
{
	*opens = false;
	while (*at - s->layout.first < SEARCH && scanner_has(s, *at)) {
		const char *const line = s->input.text + *at;
		const enum line_kind kind = scanner_line_kind(s, line);

		*at = window_after(&s->input, *at);
		*opens |= kind == LINE_BLANK;
		if (kind == LINE_HEADING)
			break;
		tile->kind = LINE_COMMENT;
		if (kind == LINE_ROW ||
		    (kind == LINE_COMMENT && !s->layout.facts && !is_blank(skip_blanks(line)[1]))) {
			const bool fits = scanner_split(s, line, tile);

			tile->kind = kind;
			if (fits || (kind == LINE_ROW && s->live))
				return fits;
		}
	}
	return false;
}

/* Returns whether the file may have more rows than those that voted. */
static bool
take_votes(struct scanner *s, struct votes *votes)
{
	struct tile tile = {0};
	size_t at = s->layout.first;
	bool silent = true, opens;
	double value;

	for (size_t rows = 0;
	     (s->live ? !rows || (!s->how.like && tile.kind != LINE_ROW && rows < VOTERS)
	              : rows < VOTERS || silent) &&
	     next_row(s, &at, &tile, &opens);
	     rows++) {
		const struct field first = tile_field(&tile, 0, 0);

		silent = false;
		for (size_t f = 0; f < tile.fields; f++) {
			/* A row that was commented out does not make words of the first column. */
			if (f || tile.kind == LINE_ROW ||
			    (first.length &&
			     field_kind((struct field){first.text + 1, first.length - 1, 0}, 0,
			                &value) == FIELD_WORD))
				vote(s, &votes[f], tile_field(&tile, 0, f));
			silent |= !votes_cast(&votes[f]);
		}
	}
	tile_free(&tile);
	return s->live || at - s->layout.first >= SEARCH;
}

/* Without names, fields that the first row leaves empty at its end may be trailing separators. */
static void
trim(struct scanner *s, const struct votes *votes)
{
	struct layout *const layout = &s->layout;

	while (!layout->name && layout->fields > 1 &&
	       verdict(&votes[layout->fields - 1], false) == HOLDS_NOTHING)
		layout->fields--;
}

void
survey(struct scanner *s, bool alone)
{
	struct layout *const layout = &s->layout;
	struct votes *const votes = NEW(layout->fields, struct votes);
	const bool live = s->live;

	/* A cell that is empty in the first row says nothing of whether it is a column. */
	s->live &= s->how.like || layout->name ||
	           shape_with(s, layout->first, layout->separator, layout->fields).filled ==
	               layout->fields;
	const bool more = take_votes(s, votes);
	s->live = live;
	if (!s->how.like)
		trim(s, votes);
	layout->facts = NEW(layout->fields, struct facts);
	for (size_t f = 0; f < layout->fields; f++) {
		struct facts *const facts = &layout->facts[f];

		*facts =
		    (struct facts){layout->name ? layout->name[f] : "", verdict(&votes[f], alone),
		                   .value = NOWHERE, .extra = NOWHERE};
		facts->compact = votes[f].compact && votes[f].compact == votes_cast(&votes[f]);
		facts->paths = 4 * votes[f].paths > votes_cast(&votes[f]);
		/* A column with a name may yet be filled. */
		if (facts->content == HOLDS_NOTHING && *facts->name && more &&
		    (f || !line_is_comment(s->input.text + layout->first)))
			facts->content = HOLDS_NUMBERS;
	}
	if (!live && layout->separator == ',' && layout->fields == 2 && !layout->name &&
	    votes[1].padded && !votes[0].fractions && !votes[1].fractions &&
	    layout->facts->content == HOLDS_NUMBERS)
		WINDOW_SAY(
		    notice, &s->input, layout->first, "%s",
		    "read as two columns; if the comma is a decimal mark, put a name above it");
	if (layout->row_names)
		layout->facts->content = HOLDS_ROW_NAMES;
	free(votes);
}

double
word_value(struct field field)
{
	return (double)(field_hash(field) >> 11);
}

/* Each column of words is compared with the row before in the one `shift` places to its left. */
void
survey_movements(struct scanner *s)
{
	enum { SHIFTS = 8 };
	struct facts *const facts = s->layout.facts;
	const size_t fields = s->layout.fields;
	struct calendar calendar = {0};
	struct tile tile = {0};
	uint8_t *const unlike = NEW(fields, uint8_t);
	size_t at = s->layout.first, rows = 0;
	bool opens;

	s->layout.movements = NEW(fields, struct movement);
	for (size_t f = 0; f < fields; f++)
		facts[f].movement = &s->layout.movements[f];
	for (; rows < (fields == 1 ? 0
	               : s->live   ? 1
	                           : WATCHED) &&
	       next_row(s, &at, &tile, &opens);
	     rows++)
		for (size_t f = fields; f--;) {
			const struct field field = tile_field(&tile, 0, f);
			double value = tile.value[f];

			if (facts[f].content == HOLDS_WORDS)
				value = word_value(field);
			else if (facts[f].content == HOLDS_DATES || facts[f].compact)
				value = date_parse(field, &calendar);
			else if (isnan(value))
				scanner_kind(s, field, 0, &value);
			for (size_t shift = 1;
			     facts[f].content == HOLDS_WORDS && rows && !opens && shift <= SHIFTS;
			     shift++)
				unlike[f] |= (uint8_t)((shift > f ||
				                        facts[f - shift].movement->last != value)
				                       << (shift - 1));
			movement_add(facts[f].movement, value, opens);
		}
	for (size_t f = 0; f < fields; f++)
		facts[f].copy = facts[f].content == HOLDS_WORDS && f && unlike[f] != UINT8_MAX &&
		                facts[f].movement->rises + facts[f].movement->falls;
	tile_free(&tile);
	free(unlike);
}
