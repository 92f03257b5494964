/* The one parser of block files: it splits chains and models into blocks.  See thsom-chain(5). */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "text/output.h"

/* The comments that open and close a model.  The first goes on to give the version. */
#define MODEL_OPENING "thsom model"
#define MODEL_CLOSING "end of model"

/* Every name.  None begins another, as gnuplot's `index` matches by prefix. */
enum block_name {
	/* Known in any file. */
	BLOCK_S,
	BLOCK_A,
	BLOCK_I,
	BLOCK_NOISE,
	BLOCK_COVARIANCE,
	BLOCK_NAMES,
	BLOCK_LAG,
	BLOCK_W,
	BLOCK_M,
	NOTE_COLUMNS, /* a note has no lines: its text is what follows the colon */
	NOTE_FLOOR,

	/* Known only within a model, so that a chain may have "# scale: metres" as a comment. */
	NOTE_RULE,
	NOTE_SPREAD,
	NOTE_GRID,
	NOTE_PARENT,
	BLOCK_FIELDS,
	BLOCK_USED,
	BLOCK_ORIGIN,
	BLOCK_SCALE,
	BLOCK_FLOOR,
	BLOCK_CELLS,
	BLOCK_OWNER,
	BLOCK_CONTEXT,
	BLOCK_STEPS,
	BLOCK_RECENT,
	BLOCK_VISITS,
	BLOCK_STARTS,
	BLOCK_ABSENT,
	BLOCK_VARIANCE,
	BLOCK_COUNTS,

	BLOCK_BARE,   /* the lines outside any block */
	BLOCK_WANTED, /* the one that block_find() was asked for */
	BLOCK_KINDS,
};

extern const char *const block_names[BLOCK_KINDS];

struct block {
	const char *file, *name;
	size_t heading;    /* the line that names it; 0 if there is no such block */
	size_t line, last; /* the first and last lines of its text */
	size_t rows;       /* the lines of text that are neither blank nor comments */
	struct text text;  /* each line ends in LF; its owner frees text.bytes */
};

/* One chain, or one model. */
struct blocks {
	size_t version; /* of a model's format; 0 if its first line is not there */
	bool closed;    /* its last line is there */
	struct block block[BLOCK_KINDS];
};

struct block_file {
	const char *name;
	FILE *stream;
	size_t line;
	const char *wanted;
};

/* "-" is standard input. */
struct block_file blocks_open(const char *path);

/* Reads to the end of a model or of the file.  False, and closes the file, if nothing was left. */
bool blocks_next(struct block_file *file, struct blocks *blocks);

void blocks_free(struct blocks *blocks);

/* The block of any name, from the last model or chain in a file.  Fails if there is none. */
struct block block_find(const char *path, const char *name);
