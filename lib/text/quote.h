/* Users' names and symbols, written so that they stay text wherever they go. */
#pragma once

#include "text/output.h"

enum dialect {
	QUOTE_PLAIN, /* a field that reads back as this word; quoted only if it must be */
	QUOTE_CSV,
	QUOTE_TSV,
	QUOTE_MARKDOWN,
	QUOTE_LATEX,
	QUOTE_DOT,     /* a whole string, with its quotes */
	QUOTE_GNUPLOT, /* the same, for use with noenhanced */
};

/* Appends the word to text. */
void quote(struct text *text, const char *word, size_t length, enum dialect dialect);

/* Writes it to standard output. */
void quote_print(const char *word, enum dialect dialect);
