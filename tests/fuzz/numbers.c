/* The number parser against strtod, and the printers against printf. */
#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"
#include "text/text.h"

static void
check_printing(double value, unsigned choice)
{
	const int decimals = (int)(choice % (MAX_DIGITS + 1)), significant = (int)(choice % 17) + 1;
	char ours[NUMBER_ROOM], theirs[NUMBER_ROOM];

	*number_fixed(ours, value, decimals) = 0;
	snprintf(theirs, sizeof theirs, "%.*f", decimals, value);
	assert(!strcmp(ours, theirs));
	*number_general(ours, value, significant) = 0;
	snprintf(theirs, sizeof theirs, "%.*g", significant, value);
	assert(!strcmp(ours, theirs));
	*number_exact(ours, value) = 0;
	assert(isnan(value) || strtod(ours, NULL) == value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first byte chooses the digits; the rest is taken as text, and as the bits of a double. */
int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size--)
		return 0;
	char *const text = string_of((const char *)data + 1, size), *end;
	const size_t length = strspn(text, "0123456789+-.eE");
	double ours;

	text[length] = 0;
	const double theirs = strtod(text, &end);
	const bool valid = length && !*end && isfinite(theirs);
	assert(number_parse(text, length, '.', &ours) == valid);
	assert(!valid || (ours == theirs && !signbit(ours) == !signbit(theirs)));
	check_printing(theirs, *data);
	if (size >= sizeof ours)
		check_printing(*(double *)memcpy(&ours, data + 1, sizeof ours), *data);
	free(text);
	return 0;
}
