/* Allocation that succeeds or ends the program. */
#include "base/base.h"

#include <sys/mman.h>

enum { PAGE = 4096, LARGE = 4 << 20 };

static void *
checked(char *memory, size_t size)
{
	if (!memory)
		fail("out of memory");
#ifdef MADV_HUGEPAGE /* small pages cost more to fault in than numbers do to parse */
	const size_t lead = (uintptr_t)memory % PAGE;
	if (size >= LARGE)
		madvise(memory - lead, lead + size, MADV_HUGEPAGE);
#else
	(void)size;
#endif
	return memory;
}

void *
allocate(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size), count * size);
}

void *
reallocate(void *array, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		fail("out of memory");
	return checked(realloc(array, MAX(bytes, 1)), bytes);
}

void *
duplicate(const void *array, size_t count, size_t size)
{
	return array ? memcpy(reallocate(NULL, count, size), array, count * size) : NULL;
}

char *
string_of(const char *text, size_t length)
{
	return checked(strndup(text, length), 0);
}

void
free_all(void *const *arrays, size_t count)
{
	while (count)
		free(arrays[--count]);
}
