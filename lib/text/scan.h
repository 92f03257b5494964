/* The number parser's inner loop, inline since reading text is most of what the programs do. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The bytes that must be readable past the one that ends a number. */
enum { SCAN_PADDING = 32 };

enum { EXACT_POWER = 22, WHOLE_DIGITS = 19 }; /* what a double, and a uint64_t, can hold */

extern const double powers_of_ten[EXACT_POWER + 1];
extern const uint64_t whole_powers_of_ten[WHOLE_DIGITS + 1];

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Eight bytes of text are handled as one word, with the first of them lowest. */
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define TEXT_ORDER(word) __builtin_bswap64(word)
#else
#define TEXT_ORDER(word) (word)
#endif

static inline bool
is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

/* Eight bytes of text, in which each digit has become its value. */
static inline uint64_t
load_digits(const char *p)
{
	uint64_t word;

	memcpy(&word, p, sizeof word);
	return TEXT_ORDER(word) ^ EACH_BYTE('0');
}

/* The top bit of the first byte that is not a digit, and perhaps higher bits; else 0. */
static inline uint64_t
non_digits(uint64_t word)
{
	return (word | (word + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
}

/* The number that eight digits spell, by joining pairs, then fours. */
static inline uint64_t
join_digits(uint64_t word)
{
	word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
	word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
	return (word * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* Finishes a number that has an exponent or many digits, given its digits up to `end`. */
const char *scan_rest(const char *start, const char *end, uint64_t whole, size_t decimals,
                      double *value);

/*
 * Reads the decimal number at start, whose decimal mark is `point`, as strtod would.  Returns its
 * end, or NULL if there is none or it overflows.
 */
static inline __attribute__((always_inline)) const char *
scan_number(const char *start, char point, double *value)
{
	static const double signs[] = {1, -1};
	const bool negative = *start == '-';
	const char *const first = start + negative, *p = first;
	uint64_t whole = 0, word;
	size_t decimals = 0;

	for (; is_digit(*p); p++)
		whole = 10 * whole + (uint64_t)(*p - '0');
	const size_t units = (size_t)(p - first);
	if (*p == point) {
		const char *const fraction = ++p;

		for (; !non_digits(word = load_digits(p)); p += 8)
			whole = 100000000 * whole + join_digits(word);
		const unsigned count = (unsigned)__builtin_ctzll(non_digits(word)) / 8;
		whole =
		    whole * whole_powers_of_ten[count] + join_digits(word << 8 << (56 - 8 * count));
		p += count;
		decimals = (size_t)(p - fraction);
	}
	if (units + decimals - 1 >= 15 || *p >= 'D')
		return units + decimals ? scan_rest(start, p, whole, decimals, value) : NULL;
	/* Both operands are exact, so the one division rounds correctly. */
	*value = (double)(int64_t)whole / powers_of_ten[decimals] * signs[negative];
	return p;
}
