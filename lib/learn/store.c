#include "learn/store.h"

#include <string.h>

#include "base/memory.h"

struct store *
store_new(size_t width, size_t lag, size_t memory)
{
	struct store *store = NEW(1, struct store);

	*store = (struct store){.width = width, .d = width, .keep = NEW(width, size_t), .lag = lag};
	store->values.room = memory;
	store->marks.room = memory / sizeof(double) / width + 1;
	for (size_t j = 0; j < width; j++)
		store->keep[j] = j;
	return store;
}

void
store_add(struct store *store, struct rows rows)
{
	spool_add(&store->values, rows.x, rows.count * rows.d * sizeof *rows.x);
	spool_add(&store->marks, rows.mark, rows.count);
	store->rows += rows.count;
}

void
store_free(struct store *store)
{
	spool_free(&store->values);
	spool_free(&store->marks);
	FREE(store->keep, store);
}

static void
make_room(struct tray *tray, size_t rows, size_t width)
{
	if (rows <= tray->room && rows * width <= tray->values)
		return;
	tray->room = MAX(tray->room, rows);
	tray->values = MAX(tray->values, rows * width);
	RESIZE(tray->stored, tray->values);
	RESIZE(tray->x, tray->values);
	RESIZE(tray->stored_mark, tray->room);
	RESIZE(tray->mark, tray->room);
}

/* Copies the columns in use, with each sequence's rows in the order 0, K, 2K ... 1, K+1 ... */
static struct rows
deal(const struct store *store, struct rows in, struct tray *tray)
{
	struct rows out = {0, store->d, tray->x, tray->stored_mark};

	for (size_t start = 0, end; start < in.count; start = end) {
		for (end = start + 1; end < in.count && !(in.mark[end] & ROW_BREAK); end++)
			continue;
		for (size_t phase = start; phase < MIN(end, start + store->lag); phase++)
			for (size_t t = phase; t < end; t += store->lag, out.count++) {
				const bool cut =
				    t == phase && store->lag > 1 && !(in.mark[t] & ROW_OPENS);

				out.mark[out.count] = (uint8_t)(in.mark[t] | (cut ? ROW_CUT : 0));
				for (size_t j = 0; j < out.d; j++)
					out.x[out.count * out.d + j] =
					    in.x[t * in.d + store->keep[j]];
			}
	}
	return out;
}

struct rows
store_read(const struct store *store, size_t first, size_t end, size_t margin, struct tray *tray)
{
	const size_t from = first - MIN(first, margin), to = MIN(end + margin, store->rows);
	const size_t row_size = store->width * sizeof(double);
	size_t before = 0, after = 0;

	make_room(tray, to - from, store->width);
	const uint8_t *mark = spool_read(&store->marks, from, to - from, tray->stored_mark);
	while (first - before > from && !(mark[first - before - from] & ROW_BREAK))
		before++;
	while (end + after < to && !(mark[end + after - from] & ROW_BREAK))
		after++;

	struct rows rows = {before + (end - first) + after, store->width, NULL, tray->mark};
	rows.x = (double *)spool_read(&store->values, (first - before) * row_size,
	                              rows.count * row_size, tray->stored);
	memcpy(rows.mark, mark + (first - before - from), rows.count);
	for (size_t t = 0; t < before; t++)
		rows.mark[t] |= ROW_MARGIN;
	for (size_t t = rows.count - after; t < rows.count; t++)
		rows.mark[t] |= ROW_MARGIN;
	if (margin && !(rows.mark[0] & ROW_OPENS))
		rows.mark[0] |= ROW_CUT;
	return store->lag > 1 || store->d < store->width ? deal(store, rows, tray) : rows;
}

void
tray_free(struct tray *tray)
{
	FREE(tray->stored, tray->x, tray->stored_mark, tray->mark);
}
