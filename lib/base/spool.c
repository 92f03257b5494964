/* Bytes kept in memory and then in a temporary file. */
#include "base/base.h"

#include <unistd.h>

enum { AT_FIRST = 1 << 20 };

static const char *
folder(void)
{
	const char *name = getenv("TMPDIR");

	return name && *name ? name : "/tmp";
}

static FILE *
temporary_file(void)
{
	char *path;

	if (asprintf(&path, "%s/thsom.XXXXXX", folder()) < 0)
		fail("out of memory");
	const int descriptor = mkstemp(path);
	FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
	if (!file || unlink(path))
		fail("cannot make a temporary file in %s (see TMPDIR):", folder());
	free(path);
	return file;
}

void
spool_add(struct spool *spool, const void *bytes, size_t size)
{
	const size_t fits = MIN(size, spool->room - MIN(spool->size, spool->room));

	if (!spool->memory)
		spool->memory = reallocate(NULL, MIN(spool->room, AT_FIRST), 1);
	if (spool->size <= AT_FIRST && spool->size + fits > AT_FIRST)
		RESIZE(spool->memory, spool->room);
	if (fits)
		memcpy(spool->memory + spool->size, bytes, fits);
	if (fits < size) {
		spool->file = spool->file ? spool->file : temporary_file();
		if (!fwrite((const char *)bytes + fits, size - fits, 1, spool->file) ||
		    fflush(spool->file))
			fail("temporary file in %s (see TMPDIR):", folder());
	}
	spool->size += size;
}

const void *
spool_read(const struct spool *spool, size_t offset, size_t size, void *scratch)
{
	if (offset + size <= spool->room)
		return spool->memory + offset;
	const size_t held = spool->room - MIN(offset, spool->room), rest = size - held;

	if (held)
		memcpy(scratch, spool->memory + offset, held);
	if (pread(fileno(spool->file), (char *)scratch + held, rest,
	          (off_t)(offset + held - spool->room)) != (ssize_t)rest)
		fail("temporary file in %s:", folder());
	return scratch;
}

void
spool_free(struct spool *spool)
{
	free(spool->memory);
	if (spool->file)
		fclose(spool->file);
}
