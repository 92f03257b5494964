#include "text/private.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { SPARE = 1 + SCAN_PADDING }; /* for a last line end, and to scan past it */

struct window
window_open(const char *path)
{
	const bool standard = !strcmp(path, "-");
	struct window input = {.name = standard ? "<stdin>" : path, .line = 1};

	input.file = standard ? STDIN_FILENO : open(path, O_RDONLY);
	if (input.file < 0)
		fail("%s:", path);
#ifdef F_SETPIPE_SZ
	fcntl(input.file, F_SETPIPE_SZ, WINDOW_BLOCK); /* fewer reads, if it is a pipe */
#endif
	input.room = WINDOW_BLOCK + WINDOW_PIECE;
	input.text = RESIZE(input.buffer, input.room + SPARE);
	return input;
}

/* Takes in `count` new bytes at the end of the window. */
static void
take_in(struct window *input, size_t count)
{
	char *const fresh = input->buffer + input->length;

	if (count && input->after_cr && *fresh == '\n') /* the rest of a line end already given */
		memmove(fresh, fresh + 1, --count);
	const char *const lf = memrchr(fresh, '\n', count), *const tail = lf ? lf + 1 : fresh;
	const char *const cr = memrchr(tail, '\r', count - (size_t)(tail - fresh));

	input->after_cr = count && fresh[count - 1] == '\r';
	input->length += count;
	if (cr || lf)
		input->whole = (size_t)((cr ? cr : lf) + 1 - input->buffer);
	if (input->ended && input->whole < input->length) {
		input->buffer[input->length++] = '\n';
		input->whole = input->length;
	}
	memset(input->buffer + input->length, 0, SCAN_PADDING);
}

static void
begin(struct window *input)
{
	if (!input->begun && input->whole && !strncmp(input->text, "\xef\xbb\xbf", 3))
		window_pass(input, 3, 0);
	input->begun |= input->whole > 0;
}

struct window
window_of_text(const char *name, size_t line, const char *text, size_t length)
{
	struct window input = {.name = name, .line = line, .file = -1, .ended = true};

	input.text = RESIZE(input.buffer, length + SPARE);
	if (length)
		memcpy(input.buffer, text, length);
	take_in(&input, length);
	begin(&input);
	return input;
}

void
window_close(struct window *input)
{
	if (input->file > STDIN_FILENO)
		close(input->file);
	free(input->buffer);
	*input = (struct window){.name = input->name, .file = -1, .ended = true};
}

static void
check_bytes(const struct window *input, size_t at, size_t length)
{
	const char *const text = input->text + at;

	if (memchr(text, 0, length) || !strncmp(text, "\xff\xfe", 2) ||
	    !strncmp(text, "\xfe\xff", 2))
		WINDOW_SAY(fail, input, at, "%s",
		           !strncmp(text, "\x1f\x8b", 2) ? "compressed data: pipe it through zcat"
		           : !strncmp(text, "PK\3\4", 4)
		               ? "a workbook or archive, not text: save it as CSV"
		               : "binary or UTF-16 data, not text; for UTF-16, pipe it through "
		                 "iconv -f UTF-16 -t UTF-8");
}

void
window_check_text(const struct window *input, size_t at)
{
	check_bytes(input, at, window_after(input, at) - at);
}

/* Moves the window to the front of a buffer that has room for more. */
static void
make_room(struct window *input)
{
	if (input->text != input->buffer)
		input->text = memmove(input->buffer, input->text, input->length);
	if (input->length + WINDOW_PIECE <= input->room)
		return;
	check_bytes(input, input->whole, MIN(input->length - input->whole, WINDOW_PIECE));
	if (input->whole > 2 * (size_t)MAX_LINE)
		fail("%s: no data in the first %d MiB", input->name, 2 * MAX_LINE >> 20);
	input->room += MAX(input->room / 8, WINDOW_BLOCK);
	char *const larger = realloc(input->buffer, input->room + SPARE);
	if (!larger)
		WINDOW_SAY(fail, input, input->whole, "line too long: out of memory after %zu MiB",
		           (input->length - input->whole) >> 20);
	input->text = input->buffer = larger;
}

static bool
ready(const struct window *input, int milliseconds)
{
	return poll(&(struct pollfd){input->file, POLLIN, 0}, 1, milliseconds) > 0;
}

/* Waits for one read, then adds whatever else has arrived, up to a block. */
static void
read_more(struct window *input)
{
	make_room(input);
	const size_t allowed = MAX_LINE + 1 - (input->length - input->whole);
	const size_t wanted =
	    input->length < WINDOW_PIECE ? WINDOW_BLOCK - input->length : WINDOW_BLOCK;
	const size_t most = MIN(MIN(wanted, allowed), input->room - input->length);
	size_t count = 0;

	if (!allowed)
		WINDOW_SAY(fail, input, input->whole, "line longer than the limit of %d MiB",
		           MAX_LINE >> 20);
	if (!ready(input, 0)) {
		chore_do(&input->chore);
		output_flush();
	}
	do {
		const ssize_t got =
		    read(input->file, input->buffer + input->length + count, most - count);

		if (got < 0 && errno == EAGAIN)
			ready(input, -1);
		else if (got < 0 && errno != EINTR)
			fail("%s:", input->name);
		input->ended = got == 0;
		count += got > 0 ? (size_t)got : 0;
	} while (!input->ended && (!count || (count < most && ready(input, 0))));
	take_in(input, count);
	begin(input);
}

bool
window_has(struct window *input, size_t at)
{
	while (at >= input->whole && !input->ended)
		read_more(input);
	return at < input->whole;
}

size_t
window_after(const struct window *input, size_t at)
{
	return (size_t)(line_after(line_end(input->text + at)) - input->text);
}

size_t
window_spans(const struct window *input, struct span *spans, size_t most)
{
	size_t count = 0;

	for (size_t at = 0, end; at < input->whole && count < most; at = end) {
		end = window_after(input, MIN(at + WINDOW_PIECE, input->whole - 1));
		spans[count++] = (struct span){input->text + at, input->text + end};
	}
	return count;
}

static inline unsigned char
ends_line(const char *p)
{
	return (p[0] == '\n') | ((p[0] == '\r') & (p[1] != '\n'));
}

size_t
span_lines(struct span span)
{
	enum { STRIDE = 240 }; /* a fixed count that fits a byte, so that compilers vectorise it */
	size_t count = 0;
	const char *p = span.start;

	for (; span.end - p >= STRIDE; p += STRIDE) {
		unsigned char some = 0;

		for (size_t i = 0; i < STRIDE; i++)
			some = (unsigned char)(some + ends_line(p + i));
		count += some;
	}
	for (; p < span.end; p++)
		count += ends_line(p);
	return count;
}

size_t
window_line(const struct window *input, size_t at)
{
	return input->line + span_lines((struct span){input->text, input->text + at});
}

void
window_pass(struct window *input, size_t bytes, size_t lines)
{
	input->text += bytes;
	input->whole -= bytes;
	input->length -= bytes;
	input->line += lines;
}
