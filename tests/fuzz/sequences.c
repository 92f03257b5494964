/* The sequence reader, as thsom-train and thsom-predict use it. */
#undef NDEBUG
#include <assert.h>
#include <math.h>

#include "harness.h"
#include "text/text.h"

static void
use_file(char *path, unsigned choice)
{
	static const char *const lists[] = {NULL, NULL, "2", "b,1"};
	const struct columns likes[] = {
	    {0, 2, NULL, NULL},
	    {3, 2, (size_t[]){1, 2}, (char *[]){"a", "b"}},
	    {1, 1, (size_t[]){0}, (char *[]){"a"}},
	};
	const unsigned like = choice >> 2 & 3;
	struct words words = {0};
	struct reading how = {lists[choice & 3],
	                      choice & 64,
	                      like ? &likes[like - 1] : NULL,
	                      (enum symbols)((choice >> 4 & 3) % 3),
	                      &words,
	                      false};
	struct reader *reader = reader_open((char *[]){path, path}, choice & 128 ? 2 : 1, &how);

	for (struct batch batch; reader_next(reader, &batch);) {
		assert(!how.like || batch.rows.d == how.like->count);
		for (size_t i = 0; i < batch.rows.count * batch.rows.d; i++)
			assert(!isinf(batch.rows.x[i]));
	}
	reader_close(reader);
	words_free(&words);
}
