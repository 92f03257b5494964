#include "input/input.h"

#include <string.h>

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
	if (!store)
		return;
	spool_free(&store->values);
	spool_free(&store->marks);
	spool_free(&store->labels);
	FREE(store->keep, store);
}

struct store
store_column(const struct store *store, const size_t *place)
{
	struct store column = *store;

	column.d = column.lag = 1;
	column.keep = (size_t *)place;
	return column;
}

struct store
store_beside(const struct store *store, struct spool values)
{
	static size_t first;

	return (struct store){.rows = store->rows,
	                      .width = 1,
	                      .d = 1,
	                      .keep = &first,
	                      .lag = 1,
	                      .values = values,
	                      .marks = store->marks};
}

struct store
store_labels(const struct store *store)
{
	struct store labels = store_beside(store, store->labels);

	labels.lag = store->lag;
	return labels;
}

static void
make_room(struct row_buffer *buffer, size_t rows, size_t width)
{
	if (rows <= buffer->room && rows * width <= buffer->values)
		return;
	buffer->room = MAX(buffer->room, rows);
	buffer->values = MAX(buffer->values, rows * width);
	RESIZE(buffer->stored, buffer->values);
	RESIZE(buffer->x, buffer->values);
	RESIZE(buffer->stored_mark, buffer->room);
	RESIZE(buffer->mark, buffer->room);
}

/* Copies the columns in use, with each sequence's rows in the order 0, K, 2K ... 1, K+1 ... */
static struct rows
deal(const struct store *store, struct rows in, struct row_buffer *buffer)
{
	struct rows out = {0, store->d, buffer->x, buffer->stored_mark};

	if (store->lag == 1) {
		out = (struct rows){in.count, out.d, out.x, in.mark};
		for (size_t j = 0; j < out.d; j++)
			for (size_t t = 0, place = store->keep[j]; t < in.count; t++)
				out.x[t * out.d + j] = in.x[t * in.d + place];
	}
	for (size_t start = out.count, end; start < in.count; start = end) {
		for (end = start + 1; end < in.count && !(in.mark[end] & ROW_BREAK); end++)
			continue;
		for (size_t phase = start; phase < MIN(end, start + store->lag); phase++)
			for (size_t t = phase; t < end; t += store->lag, out.count++) {
				const bool cut = t == phase && !(in.mark[t] & ROW_OPENS);

				out.mark[out.count] = (uint8_t)(in.mark[t] | (cut ? ROW_CUT : 0));
				for (size_t j = 0; j < out.d; j++)
					out.x[out.count * out.d + j] =
					    in.x[t * in.d + store->keep[j]];
			}
	}
	for (size_t s = 0; s < store->sentinels; s++)
		for (size_t i = 0; i < out.count * out.d; i++)
			out.x[i] = out.x[i] == store->sentinel[s] ? NAN : out.x[i];
	return out;
}

struct rows
store_read(const struct store *store, size_t first, size_t end, size_t margin,
           struct row_buffer *buffer)
{
	const size_t from = first - MIN(first, margin), to = MIN(end + margin, store->rows);
	const size_t row_size = store->width * sizeof(double);
	size_t before = 0, after = 0;

	make_room(buffer, to - from, store->width);
	const uint8_t *mark = spool_read(&store->marks, from, to - from, buffer->stored_mark);
	while (first - before > from && !(mark[first - before - from] & ROW_BREAK))
		before++;
	while (end + after < to && !(mark[end + after - from] & ROW_BREAK))
		after++;

	struct rows rows = {before + (end - first) + after, store->width, NULL, buffer->mark};
	rows.x = (double *)spool_read(&store->values, (first - before) * row_size,
	                              rows.count * row_size, buffer->stored);
	memcpy(rows.mark, mark + (first - before - from), rows.count);
	for (size_t t = 0; t < before; t++)
		rows.mark[t] |= ROW_MARGIN;
	for (size_t t = rows.count - after; t < rows.count; t++)
		rows.mark[t] |= ROW_MARGIN;
	if (margin && !(rows.mark[0] & ROW_OPENS))
		rows.mark[0] |= ROW_CUT;
	return store->lag > 1 || store->d < store->width || store->sentinels
	           ? deal(store, rows, buffer)
	           : rows;
}

void
row_buffer_free(struct row_buffer *buffer)
{
	FREE(buffer->stored, buffer->x, buffer->extended, buffer->stored_mark, buffer->mark);
}

struct chunks
chunks_of(struct store view, const struct store *whole)
{
	enum { VALUES = 1 << 14 };

	view.lag = 1;
	return (struct chunks){view, .size = VALUES / whole->width + 1};
}

bool
chunks_next(struct chunks *c)
{
	c->first += c->rows.count;
	if (c->first >= c->store.rows) {
		row_buffer_free(&c->buffer);
		return false;
	}
	c->rows =
	    store_read(&c->store, c->first, MIN(c->first + c->size, c->store.rows), 0, &c->buffer);
	return true;
}
