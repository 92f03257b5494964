/* Numbers to text, as printf writes them. */
#include <float.h>

#include "text/private.h"

enum { EIGHT_DIGITS = 100000000 };

/* The eight digits of value, one to a byte, by halving all the groups at once. */
static inline uint64_t
eight_digits(uint64_t value)
{
	const uint64_t fours = value / 10000 | value % 10000 << 32;
	const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
	const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
	const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;

	return tens | (twos - 10 * tens) << 8;
}

static inline char *
put_last(char *to, uint64_t digits, int count)
{
	const uint64_t word = TEXT_ORDER((digits | EACH_BYTE('0')) >> 8 * (8 - count));

	memcpy(to, &word, sizeof word);
	return to + count;
}

static inline char *
put_padded(char *to, uint64_t value, int width)
{
	for (int below = (width - 1) & ~7; below; width = below, below -= 8) {
		to = put_last(to, eight_digits(value / whole_powers_of_ten[below]), width - below);
		value %= whole_powers_of_ten[below];
	}
	return put_last(to, eight_digits(value), width);
}

static inline char *
put_whole(char *to, uint64_t value)
{
	if (value < EIGHT_DIGITS) {
		const uint64_t digits = eight_digits(value);

		return put_last(to, digits, 8 - __builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
	}
	int width = 9;
	while (width <= WHOLE_DIGITS && value >= whole_powers_of_ten[width])
		width++;
	return put_padded(to, value, width);
}

/* Writes digits / 10^decimals, whose whole part is `units` unless rounding carried into it. */
static inline __attribute__((always_inline)) char *
put_decimal(char *to, uint64_t digits, uint64_t units, int decimals)
{
	if (digits < EIGHT_DIGITS && decimals < 8) {
		const uint64_t all = eight_digits(digits);
		const int zeros = __builtin_ctzll(all | UINT64_C(1) << 8 * (7 - decimals)) / 8;

		to = put_last(to, all, 8 - zeros) - decimals;
		*to = '.';
		return decimals ? put_last(to + 1, all, decimals) : to;
	}
	const uint64_t one = whole_powers_of_ten[MIN(decimals, WHOLE_DIGITS)];

	units += digits - units * one >= one;
	to = put_whole(to, units);
	*to = '.';
	return decimals ? put_padded(to + 1, digits - units * one, decimals) : to;
}

/* As round_scaled(), for any power.  It gives up where its own errors could change the result. */
static bool
round_widely(double size, int power, uint64_t *digits)
{
	long double scaled = size, doubt = 0;

	for (int left = abs(power); left > 0; left -= EXACT_POWER) {
		const double step = powers_of_ten[MIN(left, EXACT_POWER)];

		scaled = power < 0 ? scaled / step : scaled * step;
		doubt += LDBL_EPSILON;
	}
	if (!(scaled < 1e18))
		return false;
	*digits = (uint64_t)llrintl(scaled);
	return 0.5 - fabsl(scaled - (long double)*digits) > doubt * scaled;
}

/* Sets *digits to size * 10^power, rounded as printf rounds; false if printf has to do it. */
static inline __attribute__((always_inline)) bool
round_scaled(double size, int power, uint64_t *digits)
{
	if (power < 0 || power > EXACT_POWER || !(size * powers_of_ten[power] < 0x1p51))
		return round_widely(size, power, digits);
	const double scaled = size * powers_of_ten[power], lifted = scaled + 0x1p52;
	double nearest = lifted - 0x1p52;

	if (fabs(scaled - nearest) == 0.5) { /* a tie, unless the product was rounded on to it */
		const double lost = fma(size, powers_of_ten[power], -scaled);

		nearest = lost == 0 ? nearest : scaled + copysign(0.5, lost);
	}
	*digits = (uint64_t)(int64_t)nearest;
	return true;
}

static inline char *
put_sign(char *to, double value)
{
	*to = '-';
	return to + (signbit(value) != 0);
}

char *
number_fixed(char *to, double value, int decimals)
{
	const double size = fabs(value);
	uint64_t digits;

	if (decimals > EXACT_POWER || !round_scaled(size, decimals, &digits))
		return to + snprintf(to, NUMBER_ROOM, "%.*f", decimals, value);
	return put_decimal(put_sign(to, value), digits, (uint64_t)(int64_t)size, decimals);
}

/* The exponent of the first digit of a normal number, or one less. */
static inline int
least_exponent(double size)
{
	uint64_t bits;

	memcpy(&bits, &size, sizeof bits);
	return ((int)(bits >> 52) - 1023) * 78913 >> 18; /* log10(2) in 18 bits */
}

/* Rounds to `significant` digits, the first of which stands for 10^exponent. */
static inline bool
round_significant(double size, int significant, uint64_t *digits, int *exponent)
{
	/* None of these doubles is below the power that it stands for. */
	static const double next_power[] = {1e-4, 1e-3, 1e-2, 1e-1, 1,  1e1,
	                                    1e2,  1e3,  1e4,  1e5,  1e6};
	const uint64_t limit = whole_powers_of_ten[significant];
	int first = least_exponent(size);

	if (first >= -5 && first < 6) /* spares the usual numbers a second try */
		first += size >= next_power[first + 5];
	for (; round_scaled(size, significant - 1 - first, digits); first++)
		if (*digits < limit) {
			*exponent = first;
			return true;
		}
	return false;
}

static inline char *
trim_zeros(char *end)
{
	while (end[-1] == '0')
		end--;
	return end - (end[-1] == '.');
}

char *
number_general(char *to, double value, int significant)
{
	const double size = fabs(value);
	uint64_t digits;
	int exponent;

	if (size == 0)
		return put_whole(put_sign(to, value), 0);
	if (!isnormal(size) || significant < 1 || significant > DBL_DECIMAL_DIG ||
	    !round_significant(size, significant, &digits, &exponent))
		return to + snprintf(to, NUMBER_ROOM, "%.*g", significant, value);

	const bool plain = exponent >= -4 && exponent < significant;
	const int decimals = significant - 1 - (plain ? exponent : 0);
	const uint64_t units =
	    plain ? (uint64_t)(int64_t)size : digits / whole_powers_of_ten[decimals];

	to = put_decimal(put_sign(to, value), digits, units, decimals);
	if (decimals)
		to = trim_zeros(to);
	if (plain)
		return to;
	*to++ = 'e';
	*to++ = exponent < 0 ? '-' : '+';
	return put_padded(to, (uint64_t)abs(exponent), abs(exponent) < 100 ? 2 : 3);
}

char *
number_exact(char *to, double value)
{
	if (fabs(value) < 1e15 && value == (double)(int64_t)value)
		return put_whole(put_sign(to, value), (uint64_t)fabs(value));
	for (int significant = DBL_DIG;; significant++) {
		char *end = number_general(to, value, significant);
		double back;

		*end = 0;
		if (significant == DBL_DECIMAL_DIG ||
		    (scan_number(to, '.', &back) && back == value))
			return end;
	}
}

char *
number_whole(char *to, size_t value)
{
	return put_whole(to, value);
}

char *
number_print(char *to, double value, struct digits digits)
{
	return digits.decimals < 0 ? number_general(to, value, digits.significant)
	                           : number_fixed(to, value, digits.decimals);
}
