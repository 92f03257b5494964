/* Chooses the kernels at run time.  Nothing else knows of instruction sets. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernel/kernel.h"

static const struct kernels *chosen = &kernels_baseline;

static void
choose(void)
{
	const char *wish = getenv("THSOM_KERNELS");

	if (wish && !strcmp(wish, "baseline"))
		return;
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		chosen = &kernels_avx2;
#endif
}

const struct kernels *
kernels(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, choose);
	return chosen;
}
