/* Chains and models, split into their blocks. */
#include "text/private.h"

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
    [NOTE_SYMBOL] = "symbol-columns",
    [NOTE_END] = "end-state",
    [NOTE_DATES] = "dates",
    [NOTE_STEP] = "time-step",
    [NOTE_UNIT] = "time-unit",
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

/* What a comment says before any colon; empty for any other line. */
static struct field
title_of(const char *line)
{
	line = skip_blanks(line);
	if (*line != '#')
		return field_of("");
	line += strspn(line, "# \t");
	size_t length = strcspn(line, ":\r\n");

	while (length && is_among(line[length - 1], EMPTY_CELLS))
		length--;
	return (struct field){line, length, 0};
}

static bool
is_titled(struct field title, const char *name)
{
	return name && title.length == strlen(name) && !memcmp(title.text, name, title.length);
}

enum block_name
block_opened(const char *line, enum block_name kinds)
{
	const struct field title = title_of(line);

	for (enum block_name kind = 0; title.length && kind < kinds; kind++)
		if (is_titled(title, block_names[kind]))
			return kind;
	return BLOCK_BARE;
}

size_t
model_opened(const char *line)
{
	const char *const title = title_of(line).text;

	return strncmp(title, MODEL_OPENING " ", sizeof MODEL_OPENING)
	           ? 0
	           : strtoul(title + sizeof MODEL_OPENING, NULL, 10);
}

struct block_file
blocks_open(const char *path)
{
	struct window *input = NEW(1, struct window);

	*input = window_open(path);
	return (struct block_file){.name = input->name, .input = input};
}

static void
add_line(const struct block_file *file, struct blocks *blocks, enum block_name kind,
         const char *line, const char *end)
{
	struct block *block = &blocks->block[kind];
	const bool tall = kind == BLOCK_COVARIANCE || kind >= NOTE_RULE;

	if (file->wanted && kind != BLOCK_WANTED)
		return;
	if (!block->rows++)
		block->line = block->last = file->line;
	if (!file->wanted &&
	    block->rows > MAX_STATES * (tall && kind < BLOCK_BARE ? MAX_COLUMNS : 1) + TITLE_LINES)
		fail("%s:%zu: too many rows for a chain or model: the limit is %d states",
		     file->name, file->line, MAX_STATES);
	while (++block->last < file->line) /* keeps the lines' numbers true */
		text_string(&block->text, "#\n");
	block->last = file->line;
	text_add(&block->text, line, (size_t)(end - line));
	text_char(&block->text, '\n');
}

/* Acts on a comment, and returns the block that the lines after it belong to. */
static enum block_name
take_comment(const struct block_file *file, struct blocks *blocks, const char *line,
             enum block_name open, bool after_gap)
{
	const struct field title = title_of(line);
	const enum block_name kind =
	    is_titled(title, file->wanted)
	        ? BLOCK_WANTED
	        : block_opened(line, blocks->version ? BLOCK_BARE : NOTE_RULE);
	struct block *block = &blocks->block[kind];

	blocks->version = blocks->version ? blocks->version : model_opened(line);
	blocks->closed = is_titled(title, MODEL_CLOSING);
	if (kind == BLOCK_BARE) /* a misspelt heading must not add its rows to the block above */
		return after_gap && title.length && strcspn(title.text, " \t") >= title.length
		           ? BLOCK_BARE
		           : open;
	if (block->rows)
		fail("%s:%zu: a second block %.*s; the first is at line %zu", file->name,
		     file->line, (int)title.length, title.text, block->heading);
	block->heading = file->line;
	if (kind < NOTE_COLUMNS || kind > NOTE_PARENT)
		return kind;
	const char *remark = line + strcspn(line, ":\r\n");
	add_line(file, blocks, kind, skip_blanks(remark + (*remark == ':')), line_end(remark));
	return open;
}

bool
blocks_next(struct block_file *file, struct blocks *blocks)
{
	struct window *const input = file->input;
	enum block_name open = BLOCK_BARE;
	size_t blanks = 0, idle = 0;
	bool found = false;

	*blocks = (struct blocks){0};
	for (enum block_name kind = 0; kind < BLOCK_KINDS; kind++)
		blocks->block[kind] = (struct block){.file = file->name, .name = block_names[kind]};
	for (; !blocks->closed && window_has(input, 0);
	     window_pass(input, window_after(input, 0))) {
		const char *const line = input->text, *const end = line_end(line);
		const bool begun = blocks->block[open].rows > 0;
		const bool cut = input->unfinished && end + 1 == input->text + input->length;

		file->line = input->line;
		window_check_text(input, 0);
		if (*skip_blanks(line) == '#') {
			open = take_comment(file, blocks, line, open, begun && blanks);
			found |= cut; /* it may be all that is left of a model */
			blocks->closed &= !cut;
		} else if (line + strspn(line, EMPTY_CELLS) < end) {
			add_line(file, blocks, open, line, end);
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
	file->line = input->line;
	if (blocks->version && !blocks->closed)
		fail("%s: the model is cut short: it does not end with the line \"# %s\"",
		     file->name, MODEL_CLOSING);
	if (found || blocks->version)
		return true;
	blocks_free(blocks);
	window_close(input);
	free(input);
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
