/* Dates and times as people and loggers spell them.  libc reads the date. */
#include <ctype.h>
#include <strings.h>
#include <time.h>

#include "text/private.h"

enum { LONGEST_DATE = 64, FORM = 32, FIRST_YEAR = 1600, LAST_YEAR = 2299 };

static unsigned
two_digits(const char *p)
{
	return 10U * (unsigned)(p[0] - '0') + (unsigned)(p[1] - '0');
}

static bool
has_two_digits(const char *p, const char *end)
{
	return end - p >= 2 && is_digit(p[0]) && is_digit(p[1]);
}

static const char *
skip_spaces(const char *p, const char *end)
{
	while (p < end && *p == ' ')
		p++;
	return p;
}

/* Applies what may follow a time of day: AM or PM, then a zone such as Z, UTC or +01:00. */
static const char *
take_suffix(const char *p, const char *end, double *seconds)
{
	p = skip_spaces(p, end);
	if (end - p >= 2 && (!strncasecmp(p, "am", 2) || !strncasecmp(p, "pm", 2))) {
		*seconds = fmod(*seconds, DAY_SECONDS / 2.0) +
		           (tolower(*p) == 'p' ? DAY_SECONDS / 2.0 : 0);
		p = skip_spaces(p + 2, end);
	}
	for (size_t letters = 0; letters < 4 && p < end && isupper((unsigned char)*p); letters++)
		p++;
	if (p < end && (*p == '+' || *p == '-') && has_two_digits(p + 1, end)) {
		const double sign = *p == '+' ? -1 : 1;

		*seconds += sign * 3600 * two_digits(p + 1);
		p += 3 + (end - p > 3 && p[3] == ':');
		if (has_two_digits(p, end)) {
			*seconds += sign * 60 * two_digits(p);
			p += 2;
		}
	}
	return p;
}

/*
 * Reads H:MM, H:MM:SS.fff or M:SS.fff, as whole seconds and a part of one.  Returns its end; NULL
 * if it is not there.
 */
static inline const char *
take_time(const char *p, const char *end, double *seconds, double *part)
{
	const char *const start = p;
	unsigned whole = 0, parts = 1;

	for (; p < end && p - start < 4 && is_digit(*p); p++)
		whole = 10 * whole + (unsigned)(*p - '0');
	for (; parts < 3 && has_two_digits(p + 1, end) && *p == ':' && two_digits(p + 1) <= 60;
	     parts++, p += 3)
		whole = 60 * whole + two_digits(p + 1);
	if (parts == 1 || *start == ':')
		return NULL;
	const bool fraction =
	    end - p >= 2 && (*p == '.' || *p == ',' || *p == ':') && is_digit(p[1]);
	*seconds = parts == 2 && !fraction ? 60.0 * whole : whole;
	if (fraction) {
		uint64_t digits = 0;
		size_t count = 0;

		for (p++; p < end && is_digit(*p); p++)
			if (count < WHOLE_DIGITS) {
				digits = 10 * digits + (uint64_t)(*p - '0');
				count++;
			}
		*part = (double)digits / powers_of_ten[count];
	}
	return p < end ? take_suffix(p, end, seconds) : p;
}

/* A date's words and numbers with single blanks between, and a letter for the kind of each. */
struct tokens {
	char text[2 * LONGEST_DATE], kinds[LONGEST_DATE + 1];
	size_t length, count;
	bool dotted;
};

static void
add_token(struct tokens *t, const char *p, size_t length, char kind)
{
	memcpy(t->text + t->length, p, length);
	t->length += length;
	t->text[t->length++] = ' ';
	t->kinds[t->count++] = kind;
}

/* Y is a year in full, n a smaller number and b a word.  False if this is surely no date. */
static bool
add_tokens(struct tokens *t, const char *p, const char *end)
{
	for (const char *start = p; p < end; start = p) {
		const bool digits = is_digit(*p);

		while (p < end && (digits ? is_digit(*p) : isalpha((unsigned char)*p)))
			p++;
		const size_t length = (size_t)(p - start);
		if (!length) {
			t->dotted |= *p == '.';
			if (!is_among(*p++, "-/.,_: []"))
				return false;
		} else if (!digits) { /* the T before a time, "at" and the "th" of 5th say nothing
			               */
			if (length > 2)
				add_token(t, start, 3, 'b');
			else if (!t->count || !is_among((char)tolower(*start), "tsnraz"))
				return false;
		} else if (length > 2 && length % 2) {
			return false;
		} else { /* 20240131 and 101500 come without marks */
			const bool year = t->count < 4 && !memchr(t->kinds, 'Y', t->count) &&
			                  (length == 4 || length > 6);

			if (year)
				add_token(t, start, 4, 'Y');
			for (start += year ? 4 : 0; start < p; start += 2)
				add_token(t, start, MIN((size_t)(p - start), 2), 'n');
		}
	}
	return true;
}

/* NaN unless strptime() takes the whole text, and the day is in its month. */
static double
by_format(const char *text, const char *date_format, size_t time_parts)
{
	struct tm date = {.tm_year = 100, .tm_mday = 1}; /* a leap year, for logs that give none */
	char format[32];

	snprintf(format, sizeof format, "%s %.*s", date_format, 3 * (int)time_parts, "%H %M %S ");
	const char *const rest = strptime(text, format, &date);
	const int day = date.tm_mday;

	if (!rest || *rest || date.tm_year < FIRST_YEAR - 1900 || date.tm_year > LAST_YEAR - 1900)
		return NAN;
	const double seconds = (double)timegm(&date);
	return date.tm_mday == day ? seconds : NAN;
}

static double
read_tokens(const struct tokens *t, struct calendar *calendar)
{
	static const char *const forms[][3] = {{"Ynn", "%Y %m %d"},
	                                       {"nnY", "%d %m %Y", "%m %d %Y"},
	                                       {"nnn", "%d %m %y", "%m %d %y"},
	                                       {"nbY", "%d %b %Y"},
	                                       {"bnY", "%b %d %Y"},
	                                       {"Ybn", "%Y %b %d"},
	                                       {"nbn", "%d %b %y"},
	                                       {"Yn", "%Y %m"},
	                                       {"nY", "%m %Y"},
	                                       {"bY", "%b %Y"},
	                                       {"Yb", "%Y %b"},
	                                       {"bn", "%b %d"},
	                                       {"nb", "%d %b"}};
	const bool weekday = *t->kinds == 'b' && strptime(t->text, "%a", &(struct tm){0});
	const char *const text = t->text + 4 * weekday, *const kinds = t->kinds + weekday;

	for (size_t i = 0; i < COUNT(forms); i++) {
		const size_t length = strlen(forms[i][0]);

		if (strncmp(kinds, forms[i][0], length))
			continue;
		const size_t parts = strlen(kinds + length);
		if (parts > (length == 3 ? 3 : 0) || strspn(kinds + length, "n") < parts)
			continue;
		const double first = by_format(text, forms[i][1], parts);
		if (!forms[i][2] || (t->dotted && !isnan(first)))
			return first;
		const double second = by_format(text, forms[i][2], parts);
		if (!isnan(first) || !isnan(second))
			calendar->orders |= 1U << (isnan(first)    ? MONTH_FIRST
			                           : isnan(second) ? DAY_FIRST
			                                           : ORDER_UNKNOWN);
		return isnan(first) ? second : first;
	}
	return NAN;
}

/* The time of day starts one or two digits before the first colon, or after "2024:". */
static const char *
find_time(struct field field)
{
	const char *const colon = memchr(field.text, ':', field.length), *p = colon;

	if (!colon)
		return field.text + field.length;
	while (p > field.text && is_digit(p[-1]))
		p--;
	return p > field.text && colon - p == 4 ? colon + 1 : p;
}

static __attribute__((noinline)) double
read_anew(struct field field, struct calendar *calendar)
{
	const char *const end = field.text + field.length, *const time = find_time(field);
	const size_t length = (size_t)(time - field.text);
	struct tokens tokens = {0};
	double seconds = 0, part = 0;
	const char *const rest = time < end ? take_time(time, end, &seconds, &part) : end;

	if (!rest || !add_tokens(&tokens, field.text, time))
		return NAN;
	const size_t before = tokens.count;
	if (!add_tokens(&tokens, rest, end))
		return NAN;
	if (!tokens.count)
		return time < end && !length && rest == end ? seconds + part : NAN;
	const double day = read_tokens(&tokens, calendar);
	if (!isnan(day) && tokens.count == before && length <= sizeof calendar->text) {
		memcpy(calendar->text, field.text, length);
		calendar->length = length;
		calendar->day = day;
	}
	return day + seconds + part;
}

double
date_parse(struct field field, struct calendar *calendar)
{
	const char *const end = field.text + field.length;
	const size_t length = calendar->length;
	double seconds = 0, part = 0;

	if (length && field.length >= length && !memcmp(field.text, calendar->text, length) &&
	    (field.length == length ||
	     (!is_digit(field.text[length - 1]) &&
	      take_time(field.text + length, end, &seconds, &part) == end)))
		return calendar->day + seconds + part;
	return field.length < 4 || field.length > LONGEST_DATE ? NAN : read_anew(field, calendar);
}

typedef uint8_t sixteen __attribute__((vector_size(16), aligned(1), may_alias));

/* The form of a stamp with HH:MM or HH:MM:SS.fff in it: all that its neighbours share. */
struct form {
	uint8_t least[FORM], range[FORM]; /* of each byte */
	uint64_t clock;                   /* a mask of the digits of HH:MM:SS */
	size_t at;                        /* where those start */
	size_t decimals;                  /* after them */
};

static bool
form_of(struct form *form, const char *text, size_t length)
{
	const char *const end = text + length, *const time =
	                                           find_time((struct field){text, length, 0});

	if (length > FORM || end - time < 5 || !has_two_digits(time, end) || time[2] != ':')
		return false;
	const bool seconds = has_two_digits(time + 6, end) && time[5] == ':';
	const char *p = time + (seconds ? 8 : 5);
	*form = (struct form){.clock = seconds ? 0xffff00ffff00ffff : 0xffff00ffff,
	                      (size_t)(time - text)};
	if (seconds && p < end && *p == '.')
		form->decimals = strspn(p + 1, "0123456789");
	p += form->decimals + (form->decimals > 0);
	for (size_t i = 0; i < FORM; i++) {
		const bool varies = text + i >= time && text + i < p && is_digit(text[i]);

		form->least[i] = (uint8_t)(varies ? '0' : text[i]);
		form->range[i] = i >= length                               ? UINT8_MAX
		                 : !varies                                 ? 0
		                 : i && text[i - 1] == ':' && i > form->at ? 5
		                                                           : 9;
	}
	/* AM and PM are left to take_time(). */
	return form->decimals < 8 && (p == end || is_among(*p, "Z+-\"") ||
	                              (*p == ' ' && !memchr(p, 'M', (size_t)(end - p)) &&
	                               !memchr(p, 'm', (size_t)(end - p))));
}

/* The seconds since midnight, or NaN if the text is not of the form. */
static inline double
read_form(const struct form *form, const char *text, double *part)
{
	const sixteen *const bytes = (const void *)text, *const least = (const void *)form->least,
	                     *const range = (const void *)form->range;
	const uint64_t digits = load_digits(text + form->at) & form->clock,
	               pairs = 10 * digits + (digits >> 8);
	const uint64_t seconds =
	    3600 * (pairs & 0xff) + 60 * (pairs >> 24 & 0xff) + (pairs >> 48 & 0xff);
	const sixteen beyond =
	    (sixteen)((bytes[0] - least[0] > range[0]) | (bytes[1] - least[1] > range[1]));
	uint64_t faults[2];

	memcpy(faults, &beyond, sizeof faults);
	if (form->decimals)
		*part = (double)(int64_t)join_digits(load_digits(text + form->at + 9)
		                                     << (64 - 8 * form->decimals)) /
		        powers_of_ten[form->decimals];
	return faults[0] | faults[1] ? NAN : (double)(int64_t)seconds;
}

size_t
dates_follow(const struct tile *tile, size_t first, size_t count, size_t row, double *time)
{
	const uint32_t *edge = tile->edge + row * tile->fields + first;
	const size_t length = edge[count] - edge[0];
	struct form form;
	double part = 0;

	if (!length || !form_of(&form, tile->text + *edge, length - 1))
		return row;
	const double clock = read_form(&form, tile->text + *edge, &part);
	const double midnight = round(time[row] - clock - part);
	for (; row + 1 < tile->rows; row++) {
		edge += tile->fields;
		const double whole = midnight + read_form(&form, tile->text + *edge, &part);

		if (edge[count] - edge[0] != length || isnan(whole))
			break;
		time[row + 1] = whole + part;
	}
	return row;
}

/* The same time with day and month exchanged, if they can be. */
static double
swapped(double day)
{
	const time_t seconds = fabs(day) < 1e11 ? (time_t)day : 0;
	struct tm date;

	if (!seconds || !gmtime_r(&seconds, &date) || date.tm_mday > 12)
		return day;
	const int month = date.tm_mon;
	date.tm_mon = date.tm_mday - 1;
	date.tm_mday = month + 1;
	return (double)timegm(&date);
}

void
dates_swap(double *time, size_t count)
{
	double day = NAN, shift = 0;

	for (size_t t = 0; t < count; t++) {
		if (!(time[t] >= day && time[t] < day + DAY_SECONDS)) {
			day = DAY_SECONDS * floor(time[t] / DAY_SECONDS);
			shift = swapped(day) - day;
		}
		time[t] += shift;
	}
}

void
date_votes_add(struct date_votes *votes, const double *time, size_t count)
{
	for (size_t t = 0; t < count; t++, votes->rows++) {
		const double day = DAY_SECONDS * floor(time[t] / DAY_SECONDS);

		if (isnan(day) || (votes->days && day == votes->day[0]))
			continue;
		for (size_t order = 0; order < 2; order++) {
			const double now = order ? swapped(day) : day,
			             step = now - votes->day[order];

			votes->roughness[order] += votes->days ? step * step : 0;
			votes->day[order] = now;
		}
		votes->days++;
	}
}
