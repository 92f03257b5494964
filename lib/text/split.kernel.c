/*
 * Lines to fields and numbers, 64 bytes and four numbers at a time, in the two stages of Langdale
 * and Lemire's simdjson.  Other machines leave this to the scanner, with the same results.
 */
#include "text/private.h"

INLINE unsigned char
ends_line(const char *p)
{
	return (p[0] == '\n') | (p[0] == INNER_BREAK) | ((p[0] == '\r') & (p[1] != '\n'));
}

static size_t
count_lines(const char *p, const char *end)
{
	enum { STRIDE = 224 }; /* a fixed count that fits a byte, so that compilers vectorise it */
	size_t count = 0;

	for (; end - p >= STRIDE; p += STRIDE) {
		unsigned char some = 0;

		for (size_t i = 0; i < STRIDE; i++)
			some = (unsigned char)(some + ends_line(p + i));
		count += some;
	}
	for (; p < end; p++)
		count += ends_line(p);
	return count;
}

#ifndef AVX2_KERNELS
DEFINE_KERNELS(text_kernels) = {count_lines, NULL};
#else
#include <immintrin.h>

/* A number's last 16 bytes, last first, are one half of a vector. */
typedef uint8_t bytes __attribute__((vector_size(32)));
typedef int8_t small __attribute__((vector_size(32)));

#define QUIET_NAN INT64_C(0x7ff8000000000000)
#define TWICE(...)                                                                                 \
	{                                                                                          \
		__VA_ARGS__, __VA_ARGS__                                                           \
	}
#define BYTES(v) ((bytes)(v))
#define V(v) ((__m256i)(v))

/* A bit for each of 64 bytes for which the test holds. */
#define WHERE(test)                                                                                \
	((uint32_t)_mm256_movemask_epi8(V(low test)) |                                             \
	 (uint64_t)(uint32_t)_mm256_movemask_epi8(V(high test)) << 32)

/* Notes where each field ends, up to the first byte that needs care.  Counts the line ends. */
INLINE size_t
find_edges(const struct tile *tile, size_t size, size_t most, size_t *lines)
{
	const uint64_t spaced = tile->separator == ' ' ? UINT64_MAX : 0;
	uint64_t after_cr = 0, after_space = 1, quoted = 0, odd = 0;
	size_t count = 0;

	for (size_t at = 0; !odd && count < most; at += 64) {
		const bytes low = BYTES(_mm256_loadu_si256((const void *)(tile->text + at))),
		            high = BYTES(_mm256_loadu_si256((const void *)(tile->text + at + 32)));
		const uint64_t cr = WHERE(== '\r'), lf = WHERE(== '\n'), blank = WHERE(== ' ');
		const uint64_t separator = WHERE(== (uint8_t)tile->separator);
		const uint64_t line = cr | (lf & ~(cr << 1 | after_cr));
		const uint64_t space = cr | lf | (blank & spaced), after = space << 1 | after_space;

		odd = (WHERE(<= '#') & ~(cr | lf | blank | separator)) | (line & after);
		if (odd | quoted) { /* quotes do no harm while they hold no separator */
			const uint64_t quotes = WHERE(== '"');
			uint64_t inside = quotes ^ quoted;

			for (size_t shift = 1; shift < 64; shift *= 2)
				inside ^= inside << shift;
			odd = (odd & ~quotes) | (inside & (separator | cr | lf));
			quoted = inside >> 63;
		}
		odd |= size - at < 64 ? UINT64_MAX << (size - at) : 0;
		const uint64_t before_odd = (odd - 1) & ~odd;
		uint64_t ends = (line | (separator & ~(after & spaced))) & before_odd;
		volatile uint32_t *edge = tile->edge + 1 + count; /* not worth packing in vectors */

		*lines += (size_t)__builtin_popcountll(line & before_odd);
		count += (size_t)__builtin_popcountll(ends);
		do { /* eight at once, so that the loop is predictable */
#pragma GCC unroll 8
			for (size_t i = 0; i < 8; i++, ends &= ends - 1)
				*edge++ = (uint32_t)(at + 1 + _tzcnt_u64(ends));
		} while (ends);
		after_cr = cr >> 63;
		after_space = space >> 63;
	}
	return count;
}

/* Two fields of the form -12.345 with any blanks in front. */
struct two {
	bytes digits, fault, minus,
	    point; /* `point` holds the decimals plus one, where it stands */
};

static const small place = TWICE(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

INLINE struct two
take_two(const char *one_end, const char *other_end, small length, uint8_t point)
{
	static const bytes last_is_digit =
	    TWICE(9, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255);
	const bytes text = BYTES(_mm256_shuffle_epi8(
	    _mm256_loadu2_m128i((const void *)(other_end - 16), (const void *)(one_end - 16)),
	    V(15 - place)));
	const bytes inside = BYTES(length > place) & ~BYTES(text <= ' ');
	const bytes more = BYTES(_mm256_bsrli_epi128(V(inside), 1));
	const bytes minus = BYTES(text == '-') & inside & ~more;

	return (struct two){(text - '0') & inside & ~minus,
	                    (more & ~inside) |
	                        BYTES(_mm256_subs_epu8(V(text - '0'), V(last_is_digit))),
	                    minus, BYTES(text == point) & inside & BYTES(place + 1)};
}

/* Closes up the digits over the point, and joins them in fours. */
INLINE __m256i
join_fours(struct two *two, bytes decimals)
{
	const __m256i digits = _mm256_blendv_epi8(
	    V(two->digits), _mm256_bsrli_epi128(V(two->digits), 1), V(BYTES(place) >= decimals));

	two->fault |= BYTES(_mm256_subs_epu8(digits, _mm256_set1_epi8(9)));
	return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(10 << 8 | 1)),
	                         _mm256_set1_epi32(100 << 16 | 1));
}

/* For each of four fields, the eight bytes that its two halves have between them. */
INLINE __m256i
fold(bytes even, bytes odd)
{
	return _mm256_unpacklo_epi64(V(even), V(odd)) | _mm256_unpackhi_epi64(V(even), V(odd));
}

INLINE vec
to_doubles(__m256i whole)
{
	return (vec)((bits)whole | (bits)splat(0x1p52)) - 0x1p52;
}

enum { STAGED = 32 };

/* Four fields half converted. */
struct four {
	__m256i fours; /* the digits of each, in four groups */
	__m256i marks; /* where its point stood, its sign bit, and a NaN if it is no such number */
};

/* Fields of more than 15 bytes are left to scan_number(). */
INLINE struct four
take_four(const char *text, const uint32_t *edge, uint8_t point)
{
	const __m256i low = {0}, high = _mm256_set1_epi8(8);
	const __m128i sizes = _mm_sub_epi32(_mm_loadu_si128((const void *)(edge + 1)),
	                                    _mm_loadu_si128((const void *)edge));
	const __m256i length = _mm256_cvtepu32_epi64(sizes) - 1;
	struct two even = take_two(text + edge[1] - 1, text + edge[3] - 1,
	                           (small)_mm256_shuffle_epi8(length, low), point);
	struct two odd = take_two(text + edge[2] - 1, text + edge[4] - 1,
	                          (small)_mm256_shuffle_epi8(length, high), point);
	const __m256i points = _mm256_sad_epu8(fold(even.point, odd.point), low);
	const __m256i fours =
	    _mm256_packus_epi32(join_fours(&even, BYTES(_mm256_shuffle_epi8(points, low)) - 1),
	                        join_fours(&odd, BYTES(_mm256_shuffle_epi8(points, high)) - 1));

	return (struct four){
	    fours, points | (~(fold(even.minus, odd.minus) == 0) & INT64_MIN) |
	               (~((fold(even.fault, odd.fault) | (length & ~15)) == 0) & QUIET_NAN)};
}

/* Both operands are exact, so the one division rounds correctly. */
INLINE __m256i
finish_four(struct four four)
{
	const __m256i eights = _mm256_madd_epi16(four.fours, _mm256_set1_epi32(10000 << 16 | 1));
	const __m256i whole =
	    (eights & UINT32_MAX) +
	    _mm256_mul_epu32(_mm256_srli_epi64(eights, 32), _mm256_set1_epi64x(100000000));
	const __m256i decimals = _mm256_subs_epu8(four.marks, _mm256_set1_epi64x(1)) & 15;
	const __m256i power = _mm256_mul_epu32(
	    _mm256_permutevar8x32_epi32(
	        _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000), decimals),
	    ((decimals > 7) & (100000000 - 1)) + 1);

	return V(to_doubles(whole) / to_doubles(power)) | (four.marks & (INT64_MIN | QUIET_NAN));
}

static void
split(struct tile *to, const char *end, char point, size_t most)
{
	const struct tile tile = *to;
	size_t lines = 0, ended = 0;
	const size_t rows =
	    find_edges(&tile, (size_t)(end - tile.text), most, &lines) / tile.fields;
	const size_t count = rows * tile.fields;
	bool plain = true;

	for (size_t k = tile.fields; k <= count; k += tile.fields)
		ended += is_line_end(tile.text[tile.edge[k] - 1]);
	if (!rows || ended != rows || lines != rows)
		return;
	for (size_t k = count; k < count + 4; k++)
		tile.edge[k + 1] = tile.edge[count];
	/* In two loops, as one chain of so many steps would stall the processor. */
	for (size_t first = 0; first < count; first += 4 * STAGED) {
		const size_t fours = MIN((count - first + 3) / 4, STAGED);
		struct four staged[STAGED];

		for (size_t i = 0; i < fours; i++)
			staged[i] = take_four(tile.text, tile.edge + first + 4 * i, (uint8_t)point);
		for (size_t i = 0; i < fours; i++) {
			const size_t k = first + 4 * i;
			const __m256d value = (__m256d)finish_four(staged[i]);

			_mm256_storeu_pd(tile.value + k, value);
			plain &= !(_mm256_movemask_pd(_mm256_cmp_pd(value, value, _CMP_UNORD_Q)) &
			           (count - k < 4 ? (1 << (count - k)) - 1 : 15));
		}
	}
	to->rows = rows;
	to->plain = plain;
}

DEFINE_KERNELS(text_kernels) = {count_lines, split};
#endif
