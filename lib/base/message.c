/* Errors, notices and progress, on standard error. */
#include "base/base.h"

#include <errno.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

const char *program = "thsom";
bool quiet;

static bool progress_shown;

/* Writes a message in one piece, so that the programs of a pipeline do not interleave. */
static void
say(const char *format, va_list arguments, char end)
{
	const char *cause = format[strlen(format) - 1] == ':' ? strerror(errno) : NULL;
	char text[2048];

	vsnprintf(text, sizeof text, format, arguments);
	fprintf(stderr, "%s%s: %s%s%s%c", progress_shown ? "\033[K" : "", program, text,
	        cause ? " " : "", cause ? cause : "", end);
	progress_shown = end == '\r';
}

#define SAY(format, end)                                                                           \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		say(format, arguments, end);                                                       \
		va_end(arguments);                                                                 \
	} while (0)

/* Other threads may be at work, so nothing is torn down.  Lines already printed still go out. */
static _Noreturn void
leave(int status)
{
	fflush(stdout);
	_Exit(status);
}

void
fail(const char *format, ...)
{
	flockfile(stderr); /* never released: of several failing threads, one speaks and exits */
	SAY(format, '\n');
	leave(EXIT_FAILURE);
}

void
misuse(const char *format, ...)
{
	SAY(format, '\n');
	fprintf(stderr, "Try '%s --help'.\n", program);
	leave(EXIT_MISUSE);
}

void
notice(const char *format, ...)
{
	if (!quiet)
		SAY(format, '\n');
}

void
remark(const char *format, ...)
{
	if (!quiet && isatty(STDERR_FILENO))
		SAY(format, '\n');
}

void
progress(const char *format, ...)
{
	static double due;
	struct timespec clock;

	clock_gettime(CLOCK_MONOTONIC, &clock);
	const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
	if (due == 0)
		due = now + 1;
	if (now < due)
		return;
	due = now + 0.2;
	if (!quiet && isatty(STDERR_FILENO))
		SAY(format, '\r');
}
