/* The sequence reader, as thsom-train and thsom-predict use it. */
#undef NDEBUG
#include <assert.h>

#include "harness.h"
#include "learn/private.h"

/* Training goes on to find the roles, sort the rows and count the symbols. */
static void
train_on(char *const *paths, size_t count, struct reading how)
{
	const struct training training = {.how = how, .lag = 1};
	struct source source;

	source_open(&source, &training, paths, count);
	if (source.symbols) {
		model_free(symbols_count(source.reader, source.batch, &source.how, source.lag));
	} else {
		struct input in = input_load(source.reader, source.batch, &source.how, source.lag);

		assert(in.store->d > 0 && in.store->d == in.columns.count);
		input_free(&in);
	}
	source_close(&source);
}

static void
use_file(char *path, unsigned choice)
{
	static const struct reading readings[] = {
	    {0},
	    {.list = "2", .missing = "x,-9"},
	    {.list = "b,1", .join = true},
	    {.time = "1", .by = "2", .gap = {2, false, "gap"}},
	};
	const struct columns likes[] = {
	    {.count = 2},
	    {.fields = 3,
	     .count = 2,
	     .field = (size_t[]){1, 2},
	     .name = (char *[]){"a", "b"},
	     .time.count = 1},
	    {.fields = 1, .count = 1, .field = (size_t[]){0}, .name = (char *[]){"a"}},
	};
	const unsigned like = choice >> 2 & 3;
	char *const paths[] = {path, path};
	struct words words = {0}, labels = {0};
	struct reading how = readings[choice & 3];

	how.symbols = (enum symbols)((choice >> 4 & 3) % 3);
	if (!like) {
		how.end = choice & 64 ? "a" : NULL;
		train_on(paths, choice & 128 ? 2 : 1, how);
		return;
	}
	how.like = &likes[like - 1];
	how.symbols = how.symbols && how.like->count == 1 ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
	how.words = &words;
	how.labels = &labels;
	how.stamps = true;
	how.keep = how.label = choice & 64 ? "1" : NULL;
	struct reader *reader = reader_open(paths, choice & 128 ? 2 : 1, &how);

	for (struct batch batch; reader_next(reader, &batch);) {
		assert(batch.rows.d == how.like->count);
		for (size_t i = 0; i < batch.rows.count * batch.rows.d; i++)
			assert(!isinf(batch.rows.x[i]));
		for (size_t t = 0; batch.stamp && t < batch.rows.count; t++)
			free(field_string(batch.stamp[t]));
	}
	reader_close(reader);
	words_free(&words);
	words_free(&labels);
}
