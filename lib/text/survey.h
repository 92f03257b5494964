/* What each column holds, by a vote of the first rows, so that one typo decides nothing. */
#pragma once

#include "text/layout.h"

enum content { NOTHING, NUMBERS, DATES, TEXT, ROW_NAMES };

/*
 * A new array with an entry for each field.  If the input is `live`, only the first row votes.
 * A column that is to be read `alone` may be symbols, and fewer words make it text.
 */
enum content *survey(const struct layout *layout, struct window *input, bool live, bool alone);

enum trend { TREND_NONE, TREND_UP, TREND_DOWN };

/* Whether the first field goes one way only, like a clock, in the rows that survey() has read. */
enum trend survey_trend(const struct layout *layout, const struct window *input);

/* Drops the last fields, if there are no names and the first rows leave them empty. */
void survey_trim(struct layout *layout, struct window *input);
