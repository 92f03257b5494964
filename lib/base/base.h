/* What every other folder uses: limits, messages, memory, options, threads and linear algebra. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The stated limits.  Past them comes a refusal. */

enum {
	MAX_STATES = 4096,
	MAX_COLUMNS = 10000,  /* to train on */
	MAX_LINE = 256 << 20, /* bytes */
	MAX_LAG = 100000,     /* rows */
	MAX_DIGITS = 30,      /* decimals that -d may ask for */
};

/* One voice for everything said on standard error: "program: cause". */

#define PRINTF_LIKE(n) __attribute__((format(printf, n, n + 1)))

enum { EXIT_MISUSE = 2 };

extern const char *program;
extern bool quiet;

/* Bad data or failed I/O: exits 1.  A format that ends in ':' is followed by errno's text. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);

/* A bad command line: exits 2. */
_Noreturn void misuse(const char *format, ...) PRINTF_LIKE(1);

/* Something the user should know; silenced by -q. */
void notice(const char *format, ...) PRINTF_LIKE(1);

/* A notice for a person: said only on a terminal. */
void remark(const char *format, ...) PRINTF_LIKE(1);

/* A line that overwrites itself, on a terminal, from a second after the first call. */
void progress(const char *format, ...) PRINTF_LIKE(1);

/* The ending that goes with a count: "1 row", "2 rows". */
static inline const char *
plural(double count)
{
	return count == 1 ? "" : "s";
}

/* Allocation that succeeds or ends the program, and the small helpers that go with arrays. */

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define NEW(count, type) ((type *)allocate(count, sizeof(type)))
#define COPY(array, count) duplicate(array, count, sizeof *(array))
#define RESIZE(array, count) ((array) = reallocate(array, count, sizeof *(array)))

/* Frees each of its arguments. */
#define FREE(...)                                                                                  \
	free_all((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

/* Makes room for count elements, doubling, so that appending one at a time stays linear. */
#define RESERVE(array, room, count)                                                                \
	((count) > (room) ? (void)((room) = MAX(2 * (room), count), RESIZE(array, room)) : (void)0)

void *allocate(size_t count, size_t size); /* zeroed */
void *reallocate(void *array, size_t count, size_t size);
void *duplicate(const void *array, size_t count, size_t size); /* NULL stays NULL */
char *string_of(const char *text, size_t length);
void free_all(void *const *arrays, size_t count);

/* Command lines.  One table per program gives both the parser and --help. */

/* Keys from here on belong to options with no letter. */
enum { LONG_ONLY = 256 };

/*
 * An entry {HEADING, .help = "title"} opens a group in --help.  The common case comes before any.
 */
enum { HEADING = -1 };

struct flag {
	int key;           /* its letter, or a number from LONG_ONLY */
	const char *name;  /* its long name */
	const char *value; /* what its argument is called, or NULL if it takes none */
	const char *help;
};

struct command {
	const char *name, *operands, *purpose;
	const struct flag *flags; /* ends with a zeroed entry */
	const char *more;         /* further lines of help, or NULL */
	const char *example;
	const struct flag *shared; /* a table that other programs have too, or NULL */
};

/*
 * Returns the key of the next option, or 0 at the end, with optind at the first operand.
 * Handles what every program has: --help, --version, --quiet and --jobs.
 */
int option_next(const struct command *command, int argc, char *argv[]);

/* The option last returned: its argument. */
const char *option_text(void);

/* Its argument, checked whole.  Anything else is a misuse that names the option. */
size_t option_count(size_t least, size_t most); /* "1e6" is a whole number too */
double option_real(double least, double most);
uint64_t option_seed(void);

/* The index of word among choices, which end with NULL. */
size_t option_choice(const char *word, const char *const *choices);

/* Refuses the option last returned, saying what was expected in its place. */
_Noreturn void option_refuse(const char *expected);

/* Once all are read: the option's long name if it was used, else NULL. */
const char *option_given(int key);

/* Refuses an option together with any of the others, which end with 0. */
void option_exclude(int key, const int *others);

/* The one parallel loop. */

/* The most threads to use: -j.  Zero means the cores available. */
extern size_t jobs;

/*
 * Calls task(context, i) for each i below count, in any order, and returns when all are done.
 * Callers cut work into pieces that do not depend on the number of threads and combine the
 * results in order, so that -j cannot change an answer.  A loop inside a task runs in its thread.
 */
void parallel(size_t count, void (*task)(void *context, size_t i), void *context);

/* Sums, shares and orders of arrays of doubles. */

double total(const double *values, size_t count);

/* Scales values to sum to 1, unless they sum to 0.  Returns the sum they had. */
double normalise(double *values, size_t count);

/* The entropy of the counts' shares in nats, times their total. */
double entropy_of(const double *counts, size_t count);

/* The index of the largest value, the lowest on a tie. */
size_t largest(const double *values, size_t count);

void sort(double *values, size_t count);

/* Puts at place k the value that sorting would, with none greater before it and none less after. */
void partition(double *values, size_t count, size_t k);

/* A new array of the indices of keys, smallest key first; equal keys keep their order. */
size_t *ranking(const double *keys, size_t count);

/* Puts things in the order of key_of[thing], likewise. */
void order_by(size_t *things, size_t count, const double *key_of);

static inline double
dot(const double *a, const double *b, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

static inline size_t
common_divisor(size_t a, size_t b)
{
	return b ? common_divisor(b, a % b) : a;
}

/* Dense matrices by rows: the few loops under every analysis. */

/* Two doubles side by side, at any address.  Every 64-bit processor works on both at once. */
typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));

/*
 * Adds to `sum` the first `width` numbers of `count` rows, `stride` apart, each times its weight.
 * A row of weight 0 is not read: sparse chains are quick, and 0 times infinity is 0.
 */
void add_rows(double *sum, size_t width, const double *rows, size_t stride, const double *weights,
              size_t count);

/* A new matrix: n x n times n x width. */
double *matrix_product(const double *left, const double *right, size_t n, size_t width);

/* A new matrix: the transitions over so many steps. */
double *matrix_power(const double *A, size_t n, size_t steps);

/* The sum of a row of n numbers but its own entry: 1 - A[i][i], without the subtraction. */
double leaving(const double *row, size_t n, size_t own);

struct matrix {
	double *cell;
	size_t rows, columns;
};

struct matrix matrix_new(size_t rows, size_t columns); /* zeroed */

/* Pairs each i with its own from[i], so that the sum of cost[i][from[i]] is least. */
void assign(const double *cost, size_t n, size_t *from);

/* The square root of a covariance matrix. */

/*
 * Replaces the symmetric d x d matrix by the lower triangular L with L L' equal to it.  A column
 * that the ones before it determine gets a zero.  Returns false if no covariance is like this.
 */
bool cholesky(double *matrix, size_t d);

/* Principal components, by power iteration. */

/*
 * Takes the main component out of `count` centred points of d numbers, and gives each point's
 * score on it.  Called again on what is left, it gives the next component.
 */
void principal_component(double *points, size_t count, size_t d, size_t rounds, double *score);

/* Seeded random numbers: SplitMix64. */

struct random {
	uint64_t state;
};

static inline uint64_t
random_bits(struct random *r)
{
	uint64_t z = r->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

/* One of a seed's many unrelated streams; each piece of parallel work takes its own. */
static inline struct random
random_stream(uint64_t seed, uint64_t stream)
{
	struct random r = {seed};

	r.state = random_bits(&r) ^ stream;
	return (struct random){random_bits(&r)};
}

/* Uniform in [0, 1). */
static inline double
random_uniform(struct random *r)
{
	return (double)(int64_t)(random_bits(r) >> 11) * 0x1p-53;
}

/* Normal random numbers, by the ziggurat of Marsaglia and Tsang. */

enum { LAYERS = 256 };

/* Slabs of equal area that cover exp(-x^2 / 2); slab i reaches to edge[i], from height[i] up. */
struct ziggurat {
	double edge[LAYERS + 1], height[LAYERS + 1];
};

void ziggurat_build(struct ziggurat *z);

/* Settles a point that is not plainly under the curve: one draw in seventy. */
double ziggurat_fringe(const struct ziggurat *z, struct random *r, unsigned layer, double x);

static inline double
random_normal(const struct ziggurat *z, struct random *r)
{
	const uint64_t bits = random_bits(r);
	const unsigned layer = bits % LAYERS;
	const double x = ((double)(int64_t)(bits >> 11) * 0x1p-52 - 1) * z->edge[layer];

	return fabs(x) < z->edge[layer + 1] ? x : ziggurat_fringe(z, r, layer, x);
}

/* Bytes kept to be read again: the first in memory, the rest in an unlinked file under TMPDIR. */

/* Empty when zeroed but for `room`. */
struct spool {
	size_t room; /* of memory */
	size_t size;
	char *memory;
	FILE *file;
};

void spool_add(struct spool *spool, const void *bytes, size_t size);

/* The bytes at an offset: in place if they are in memory, else copied to `scratch`. */
const void *spool_read(const struct spool *spool, size_t offset, size_t size, void *scratch);

void spool_free(struct spool *spool);

/* Rows of numbers in time order: what the reader yields and the kernels take. */

enum mark {
	ROW_OPENS = 1,  /* the first row of a sequence */
	ROW_FILE = 2,   /* and of a file */
	ROW_CUT = 4,    /* inside a sequence, but the row before it is not at hand */
	ROW_MARGIN = 8, /* context for its neighbours: not to be counted */
	ROW_BREAK = ROW_OPENS | ROW_CUT,
};

struct rows {
	size_t count, d;
	double *x;     /* count x d; NaN is a missing value */
	uint8_t *mark; /* a set of enum mark for each row */
};

/* Up to `most` of the rows, from the given one on. */
static inline struct rows
rows_from(struct rows rows, size_t first, size_t most)
{
	const size_t count = rows.count - first < most ? rows.count - first : most;

	return (struct rows){count, rows.d, rows.x + first * rows.d, rows.mark + first};
}

/* The next row after t that opens a sequence, or the count. */
static inline size_t
rows_sequence_end(struct rows rows, size_t t)
{
	static const uint8_t unmarked[32];

	for (t++; t + sizeof unmarked <= rows.count &&
	          !memcmp(rows.mark + t, unmarked, sizeof unmarked);)
		t += sizeof unmarked;
	while (t < rows.count && !(rows.mark[t] & ROW_OPENS))
		t++;
	return t;
}
