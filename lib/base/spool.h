/* Bytes kept to be read again: the first in memory, the rest in an unlinked file under TMPDIR. */
#pragma once

#include <stddef.h>
#include <stdio.h>

/* Empty when zeroed but for `room`. */
struct spool {
	size_t room; /* of memory */
	size_t size;
	char *memory;
	FILE *file;
};

void spool_add(struct spool *spool, const void *bytes, size_t size);

/* The bytes at an offset: in place if they are in memory, else copied to `scratch`. */
const void *spool_read(const struct spool *spool, size_t offset, size_t size, void *scratch);

void spool_free(struct spool *spool);
