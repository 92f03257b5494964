#include "text/private.h"

#include <string.h>

#include "base/base.h"

#define BLANKS " \t"
#define EMPTY_CELLS " \t,;" /* a spreadsheet pads its short lines */

enum {
	TITLE_LINES = 32,   /* that may stand above a matrix */
	MAX_IDLE = 1000000, /* blank lines and comments */
};

const char *const block_names[BLOCK_KINDS] = {
    [BLOCK_S] = "S",
    [BLOCK_A] = "A",
    [BLOCK_I] = "I",
    [BLOCK_NOISE] = "noise",
    [BLOCK_COVARIANCE] = "covariance",
    [BLOCK_NAMES] = "names",
    [BLOCK_LAG] = "lag",
    [BLOCK_W] = "W",
    [BLOCK_M] = "M",
    [NOTE_COLUMNS] = "column-names",
    [NOTE_FLOOR] = "least-noise",
    [NOTE_RULE] = "rule",
    [NOTE_SPREAD] = "spread",
    [NOTE_GRID] = "grid",
    [NOTE_TIME] = "time-column",
    [NOTE_KEY] = "by-column",
    [NOTE_STEP] = "time-step",
    [NOTE_GAP] = "gap",
    [NOTE_MISSING] = "missing",
    [BLOCK_PERIOD] = "period",
    [NOTE_PARENT] = "parent",
    [BLOCK_FIELDS] = "fields",
    [BLOCK_USED] = "used",
    [BLOCK_ORIGIN] = "origin",
    [BLOCK_SCALE] = "scale",
    [BLOCK_FLOOR] = "floor",
    [BLOCK_CELLS] = "cells",
    [BLOCK_OWNER] = "owner",
    [BLOCK_SEAMS] = "seams",
    [BLOCK_TERMS] = "terms",
    [BLOCK_WHITE] = "white",
    [BLOCK_TRACKED] = "tracked",
    [BLOCK_JUDGED] = "judged",
    [BLOCK_QUANTILES] = "quantiles",
    [BLOCK_EXTREMES] = "extremes",
    [BLOCK_CONTEXT] = "context",
    [BLOCK_STEPS] = "steps",
    [BLOCK_RECENT] = "recent",
    [BLOCK_VISITS] = "visits",
    [BLOCK_STARTS] = "starts",
    [BLOCK_ABSENT] = "absent",
    [BLOCK_PENALTY] = "penalty",
    [BLOCK_TAPS] = "taps",
    [BLOCK_PAST] = "past",
    [BLOCK_VARIANCE] = "variance",
    [BLOCK_COUNTS] = "counts",
    [BLOCK_BARE] = "A",
};

struct block_file
blocks_open(const char *path)
{
	const bool standard = !strcmp(path, "-");
	FILE *stream = standard ? stdin : fopen(path, "r");

	if (!stream)
		fail("%s:", path);
	return (struct block_file){.name = standard ? "<stdin>" : path, .stream = stream};
}

/* The next line as a string, whichever way it ends, or NULL. */
static char *
next_line(struct block_file *file, struct text *line, bool *ended)
{
	int c;

	file->line++;
	for (line->length = 0; (c = getc_unlocked(file->stream)) > '\r' || c == '\t';) {
		if (line->length == MAX_LINE)
			fail("%s:%zu: line longer than %d MiB", file->name, file->line,
			     MAX_LINE >> 20);
		text_char(line, (char)c);
	}
	if (ferror(file->stream))
		fail("%s:", file->name);
	if (c != '\n' && c != '\r' && c != EOF)
		fail("%s:%zu: binary data, not text; if it is UTF-16, convert it with iconv",
		     file->name, file->line);
	if (c == '\r' && (c = getc_unlocked(file->stream)) != '\n') {
		ungetc(c, file->stream);
		c = '\n';
	}
	*ended = c == '\n';
	if (!*ended && !line->length)
		return NULL;
	*text_room(line, 1) = 0;
	return line->bytes + (strncmp(line->bytes, "\xef\xbb\xbf", 3) ? 0 : 3);
}

/* Cuts a comment down to what stands before its colon, and returns what stands after. */
static const char *
cut_remark(char *comment)
{
	char *end = strchrnul(comment, ':');
	const char *remark = *end ? end + 1 + strspn(end + 1, BLANKS) : "";

	while (end > comment && strchr(EMPTY_CELLS, end[-1]))
		end--;
	*end = 0;
	return remark;
}

/* What a comment opens; BLOCK_BARE if nothing. */
static enum block_name
kind_of(const struct block_file *file, const struct blocks *blocks, const char *name)
{
	if (file->wanted && !strcmp(name, file->wanted))
		return BLOCK_WANTED;
	for (enum block_name kind = 0; kind < (blocks->version ? BLOCK_BARE : NOTE_RULE); kind++)
		if (!strcmp(name, block_names[kind]))
			return kind;
	return BLOCK_BARE;
}

static void
add_line(const struct block_file *file, struct blocks *blocks, enum block_name kind,
         const char *line)
{
	struct block *block = &blocks->block[kind];
	const bool tall = kind == BLOCK_COVARIANCE || kind == BLOCK_VARIANCE;

	if (file->wanted && kind != BLOCK_WANTED)
		return;
	if (!block->rows++)
		block->line = block->last = file->line;
	if (!file->wanted && block->rows > MAX_STATES * (tall ? MAX_COLUMNS : 1) + TITLE_LINES)
		fail("%s:%zu: too many rows for a chain or model: the limit is %d states",
		     file->name, file->line, MAX_STATES);
	while (++block->last < file->line) /* keeps the lines' numbers true */
		text_add(&block->text, "#\n", 2);
	block->last = file->line;
	text_add(&block->text, line, strlen(line));
	text_char(&block->text, '\n');
}

/* Acts on a comment, and returns the block that the lines after it belong to. */
static enum block_name
take_comment(const struct block_file *file, struct blocks *blocks, char *name, enum block_name open,
             bool after_gap)
{
	const char *remark = cut_remark(name);
	const enum block_name kind = kind_of(file, blocks, name);
	struct block *block = &blocks->block[kind];

	if (!strncmp(name, MODEL_OPENING " ", sizeof MODEL_OPENING) && !blocks->version)
		blocks->version = strtoul(name + sizeof MODEL_OPENING, NULL, 10);
	blocks->closed = !strcmp(name, MODEL_CLOSING);
	if (kind == BLOCK_BARE) /* a misspelt heading must not add its rows to the block above */
		return after_gap && *name && !strpbrk(name, BLANKS) ? BLOCK_BARE : open;
	if (block->rows)
		fail("%s:%zu: a second block %s; the first is at line %zu", file->name, file->line,
		     name, block->heading);
	block->heading = file->line;
	if (kind < NOTE_COLUMNS || kind > NOTE_PARENT)
		return kind;
	add_line(file, blocks, kind, remark);
	return open;
}

bool
blocks_next(struct block_file *file, struct blocks *blocks)
{
	struct text buffer = {0};
	enum block_name open = BLOCK_BARE;
	size_t blanks = 0, idle = 0;
	bool ended = true, found = false;

	*blocks = (struct blocks){0};
	for (enum block_name kind = 0; kind < BLOCK_KINDS; kind++)
		blocks->block[kind] = (struct block){.file = file->name, .name = block_names[kind]};
	for (char *line; !blocks->closed && (line = next_line(file, &buffer, &ended));) {
		char *start = line + strspn(line, BLANKS);
		const bool begun = blocks->block[open].rows > 0;

		if (*start == '#') {
			open = take_comment(file, blocks, start + strspn(start, "#" BLANKS), open,
			                    begun && blanks);
			found |= !ended; /* it may be all that is left of a model */
			blocks->closed &= ended;
		} else if (start[strspn(start, EMPTY_CELLS)]) {
			add_line(file, blocks, open, line);
			found = true;
			blanks = 0;
			continue;
		} else if (++blanks >= 2 && begun) {
			open = BLOCK_BARE;
		}
		if (++idle > MAX_IDLE)
			fail("%s:%zu: too many blank lines and comments for a chain or model",
			     file->name, file->line);
	}
	free(buffer.bytes);
	if (blocks->version && !blocks->closed)
		fail("%s: the model is cut short: it does not end with the line \"# %s\"",
		     file->name, MODEL_CLOSING);
	if (found || blocks->version)
		return true;
	blocks_free(blocks);
	if (file->stream != stdin)
		fclose(file->stream);
	return false;
}

void
blocks_free(struct blocks *blocks)
{
	for (enum block_name kind = 0; kind < BLOCK_KINDS; kind++)
		free(blocks->block[kind].text.bytes);
}

struct block
block_find(const char *path, const char *name)
{
	struct block_file file = blocks_open(path);
	struct block found = {0};

	file.wanted = name;
	for (struct blocks blocks; blocks_next(&file, &blocks);) {
		free(found.text.bytes);
		found = blocks.block[BLOCK_WANTED];
	}
	if (!found.rows)
		fail("%s: no block %s", file.name, name);
	found.name = name;
	return found;
}
