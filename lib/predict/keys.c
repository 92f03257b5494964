/*
 * Interleaved sequences.  The run follows one at a time, and the others wait in a few bytes each.
 */
#include "predict/private.h"

struct keys {
	struct key {
		char *saved;   /* its sequence; NULL if none is open */
		uint32_t last; /* while rows are being grouped: 1 + the place of its latest */
	} * key;
	size_t count, room;
	uint32_t *open; /* the keys that have a sequence, oldest first */
	size_t opened, open_room;
	struct text text;

	/* The rows of one key, gathered from a batch. */
	struct rows rows;
	uint32_t *places, *next;
	size_t row_room;
};

void
keys_free(struct keys *k)
{
	if (k)
		FREE(k->key, k->open, k->text.bytes, k->rows.x, k->rows.mark, k->places, k->next,
		     k);
}

static void
transfer_sequence(struct run *run, struct transfer t)
{
	transfer(&t, &run->sequence, sizeof run->sequence);
	transfer(&t, run->memory, run->consumer.memory);
	run_transfer(run, &t);
}

/* Puts the run's sequence aside, and takes up that of a key. */
static void
follow(struct run *run, uint32_t key)
{
	struct keys *k = run->keys;

	if (run->key == key)
		return;
	if (run->key != NO_KEY) {
		k->text.length = 0;
		transfer_sequence(run, (struct transfer){.to = &k->text});
		memcpy(RESIZE(k->key[run->key].saved, k->text.length), k->text.bytes,
		       k->text.length);
	}
	run->key = key;
	if (k->key[key].saved) {
		transfer_sequence(run, (struct transfer){.from = k->key[key].saved});
		return;
	}
	run_drop(run, true);
	run->sequence = (struct sequence){0};
	memset(run->memory, 0, run->consumer.memory);
	RESERVE(k->open, k->open_room, k->opened + 1);
	k->open[k->opened++] = key;
}

void
keys_end(struct run *run)
{
	struct keys *k = run->keys;

	for (size_t i = 0; k && i < k->opened; i++) {
		follow(run, k->open[i]);
		run_end_sequence(run);
		free(k->key[run->key].saved);
		k->key[run->key].saved = NULL;
		run->key = NO_KEY;
	}
	if (k)
		k->opened = 0;
}

static void
make_room(struct run *run)
{
	const struct batch *b = &run->batch;
	if (run->key == NO_KEY)
		run_end_sequence(run);
	if (!run->keys) {
		run->keys = NEW(1, struct keys);
		run_drop(run, true);
		run->consumer.needs |= run->consumer.pause ? NEED_NOTES : 0;
		run->room = 0;
	}
	struct keys *k = run->keys;

	for (size_t t = 0; t < b->rows.count; t++)
		for (; k->count <= b->key[t]; k->count++) {
			RESERVE(k->key, k->room, k->count + 1);
			k->key[k->count] = (struct key){0};
		}
	if (b->rows.count > k->row_room) {
		k->row_room = b->rows.count;
		k->rows.d = b->rows.d;
		RESIZE(k->rows.x, k->row_room * k->rows.d);
		RESIZE(k->rows.mark, k->row_room);
		RESIZE(k->places, k->row_room);
		RESIZE(k->next, k->row_room);
	}
}

/*
 * Links each row to the next of its key, from `first` for as long as taking them key by key cannot
 * change the order of the output.  Returns the end.
 */
static size_t
link_rows(const struct run *run, size_t first)
{
	const struct batch *b = &run->batch;
	const struct keys *k = run->keys;
	size_t t = first;

	for (; t < b->rows.count; t++) {
		struct key *key = &k->key[b->key[t]];

		if (t > first &&
		    (b->blanks[t] || (run->consumer.end && b->rows.mark[t] & ROW_OPENS)))
			break;
		if (key->last)
			k->next[key->last - 1] = (uint32_t)t;
		k->next[t] = NO_ROW;
		key->last = (uint32_t)t + 1;
	}
	return t;
}

static void
take_key(struct run *run, uint32_t first)
{
	const struct rows all = run->batch.rows;
	struct keys *k = run->keys;

	k->rows.count = 0;
	for (uint32_t t = first; t != NO_ROW; t = k->next[t]) {
		for (size_t j = 0; j < all.d; j++)
			k->rows.x[k->rows.count * all.d + j] = all.x[t * all.d + j];
		k->rows.mark[k->rows.count] = all.mark[t];
		k->places[k->rows.count++] = t;
	}
	follow(run, run->batch.key[first]);
	if (!run->sequence.length)
		k->rows.mark[0] |= ROW_OPENS;
	run_take(run, k->rows, k->places);
	k->key[run->key].last = 0;
}

void
keys_take(struct run *run)
{
	const struct batch *b = &run->batch;

	make_room(run);
	for (size_t t = 0; t < b->rows.count;) {
		run->moment = run->serial + t;
		if (b->blanks[t])
			keys_end(run);
		for (const size_t end = link_rows(run, t); t < end; t++)
			if (run->keys->key[b->key[t]].last)
				take_key(run, (uint32_t)t);
	}
}
