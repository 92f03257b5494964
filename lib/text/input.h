/* A file, a pipe or a piece of memory, as a window of whole lines. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/message.h"

enum { INPUT_BLOCK = 1 << 20, INPUT_PIECE = 64 << 10, INPUT_PIECES = INPUT_BLOCK / INPUT_PIECE };

/* Places in the window are offsets from `text`, which stay true when input_has() moves it. */
struct input {
	const char *name;
	const char *text; /* the first line not yet passed */
	size_t line;      /* its number */
	size_t whole;     /* the bytes of whole lines at hand; SCAN_PADDING more can be read */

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
struct input input_open(const char *path);
struct input input_of_text(const char *name, size_t line, const char *text, size_t length);
void input_close(struct input *input);

/* Whether a line starts at this offset.  If it must wait to know, it flushes standard output. */
bool input_has(struct input *input, size_t at);

/* The offset of the line after the one at `at`. */
size_t input_after(const struct input *input, size_t at);

/* Cuts at most `most` spans of about INPUT_PIECE bytes from the window, and returns how many. */
size_t input_spans(const struct input *input, struct span *spans, size_t most);

size_t span_lines(struct span span);

/* The number of the line at an offset. */
size_t input_line(const struct input *input, size_t at);

/* Passes so many bytes, which are so many lines. */
void input_pass(struct input *input, size_t bytes, size_t lines);

/* Refuses the line at an offset if it is not text. */
void input_check_text(const struct input *input, size_t at);

/* fail() and notice() about the line at an offset. */
#define INPUT_SAY(say, input, at, format, ...)                                                     \
	say("%s:%zu: " format, (input)->name, input_line(input, at), __VA_ARGS__)
