/* A file, a pipe or a piece of memory, as a window of whole lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/base.h"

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
