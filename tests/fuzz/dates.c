/* The date parser: any text is safe, its memory changes no answer, and it reads what libc writes.
 */
#undef NDEBUG
#include <assert.h>
#include <time.h>

#include "text/private.h"

/* NOLINTNEXTLINE: the name is libFuzzer's */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A field is followed by at least the end of its line. */
static double
parsed(const char *text, size_t length, struct calendar *calendar)
{
	char *const line = memcpy(NEW(length + 1, char), text, length);

	line[length] = '\n';
	const double time = date_parse((struct field){line, length, 0}, calendar);
	free(line);
	return time;
}

static void
check_round_trip(uint32_t seconds)
{
	static const char *const formats[] = {
	    "%Y-%m-%dT%H:%M:%SZ",    "%Y/%m/%d %H:%M:%S.000", "%d.%m.%Y %H:%M:%S",
	    "%b %d, %Y %I:%M:%S %p", "%a %b %e %T UTC %Y",    "%a, %d %B %Y %T +0000",
	    "%d/%b/%Y:%T -00:00",    "%Y%m%dT%H%M%S",         "%Y%m%d%H%M%S"};
	const time_t time = seconds;
	struct tm date;
	char text[64];

	gmtime_r(&time, &date);
	for (size_t i = 0; i < COUNT(formats); i++)
		assert(parsed(text, strftime(text, sizeof text, formats[i], &date),
		              &(struct calendar){0}) == seconds);
}

/* Bars divide the input into dates that follow each other. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *const end = (const char *)data + size;
	struct calendar calendar = {0};
	uint32_t seconds = 0;

	for (const char *p = (const char *)data, *bar; p < end; p = bar + (bar < end)) {
		bar = memchr(p, '|', (size_t)(end - p));
		bar = bar ? bar : end;
		const double fresh = parsed(p, (size_t)(bar - p), &(struct calendar){0});
		double time = parsed(p, (size_t)(bar - p), &calendar);

		assert(!isinf(time) && (time == fresh || (isnan(time) && isnan(fresh))));
		dates_swap(&time, 1);
	}
	memcpy(&seconds, data, MIN(size, sizeof seconds));
	check_round_trip(seconds);
	return 0;
}
