/* Standard output, and words written so that they stay text. */
#include "text/private.h"

enum { PIECES = 16, PIECE_WEIGHT = 16384 };

struct round {
	void (*format)(void *, size_t, size_t, struct text *);
	void *context;
	size_t first, count, step;
};

static struct text pieces[PIECES]; /* kept, as fresh pages cost more than the formatting */

void
text_add(struct text *text, const char *bytes, size_t length)
{
	memcpy(text_room(text, length + 1), bytes, length);
	text->length += length;
}

void
output_text(struct text *text)
{
	if (text->length && !fwrite(text->bytes, text->length, 1, stdout))
		fail("standard output:");
	text->length = 0;
}

static void
format_piece(void *context, size_t i)
{
	const struct round *round = context;
	const size_t first = round->first + i * round->step;
	struct text text = {pieces[i].bytes, 0, pieces[i].room}; /* off the shared cache line */

	round->format(round->context, first, MIN(first + round->step, round->count), &text);
	pieces[i] = text;
}

void
output_items(size_t count, size_t weight, void (*format)(void *, size_t, size_t, struct text *),
             void *context)
{
	struct round round = {format, context, 0, count, MAX(PIECE_WEIGHT / MAX(weight, 1), 1)};

	for (; round.first < count; round.first += PIECES * round.step) {
		const size_t used = MIN((count - round.first - 1) / round.step + 1, PIECES);

		parallel(used, format_piece, &round);
		for (size_t i = 0; i < used; i++)
			output_text(&pieces[i]);
	}
}

struct printing {
	const double *x;
	size_t columns, kinds;
	const struct digits *digits;
};

static void
format_rows(void *context, size_t first, size_t last, struct text *text)
{
	const struct printing *p = context;

	for (size_t i = first; i < last; i++)
		for (size_t j = 0; j < p->columns; j++) {
			const struct digits digits = p->digits[p->kinds > 1 ? j : 0];
			const double x = p->x[i * p->columns + j];
			char *to = text_room(text, NUMBER_ROOM + 1);

			to = digits.significant ? number_print(to, x, digits) : number_exact(to, x);
			*to++ = j + 1 < p->columns ? ' ' : '\n';
			text_end(text, to);
		}
}

void
output_matrix(const double *x, size_t rows, size_t columns, const struct digits *digits,
              size_t kinds)
{
	output_items(rows, columns, format_rows, &(struct printing){x, columns, kinds, digits});
}

void
output_flush(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail("standard output:");
}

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
