#include "base/memory.h"

#include <string.h>

#include "base/message.h"

static void *
checked(void *memory)
{
	if (!memory)
		fail("out of memory");
	return memory;
}

void *
allocate(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), size));
}

void *
reallocate(void *array, size_t count, size_t size)
{
	return checked(reallocarray(array, MAX(count, 1), size));
}

void *
duplicate(const void *array, size_t count, size_t size)
{
	return array ? memcpy(reallocate(NULL, count, size), array, count * size) : NULL;
}

char *
string_of(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

void
free_all(void *const *arrays, size_t count)
{
	while (count)
		free(arrays[--count]);
}
