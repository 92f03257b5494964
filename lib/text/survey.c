#include "text/private.h"

#include <math.h>
#include <string.h>

/* The rows that vote on what a column holds; while one has no vote, the bytes to search. */
enum { VOTERS = 100, SEARCH = 256 << 10 };

struct votes {
	uint32_t of[FIELD_WORD + 1]; /* empty fields do not count as missing */
	uint32_t fractions, padded;  /* numbers such as 0.5, and as 05 */
};

static uint32_t
votes_cast(const struct votes *votes)
{
	return votes->of[FIELD_NUMBER] + votes->of[FIELD_TRUTH] + votes->of[FIELD_STAMP] +
	       votes->of[FIELD_WORD];
}

/* Returns how many fields still have no vote. */
static size_t
vote(struct votes *votes, const struct layout *layout, const char *line)
{
	struct cursor cursor = cursor_at(line, layout->separator);
	size_t f = 0, silent = 0;
	double value;

	for (struct field field; f < layout->fields && field_next(&cursor, &field); f++) {
		enum kind kind = field_kind(field, 0, &value);

		/* Better refused than left out; but 10.0.0.1 and 192.168.100.200 are addresses. */
		if (kind > FIELD_TRUTH && is_grouped(field) && field.length < 15)
			kind = FIELD_NUMBER;
		votes[f].of[kind] += field.length > 0;
		votes[f].fractions += kind == FIELD_NUMBER && value != floor(value);
		votes[f].padded +=
		    kind == FIELD_NUMBER && *field.text == '0' && is_digit(field.text[1]);
		silent += !votes_cast(&votes[f]);
	}
	return silent;
}

/* Whole numbers among many words are symbols too, as in the brackets 0, 1-5 and 6+. */
static enum content
verdict(const struct votes *votes, bool alone)
{
	const uint32_t words = votes->of[FIELD_WORD] + (alone ? votes->of[FIELD_TRUTH] : 0);
	const uint32_t others = words + votes->of[FIELD_STAMP], cast = votes_cast(votes);

	if (!cast)
		return votes->of[FIELD_MISSING] ? NUMBERS : NOTHING;
	if (2 * others > cast)
		return words > votes->of[FIELD_STAMP] ? TEXT : DATES;
	return alone && !votes->fractions && words > 2 && 5 * words >= cast ? TEXT : NUMBERS;
}

enum content *
survey(const struct layout *layout, struct window *input, bool live, bool alone)
{
	struct votes *votes = NEW(layout->fields, struct votes);
	enum content *content = NEW(layout->fields, enum content);
	size_t rows = 0, silent = 0, at = layout->first;

	for (; at - layout->first < SEARCH && (rows < VOTERS || silent) && window_has(input, at);
	     at = window_after(input, at)) {
		if (layout_is_blank(layout, input->text + at) || line_is_comment(input->text + at))
			continue;
		silent = vote(votes, layout, input->text + at);
		rows++;
		if (live)
			break;
	}
	for (size_t f = 0; f < layout->fields; f++) {
		content[f] = verdict(&votes[f], alone);
		/* A column with a name may yet be filled, unless the file has ended. */
		if (content[f] == NOTHING && layout->name && *layout->name[f] &&
		    (live || at - layout->first >= SEARCH))
			content[f] = NUMBERS;
	}
	if (!live && layout->separator == ',' && layout->fields == 2 && !layout->name &&
	    votes[1].padded && !votes[0].fractions && !votes[1].fractions && content[0] == NUMBERS)
		WINDOW_SAY(
		    notice, input, layout->first, "%s",
		    "read as two columns; if the comma is a decimal mark, put a name above it");
	if (layout->row_names)
		content[0] = ROW_NAMES;
	free(votes);
	return content;
}

/* Compares two numbers, or two dates that begin with their year; 0 for anything else. */
static int
order_of(struct field a, struct field b)
{
	double x, y;

	if (field_kind(a, 0, &x) == FIELD_STAMP && strspn(a.text, "0123456789") == 4 &&
	    a.length == b.length)
		return memcmp(a.text, b.text, a.length);
	field_kind(b, 0, &y);
	return (x > y) - (x < y);
}

enum trend
survey_trend(const struct layout *layout, const struct window *input)
{
	size_t rises = 0, falls = 0, rows = 0;
	struct field last = {"", 0, 0}, field;

	for (size_t at = layout->first;
	     rows < VOTERS && at - layout->first < SEARCH && at < input->whole;
	     at = window_after(input, at)) {
		struct cursor cursor = cursor_at(input->text + at, layout->separator);

		if (line_is_comment(cursor.at))
			continue;
		if (!field_next(&cursor, &field))
			field = (struct field){"", 0, 0};
		rows += !layout_is_blank(layout, input->text + at);
		const int order = order_of(field, last);
		rises += order > 0;
		falls += order < 0;
		last = field;
	}
	return rises + falls < MANY_TICKS || (rises && falls) ? TREND_NONE
	       : rises                                        ? TREND_UP
	                                                      : TREND_DOWN;
}

void
survey_trim(struct layout *layout, struct window *input)
{
	if (layout->name ||
	    shape_with(input->text + layout->first, layout->separator, layout->fields).filled ==
	        layout->fields)
		return;
	enum content *content = survey(layout, input, false, false);
	while (layout->fields > 1 && content[layout->fields - 1] == NOTHING)
		layout->fields--;
	free(content);
}
