/* Input as whole lines, read a block at a time. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "text/private.h"

enum {
	SPARE = 2 * SCAN_PADDING + 1, /* on each side, and for a last line end */
	LONGEST_CELL = 256 << 10,     /* bytes within which a quote over several lines must close */
	READERS = 4,                  /* of one block of a regular file */
};

void
deferred_run(struct deferred *deferred)
{
	if (deferred->run)
		deferred->run(deferred->context);
	deferred->run = NULL;
}

static void
resize(struct window *input, size_t room)
{
	char *const memory =
	    realloc(input->buffer ? input->buffer - SCAN_PADDING : NULL, room + SPARE);

	if (!memory)
		WINDOW_SAY(fail, input, input->whole, "line too long: out of memory after %zu MiB",
		           (input->length - input->whole) >> 20);
	memset(memory, 0, SCAN_PADDING);
	input->text = input->buffer = memory + SCAN_PADDING;
	input->room = room;
}

struct window
window_open(const char *path)
{
	const bool standard = !strcmp(path, "-");
	struct window input = {.name = standard ? "<stdin>" : path, .line = 1};
	struct stat status;

	input.file = standard ? STDIN_FILENO : open(path, O_RDONLY);
	if (input.file < 0 || fstat(input.file, &status))
		fail("%s:", input.name);
	input.regular = S_ISREG(status.st_mode) && status.st_size > WINDOW_BLOCK;
#ifdef F_SETPIPE_SZ
	fcntl(input.file, F_SETPIPE_SZ, WINDOW_BLOCK); /* fewer reads, if it is a pipe */
#endif
	resize(&input, WINDOW_BLOCK + WINDOW_PIECE);
	return input;
}

static bool
closes_field(const char *quote)
{
	return quote && (unsigned char)quote[1] <= '|' && strchr(",;|\t \r\n#", quote[1]);
}

static void
hide_breaks(char *p, const char *end)
{
	for (; p < end; p++)
		if (is_line_end(*p))
			*p = *p == '\r' && p[1] == '\n' ? INNER_CR : INNER_BREAK;
}

/*
 * Hides the line breaks inside quoted fields, from the first line that is not yet whole.  Returns
 * where the whole lines end: before a quote that may yet be closed.
 */
static size_t
join_quoted(struct window *input)
{
	char *const start = input->buffer + input->whole, *const end = input->buffer + input->lined;

	for (char *p = start; (p = memchr(p, '"', (size_t)(end - p))); p++) {
		const char *close = closing_quote(p, 0), *line = p;

		if (closes_field(close) || closes_field(close = closing_quote(p, '\\'))) {
			p += close - p;
			continue;
		}
		if (p > start && !is_among(p[-1], ",;|\t \r\n"))
			continue;
		while (line > start && !is_line_end(line[-1]))
			line--;
		if (p > line && p[-1] == ' ' &&
		    (line_is_comment(line) || memchr(line, '#', (size_t)(p - line))))
			continue;
		for (close = p + 1;
		     (close = memchr(close, '"', (size_t)(end - close))) && close[1] == '"';)
			close += 2;
		if (!close && !input->ended && end - p < LONGEST_CELL)
			return (size_t)(line - input->buffer);
		if (closes_field(close) && close - p < LONGEST_CELL) {
			hide_breaks(p, close);
			input->joined = true;
			p += close - p;
		}
	}
	return input->lined;
}

/* Takes in `count` new bytes at the end of the window. */
static void
take_in(struct window *input, size_t count)
{
	char *const fresh = input->buffer + input->length;

	if (count && input->after_cr && *fresh == '\n') /* the rest of a line end already given */
		memmove(fresh, fresh + 1, --count);
	input->after_cr = count && fresh[count - 1] == '\r';
	input->length += count;
	while (count && !is_line_end(fresh[count - 1]))
		count--;
	if (count)
		input->lined = (size_t)(fresh - input->buffer) + count;
	if (input->ended && input->lined < input->length) {
		input->buffer[input->length++] = '\n';
		input->lined = input->length;
		input->unfinished = true;
	}
	memset(input->buffer + input->length, 0, SCAN_PADDING);
	if (!input->begun && input->lined && !strncmp(input->buffer, "\xef\xbb\xbf", 3)) {
		memmove(input->buffer, input->buffer + 3, input->length);
		input->length -= 3;
		input->lined -= 3;
	}
	input->begun |= input->lined > 0;
	input->whole = join_quoted(input);
}

struct window
window_of_text(const char *name, size_t line, const char *text, size_t length)
{
	struct window input = {.name = name, .line = line, .file = -1, .ended = true};

	resize(&input, length);
	if (length)
		memcpy(input.buffer, text, length);
	take_in(&input, length);
	return input;
}

void
window_close(struct window *input)
{
	if (input->file > STDIN_FILENO)
		close(input->file);
	if (input->buffer)
		free(input->buffer - SCAN_PADDING);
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
	resize(input, input->room + MAX(input->room / 8, WINDOW_BLOCK));
}

static bool
ready(const struct window *input, int milliseconds)
{
	return poll(&(struct pollfd){input->file, POLLIN, 0}, 1, milliseconds) > 0;
}

/* Waits for one read, then adds whatever else has arrived. */
static size_t
read_stream(struct window *input, size_t most)
{
	size_t count = 0;

	if (!ready(input, 0)) {
		deferred_run(&input->deferred);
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
	return count;
}

struct shares {
	const struct window *input;
	off_t offset;
	size_t size;
	ssize_t got[READERS];
};

static void
read_share(void *context, size_t i)
{
	struct shares *const s = context;

	s->got[i] = pread(s->input->file, s->input->buffer + s->input->length + i * s->size,
	                  s->size, s->offset + (off_t)(i * s->size));
}

/* Copying a file from the kernel takes a fifth as long as parsing it, so the threads share it. */
static size_t
read_shared(const struct window *input, size_t most)
{
	struct shares s = {input, lseek(input->file, 0, SEEK_CUR), most / READERS, {0}};
	size_t count = 0;

	parallel(READERS, read_share, &s);
	for (size_t i = 0; i < READERS && count == i * s.size && s.got[i] > 0; i++)
		count += (size_t)s.got[i];
	lseek(input->file, (off_t)count, SEEK_CUR);
	return count;
}

static void
read_more(struct window *input)
{
	make_room(input);
	const size_t allowed = MAX_LINE + 1 - (input->length - input->whole);
	const size_t wanted =
	    input->length < WINDOW_PIECE ? WINDOW_BLOCK - input->length : WINDOW_BLOCK;
	const size_t most = MIN(MIN(wanted, allowed), input->room - input->length);

	if (!allowed)
		WINDOW_SAY(fail, input, input->whole, "line longer than the limit of %d MiB",
		           MAX_LINE >> 20);
	const size_t count = input->regular ? read_shared(input, most) : 0;
	take_in(input, count ? count : read_stream(input, most));
}

bool
window_has(struct window *input, size_t at)
{
	while (at >= input->whole && !input->ended)
		read_more(input);
	return at < input->whole;
}

bool
window_would_wait(const struct window *input, size_t at)
{
	return at >= input->length && !input->ended && !ready(input, 0);
}

size_t
window_after(const struct window *input, size_t at)
{
	return (size_t)(line_after(line_end(input->text + at)) - input->text);
}

size_t
window_line(const struct window *input, size_t at)
{
	return input->line + lines_between(input->text, input->text + at);
}

void
window_skip(struct window *input, size_t at, size_t lines)
{
	input->text += at;
	input->whole -= at;
	input->lined -= at;
	input->length -= at;
	input->line += lines;
}

void
window_pass(struct window *input, size_t at)
{
	window_skip(input, at, lines_between(input->text, input->text + at));
}
