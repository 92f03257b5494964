/* Takes the files in turn, chooses their columns, and hands out their rows in batches. */
#include "text/reader.h"

enum { MAX_FIELDS = 100 * MAX_COLUMNS }; /* in a file that -c chooses from */

/* The model's timing holds if it is in the units of this file's clock. */
static void
begin_timing(struct reader *reader)
{
	const struct scanner *const s = &reader->scanner;
	const struct place *const time = &reader->first.extra[EXTRA_TIME];
	const struct facts *const clock = &s->layout.facts[*time->field];
	struct timing *const timing = &reader->first.columns.timing;

	timing->clocked = time->count;
	timing->seconds = time->count && (reader->dated || reader->parted ||
	                                  movement_is_unix_time(clock->movement));
	if (s->trained && s->how.like->timing.step > 0 &&
	    (!time->count ||
	     (s->how.like->time.count && (s->how.like->timing.seconds || !reader->dated)))) {
		*timing = s->how.like->timing;
		timing->clocked = time->count;
	}
	if (s->how.unordered)
		return;
	if (time->count || reader->key_parts)
		reader->sequences = sequences_new(&s->how, timing);
	timing_settle(timing, NULL, 0, 0, &s->how);
}

/* Keeps what later files, and the caller, will want to know of the first. */
static void
begin(struct reader *reader)
{
	const struct scanner *const s = &reader->scanner;
	struct columns *const columns = &reader->first.columns;
	struct text missing = {0};

	reader->facts = COPY(s->layout.facts, s->layout.fields);
	for (size_t f = 0; f < s->layout.fields; f++) {
		reader->facts[f].name = string_of(reader->facts[f].name, SIZE_MAX);
		reader->facts[f].movement = COPY(reader->facts[f].movement, 1);
	}
	reader->kept_name = NEW(reader->first.keeps, char *);
	for (size_t k = 0; k < reader->first.keeps; k++) {
		const size_t f = reader->first.kept[k];
		char number[NUMBER_ROOM];

		*number_whole(number, f + 1) = 0;
		reader->kept_name[k] =
		    string_of(s->layout.name ? s->layout.name[f] : number, SIZE_MAX);
	}
	for (size_t m = 0; m < s->missing.count; m++) {
		text_string(&missing, s->missing.word[m]);
		text_char(&missing, m + 1 < s->missing.count ? ',' : 0);
	}
	columns->missing = missing.bytes;
	const char *const end = s->how.end || !s->trained ? s->how.end : s->how.like->end;
	columns->end = end ? string_of(end, SIZE_MAX) : NULL;
	reader->key_parts = s->how.unordered ? 0 : reader->first.extra[EXTRA_KEY].count;
	if (!s->how.unordered && !reader->key_parts && s->trained && s->paths_left && !s->how.by)
		reader->key_parts = s->how.like->key.count;
	begin_timing(reader);
}

/* Settles a file's layout and columns; false if it has no rows.  Later files follow the first. */
static bool
settle(struct reader *reader)
{
	struct scanner *const s = &reader->scanner;
	const bool later = reader->plan;

	if (later && !s->how.no_values) {
		s->how.like = s->how.like ? s->how.like : &reader->first.columns;
		s->how.symbols = reader->first.symbols ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
	}
	s->live = s->how.like;
	if (!(s->settled = layout_settle(s)))
		return false;
	plan_free(&reader->later);
	reader->later = (struct plan){0};
	reader->plan = later ? &reader->later : &reader->first;
	*reader->plan = plan_choose(s, later ? &reader->first : NULL);

	const struct columns *const columns = &reader->plan->columns;
	const struct place *const time = &reader->plan->extra[EXTRA_TIME];
	const struct facts *const clock = &s->layout.facts[*time->field];
	const struct columns *const like = s->how.like;
	const bool compact = clock->compact && (!like || like->timing.seconds || !like->time.count);

	reader->parted =
	    time->count > 1 && clock->content == HOLDS_NUMBERS && clock->movement->high <= 24;
	reader->dated = time->count && !reader->parted &&
	                (time->count > 1 || clock->content == HOLDS_DATES || compact);
	reader->dense = columns->count == columns->fields;
	for (size_t c = 0; c < columns->count; c++)
		reader->dense &= columns->field[c] == c;
	if (!later)
		begin(reader);
	reader->settled_at = s->input.line;
	layout_enter(s);
	reader->opens = ROW_OPENS | ROW_FILE;
	s->alone = true;
	return true;
}

bool
reader_next(struct reader *reader, struct batch *batch)
{
	struct scanner *const s = &reader->scanner;
	const struct parsed *const now = &reader->now;

	for (;;) {
		if (!(s->settled || settle(reader)) || !window_has(&s->input, 0)) {
			if (scanner_next_file(s))
				continue;
			tell_of_dates(reader);
			reader->orders = 0;
			return false;
		}
		if (parse_batch(reader)) {
			*batch = (struct batch){now->rows,
			                        now->extra[EXTRA_TIME],
			                        now->stamp,
			                        now->key,
			                        now->extra[EXTRA_LABEL],
			                        now->kept,
			                        reader->first.keeps,
			                        .blanks = now->blanks};
			memcpy(batch->extra, now->extra, sizeof now->extra);
			return true;
		}
	}
}

void
reader_defer(struct reader *reader, void (*run)(void *), void *context)
{
	const struct parsed held = reader->now;

	reader->scanner.input.deferred = (struct deferred){run, context};
	reader->now = reader->spare;
	reader->spare = held;
}

static struct reader *
reader_of(struct window input, const struct reading *how)
{
	struct reader *reader = NEW(1, struct reader);
	struct scanner *const s = &reader->scanner;

	s->how = *how;
	s->trained = how->like;
	s->most = MAX_FIELDS;
	s->input = input;
	scanner_add_missing(s, how->like ? how->like->missing : NULL);
	scanner_add_missing(s, how->missing);
	return reader;
}

struct reader *
reader_open(char *const *paths, size_t count, const struct reading *how)
{
	struct reader *reader = reader_of(window_open(count ? *paths : "-"), how);

	if (count) {
		reader->scanner.paths = paths + 1;
		reader->scanner.paths_left = count - 1;
	}
	return reader;
}

struct reader *
reader_open_text(const char *name, size_t line, const char *text, size_t length,
                 const struct reading *how)
{
	return reader_of(window_of_text(name, line, text, length), how);
}

const struct columns *
reader_columns(const struct reader *reader)
{
	return &reader->first.columns;
}

struct facts *
reader_facts(struct reader *reader)
{
	return reader->facts;
}

bool
reader_has_symbols(const struct reader *reader)
{
	return reader->first.symbols;
}

const char *
reader_kept_name(const struct reader *reader, size_t k)
{
	return reader->kept_name[k];
}

const char *
reader_key(const struct reader *reader, uint32_t key)
{
	return reader->keys.word[key];
}

const char *
reader_file(const struct reader *reader)
{
	return reader->scanner.input.name;
}

size_t
reader_line(const struct reader *reader, size_t row)
{
	return reader->first_line + reader->now.line[row];
}

void
reader_close(struct reader *reader)
{
	scanner_close(&reader->scanner);
	parsed_free(reader, &reader->now);
	parsed_free(reader, &reader->spare);
	for (size_t f = 0; f < reader->first.columns.fields; f++)
		FREE((char *)reader->facts[f].name, reader->facts[f].movement);
	for (size_t k = 0; k < reader->first.keeps; k++)
		free(reader->kept_name[k]);
	plan_free(&reader->first);
	plan_free(&reader->later);
	sequences_free(reader->sequences);
	words_free(&reader->keys);
	FREE(reader->facts, reader->kept_name, reader);
}
