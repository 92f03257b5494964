/* What the files of this folder share. */
#pragma once

#include "text/text.h"

/* The number parser's inner loop, inline since reading text is most of what the programs do. */

/* The bytes that must be readable past the one that ends a number. */
enum { SCAN_PADDING = 32 };

enum { EXACT_POWER = 22, WHOLE_DIGITS = 19 }; /* what a double, and a uint64_t, can hold */

extern const double powers_of_ten[EXACT_POWER + 1];
extern const uint64_t whole_powers_of_ten[WHOLE_DIGITS + 1];

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Eight bytes of text are handled as one word, with the first of them lowest. */
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define TEXT_ORDER(word) __builtin_bswap64(word)
#else
#define TEXT_ORDER(word) (word)
#endif

static inline bool
is_digit(char c)
{
	return (unsigned char)(c - '0') < 10;
}

/* Eight bytes of text, in which each digit has become its value. */
static inline uint64_t
load_digits(const char *p)
{
	uint64_t word;

	memcpy(&word, p, sizeof word);
	return TEXT_ORDER(word) ^ EACH_BYTE('0');
}

/* The top bit of the first byte that is not a digit, and perhaps higher bits; else 0. */
static inline uint64_t
non_digits(uint64_t word)
{
	return (word | (word + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
}

/* The number that eight digits spell, by joining pairs, then fours. */
static inline uint64_t
join_digits(uint64_t word)
{
	word = (word * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
	word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
	return (word * (UINT64_C(10000) << 32 | 1)) >> 32;
}

/* Finishes a number that has an exponent or many digits, given its digits up to `end`. */
const char *scan_rest(const char *start, const char *end, uint64_t whole, size_t decimals,
                      double *value);

/*
 * Reads the decimal number at start, whose decimal mark is `point`, as strtod would.  Returns its
 * end, or NULL if there is none or it overflows.
 */
static inline __attribute__((always_inline)) const char *
scan_number(const char *start, char point, double *value)
{
	static const double signs[] = {1, -1};
	const bool negative = *start == '-';
	const char *const first = start + negative, *p = first;
	uint64_t whole = 0, word;
	size_t decimals = 0;

	for (; is_digit(*p); p++)
		whole = 10 * whole + (uint64_t)(*p - '0');
	const size_t units = (size_t)(p - first);
	if (*p == point) {
		const char *const fraction = ++p;

		for (; !non_digits(word = load_digits(p)); p += 8)
			whole = 100000000 * whole + join_digits(word);
		const unsigned count = (unsigned)__builtin_ctzll(non_digits(word)) / 8;
		whole =
		    whole * whole_powers_of_ten[count] + join_digits(word << 8 << (56 - 8 * count));
		p += count;
		decimals = (size_t)(p - fraction);
	}
	if (units + decimals - 1 >= 15 || *p >= 'D')
		return units + decimals ? scan_rest(start, p, whole, decimals, value) : NULL;
	/* Both operands are exact, so the one division rounds correctly. */
	*value = (double)(int64_t)whole / powers_of_ten[decimals] * signs[negative];
	return p;
}

/* A file, a pipe or a piece of memory, as a window of whole lines. */

enum {
	WINDOW_BLOCK = 1 << 20,
	WINDOW_PIECE = 64 << 10,
	WINDOW_PIECES = WINDOW_BLOCK / WINDOW_PIECE
};

/* Work put off until there is other work to do it beside, or a wait. */
struct chore {
	void (*run)(void *context); /* NULL once it is done */
	void *context;
};

static inline void
chore_do(struct chore *chore)
{
	if (chore->run)
		chore->run(chore->context);
	chore->run = NULL;
}

/* Places in the window are offsets from `text`, which stay true when window_has() moves it. */
struct window {
	const char *name;
	const char *text; /* the first line not yet passed */
	size_t line;      /* its number */
	size_t whole;     /* the bytes of whole lines at hand; SCAN_PADDING more can be read */

	struct chore chore; /* done before any wait */

	char *buffer;
	size_t length, room; /* bytes from text on; bytes in buffer */
	int file;
	bool begun, ended, after_cr;
};

/* Some whole lines of the window. */
struct span {
	const char *start, *end;
};

/* "-" is standard input. */
struct window window_open(const char *path);
struct window window_of_text(const char *name, size_t line, const char *text, size_t length);
void window_close(struct window *input);

/* Whether a line starts at this offset.  If it must wait to know, it flushes standard output. */
bool window_has(struct window *input, size_t at);

/* The offset of the line after the one at `at`. */
size_t window_after(const struct window *input, size_t at);

/* Cuts at most `most` spans of about WINDOW_PIECE bytes from the window, and returns how many. */
size_t window_spans(const struct window *input, struct span *spans, size_t most);

size_t span_lines(struct span span);

/* The number of the line at an offset. */
size_t window_line(const struct window *input, size_t at);

/* Passes so many bytes, which are so many lines. */
void window_pass(struct window *input, size_t bytes, size_t lines);

/* Refuses the line at an offset if it is not text. */
void window_check_text(const struct window *input, size_t at);

/* fail() and notice() about the line at an offset. */
#define WINDOW_SAY(say, input, at, format, ...)                                                    \
	say("%s:%zu: " format, (input)->name, window_line(input, at), __VA_ARGS__)

/* What one line looks like, taken by itself. */

struct shape {
	size_t at; /* the line's offset in its input */
	char separator;
	size_t count, filled;          /* fields: all, and up to the last that is not empty */
	size_t numbers, stamps, words; /* fields of each kind */
	size_t crowded;                /* words that are several numbers with blanks between */
};

/* Counting stops past `most` fields. */
struct shape shape_with(const char *line, char separator, size_t most);

/* The same, with the separator that explains the line best. */
struct shape shape_of(const char *line, size_t most);

static inline size_t
shape_values(const struct shape *shape)
{
	return shape->numbers + shape->stamps;
}

/* A number but for one character, such as 1.x or O.5, but not a name such as x1. */
bool is_mistyped(struct field field);

/* Digits in groups of three, such as 1,234.5 or 1 234 or 1'234. */
bool is_grouped(struct field field);

/* Whether half the line's fields look like units of measure. */
bool is_units(const char *line, char separator);

/* How a file is laid out: its separator, its header, and where its rows begin. */

#define NOWHERE SIZE_MAX

/* Until a number shows the decimal mark.  No digit can follow a number's digits. */
enum { POINT_OPEN = '0' };

struct layout {
	char separator, point;
	size_t fields; /* in a row; more are allowed if they are empty */
	char **name;   /* of each field, or NULL */
	bool row_names;

	/* Offsets in the input.  Without a header line, the names came from a comment. */
	size_t top, header, first; /* the first line of any text; the header; the first row */
};

/* What the caller knows beforehand.  The more it knows, the fewer lines it takes to be sure. */
struct expecting {
	const char *name;           /* one that a header would hold, or NULL */
	const struct columns *like; /* or NULL */
	bool symbols;               /* the columns of `like` are words */
	bool live;                  /* rows are to be answered as they come */
	size_t most;                /* more fields than this are refused */
};

/*
 * Looks at the first lines, and passes none.  False if there is no row.  How far it looks depends
 * on the text alone, never on how much has arrived.
 */
bool layout_settle(struct layout *layout, struct window *input, const struct expecting *expecting);

/* Passes the titles and header, with a notice for any line that could have been data. */
void layout_enter(const struct layout *layout, struct window *input);

/* Whether the line has nothing in it, not even the tabs of an empty row. */
bool layout_is_blank(const struct layout *layout, const char *line);

void layout_free(struct layout *layout);

/* The names of the fields: from a header line, or failing that from a comment. */

/*
 * Completes a layout from the `count` lines above its first row, given a typical row.  If they are
 * `known` to be a header, no second opinion is sought.
 */
void header_find(struct layout *layout, struct window *input, const struct shape *above,
                 size_t count, const struct shape *row, bool known);

/* A line that does not fit the layout: it may settle the decimal mark, or else it is refused. */

/* Settles the decimal mark by a number in the input's first line, or fails if it is in doubt. */
void layout_settle_point(struct layout *layout, struct window *input, struct field number,
                         bool live);

/* Each refuses the line at an offset: for its count of fields, or for a field of it. */
_Noreturn void layout_refuse_row(const struct layout *layout, const struct window *input,
                                 size_t at);
_Noreturn void layout_refuse_number(const struct layout *layout, const struct window *input,
                                    size_t at, size_t index, struct field field);

/* What each column holds, by a vote of the first rows, so that one typo decides nothing. */

enum content { NOTHING, NUMBERS, DATES, TEXT, ROW_NAMES };

/*
 * A new array with an entry for each field.  If the input is `live`, only the first row votes.
 * A column that is to be read `alone` may be symbols, and fewer words make it text.
 */
enum content *survey(const struct layout *layout, struct window *input, bool live, bool alone);

enum trend { TREND_NONE, TREND_UP, TREND_DOWN };

/* Whether the first field goes one way only, like a clock, in the rows that survey() has read. */
enum trend survey_trend(const struct layout *layout, const struct window *input);

/* Drops the last fields, if there are no names and the first rows leave them empty. */
void survey_trim(struct layout *layout, struct window *input);

/* Which fields of a file to read, and as what. */

/* The first name in a -c list, as a new string, or NULL if it has only numbers. */
char *list_first_name(const char *list);

/* The fields that a -c list names, in its order. */
size_t *list_fields(const char *list, const struct layout *layout, const struct window *input,
                    size_t *count);

struct choice {
	struct columns columns;
	bool symbols;
	struct text left_out; /* terminated */
};

/* Chooses as `how` asks.  It may correct the layout, where the choice throws light on that. */
struct choice columns_choose(struct layout *layout, struct window *input, const struct reading *how,
                             const char *owner);

/* Inside the reader: its state, and the parsing of one piece of the lines at hand into rows. */

enum fault { FAULT_NONE, FAULT_SHAPE, FAULT_NUMBER, FAULT_SYMBOL, FAULT_DATE };

struct piece {
	struct span span;     /* what is left of it */
	size_t row, line;     /* where it starts in the batch */
	size_t rows, lines;   /* taken so far */
	uint32_t blanks;      /* since its last row */
	const char *doubtful; /* the first line that deserves a notice */
	bool untidy;          /* a row was more than plain numbers, so others will be */
	struct text scratch;
	enum fault fault; /* of the line that it stopped at */
	size_t index;
	struct field field;
};

/* A batch, with room to spare. */
struct parsed {
	struct rows rows;
	double *time, *label;
	struct field *stamp, *kept;
	uint32_t *key;
	struct text spelt;
	uint32_t *blanks, *lines; /* the latter counted from the reader's first_line */
	size_t room;
};

struct reader {
	char *const *paths;
	size_t paths_left;
	struct reading how;
	struct choice choice; /* of the first file with rows */

	/* Of the present file. */
	struct window input;
	struct layout layout;
	size_t *column; /* for each field, its place in a row, or NOWHERE */
	char *header;   /* its line, which ends a sequence if it comes again */
	bool dense;     /* every field is a number that stays in its place */
	bool dated;     /* the first field is a date, and not in use */
	bool settled, alone, warned;

	size_t time, key, label, *kept, keeps;
	char **kept_name;
	struct words keys;
	double last;

	uint8_t opens; /* the marks due to the next row */
	bool touching; /* no blank line has come since the last row */

	struct parsed now, spare; /* this batch, and one that may still be in use */
	size_t first_line;
	struct piece piece[WINDOW_PIECES];
};

/* Safe beside others: it neither prints nor fails. */
void piece_parse(struct reader *reader, size_t i);
