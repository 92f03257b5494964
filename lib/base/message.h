/* One voice for everything said on standard error: "program: cause". */
#pragma once

#include <stdbool.h>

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
