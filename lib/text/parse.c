/* Text to numbers: the cases that scan_number() leaves. */
#include <float.h>

#include "text/private.h"

const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

#define THREE_FROM(power) power, 10 * (uint64_t)(power), 100 * (uint64_t)(power)
const uint64_t whole_powers_of_ten[] = {1,
                                        10,
                                        THREE_FROM(100),
                                        THREE_FROM(1e5),
                                        THREE_FROM(1e8),
                                        THREE_FROM(1e11),
                                        THREE_FROM(1e14),
                                        THREE_FROM(1e17)};

/* whole * 10^exponent, correctly rounded, or NaN if that takes more than one operation. */
static double
scaled(uint64_t whole, long exponent)
{
	const long size = labs(exponent), low = MIN(size, EXACT_POWER);

	if (whole >> DBL_MANT_DIG == 0 && size <= EXACT_POWER)
		return exponent < 0 ? (double)(int64_t)whole / powers_of_ten[size]
		                    : (double)(int64_t)whole * powers_of_ten[size];
	if (size > 27 || (LDBL_MANT_DIG != 64 && LDBL_MANT_DIG != 113))
		return NAN;
	/* 64 bits hold 10^27 too.  Rounding twice errs only from midway between two doubles. */
	const long double power = (long double)powers_of_ten[low] * powers_of_ten[size - low];
	const long double wide =
	    exponent < 0 ? (long double)whole / power : (long double)whole * power;
	const double value = (double)wide;
	const long double mirrored = wide + (wide - value);

	return wide != value && mirrored == (double)mirrored ? NAN : value;
}

static double
by_strtod(const char *start, const char *end)
{
	char *text = string_of(start, (size_t)(end - start));

	for (char *p = text; (p = strpbrk(p, ",dD"));)
		*p = *p == ',' ? '.' : 'e';
	const double value = strtod(text, NULL);
	free(text);
	return value;
}

static bool
fits_whole(const char *start, const char *end, size_t decimals)
{
	while (end - start > WHOLE_DIGITS && (*start == '0' || !is_digit(*start)))
		start++;
	const size_t length = (size_t)(end - start);
	return length - (decimals && decimals < length) <= WHOLE_DIGITS;
}

const char *
scan_rest(const char *start, const char *end, uint64_t whole, size_t decimals, double *value)
{
	const bool fits = fits_whole(start, end, decimals);
	long exponent = 0;

	if ((*end | 0x21) == 'e') { /* or E, or Fortran's d or D */
		const char *p = end + 1 + (end[1] == '-' || end[1] == '+');

		if (!is_digit(*p))
			return NULL;
		for (; is_digit(*p); p++)
			exponent = exponent < 100000000 ? 10 * exponent + (*p - '0') : 1000000000;
		exponent = end[1] == '-' ? -exponent : exponent;
		end = p;
	}
	const double size = fits ? scaled(whole, exponent - (long)decimals) : NAN;
	*value = isnan(size) ? by_strtod(start, end) : copysign(size, *start == '-' ? -1 : 1);
	return isinf(*value) ? NULL : end;
}

bool
number_parse(const char *text, size_t length, char point, double *value)
{
	char small[64 + SCAN_PADDING] = "";
	char *const copy = length < 64 ? small : NEW(length + 1 + SCAN_PADDING, char);
	const char *start = memcpy(copy, text, length);

	if (!strncmp(copy, "\u2212", 3)) /* the typographer's minus */
		start = memset(copy + 2, '-', 1);
	else if (copy[0] == '+' && copy[1] != '-')
		start++;
	const bool whole = scan_number(start, point, value) == copy + length;
	if (copy != small)
		free(copy);
	return whole;
}
