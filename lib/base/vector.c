#include "base/vector.h"

#include <pthread.h>
#include <string.h>

#include "base/base.h"

static bool avx2;

static void
choose_kernels(void)
{
#ifdef __x86_64__
	const char *wish = getenv("THSOM_KERNELS");

	avx2 = __builtin_cpu_supports("avx2") && !(wish && !strcmp(wish, "baseline"));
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
