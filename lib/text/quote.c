#include "text/private.h"

#include <stdio.h>
#include <string.h>

static void
add(struct text *text, const char *string)
{
	text_add(text, string, strlen(string));
}

static bool
among(char c, const char *set)
{
	return c && strchr(set, c);
}

/* Whether the reader would split, trim or skip the word, or take it for a missing value. */
static bool
needs_quotes(const char *word, size_t length, const char *separators)
{
	if (field_is_missing((struct field){word, length, 0}) || among(*word, "%@' \xef") ||
	    word[length - 1] == ' ')
		return true;
	for (size_t i = 0; i < length; i++)
		if (among(word[i], "\"#\t,;|") || among(word[i], separators))
			return true;
	return false;
}

/* A spreadsheet runs such a cell, quoted or not, unless an apostrophe comes first. */
static bool
is_formula(const char *word, size_t length)
{
	double value;

	return length > 1 && among(*word, "=+-@\t") &&
	       field_kind((struct field){word, length, 0}, 0, &value) != FIELD_NUMBER;
}

static const char *
latex_for(char c)
{
	static const char special[] = "\\~^<>|\"`[]*";
	static const char *const spelling[] = {"\\textbackslash{}",
	                                       "\\textasciitilde{}",
	                                       "\\textasciicircum{}",
	                                       "\\textless{}",
	                                       "\\textgreater{}",
	                                       "\\textbar{}",
	                                       "\\texttt{\"}",
	                                       "\\textasciigrave{}",
	                                       "{[}",
	                                       "{]}",
	                                       "{*}"};

	return among(c, special) ? spelling[strchr(special, c) - special] : NULL;
}

static void
add_escaped(struct text *text, char c, enum dialect dialect)
{
	static const char *const escaped[] = {[QUOTE_MARKDOWN] = "\\`*_[]<>|&~$",
	                                      [QUOTE_LATEX] = "#$%&_{}",
	                                      [QUOTE_DOT] = "\\\"",
	                                      [QUOTE_GNUPLOT] = ""};
	const bool field = dialect <= QUOTE_TSV;

	if ((unsigned char)c < ' ' && (!field || is_line_end(c)))
		c = ' ';
	if (dialect == QUOTE_LATEX && latex_for(c)) {
		add(text, latex_for(c));
	} else if (dialect == QUOTE_DOT && c == '&') {
		add(text, "&amp;");
	} else if (dialect == QUOTE_GNUPLOT && among(c, "\\\"'`@#")) {
		/* In octal, as gnuplot expands backquotes and macros before it reads strings. */
		char *to = text_room(text, sizeof "\\000");

		text_end(text, to + sprintf(to, "\\%03o", (unsigned char)c));
	} else {
		if (field ? c == '"' : among(c, escaped[dialect]))
			text_char(text, field ? '"' : '\\');
		text_char(text, c);
	}
}

void
quote(struct text *text, const char *word, size_t length, enum dialect dialect)
{
	const bool sheet = dialect == QUOTE_CSV || dialect == QUOTE_TSV;
	const bool enclosed =
	    dialect == QUOTE_DOT || dialect == QUOTE_GNUPLOT ||
	    (dialect <= QUOTE_TSV && needs_quotes(word, length, sheet ? "" : " "));

	if (enclosed)
		text_char(text, '"');
	if (sheet && is_formula(word, length))
		text_char(text, '\'');
	for (size_t i = 0; i < length; i++)
		add_escaped(text, word[i], dialect);
	if (enclosed)
		text_char(text, '"');
}

void
quote_print(const char *word, enum dialect dialect)
{
	struct text text = {0};

	quote(&text, word, strlen(word), dialect);
	if (text.length)
		fwrite(text.bytes, 1, text.length, stdout);
	free(text.bytes);
}
