/*
 * Columns that tell the time or name the recording, by their names and by how they move.  A clock
 * goes one way, and either keeps a regular step or says what it is.  A recording's number stays the
 * same for many rows and then changes for good.  Anything else is a measurement.
 */
#include <ctype.h>

#include "text/private.h"

enum {
	MANY_TICKS =
	    9, /* the steps that show a clock with no name, and the fewest between restarts */
	LONG_RUN = 3, /* the mean rows of a recording that has no name to show it */
};

#define SAME_STEP 0.04 /* the difference that rounding leaves between a regular clock's steps */
#define REGULAR 0.3    /* the lead of the commonest step, if it is two in three of them */

void
movement_add(struct movement *m, double value, bool opens)
{
	if (isnan(value))
		return;
	const double step = value - m->last;
	const bool first = !m->rows++;

	m->low = first || value < m->low ? value : m->low;
	m->high = first || value > m->high ? value : m->high;
	m->first = first ? value : m->first;
	m->last = value;
	m->fractional = m->fractional || value != floor(value);
	if (!m->recurs && (first || step != 0)) {
		const uint64_t hash = value_hash(value, 0);
		uint64_t *const seen = &m->seen[hash % COUNT(m->seen)];

		m->recurs = hash == *seen;
		*seen = MAX(*seen, hash);
	}
	if (first)
		return;
	m->rises += step > 0;
	m->falls += step < 0;
	m->pauses += step == 0;
	m->restarts += step < 0 && opens;
	m->changed_at += step != 0 ? m->rows * m->rows : 0;
	m->fell_at += step < 0 ? m->rows * m->rows : 0;
	m->returned_at += value == m->first ? m->rows * m->rows : 0;
	if (opens)
		return;
	m->step = m->lead ? m->step : step;
	m->lead = fabs(step - m->step) <= SAME_STEP * fabs(step) ? m->lead + 1 : m->lead - 1;
}

/* Names. */

enum meaning {
	YEAR,
	MONTH,
	DAY,
	HOUR,
	MINUTE,
	SECOND,
	PERIOD,
	TIME,
	COUNTER,
	SUBJECT,
	RECORDING,
	LABEL,
	UNKNOWN,
	NAMELESS
};

/* "Time (s)" is time, "userId" is user, and "subject-1" is subject. */
static enum meaning
meaning_of(const char *name)
{
	static const char subjects[] =
	    " user uid id subject subj participant patient person customer client "
	    "visitor session ";
	static const char recordings[] =
	    " trace trial run recording track trajectory traj sequence series episode replica "
	    "replicate molecule animal mouse device sensor station machine unit host ip file case ";
	static const char *const names[] = {
	    [YEAR] = " year yr yyyy ",
	    [MONTH] = " month mon mo ",
	    [DAY] = " day dd dy ",
	    [HOUR] = " hour hr hh ",
	    [MINUTE] = " minute min ",
	    [SECOND] = " second sec ss ",
	    [PERIOD] = " week weekday season quarter dow doy dayofweek dayofyear ",
	    [TIME] = " t ts ms seconds secs millis minutes hours days clock elapsed utc unix when ",
	    [COUNTER] = " step frame index idx sample tick row n i seq counter iteration ",
	    [SUBJECT] = subjects,
	    [RECORDING] = recordings,
	    [LABEL] =
	        " label class state status mode stage phase activity action event page condition ",
	};
	static const char *const endings[] = {"id ", "no ", "nr ", "num ", "number ", "name "};
	char stem[48] = " ";
	size_t length = 1;

	for (const char *p = name; *p && !is_among(*p, "([/") && length < sizeof stem - 2; p++)
		if (isalpha((unsigned char)*p))
			stem[length++] = (char)tolower(*p);
	stem[length++] = ' ';
	if (strstr(stem, "time") || strstr(stem, "date") || strstr(stem, "epoch"))
		return TIME;
	if (*name == 'T' && length == 3) /* a temperature */
		return UNKNOWN;
	for (size_t e = 0; e <= COUNT(endings); e++) {
		const size_t cut = e ? strlen(endings[e - 1]) : 1;
		char word[sizeof stem];

		if (e && (length < cut + 2 || strcmp(stem + length - cut, endings[e - 1])))
			continue;
		snprintf(word, sizeof word, "%.*s ", (int)(length - cut), stem);
		for (enum meaning meaning = 0; meaning < UNKNOWN; meaning++)
			if (strstr(names[meaning], word))
				return meaning;
	}
	return *name ? UNKNOWN : NAMELESS;
}

enum role
role_by_name(const char *name)
{
	const enum meaning meaning = meaning_of(name);

	return meaning == TIME ? ROLE_TIME : meaning == SUBJECT ? ROLE_KEY : ROLE_OPEN;
}

/* Clocks. */

/* Seconds since 1970 between 2001 and 2039, or their thousandths, millionths or billionths. */
static bool
is_epoch(const struct movement *m)
{
	for (int power = 9; power <= 18; power += 3)
		if (m->low >= powers_of_ten[power] && m->high < 2.2 * powers_of_ten[power])
			return true;
	return false;
}

/* How good a clock the column would make: 0 if it does not tell the time, 1 if it only counts. */
static int
clock_rank(const struct facts *c, bool leading)
{
	const struct movement *const m = c->movement;
	const enum meaning meaning = meaning_of(c->name);
	const size_t falls = m->falls - m->restarts, on = MAX(m->rises, falls),
	             back = MIN(m->rises, falls);
	const bool regular =
	    m->step != 0 && (double)m->lead >= REGULAR * (double)(on + back + m->pauses);
	const bool steady = on >= MANY_TICKS && on >= MANY_TICKS * back, slow = m->pauses > 4 * on;

	if (c->content == HOLDS_DATES || c->compact)
		return on < 2 * back || !on ? 2 : slow ? 5 : 8;
	if (c->content != HOLDS_NUMBERS)
		return c->content == HOLDS_WORDS && meaning <= PERIOD;
	if (meaning <= PERIOD && !(meaning == SECOND && m->high > 60))
		return on < 2 * back || (m->fractional && !regular && back) ? 0
		       : back || m->pauses > on || !on                      ? 1
		                                                            : 4;
	if (meaning <= TIME && on && (is_epoch(m) || (on > 1 && on >= (regular ? 2 : 4) * back)))
		return slow ? 4 : 7;
	if (steady && is_epoch(m))
		return 6;
	if (meaning == COUNTER && on > 1 && on >= (regular ? 2 : MANY_TICKS) * back &&
	    !m->fractional)
		return m->rises > falls ? 3 : 1;
	if (steady && regular)
		return m->rises > falls || (leading && meaning == NAMELESS)
		           ? 3 + (m->step != 1 && !back)
		           : 1;
	return leading && meaning == NAMELESS && steady && falls <= 1 && m->pauses <= on ? 3 : 0;
}

/* Without names, the parts stand in order, and each counts up or stays. */
static struct place
parts_from(const struct facts *facts, size_t fields, enum meaning first)
{
	static const double range[][2] = {{1600, 2299}, {1, 12}, {1, 31},
	                                  {0, 23},      {0, 59}, {0, 60}};
	struct place place = {0};

	for (enum meaning part = first; part <= SECOND; part++)
		for (size_t f = 0; f < fields && place.count == part - first; f++) {
			const struct movement *const m = facts[f].movement;
			const bool next =
			    !*facts[f].name &&
			    (part == first || f == place.field[place.count - 1] + 1) &&
			    MAX(m->rises, m->falls) >= 4 * MIN(m->rises, m->falls);

			if (facts[f].content == HOLDS_NUMBERS && facts[f].role == ROLE_OPEN &&
			    m->rows && !m->fractional && m->low >= range[part][0] &&
			    m->high <= range[part][1] &&
			    (next || meaning_of(facts[f].name) == part))
				place.field[place.count++] = f;
		}
	return place;
}

/* Unnamed, the last part must tick; and two small numbers could as well be a subject and a step. */
struct place
roles_calendar(const struct facts *facts, size_t fields)
{
	for (enum meaning first = YEAR; first <= HOUR; first += HOUR) {
		const struct place place = parts_from(facts, fields, first);

		if (place.count < 2)
			continue;
		const struct facts *const last = &facts[place.field[place.count - 1]];
		if (*last->name ||
		    (last->movement->rises + last->movement->falls >= MANY_TICKS &&
		     (first == YEAR || (place.count == 3 && last->movement->high >= 50 &&
		                        last[-1].movement->high > 9))))
			return place;
	}
	return (struct place){0};
}

/* Recordings. */

/* Whether it changes just where a clock, or the number of a recording within it, starts again. */
static bool
changes_at_restarts(const struct facts *facts, size_t fields, const struct movement *m)
{
	for (const struct facts *c = facts; c < facts + fields; c++)
		if (c->role >= ROLE_TIME && c->content != HOLDS_WORDS && m->changed_at &&
		    c->movement->fell_at == m->changed_at)
			return true;
	return false;
}

/* Whether its values take turns, and come round just when a clock ticks. */
static bool
takes_turns(const struct facts *facts, size_t fields, const struct movement *m)
{
	for (const struct facts *c = facts; !m->pauses && c < facts + fields; c++)
		if ((c->role == ROLE_TIME || c->role == ROLE_COUNTER) && !c->movement->recurs &&
		    c->movement->pauses > 1 && m->returned_at &&
		    c->movement->changed_at == m->returned_at)
			return true;
	return false;
}

static bool
names_recordings(const struct facts *facts, size_t fields, const struct facts *c, bool leading)
{
	const struct movement *const m = c->movement;
	const enum meaning meaning = meaning_of(c->name);
	const size_t changes = m->rises + m->falls;
	const bool words = c->content == HOLDS_WORDS, repeats = m->pauses || m->recurs;
	const bool in_runs = m->pauses >= changes, for_good = in_runs && changes && !m->recurs;

	if (meaning <= COUNTER ||
	    (!words && (c->content != HOLDS_NUMBERS || m->fractional || c->compact)))
		return false;
	/* Beside "system", "user" is a share of the processor. */
	if (meaning == SUBJECT)
		return repeats &&
		       (words || in_runs ||
		        (leading && (c + 1 == facts + fields || strncmp(c[1].name, "sys", 3))));
	if (meaning == RECORDING && repeats &&
	    (words || for_good || (leading && (in_runs || m->rises >= 2 * m->falls))))
		return true;
	if (in_runs ? meaning != LABEL && changes_at_restarts(facts, fields, m)
	            : words && meaning == UNKNOWN && takes_turns(facts, fields, m))
		return true;
	if (!leading || !for_good || meaning == LABEL || m->pauses < (LONG_RUN - 1) * changes)
		return false;
	/* Numbers count up by one, from 0 or 1, or from such as 101. */
	return words || (!m->falls && m->high - m->low == (double)m->rises &&
	                 (m->low == 0 || fmod(m->low, 100) == 1) &&
	                 changes >= (meaning == NAMELESS ? 2 - (m->low == 1) : 4U));
}

bool
facts_undecided(const struct facts *c)
{
	const struct movement *const m = c->movement;
	const size_t on = MAX(m->rises, m->falls), back = MIN(m->rises, m->falls);

	if (back < 32 || on >= 2 * back)
		return true;
	return (m->recurs ? !m->pauses && c->content == HOLDS_WORDS : m->pauses >= on + back) ||
	       is_epoch(m) || (meaning_of(c->name) >= SUBJECT && meaning_of(c->name) <= RECORDING);
}

/* Such as a user, of whom no two rows have been the same so far. */
static bool
is_identifier(const struct facts *c, bool leading)
{
	return meaning_of(c->name) == SUBJECT && !c->movement->fractional && !c->movement->recurs &&
	       (c->content == HOLDS_WORDS || (leading && c->movement->rows > MANY_TICKS));
}

static bool
is_learnt(const struct facts *c, bool words)
{
	return c->value != NOWHERE || (words && c->content == HOLDS_WORDS);
}

void
roles_find(struct facts *facts, size_t fields, bool words)
{
	struct facts *clock = NULL, *last = NULL;
	int best = 1;

	/* Keys are found by clocks, and by one another; a clock may stand behind a key. */
	for (int round = 0; round < 3; round++) {
		bool leading = true;

		for (struct facts *c = facts; c < facts + fields; c++) {
			const int rank = c->role == ROLE_OPEN ? clock_rank(c, leading) : 0;

			if (c->role == ROLE_OPEN && names_recordings(facts, fields, c, leading))
				c->role = ROLE_KEY;
			else if (rank || (c->role == ROLE_OPEN && is_identifier(c, leading)))
				c->role = ROLE_COUNTER;
			if (rank > best && c->role == ROLE_COUNTER) {
				best = rank;
				clock = c;
			}
			leading &= c->role != ROLE_OPEN || c->content != HOLDS_NUMBERS;
		}
	}
	for (struct facts *c = facts; c < facts + fields; c++)
		if (is_learnt(c, words) && (!last || last->role >= ROLE_TIME))
			last = c;
	if (clock)
		clock->role = ROLE_TIME;
	if (last && last->role >= ROLE_TIME)
		last->role = ROLE_OPEN;
}

struct place
place_named(struct place place, const struct facts *facts)
{
	struct text name = {0};

	for (size_t i = 0; i < place.count && *facts[place.field[i]].name; i++) {
		text_string(&name, i ? "," : "");
		text_string(&name, facts[place.field[i]].name);
		*text_room(&name, 1) = 0;
	}
	place.name = name.bytes;
	return place;
}

struct place
roles_place(const struct facts *facts, size_t fields, enum role role)
{
	struct place place = {0};

	for (size_t f = 0; f < fields && place.count < PLACE_FIELDS; f++)
		if (facts[f].role == role)
			place.field[place.count++] = f;
	return place_named(place, facts);
}
