/* Words written so that they stay text. */
#include "text/private.h"

/* Whether the reader would split, trim or skip the word, or take it for a missing value. */
static bool
needs_quotes(const char *word, size_t length, bool blanks)
{
	if (field_is_missing((struct field){word, length, 0}) || is_among(*word, "%@&' \xef") ||
	    is_among(word[length - 1], " '"))
		return true;
	for (size_t i = 0; i < length; i++)
		if ((word[i] == ' ' && blanks) || word[i] == '"' || word[i] == '#' ||
		    word[i] == '\t' || word[i] == ',' || word[i] == ';' || word[i] == '|')
			return true;
	return false;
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

	return is_among(c, special) ? spelling[strchr(special, c) - special] : NULL;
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
		text_string(text, latex_for(c));
	} else if (dialect == QUOTE_DOT && c == '&') {
		text_string(text, "&amp;");
	} else if (dialect == QUOTE_GNUPLOT && is_among(c, "\\\"'`@#")) {
		/* In octal, as gnuplot expands backquotes and macros before it reads strings. */
		char *to = text_room(text, sizeof "\\000");

		text_end(text, to + sprintf(to, "\\%03o", (unsigned char)c));
	} else {
		if (field ? c == '"' : is_among(c, escaped[dialect]))
			text_char(text, field ? '"' : '\\');
		text_char(text, c);
	}
}

void
quote(struct text *text, const char *word, size_t length, enum dialect dialect)
{
	const bool sheet = dialect == QUOTE_CSV || dialect == QUOTE_TSV;
	const bool enclosed = dialect == QUOTE_DOT || dialect == QUOTE_GNUPLOT ||
	                      (dialect <= QUOTE_TSV && needs_quotes(word, length, !sheet));

	if (enclosed)
		text_char(text, '"');
	if (sheet && field_is_formula((struct field){word, length, 0}))
		text_char(text, '\'');
	for (size_t i = 0; i < length; i++) {
		if (dialect == QUOTE_LATEX && i && word[i] == word[i - 1] &&
		    is_among(word[i], "-',"))
			text_string(text, "{}"); /* or the two would be one dash or quote */
		add_escaped(text, word[i], dialect);
	}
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
