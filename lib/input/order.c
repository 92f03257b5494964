/* Puts the stored rows in time order, one sequence after another, and marks where each opens. */
#include "input/input.h"

enum {
	NUMBERED = 1 << 16, /* the keys that keep their order; later ones go by their hash */
	STRETCHES = 8,      /* from which the clock's steps are sampled */
	STRETCH = 1024,
	RUN_BYTES = 2 << 20, /* sorted in memory, by each of two threads */
	MERGE_BYTES = 4 << 20,
};

/* What is sorted: these, and then the row's values. */
enum { GROUP, INDEX, TIME, LABEL, VALUES };

struct ordering {
	struct store *store;
	const struct store *time, *keys;
	size_t key_count, chunk;
	bool swap; /* the dates have the month first */

	struct spool groups; /* of each row, if there is a key */
	bool grouped;        /* no group comes back after another */
	size_t forward, back;
	struct row_buffer buffer; /* for the times */
};

static struct rows
read_times(struct ordering *o, size_t first, size_t count)
{
	struct rows rows =
	    store_read(o->time, first, MIN(first + count, o->store->rows), 0, &o->buffer);

	if (o->swap) {
		rows.x = memmove(o->buffer.x, rows.x, rows.count * sizeof *rows.x);
		dates_swap(rows.x, rows.count);
	}
	return rows;
}

static void
replace_marks(struct store *store, struct spool marks)
{
	spool_free(&store->marks);
	store->marks = marks;
}

/* Groups are numbered as they first come. */
static double
group_of(struct words *numbers, uint64_t hash)
{
	char word[10];

	for (size_t i = 0; i < sizeof word; i++)
		word[i] = (char)(hash >> 7 * i | 0x80);
	const size_t number = numbers->count < NUMBERED ? words_add(numbers, word, sizeof word)
	                                                : words_find(numbers, word, sizeof word);
	return number < NUMBERED ? (double)number : NUMBERED + (double)(hash >> 12);
}

/* Moves several views on together, and returns whether the first has rows. */
static bool
all_next(struct chunks *views, size_t count)
{
	bool more = false;

	while (count--)
		more = chunks_next(&views[count]);
	return more;
}

/* A group is the rows with one key, up to a blank line or the end of the file. */
static struct spool
find_groups(struct ordering *o)
{
	struct spool marks = {.room = o->store->marks.room};
	struct chunks key[PLACE_FIELDS];
	double *const group = NEW(o->chunk, double), before = -1;
	uint64_t era = 0, last = 0;
	struct words numbers = {0};

	for (size_t i = 0; i < o->key_count; i++)
		key[i] = chunks_of(o->keys[i], o->store);
	while (all_next(key, o->key_count)) {
		const struct rows rows = key->rows;

		for (size_t t = 0; t < rows.count; t++) {
			uint64_t hash = era += rows.mark[t] & ROW_OPENS;

			for (size_t i = 0; i < o->key_count; i++)
				hash = value_hash(key[i].rows.x[t], hash);
			group[t] = hash == last && before >= 0 ? before : group_of(&numbers, hash);
			o->grouped &= group[t] >= before;
			rows.mark[t] |= group[t] != before ? ROW_OPENS : 0;
			before = group[t];
			last = hash;
		}
		spool_add(&o->groups, group, rows.count * sizeof *group);
		spool_add(&marks, rows.mark, rows.count);
	}
	words_free(&numbers);
	free(group);
	return marks;
}

/* The clock's steps within sequences, in stretches spread over the rows. */
static size_t
sample_steps(struct ordering *o, double *steps, double *now)
{
	const size_t stride = MAX(o->store->rows / STRETCHES + 1, STRETCH);
	size_t count = 0;

	o->forward = o->back = 0;
	for (size_t first = 0; first < o->store->rows; first += stride) {
		const struct rows rows = read_times(o, first, STRETCH);
		double before = NAN;

		for (size_t t = 0; t < rows.count; t++) {
			const double step = rows.mark[t] & ROW_OPENS && o->grouped
			                        ? NAN
			                        : clock_step(before, rows.x[t]);

			if (!isnan(step))
				steps[count++] = step;
			o->forward += step > 0;
			o->back += step < 0;
			*now = before =
			    isnan(rows.x[t]) && !(rows.mark[t] & ROW_OPENS) ? before : rows.x[t];
		}
	}
	return count;
}

/* External merge sort. */

typedef int comparison(const void *, const void *);

static int
by_index(const void *one, const void *other)
{
	const double *a = one, *b = other;
	const size_t at = a[GROUP] != b[GROUP] ? GROUP : INDEX;

	return (a[at] > b[at]) - (a[at] < b[at]);
}

static int
by_time(const void *one, const void *other)
{
	const double *a = one, *b = other;

	return a[GROUP] != b[GROUP] || a[TIME] == b[TIME] ? by_index(a, b)
	       : a[TIME] < b[TIME]                        ? -1
	                                                  : 1;
}

/* Records in sorted runs of one length. */
struct runs {
	comparison *compare;
	size_t width, length; /* doubles in a record; records in a run */
	double *pending;      /* two runs, not yet sorted */
	size_t count;         /* of those records */
	struct spool spool;
};

static void
sort_run(void *context, size_t i)
{
	const struct runs *r = context;

	qsort(r->pending + i * r->length * r->width, MIN(r->length, r->count - i * r->length),
	      r->width * sizeof(double), r->compare);
}

static void
flush_runs(struct runs *r)
{
	parallel((r->count + r->length - 1) / r->length, sort_run, r);
	spool_add(&r->spool, r->pending, r->count * r->width * sizeof(double));
	r->count = 0;
}

static void
make_runs(struct ordering *o, struct runs *r, bool backwards)
{
	const struct store *const store = o->store;
	struct store others[] = {store_beside(store, o->groups), store_labels(store)};
	struct chunks views[3] = {chunks_of(*store, store)};
	double era = 0, now = 0;
	size_t count = 1;

	for (size_t i = 0; i < COUNT(others); i++)
		if (others[i].values.size)
			views[count++] = chunks_of(others[i], store);
	while (all_next(views, count)) {
		const struct rows rows = views->rows;
		const size_t first = views->first;
		const double *const time = o->time ? read_times(o, first, rows.count).x : NULL;

		for (size_t t = 0; t < rows.count; t++) {
			double *const record = r->pending + r->count++ * r->width;

			era += rows.mark[t] & ROW_OPENS;
			now = time && !(isnan(time[t]) && r->compare == by_time) ? time[t] : now;
			record[GROUP] = o->key_count ? views[1].rows.x[t] : era;
			record[INDEX] = (double)(first + t) * (backwards ? -1 : 1);
			record[TIME] = now;
			record[LABEL] =
			    views[count - 1].rows.x[t]; /* of no use if there are none */
			memcpy(record + VALUES, rows.x + t * rows.d, rows.d * sizeof *record);
			if (r->count == 2 * r->length)
				flush_runs(r);
		}
	}
	flush_runs(r);
}

/* A place in a run. */
struct head {
	const double *record, *end; /* of those at hand */
	size_t next, last;          /* the records not yet read */
	double *buffer;
};

static bool
refill(const struct runs *r, struct head *head, size_t most)
{
	const size_t count = MIN(most, head->last - head->next), size = r->width * sizeof(double);

	if (!count)
		return false;
	head->record = spool_read(&r->spool, head->next * size, count * size, head->buffer);
	head->end = head->record + count * r->width;
	head->next += count;
	return true;
}

static void
sift_down(const struct runs *r, struct head *heap, size_t count, size_t i)
{
	for (size_t child; (child = 2 * i + 1) < count; i = child) {
		child +=
		    child + 1 < count && r->compare(heap[child + 1].record, heap[child].record) < 0;
		if (r->compare(heap[child].record, heap[i].record) > 0)
			return;
		const struct head lower = heap[i];
		heap[i] = heap[child];
		heap[child] = lower;
	}
}

/* Refills the store from the runs.  Returns whether any group's rows changed their order. */
static bool
merge_runs(struct ordering *o, const struct runs *r, struct spool *times, bool labelled)
{
	struct store *const store = o->store;
	const size_t all = store->rows, d = store->width;
	size_t count = (all + r->length - 1) / r->length;
	const size_t most = MERGE_BYTES / sizeof(double) / r->width / count + 1;
	struct head *const heap = NEW(count, struct head);
	double *const buffers = reallocate(NULL, count * most, r->width * sizeof(double));
	double *const time = NEW(o->chunk, double), *const given = NEW(o->chunk, double),
	              before[2] = {-1, 0};
	struct rows rows = {0, d, NEW(o->chunk * d, double), NEW(o->chunk, uint8_t)};
	bool moved = false;

	for (size_t i = count; i--;) {
		heap[i] = (struct head){.next = i * r->length,
		                        MIN((i + 1) * r->length, all),
		                        buffers + i * most * r->width};
		refill(r, &heap[i], most);
		sift_down(r, heap, count, i);
	}
	for (store->rows = 0; count; sift_down(r, heap, count, 0)) {
		const double *const record = heap->record;
		const bool opens = record[GROUP] != before[GROUP];

		moved |= !opens && fabs(record[INDEX]) < fabs(before[INDEX]);
		memcpy(before, record, sizeof before);
		memcpy(rows.x + rows.count * d, record + VALUES, d * sizeof *record);
		time[rows.count] = record[TIME];
		given[rows.count] = record[LABEL];
		rows.mark[rows.count++] = opens ? ROW_OPENS : 0;
		if ((heap->record += r->width) == heap->end && !refill(r, heap, most))
			*heap = heap[--count];
		if (count && rows.count < o->chunk)
			continue;
		store_add(store, rows);
		spool_add(times, time, o->time ? rows.count * sizeof *time : 0);
		spool_add(&store->labels, given, labelled ? rows.count * sizeof *given : 0);
		rows.count = 0;
	}
	FREE(heap, buffers, time, given, rows.x, rows.mark);
	return moved;
}

static void
empty(struct spool *spool)
{
	spool_free(spool);
	*spool = (struct spool){.room = spool->room};
}

static bool
sort_rows(struct ordering *o, comparison *compare, bool backwards, struct spool *times)
{
	struct store *const store = o->store;
	const size_t width = VALUES + store->width,
	             length = MIN(RUN_BYTES / sizeof(double) / width + 1, store->rows);
	struct runs r = {compare, width, length,
	                 reallocate(NULL, 2 * length, width * sizeof(double)),
	                 .spool.room = RUN_BYTES};
	const bool labelled = store->labels.size;

	make_runs(o, &r, backwards);
	free(r.pending);
	empty(&store->values);
	empty(&store->marks);
	empty(&store->labels);
	const bool moved = merge_runs(o, &r, times, labelled);
	spool_free(&r.spool);
	return moved;
}

/* Gaps. */

static void
mark_gaps(struct ordering *o, const struct timing *timing)
{
	struct spool marks = {.room = o->store->marks.room};
	const struct timing rule = *timing;
	const double unit = rule.unit > 0 ? rule.unit : 1,
	             usual = rule.gap > 0 ? rule.gap : INFINITY;
	double before = NAN;

	for (size_t first = 0; first < o->store->rows; first += o->chunk) {
		const struct rows rows = read_times(o, first, o->chunk);

		for (size_t t = 0; t < rows.count; t++) {
			const double now = rows.x[t] * unit;

			if (now >= before && now - before <= usual) {
				before = now;
				continue;
			}
			if (rows.mark[t] & ROW_OPENS)
				before = NAN;
			if (clock_breaks(&rule, clock_step(before, now), now))
				rows.mark[t] |= ROW_OPENS;
			before = isnan(now) ? before : now;
		}
		spool_add(&marks, rows.mark, rows.count);
	}
	replace_marks(o->store, marks);
}

void
order_rows(struct store *store, struct store *time, const struct store *keys, size_t key_count,
           struct timing *timing, const struct reading *how)
{
	struct ordering o = {store,
	                     time,
	                     keys,
	                     key_count,
	                     chunks_of(*store, store).size,
	                     timing->order == MONTH_FIRST,
	                     .groups.room = RUN_BYTES,
	                     .grouped = true};
	struct spool times = {.room = RUN_BYTES};
	double *const steps = NEW(time ? STRETCHES * STRETCH : 0, double), now = 0;
	const bool known = how->like && timing->step > 0;

	if (key_count)
		replace_marks(store, find_groups(&o));
	if (time)
		time->marks = store->marks;
	size_t count = time ? sample_steps(&o, steps, &now) : 0;
	struct timing trial = {0};
	timing_settle(&trial, steps, count, now, &(struct reading){.unordered = true});

	/* A regular clock that starts again and again is not out of order. */
	const bool backwards = o.back > 2 * o.forward;
	const bool shuffled =
	    4 * MIN(o.back, o.forward) > MAX(o.back, o.forward) + (key_count ? 0 : 8) &&
	    (trial.gap == 0 || key_count);
	if (!o.grouped || backwards || shuffled) {
		if (sort_rows(&o, shuffled ? by_time : by_index, backwards, &times))
			notice(shuffled
			           ? "the rows are not in time order, so sorted them by their clock"
			           : "the newest rows come first, so took them in time order");
		o.grouped = true;
		o.swap = false;
		if (time)
			*time = store_beside(store, times);
		count = time ? sample_steps(&o, steps, &now) : 0;
	}
	timing_settle(timing, steps, known ? 0 : count, now, how);
	if (time && !how->join)
		mark_gaps(&o, timing);
	row_buffer_free(&o.buffer);
	spool_free(&o.groups);
	spool_free(&times);
	free(steps);
}
