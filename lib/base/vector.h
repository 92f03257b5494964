/*
 * Four doubles side by side.  The width is fixed and the compiler maps it to whatever the machine
 * has, so the order of every sum, and hence every result, is the same on all of them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LANES = 4 };

typedef double vec __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t mask __attribute__((vector_size(sizeof(vec)))); /* all ones where true */
typedef uint64_t bits __attribute__((vector_size(sizeof(vec))));

#define INLINE static inline __attribute__((always_inline))
#define EACH_HALF(c) _Pragma("GCC unroll 2") for (size_t c = 0; (c) < 2; (c)++)
#define EACH_LANE(l) _Pragma("GCC unroll 4") for (size_t l = 0; (l) < LANES; (l)++)

/*
 * A file named *.kernel.c is compiled once for each instruction set, and ends by defining a table
 * of its functions.  DECLARE_KERNELS(name) gives name(), which returns the best table that this
 * machine can run.
 */
#ifdef AVX2_KERNELS
#define DEFINE_KERNELS(name) const struct name name##_avx2
#else
#define DEFINE_KERNELS(name) const struct name name##_baseline
#endif
#ifdef __x86_64__
#define BEST_KERNELS(name) (use_avx2() ? &name##_avx2 : &name##_baseline)
#else
#define BEST_KERNELS(name) (&name##_baseline)
#endif
#define DECLARE_KERNELS(name)                                                                      \
	extern const struct name name##_baseline, name##_avx2;                                     \
	static inline const struct name *name(void)                                                \
	{                                                                                          \
		return BEST_KERNELS(name);                                                         \
	}

bool use_avx2(void);

/* A new array of vectors: zeroed, or left untouched so that it costs nothing until used. */
vec *vectors(size_t count);
vec *vectors_unset(size_t count);

/* The vectors that hold n numbers. */
INLINE size_t
quads_for(size_t n)
{
	return (n + LANES - 1) / LANES;
}

INLINE vec
splat(double x)
{
	return (vec){x, x, x, x};
}

/* 1 in one lane, and 0 in the others. */
INLINE vec
unit_in(size_t lane)
{
	static const vec units[LANES] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};

	return units[lane];
}

/* v where the mask is true, else 0. */
INLINE vec
only(mask where, vec v)
{
	return (vec)(where & (mask)v);
}

INLINE vec
either(mask where, vec yes, vec no)
{
	return (vec)((where & (mask)yes) | (~where & (mask)no));
}

INLINE bool
any(mask m)
{
	return (m[0] | m[1]) | (m[2] | m[3]);
}

INLINE vec
greater(vec a, vec b)
{
	return either(a > b, a, b);
}

INLINE double
lane_sum(vec v)
{
	return (v[0] + v[2]) + (v[1] + v[3]);
}

INLINE double
lane_max(vec v)
{
	v = greater(v, (vec){v[2], v[3], v[0], v[1]});
	return v[0] > v[1] ? v[0] : v[1];
}

/* e^x to ten digits, for x at most 0; below -700 it stays at e^-700. */
INLINE vec
exponential(vec x)
{
	const double rounder = 0x1.8p52 + 1023; /* leaves round(y) + 1023 in the low bits of y */

	x = greater(x, splat(-700));
	const vec whole = x * 1.4426950408889634 + rounder;
	const vec r = x - (whole - rounder) * 0.6931471805599453, r2 = r * r;
	const vec low = (1 + r) + r2 * (1. / 2 + r * (1. / 6));
	const vec high =
	    (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040) + r2 * (1. / 40320));

	return (low + r2 * r2 * high) * (vec)((bits)whole << 52);
}

/* ln x to ten digits, for a positive normal number. */
INLINE vec
logarithm(vec x)
{
	/* x = m 2^e, with m within a factor sqrt(2) of 1 */
	const bits biased = (bits)(x * 1.4142135623730951) >> 52;
	const vec m = (vec)((bits)x - ((biased - 1023) << 52));
	const vec e = (vec)(biased | (bits)splat(0x1p52)) - (0x1p52 + 1023);
	const vec s = (m - 1) / (m + 1), s2 = s * s;

	return e * 0.6931471805599453 +
	       s * (2 +
	            s2 * (2. / 3 + s2 * (2. / 5 + s2 * (2. / 7 + s2 * (2. / 9 + s2 * (2. / 11))))));
}
