/* Text in and out: numbers, fields, rows and block files. */
#pragma once

#include "base/base.h"

/* Numbers to and from text: the results of strtod and printf, without calling them as a rule. */

/* Whether the whole text is a finite decimal number, with `point` as its decimal mark. */
bool number_parse(const char *text, size_t length, char point, double *value);

/* Room for any number printed below.  The printers may scribble on all of it. */
enum { NUMBER_ROOM = 320 + MAX_DIGITS };

/* Each writes at `to`, with no terminator, and returns the end. */
char *number_fixed(char *to, double value, int decimals);      /* %.*f */
char *number_general(char *to, double value, int significant); /* %.*g */
char *number_exact(char *to, double value); /* the first of %.15g to %.17g that reads back */
char *number_whole(char *to, size_t value);

/* How computed numbers are printed: to `decimals` if -d gave them, else to `significant`. */
struct digits {
	int decimals, significant;
};

#define DEFAULT_DIGITS ((struct digits){-1, 6})

char *number_print(char *to, double value, struct digits digits);

/* Standard output: text built in memory, in parallel, and written in order. */

struct text {
	char *bytes;
	size_t length, room;
};

/* Where to write up to `more` further bytes; text_end() then takes in what was written. */
static inline char *
text_room(struct text *text, size_t more)
{
	RESERVE(text->bytes, text->room, text->length + more);
	return text->bytes + text->length;
}

static inline void
text_end(struct text *text, const char *end)
{
	text->length = (size_t)(end - text->bytes);
}

static inline void
text_char(struct text *text, char c)
{
	*text_room(text, 1) = c;
	text->length++;
}

static inline void
text_number(struct text *text, double value, struct digits digits)
{
	text_end(text, number_print(text_room(text, NUMBER_ROOM), value, digits));
}

void text_add(struct text *text, const char *bytes, size_t length);

static inline void
text_string(struct text *text, const char *string)
{
	text_add(text, string, strlen(string));
}

/* Writes the text out, and empties it. */
void output_text(struct text *text);

/*
 * Writes `count` items in order.  format() appends items first to last-1 to a text, and is called
 * from several threads.  `weight` is roughly the numbers in an item; it sizes the pieces.
 */
void output_items(size_t count, size_t weight,
                  void (*format)(void *context, size_t first, size_t last, struct text *text),
                  void *context);

#define EXACT_DIGITS ((struct digits){-1, 0})

/* There are `kinds` of digits: one for all the columns, or one for each. */
void output_matrix(const double *x, size_t rows, size_t columns, const struct digits *digits,
                   size_t kinds);

/* Flushes standard output, and fails if anything written to it was lost. */
void output_flush(void);

/* Numbered pieces of text, each made once and then printed many times. */

enum { LABEL_STRIDE = 16 }; /* a label up to this long is one copy of a fixed size */

/* Zeroed, there are none. */
struct labels {
	struct text text;
	size_t count, room, *start; /* count + 1 */
};

/* Makes a label of what has been added to the text since the last. */
static inline void
labels_end(struct labels *labels)
{
	RESERVE(labels->start, labels->room, labels->count + 2);
	labels->start[0] = 0;
	labels->start[++labels->count] = labels->text.length;
	text_room(&labels->text, LABEL_STRIDE);
}

static inline void
text_label(struct text *text, const struct labels *labels, size_t i)
{
	const char *bytes = labels->text.bytes + labels->start[i];
	const size_t length = labels->start[i + 1] - labels->start[i];
	char *to = text_room(text, length + LABEL_STRIDE);

	text->length += length;
	memcpy(to, bytes, LABEL_STRIDE);
	if (length > LABEL_STRIDE)
		memcpy(to, bytes, length);
}

static inline void
labels_free(struct labels *labels)
{
	FREE(labels->text.bytes, labels->start);
}

/* Users' names and symbols, written so that they stay text wherever they go. */

enum dialect {
	QUOTE_PLAIN, /* a field that reads back as this word; quoted only if it must be */
	QUOTE_CSV,
	QUOTE_TSV,
	QUOTE_MARKDOWN,
	QUOTE_LATEX,
	QUOTE_DOT,     /* a whole string, with its quotes */
	QUOTE_GNUPLOT, /* the same, for use with noenhanced */
};

/* Appends the word to text. */
void quote(struct text *text, const char *word, size_t length, enum dialect dialect);

/* Writes it to standard output. */
void quote_print(const char *word, enum dialect dialect);

/* A dictionary that numbers words from 0 in the order they are added.  Zeroed, it is empty. */
struct words {
	size_t count, slots;
	char **word;
	uint64_t *slot; /* the hash table */
};

/* The word's number, or words->count if it is not there. */
size_t words_find(const struct words *words, const char *word, size_t length);

/* The word's number, after adding it if it is new. */
size_t words_add(struct words *words, const char *word, size_t length);

void words_free(struct words *words);

/* A line as fields, and what a field holds.  Lines end in LF, CR LF or CR, and never in nothing. */

struct field {
	const char *text; /* without the blanks and quotes around it */
	size_t length;
	char quote; /* the one it stood in, which is doubled inside; else 0 */
};

/* A place in a line.  The separator ' ' stands for any run of blanks. */
struct cursor {
	const char *at;
	char separator;
	bool strict;   /* as in RFC 4180: comments, apostrophes and backslashes are plain text */
	bool done;     /* `at` is then the line's end, or the comment that ends it */
	bool unclosed; /* a quote was */
};

enum kind {
	FIELD_MISSING,
	FIELD_NUMBER, /* perhaps infinite */
	FIELD_TRUTH,  /* true or false */
	FIELD_STAMP,  /* a date or time */
	FIELD_WORD,
};

const char *line_end(const char *p);
bool line_is_comment(const char *line);

static inline struct cursor
cursor_at(const char *line, char separator)
{
	return (struct cursor){.at = line, .separator = separator};
}

/* Takes the next field; false if there is none. */
bool field_next(struct cursor *cursor, struct field *field);

/* Also sets *value: NaN unless it is a number or a truth.  A point of 0 is either mark. */
enum kind field_kind(struct field field, char point, double *value);

/* Whether it stands for no symbol.  Quotes make a word of anything but nothing. */
bool field_is_missing(struct field field);

/* The field with its inner quotes made single; the text may then lie in scratch. */
struct field field_unquoted(struct field field, struct text *scratch);

/* The same as a new string. */
char *field_string(struct field field);

/* The one parser of block files: it splits chains and models into blocks.  See thsom-chain(5). */

/* The comments that open and close a model.  The first goes on to give the version. */
#define MODEL_OPENING "thsom model"
#define MODEL_CLOSING "end of model"

/* Every name.  None begins another, as gnuplot's `index` matches by prefix. */
enum block_name {
	/* Known in any file. */
	BLOCK_S,
	BLOCK_A,
	BLOCK_I,
	BLOCK_NOISE,
	BLOCK_COVARIANCE,
	BLOCK_NAMES,
	BLOCK_LAG,
	BLOCK_W,
	BLOCK_M,
	NOTE_COLUMNS, /* a note has no lines: its text is what follows the colon */
	NOTE_FLOOR,

	/* Known only within a model, so that a chain may have "# scale: metres" as a comment. */
	NOTE_RULE,
	NOTE_SPREAD,
	NOTE_GRID,
	NOTE_TIME,
	NOTE_KEY,
	NOTE_SYMBOL,
	NOTE_END,
	NOTE_DATES,
	NOTE_STEP,
	NOTE_GAP,
	NOTE_UNIT,
	NOTE_MISSING,
	NOTE_PARENT,
	BLOCK_FIELDS,
	BLOCK_USED,
	BLOCK_PERIOD,
	BLOCK_ORIGIN,
	BLOCK_SCALE,
	BLOCK_FLOOR,
	BLOCK_CELLS,
	BLOCK_OWNER,
	BLOCK_SEAMS,
	BLOCK_TERMS,
	BLOCK_WHITE,
	BLOCK_TRACKED,
	BLOCK_JUDGED,
	BLOCK_QUANTILES,
	BLOCK_EXTREMES,
	BLOCK_CONTEXT,
	BLOCK_STEPS,
	BLOCK_RECENT,
	BLOCK_VISITS,
	BLOCK_STARTS,
	BLOCK_ABSENT,
	BLOCK_PENALTY,
	BLOCK_TAPS,
	BLOCK_PAST,
	BLOCK_VARIANCE,
	BLOCK_COUNTS,

	BLOCK_BARE,   /* the lines outside any block */
	BLOCK_WANTED, /* the one that block_find() was asked for */
	BLOCK_KINDS,
};

extern const char *const block_names[BLOCK_KINDS];

struct block {
	const char *file, *name;
	size_t heading;    /* the line that names it; 0 if there is no such block */
	size_t line, last; /* the first and last lines of its text */
	size_t rows;       /* the lines of text that are neither blank nor comments */
	struct text text;  /* each line ends in LF; its owner frees text.bytes */
};

/* One chain, or one model. */
struct blocks {
	size_t version; /* of a model's format; 0 if its first line is not there */
	bool closed;    /* its last line is there */
	struct block block[BLOCK_KINDS];
};

struct block_file {
	const char *name;
	struct window *input;
	size_t line;
	const char *wanted;
};

/* "-" is standard input. */
struct block_file blocks_open(const char *path);

/* Reads to the end of a model or of the file.  False, and closes the file, if nothing was left. */
bool blocks_next(struct block_file *file, struct blocks *blocks);

void blocks_free(struct blocks *blocks);

/* The block of any name, from the last model or chain in a file.  Fails if there is none. */
struct block block_find(const char *path, const char *name);

/* The one reader: files as people save them, to batches of rows.  See thsom-sequence(5). */

enum { PLACE_FIELDS = 16 };

/* The fields that together hold a row's time, key or symbol.  Zeroed, there are none. */
struct place {
	size_t count, field[PLACE_FIELDS]; /* from 0 */
	char *name;                        /* theirs, with commas between; or NULL */
	bool declined;                     /* the user said "none", so none is to be looked for */
};

enum date_order { ORDER_UNKNOWN, DAY_FIRST, MONTH_FIRST }; /* in a date such as 01/02/2024 */

struct timing {
	double step; /* the usual time from row to row; 0 if there is neither a clock nor --dt */
	double gap;  /* a longer step ends a sequence; 0 if none does */
	/* the seconds in one of the clock's, if --dt showed that they differ; else 0 */
	double unit;
	bool seconds; /* the unit of both, beside dates or --dt; otherwise it is the clock's own */
	bool irregular; /* the steps vary, so `step` is their mean */
	bool clocked;   /* the rows have a clock */
	enum date_order order;
};

/* The roles of a file's fields.  A model records this, to read other files alike. */
struct columns {
	size_t fields;  /* in a row of the file; 0 if not known, as for a hand-written chain */
	size_t count;   /* that hold values */
	size_t *field;  /* where each stands, from 0; NULL if fields is 0 */
	char **name;    /* what each is called, or NULL if the file has no header */
	double *period; /* at which each wraps, or 0; NULL if none does */

	struct place time, key;
	struct place symbol; /* only if several fields make up the one value */
	struct timing timing;
	char *missing; /* more spellings of a missing value, as --missing takes them, or NULL */
	char *end;     /* the symbol that closes every sequence, or NULL */
};

static inline double
columns_period(const struct columns *columns, size_t j)
{
	return columns->period ? columns->period[j] : 0;
}

struct columns columns_copy(const struct columns *columns);
void columns_free(struct columns *columns);

enum symbols {
	SYMBOLS_NEVER,
	SYMBOLS_IF_WORDS, /* if what is to be read is one column of words */
	SYMBOLS_ALWAYS,
};

/* A TIME on the command line, such as 30m.  Zeroed, none was given. */
struct duration {
	double amount;
	bool seconds;       /* it had a unit, and has been converted */
	const char *option; /* for messages */
};

/* The argument of the option last returned, which has this name. */
struct duration duration_option(const char *option);

/* In the clock's units, and in rows.  A unit with neither dates nor --dt is a misuse. */
double duration_time(struct duration duration, const struct timing *timing);
double duration_rows(struct duration duration, const struct timing *timing);

struct reading {
	/* The row options.  Any that is not given is as in `like`. */
	const char *list, *time, *by, *missing;
	struct duration dt, gap;

	/*
	 * The columns a model was trained on, or NULL to take every column of numbers.  Without a
	 * list, a file must have them by name, or the same layout, or those columns alone.
	 */
	const struct columns *like;

	const char *keep;  /* a list of fields to pass on as they are spelt, or NULL */
	const char *label; /* a column to read apart from the values, as numbers in `labels` */
	const char *end;   /* --end, to be recorded */
	struct words *labels;

	/* Symbols are read as their numbers in `words`, which grows unless it is `closed`. */
	struct words *words;
	enum symbols symbols;
	bool closed; /* a word not there is read as words->count */

	bool join;      /* --join */
	bool stamps;    /* pass on the clock's spelling too */
	bool unordered; /* the caller takes all the rows, and finds their sequences itself */
	bool labelled;  /* the first line is a header and the first field a name, even if numbers */
	bool no_values; /* only the kept fields are wanted */
};

/* The options of every program that reads rows: -c --time --dt --gap --by --missing --join. */
enum {
	OPTION_TIME = LONG_ONLY + 128,
	OPTION_DT,
	OPTION_GAP,
	OPTION_BY,
	OPTION_MISSING,
	OPTION_JOIN
};
extern const struct flag row_flags[];

/* Takes the option last returned, if it is one of those. */
bool row_option(struct reading *how, int key);

/* The extra columns of a batch.  Those after the first three may yet prove to have a role. */
enum { EXTRA_TIME, EXTRA_KEY, EXTRA_LABEL, EXTRAS = 11 };

/*
 * Rows in the order of the file.  With a key, the rows of different sequences may be interleaved,
 * and ROW_OPENS marks a row that does not follow on from the last row with the same key.
 */
struct batch {
	struct rows rows;

	/* An entry for each row, or NULL if there is no such column or it was not asked for. */
	const double *time;        /* in seconds beside dates; NaN if missing */
	const struct field *stamp; /* the same, as spelt */
	const uint32_t *key;       /* numbered from 0 as they first come; see reader_key() */
	const double *label;       /* NaN if missing */
	const struct field *kept;  /* `keeps` entries for each row */
	size_t keeps;
	double *extra[EXTRAS]; /* for the unordered, with words as their hashes */

	/*
	 * The blank lines before each row and, in one entry more, after the last.  The join between
	 * two files counts as one, unless there are some already.  All zero under --join, but for
	 * that join.
	 */
	const uint32_t *blanks;
};

struct reader;

/* Reads the files in turn; none, or "-", is standard input.  Any fault in them is fatal. */
struct reader *reader_open(char *const *paths, size_t count, const struct reading *how);

/* Reads text in memory, which begins at the given line of the named file. */
struct reader *reader_open_text(const char *name, size_t line, const char *text, size_t length,
                                const struct reading *how);

/*
 * The next rows, valid until the next call; false at the end.  A batch is a few megabytes at most.
 * It holds whatever has arrived, which may be blank lines alone: the reader waits only when it has
 * nothing to give, and flushes standard output first.
 */
bool reader_next(struct reader *reader, struct batch *batch);

/*
 * Leaves the work on the last batch to the next reader_next(), which does it on one thread while
 * the others parse, or before it waits.  The batch stays valid until then, but for reader_line().
 */
void reader_defer(struct reader *reader, void (*run)(void *context), void *context);

/* These hold from the first row on. */
const struct columns *reader_columns(const struct reader *reader);
bool reader_has_symbols(const struct reader *reader);
const char *reader_kept_name(const struct reader *reader, size_t k); /* else the field's number */

/* How a key is spelt; valid until the next batch. */
const char *reader_key(const struct reader *reader, uint32_t key);

/* The file of the last batch, and the line of one of its rows: for messages. */
const char *reader_file(const struct reader *reader);
size_t reader_line(const struct reader *reader, size_t row);

void reader_close(struct reader *reader);

/* Roles: which columns tell the time or name the recording. */

enum content { HOLDS_NOTHING, HOLDS_NUMBERS, HOLDS_DATES, HOLDS_WORDS, HOLDS_ROW_NAMES };

enum role {
	ROLE_OPEN,    /* none so far: it is a value if it is read as one, and else left out */
	ROLE_GIVEN,   /* by the user, or already settled */
	ROLE_TIME,    /* the clock */
	ROLE_COUNTER, /* it counts or tells the time, but is not the clock */
	ROLE_KEY,
};

/* How a column moves from row to row.  Zeroed, it has seen none. */
struct movement {
	size_t rows, rises, falls, pauses;
	size_t restarts;              /* the falls that come where a sequence opens */
	uint64_t changed_at, fell_at; /* checksums of the rows at which it does */
	uint64_t returned_at;         /* and at which it has its first value again */
	double first, last, low, high;
	double step;       /* the commonest, by Boyer and Moore's majority vote */
	size_t lead;       /* of the steps like it over the others */
	uint64_t seen[16]; /* a sample of its values, by their greatest hashes */
	bool recurs, fractional;
};

void movement_add(struct movement *movement, double value, bool opens);

/* Whether its values could be seconds since 1970, in this century. */
static inline bool
movement_is_unix_time(const struct movement *movement)
{
	return movement->low >= 1e9 && movement->high < 4e9;
}

#define NOWHERE SIZE_MAX

/* What is known of one field of a file. */
struct facts {
	const char *name; /* or "" */
	enum content content;
	enum role role;
	size_t value, extra; /* its place among the values and the extra columns, or NOWHERE */
	struct movement *movement;
	bool compact; /* its numbers are dates, such as 20240131 */
	bool paths;   /* its words are such as "a > b" */
	bool copy;    /* its words are those of another column a row before */
};

/* Of each field of the first file.  The movements are those of its first rows. */
struct facts *reader_facts(struct reader *reader);

/* Whether the column's movement so far leaves any role open to it. */
bool facts_undecided(const struct facts *facts);

/* Gives the open columns their roles, but leaves something to learn: numbers, or else `words`. */
void roles_find(struct facts *facts, size_t fields, bool words);

/* The fields with this role.  The caller frees their name. */
struct place roles_place(const struct facts *facts, size_t fields, enum role role);

static inline uint64_t
value_hash(double value, uint64_t seed)
{
	uint64_t word;

	memcpy(&word, &value, sizeof word);
	return random_stream(seed, word).state;
}

/* Clocks: their steps, and where they end a sequence. */

enum { DAY_SECONDS = 86400 };

/* A time of day steps forwards at midnight. */
static inline double
clock_step(double before, double now)
{
	const double step = now - before;

	return step < -0.75 * DAY_SECONDS && before <= DAY_SECONDS && now >= 0 ? step + DAY_SECONDS
	                                                                       : step;
}

/* A step back ends a sequence, as does one longer than the gap by more than rounding. */
static inline bool
clock_breaks(const struct timing *timing, double step, double now)
{
	return step < 0 || (timing->gap > 0 && step > timing->gap + 1e-15 * fabs(now));
}

/*
 * Sets the step and the gap from a sample of steps, which it sorts, and from --dt, --gap and
 * --join.  `now` is any time on the clock.  With no steps, only the options are applied.
 */
void timing_settle(struct timing *timing, double *steps, size_t count, double now,
                   const struct reading *how);

/* The reader takes 01/02/2024 day first.  This turns such times into those of month first. */
void dates_swap(double *time, size_t count);
