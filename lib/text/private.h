/*
 * The scanner, which cuts files into rows of fields, and what it is built from.  Its three users
 * are the reader, the block files and matfmt's loader.
 */
#pragma once

#include "base/vector.h"
#include "text/text.h"

/* The number parser's inner loop, inline since reading text is most of what the programs do. */

/* The bytes that must be readable past the one that ends a number. */
enum { SCAN_PADDING = 64 };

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

/* Characters and fields. */

/* What the line breaks inside a quoted field are turned into, so that each row is one line. */
enum { INNER_BREAK = '\v', INNER_CR = '\f' };

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool
is_line_end(char c)
{
	return c == '\n' || c == '\r';
}

static inline bool
is_among(char c, const char *set)
{
	return c && strchr(set, c);
}

static inline const char *
skip_blanks(const char *p)
{
	while (is_blank(*p))
		p++;
	return p;
}

/* The start of the next line, given the end of this one. */
static inline const char *
line_after(const char *end)
{
	return end + 1 + (end[0] == '\r' && end[1] == '\n');
}

static inline struct field
field_of(const char *string)
{
	return (struct field){string, strlen(string), 0};
}

/* Whether a spreadsheet would run the text as a formula, but for any apostrophes in front. */
bool field_is_formula(struct field field);

/* The field that lies between two separators. */
static inline struct field
field_between(const char *start, const char *end, char separator)
{
	while (start < end && (is_blank(*start) || *start == '\n'))
		start++;
	while (end > start && is_blank(end[-1]))
		end--;
	struct field field = {start, end > start ? (size_t)(end - start) : 0, 0};

	if (field.length > 1 && (*start == '"' || *start == '\'') && end[-1] == *start)
		field = (struct field){start + 1, field.length - 2, *start};
	if (field.length && *field.text == '\'' && is_among(separator, ",\t") &&
	    field_is_formula(field))
		field = (struct field){field.text + 1, field.length - 1, field.quote};
	return field;
}

/* The quote that closes the one at p on its line, or NULL.  An `escape` may hide quotes. */
const char *closing_quote(const char *p, char escape);

/* The first field from p on. */
struct field field_at(const char *p, char separator);

/* Whether nothing but separators is left. */
bool fields_are_empty(struct cursor cursor);

/* Its first bytes, fit to stand in a message; valid until the next call. */
const char *field_shown(struct field field);

/* A number but for one character, such as 1.x or O.5, but not a name such as x1. */
bool field_is_mistyped(struct field field);

/* Digits in groups of three, such as 1,234.5 or 1 234 or 1'234. */
bool field_is_grouped(struct field field);

uint64_t field_hash(struct field field);

/* Dates. */

/* The last date read, which the next row most likely shares.  Zeroed, there is none. */
struct calendar {
	char text[40];
	size_t length;
	double day;
	unsigned
	    orders; /* a set of enum date_order: those that dates have proved, or left unknown */
};

/* Seconds since 1970, or since midnight for a time alone; NaN if it is neither. */
double date_parse(struct field field, struct calendar *calendar);

/* The evidence on day and month in a run of dates.  Zeroed, there is none. */
struct date_votes {
	size_t rows, days;
	double day[2], roughness[2]; /* the last day and the sum of squared steps, in each order */
};

void date_votes_add(struct date_votes *votes, const double *time, size_t count);

/* A file, a pipe or a piece of memory, as a window of whole lines. */

enum {
	WINDOW_BLOCK = 1 << 20,
	WINDOW_PIECE = 64 << 10,
	WINDOW_PIECES = WINDOW_BLOCK / WINDOW_PIECE
};

/* Work put off until there is other work to do it beside, or a wait. */
struct deferred {
	void (*run)(void *context); /* NULL once it is done */
	void *context;
};

void deferred_run(struct deferred *deferred);

/* Places in the window are offsets from `text`, which stay true when window_has() moves it. */
struct window {
	const char *name;
	const char *text; /* the first line not yet passed */
	size_t line;      /* its number */
	size_t whole;     /* the bytes of whole lines at hand; SCAN_PADDING more can be read */

	struct deferred deferred; /* run before any wait */

	char *buffer;         /* with SCAN_PADDING bytes before it */
	size_t length, lined; /* bytes from text on: all, and up to the last line end */
	size_t room;
	int file;
	bool regular, begun, ended, after_cr;
	bool unfinished; /* the last line came without its end */
	bool joined;     /* some line break has been hidden */
};

/* "-" is standard input. */
struct window window_open(const char *path);
struct window window_of_text(const char *name, size_t line, const char *text, size_t length);
void window_close(struct window *input);

/* Whether a line starts at this offset.  If it must wait to know, it flushes standard output. */
bool window_has(struct window *input, size_t at);
bool window_would_wait(const struct window *input, size_t at);

/* The offset of the line after the one at `at`. */
size_t window_after(const struct window *input, size_t at);

/* The number of the line at an offset. */
size_t window_line(const struct window *input, size_t at);

/* Passes the lines before an offset.  window_skip() is given their number. */
void window_pass(struct window *input, size_t at);
void window_skip(struct window *input, size_t at, size_t lines);

/* Refuses the line at an offset if it is not text. */
void window_check_text(const struct window *input, size_t at);

/* fail() and notice() about the line at an offset. */
#define WINDOW_SAY(say, input, at, format, ...)                                                    \
	say("%s:%zu: " format, (input)->name, window_line(input, at), __VA_ARGS__)

/* Block files. */

/* The block that a line opens, among the first `kinds`; BLOCK_BARE if none. */
enum block_name block_opened(const char *line, enum block_name kinds);

/* The version that a model's first line gives; 0 for any other line. */
size_t model_opened(const char *line);

/* The layout of a file: its separator, its header, and where its rows begin. */

enum { POINT_OPEN = 1 }; /* in place of the decimal mark, until a number shows it */

struct layout {
	char separator, point;
	size_t fields;              /* in a row; more are allowed if they are empty */
	char **name;                /* of each field, or NULL */
	double *period;             /* of each field, or NULL */
	struct facts *facts;        /* of each field, once surveyed */
	struct movement *movements; /* which the facts point to, once they are watched */
	bool row_names;
	char *heading; /* the header's line, which ends a sequence if it comes again; or NULL */

	/* Offsets in the input.  Without a header line, the names came from a comment. */
	size_t top, header, first; /* the first line of any text; the header; the first row */
};

/* The scanner. */

enum fault {
	FAULT_NONE,
	FAULT_HEADING, /* what follows has a layout of its own */
	FAULT_SHAPE,
	FAULT_NUMBER,
	FAULT_OWN, /* one that the scanner's user resolves; it numbers them from here */
};

enum line_kind { LINE_ROW, LINE_BLANK, LINE_COMMENT, LINE_HEADING };

/* Some rows that follow each other, or one line of another kind. */
struct tile {
	enum line_kind kind;
	const char *text;
	size_t rows, fields, line; /* the last is counted from the window's first */
	char separator;

	uint32_t *edge; /* where each field starts in the text; the next starts past a separator */
	double *value;  /* of each field that is plainly a number; else NaN */
	bool plain;     /* they all are */
};

/* Whole lines, to be parsed on one thread. */
struct piece {
	const char *at, *end;     /* what is left of them */
	size_t first_line, lines; /* counted from the window's first; how many they are */
	size_t first_row, rows;   /* room for all the rows that they could be, among all pieces' */
	struct tile tile;         /* the last one given */
	const char *doubtful;     /* the first row of empty cells */
	bool untidy;              /* the kernel could not take its last lines */
	struct text scratch, joint;
	enum fault fault; /* of the line that it stopped at */
	size_t index;     /* the field to blame */
	struct field field;
};

struct scanner {
	/*
	 * What the user of the scanner knows.  The more it is, the fewer lines settle the layout.
	 */
	struct reading how;
	bool trained;           /* how.like is a model's, and not the first file's */
	bool live;              /* rows are to be answered as they come */
	size_t most;            /* more fields than this are refused */
	enum block_name blocks; /* the kinds of heading that end a table; 0 for none */

	struct words missing; /* more spellings of a missing value */
	double *sentinel;     /* each as a number, or NaN */

	char *const *paths;
	size_t paths_left;
	struct window input;
	struct layout layout;
	bool settled, warned;
	bool alone; /* there is one piece, so it may change what pieces share */
	size_t pieces;
	struct piece piece[WINDOW_PIECES];
};

/* Takes a list as --missing does. */
void scanner_add_missing(struct scanner *s, const char *list);
bool scanner_is_missing(const struct scanner *s, struct field field);

/* field_kind(), heeding those. */
enum kind scanner_kind(const struct scanner *s, struct field field, char point, double *value);

/* Goes on to the next of the paths; false after the last. */
bool scanner_next_file(struct scanner *s);

/* Whether a line of the present table starts at this offset. */
bool scanner_has(struct scanner *s, size_t at);

enum line_kind scanner_line_kind(const struct scanner *s, const char *line);

/* Makes a tile of one row, to be freed with tile_free().  False if the line does not fit. */
bool scanner_split(const struct scanner *s, const char *line, struct tile *tile);
void tile_free(struct tile *tile);

/* Cuts the lines at hand into pieces, and returns the most rows that they could be. */
size_t scanner_cut(struct scanner *s);

/*
 * Calls parse() for each piece, side by side.  Leaves in s->pieces how many of them count: up to
 * the first that stopped at a fault.
 */
void scanner_parse(struct scanner *s, void (*parse)(void *self, size_t i, struct piece *piece),
                   void *self);

/*
 * Passes the lines that were parsed.  A line that stopped a piece is tried again by a piece alone;
 * if it stops that too, this returns the fault, and the line is the window's first.
 */
enum fault scanner_advance(struct scanner *s);

/* Of a fault in shape or number: settles the decimal mark if that mends it, and else refuses. */
void scanner_resolve(struct scanner *s, const char *hint);

void scanner_close(struct scanner *s);

/* Sets the piece's next tile; false at its end, or at a fault. */
bool piece_next(const struct scanner *s, struct piece *piece);

/* Ends the piece and its tile before one of the tile's rows. */
void piece_stop(struct piece *piece, size_t row, size_t index, enum fault fault);

static inline struct field
tile_field(const struct tile *tile, size_t row, size_t f)
{
	const uint32_t *edge = tile->edge + row * tile->fields + f;

	return field_between(tile->text + edge[0], tile->text + edge[1] - 1, tile->separator);
}

/* The field's value, which may be missing or infinite; false if it is no number. */
bool tile_number(const struct scanner *s, const struct tile *tile, size_t row, size_t f,
                 double *value);

/*
 * Given the time of one row, in `count` fields from the `first`, reads those of the next rows that
 * differ only in their time of day.  Returns the last row that has its time.
 */
size_t dates_follow(const struct tile *tile, size_t first, size_t count, size_t row, double *time);

struct text_kernels {
	size_t (*count_lines)(const char *start, const char *end);

	/*
	 * Fills a tile with up to `most` fields of lines that hold no comment or quoted separator;
	 * or NULL.
	 */
	void (*split)(struct tile *tile, const char *end, char point, size_t most);
};

DECLARE_KERNELS(text_kernels)

static inline size_t
lines_between(const char *start, const char *end)
{
	return text_kernels()->count_lines(start, end);
}

enum { TILE_SPARE = 80 }; /* fields past `most` that the kernel may write */

/* Settling the layout. */

/* Looks at the first lines, and passes none.  False if there is no row. */
bool layout_settle(struct scanner *s);

/* Takes the lines above the first row for rows after all. */
void layout_drop_header(struct layout *layout);

/* Passes the titles and header, with a notice for any line that could have been data. */
void layout_enter(struct scanner *s);

void layout_free(struct layout *layout);

/* What one line looks like. */
struct shape {
	size_t at; /* the line's offset in its input */
	char separator;
	bool strict;
	size_t count, filled;          /* fields: all, and up to the last that is not empty */
	size_t numbers, stamps, words; /* fields of each kind */
	size_t crowded;                /* words that are several numbers with blanks between */
};

/* Of the two ways to split a line, takes the one with the `expected` fields, if there is one. */
struct shape shape_with(const struct scanner *s, size_t at, char separator, size_t expected);

/* The same, with the separator that explains the line best. */
struct shape shape_of(const struct scanner *s, size_t at);

struct cursor shape_cursor(const struct scanner *s, const struct shape *shape);

/* Whether half the line's fields look like units of measure. */
bool shape_is_units(const struct scanner *s, const struct shape *shape);

/*
 * Finds the names among the `count` lines above the first row, given a typical row.  If they are
 * `known` to be a header, no second opinion is sought.
 */
void header_find(struct scanner *s, const struct shape *above, size_t count,
                 const struct shape *row, bool known);

/* Columns. */

/*
 * Sets the layout's facts, by a vote of the first rows so that one typo decides nothing.  A column
 * that is to be read `alone` may be symbols, and fewer words make it text.
 */
void survey(struct scanner *s, bool alone);

/* Goes on to set their movements. */
void survey_movements(struct scanner *s);

/* A word as a number, that tells it from others. */
double word_value(struct field field);

/* With a new string of the fields' names. */
struct place place_named(struct place place, const struct facts *facts);

/* The role that a name alone suggests: ROLE_TIME, ROLE_KEY or ROLE_OPEN. */
enum role role_by_name(const char *name);

/* The fields that hold the year, month, day and so on, if there are such. */
struct place roles_calendar(const struct facts *facts, size_t fields);

/* The fields that a list such as -c takes names, in its order. */
size_t *list_fields(const struct scanner *s, const char *list, const char *option, size_t *count);

/* The field of that name, trying `likely` first; else NOWHERE. */
size_t field_named(const struct layout *layout, struct field name, size_t likely);

/* Where the present file keeps what is read from it. */
#define RECIPE "; for a sequence on each line or in each cell, see EXAMPLES in thsom-sequence(5)"

struct plan {
	struct columns columns;
	bool symbols;
	struct place extra[EXTRAS];
	size_t *kept, keeps;
};

/* Chooses as the scanner's reading asks, and finds the same extra columns as in any first file. */
struct plan plan_choose(struct scanner *s, const struct plan *first);
void plan_free(struct plan *plan);

/* Sequences, found as the rows come. */

struct sequences;

struct sequences *sequences_new(const struct reading *how, struct timing *timing);

/*
 * Marks the rows that open a sequence, given their times and keys or NULL.  Returns the row at
 * which the rows prove not to be in time order, or their count.
 */
size_t sequences_mark(struct sequences *q, struct rows rows, double *time, const uint32_t *key);

/* Turns the times that it remembers, as dates_swap() does. */
void sequences_swap(struct sequences *q);

void sequences_free(struct sequences *q);
