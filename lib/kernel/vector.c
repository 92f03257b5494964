#include "kernel/vector.h"

#include <string.h>

#include "base/memory.h"
#include "base/message.h"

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
