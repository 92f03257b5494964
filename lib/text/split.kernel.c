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
	uint64_t after_cr = 0, after_space = 1, odd = 0;
	size_t count = 0;

	for (size_t at = 0; !odd && count < most; at += 64) {
		const bytes low = BYTES(_mm256_loadu_si256((const void *)(tile->text + at))),
		            high = BYTES(_mm256_loadu_si256((const void *)(tile->text + at + 32)));
		const uint64_t cr = WHERE(== '\r'), lf = WHERE(== '\n'), blank = WHERE(== ' ');
		const uint64_t separator = WHERE(== (uint8_t)tile->separator);
		const uint64_t line = cr | (lf & ~(cr << 1 | after_cr));
		const uint64_t space = cr | lf | (blank & spaced), after = space << 1 | after_space;

		odd = (WHERE(<= '#') & ~(cr | lf | blank | separator)) | (line & after);
		odd |= size - at < 64 ? UINT64_MAX << (size - at) : 0;
		const uint64_t before_odd = (odd - 1) & ~odd;
		uint64_t ends = (line | (separator & ~(after & spaced))) & before_odd;
		uint32_t *edge = tile->edge + 1 + count;

		*lines += (size_t)__builtin_popcountll(line & before_odd);
		count += (size_t)__builtin_popcountll(ends);
		do { /* eight at once, so that the loop is predictable */
#pragma GCC unroll 8
			for (size_t i = 0; i < 8; i++, ends &= ends - 1)
				*edge++ = (uint32_t)at + 1 +
				          (uint32_t)__builtin_ctzll(ends | UINT64_C(1) << 63);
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

/* Converts four fields of up to 15 bytes, and returns a bit for each that is not such a number. */
INLINE unsigned
take_four(const char *text, const uint32_t *edge, uint8_t point, double *value)
{

	const __m128i sizes = _mm_sub_epi32(_mm_loadu_si128((const void *)(edge + 1)),
	                                    _mm_loadu_si128((const void *)edge));
	const __m256i length = _mm256_cvtepu32_epi64(sizes) - 1, in_half = {0};
	struct two even = take_two(text + edge[1] - 1, text + edge[3] - 1,
	                           (small)_mm256_shuffle_epi8(length, in_half), point);
	struct two odd = take_two(text + edge[2] - 1, text + edge[4] - 1,
	                          (small)_mm256_shuffle_epi8(length, _mm256_set1_epi8(8)), point);

	const __m256i points = _mm256_sad_epu8(fold(even.point, odd.point), in_half);
	const __m256i eights = _mm256_madd_epi16(
	    _mm256_packus_epi32(
	        join_fours(&even, BYTES(_mm256_shuffle_epi8(points, in_half)) - 1),
	        join_fours(&odd, BYTES(_mm256_shuffle_epi8(points, _mm256_set1_epi8(8))) - 1)),
	    _mm256_set1_epi32(10000 << 16 | 1));
	const __m256i whole =
	    (eights & UINT32_MAX) +
	    _mm256_mul_epu32(_mm256_srli_epi64(eights, 32), _mm256_set1_epi64x(100000000));

	const __m256i decimals = _mm256_subs_epu8(points, _mm256_set1_epi64x(1));
	const __m256i power = _mm256_mul_epu32(
	    _mm256_permutevar8x32_epi32(
	        _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000), decimals),
	    ((decimals > 7) & (100000000 - 1)) + 1);
	const __m256i sign = (fold(even.minus, odd.minus) != 0) & INT64_MIN;
	const __m256i bad = (fold(even.fault, odd.fault) | (length & ~15)) != 0;

	/* Both operands are exact, so the one division rounds correctly.  All ones is a NaN. */
	_mm256_storeu_si256((void *)value, V(to_doubles(whole) / to_doubles(power)) | sign | bad);
	return (unsigned)_mm256_movemask_pd((__m256d)bad);
}

static void
split(struct tile *to, const char *end, char point, size_t most)
{
	const struct tile tile = *to;
	size_t lines = 0, ended = 0;
	const size_t rows =
	    find_edges(&tile, (size_t)(end - tile.text), most, &lines) / tile.fields;
	const size_t count = rows * tile.fields;
	unsigned bad = 0;

	for (size_t k = tile.fields; k <= count; k += tile.fields)
		ended += is_line_end(tile.text[tile.edge[k] - 1]);
	if (!rows || ended != rows || lines != rows)
		return;
	for (size_t k = count; k < count + 4; k++)
		tile.edge[k + 1] = tile.edge[count];
	for (size_t k = 0; k < count; k += 4)
		bad |= take_four(tile.text, tile.edge + k, (uint8_t)point, tile.value + k) &
		       (count - k < 4 ? (1U << (count - k)) - 1 : 15);
	to->rows = rows;
	to->plain = !bad;
}

DEFINE_KERNELS(text_kernels) = {count_lines, split};
#endif
