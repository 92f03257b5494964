/* The choice of kernels, and arrays of vectors. */
#include "base/vector.h"

#include <pthread.h>

#include "base/base.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

static bool avx2;

/* __builtin_cpu_supports() would do, but needs a table that some compilers' libraries lack. */
static void
choose_kernels(void)
{
#ifdef __x86_64__
	enum { SAVES_VECTORS = 6 }; /* the bits of XCR0 by which the system allows AVX */
	const char *wish = getenv("THSOM_KERNELS");
	unsigned a, b, c, d;

	if ((wish && !strcmp(wish, "baseline")) || !__get_cpuid(1, &a, &b, &c, &d) ||
	    !(c & bit_OSXSAVE))
		return;
	__asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
	avx2 = (a & SAVES_VECTORS) == SAVES_VECTORS && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
	       b & bit_AVX2 && b & bit_BMI;
#endif
}

bool
use_avx2(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, choose_kernels);
	return avx2;
}

vec *
vectors_unset(size_t count)
{
	vec *array = aligned_alloc(sizeof(vec), MAX(count, 1) * sizeof(vec));

	if (!array)
		fail("out of memory");
	return array;
}

vec *
vectors(size_t count)
{
	return memset(vectors_unset(count), 0, count * sizeof(vec));
}
