/* The scanner's rows as tables of cells. */
#include "table/table.h"
#include "text/private.h"

struct loader {
	struct scanner scanner;
	struct loading how;
	struct reader *reader; /* in place of the scanner, if the rows are to be grouped */

	enum block_name block; /* that the lines belong to, or BLOCK_BARE */
	bool amounts;         /* its numbers can be rounded, as names and counts of things cannot */
	size_t *field, count; /* the fields to keep, in order */
	struct words names;   /* of the present table's columns */
	size_t columns;       /* of the present table; 0 before its first row */
	size_t gap;           /* blank lines since its last row */

	struct cell *room;                /* for the rows of a round */
	struct table part[WINDOW_PIECES]; /* what each piece makes */
};

/* Adds a blank line or a comment to a table, or a title as a comment. */
static void
add_aside(struct table *table, const char *line, bool comments)
{
	struct text text = {0};

	if (is_line_end(*skip_blanks(line))) {
		table_add_aside(table, NULL);
	} else if (comments) {
		text_add(&text, "# ", line_is_comment(line) ? 0 : 2);
		text_add(&text, line, (size_t)(line_end(line) - line));
		text_char(&text, 0);
		table_add_aside(table, text.bytes);
	}
}

static bool
keeps_comments(const struct loader *loader)
{
	return loader->how.comments || (loader->block != BLOCK_BARE && !loader->how.named);
}

/* Fields to cells. */

static bool
is_computed(const struct loader *loader)
{
	return loader->amounts && (loader->how.computing || loader->how.decimals >= 0);
}

static bool
is_sentinel(const struct scanner *s, double value)
{
	for (size_t m = 0; m < s->missing.count; m++)
		if (value == s->sentinel[m])
			return true;
	return false;
}

static struct cell
cell_from(const struct loader *loader, struct table *owner, struct field spelt,
          enum content content, struct text *scratch)
{
	const struct field field = field_unquoted(spelt, scratch);
	double value = NAN;
	const enum kind kind =
	    content == HOLDS_ROW_NAMES || (content == HOLDS_DATES && field.length > CELL_ROOM)
	        ? FIELD_WORD
	        : field_kind(field, 0, &value);

	if (scanner_is_missing(&loader->scanner, field) || is_sentinel(&loader->scanner, value))
		return cell_of(owner, field_of(""), CELL_MISSING);
	if (kind != FIELD_NUMBER)
		return cell_of(
		    owner, field,
		    (content <= HOLDS_NUMBERS ? kind == FIELD_MISSING : field_is_missing(field))
		        ? CELL_MISSING
		        : CELL_WORD);
	if (loader->amounts && loader->how.decimals >= 0)
		return cell_of_number(owner, value, (struct digits){loader->how.decimals, 0});
	struct cell cell = cell_of(owner, field, CELL_NUMBER);
	char *const text = (char *)cell_field(&cell).text;
	for (size_t i = 0; loader->how.portable && i < field.length; i++)
		text[i] = (char)(text[i] + is_among(text[i], "dD"));
	return cell;
}

/* Whether a field in a column of numbers would make nonsense of what is to be computed. */
static bool
is_faulty(const struct loader *loader, const struct tile *tile, size_t row, size_t f)
{
	const struct field field = tile_field(tile, row, f);
	double value;

	if (tile_number(&loader->scanner, tile, row, f, &value))
		return isinf(value) && loader->how.finite;
	return loader->how.computing || field_is_mistyped(field) || field_is_grouped(field) ||
	       field_kind(field, 0, &value) == FIELD_NUMBER;
}

/* The usual case, a short number, by a copy of a fixed size. */
static inline bool
take_plain(const struct loader *loader, const struct tile *tile, size_t k, int decimals,
           struct cell *cell)
{
	char text[NUMBER_ROOM];
	const char *start = tile->text + tile->edge[k], *end = tile->text + tile->edge[k + 1] - 1;

	if (isnan(tile->value[k]) || is_sentinel(&loader->scanner, tile->value[k]))
		return false;
	if (decimals >= 0) {
		end = number_fixed(text, tile->value[k], decimals);
		start = text;
	}
	while (*start <= ' ')
		start++;
	const size_t length = (size_t)(end - start);
	if (length > CELL_ROOM ||
	    (decimals < 0 && (loader->scanner.layout.point == ',' ||
	                      (loader->how.portable && length > 2 &&
	                       (memchr(start, 'D', length) || memchr(start, 'd', length))))))
		return false;
	memcpy(cell, start, sizeof *cell);
	cell->length = (uint8_t)length;
	cell->kind = CELL_PLAIN;
	return true;
}

static void
take_row(const struct loader *loader, struct piece *piece, size_t row, struct table *part,
         struct cell *cells)
{
	const struct tile tile = piece->tile;
	const struct facts *const facts = loader->scanner.layout.facts;
	const int decimals = loader->amounts ? loader->how.decimals : -1;
	const size_t *const field = loader->field, count = loader->count;
	const bool row_names = facts->content == HOLDS_ROW_NAMES;

	for (size_t c = 0; c < count; c++) {
		const size_t f = field[c];

		if ((f || !row_names) &&
		    take_plain(loader, &tile, row * tile.fields + f, decimals, &cells[c]))
			continue;
		const struct field text = tile_field(&tile, row, f);
		if (memchr(text.text, 0, text.length) ||
		    (is_computed(loader) && facts[f].content <= HOLDS_NUMBERS &&
		     is_faulty(loader, &tile, row, f))) {
			piece_stop(piece, row, f, FAULT_NUMBER);
			return;
		}
		cells[c] = cell_from(loader, part, text, facts[f].content, &piece->scratch);
	}
	table_add_row(part, cells);
}

static void
parse_piece(void *self, size_t i, struct piece *piece)
{
	struct loader *const loader = self;
	struct cell *const room = loader->room + piece->first_row * loader->count;
	struct table part = {0};

	while (piece_next(&loader->scanner, piece)) {
		if (piece->tile.kind != LINE_ROW)
			add_aside(&part, piece->tile.kind == LINE_BLANK ? "\n" : piece->tile.text,
			          keeps_comments(loader));
		for (size_t row = 0; row < piece->tile.rows; row++)
			take_row(loader, piece, row, &part, room + part.rows * loader->count);
	}
	piece->doubtful = NULL;
	loader->part[i] = part;
}

/* Adds the lines at hand to the table.  Returns whether it has ended. */
static bool
take_lines(struct loader *loader, struct table *table)
{
	struct scanner *const s = &loader->scanner;

	table->row_names |= s->layout.facts[*loader->field].content == HOLDS_ROW_NAMES;
	loader->room = table_room(table, scanner_cut(s) * loader->count);
	scanner_parse(s, parse_piece, loader);
	for (struct table *part = loader->part; part < loader->part + WINDOW_PIECES;
	     table_free(part++)) {
		if (part >= loader->part + s->pieces)
			continue;
		loader->gap = part->rows ? 0 : loader->gap;
		for (size_t a = part->asides; a-- && part->aside[a].row == part->rows;)
			loader->gap += !part->aside[a].text;
		table_append(table, part);
	}
	const enum fault fault = scanner_advance(s);
	const bool ends = fault == FAULT_SHAPE && loader->gap >= 2;
	if (ends || fault == FAULT_HEADING)
		s->settled = false;
	else if (fault)
		scanner_resolve(s, "");
	return ends;
}

/* The lines above the rows. */

static void
add_header(struct loader *loader, struct table *table)
{
	struct cell *const names = table_room(table, loader->count);

	for (size_t c = 0; c < loader->count; c++)
		names[c] = cell_of(table, field_of(loader->scanner.layout.name[loader->field[c]]),
		                   CELL_WORD);
	table_add_row(table, names);
	table->headed = true;
}

/* Without -c, a later file with the same names in another order is put in the first one's. */
static void
choose_fields(struct loader *loader)
{
	const struct layout *const layout = &loader->scanner.layout;
	bool same = loader->columns && loader->names.count == layout->fields &&
	            (layout->header != NOWHERE || !loader->how.comments);

	free(loader->field);
	if (loader->how.rows.list) {
		loader->field = list_fields(&loader->scanner, loader->how.rows.list, "-c/--columns",
		                            &loader->count);
		return;
	}
	loader->field = NEW(loader->count = layout->fields, size_t);
	for (size_t c = 0; same && c < loader->count; c++)
		same = (loader->field[c] =
		            field_named(layout, field_of(loader->names.word[c]), c)) != NOWHERE;
	for (size_t c = 0; !same && c < loader->count; c++)
		loader->field[c] = c;
	if (!loader->columns)
		words_free(&loader->names);
	for (size_t f = 0; !loader->columns && layout->name && f < layout->fields; f++)
		words_add(&loader->names, layout->name[f], strlen(layout->name[f]));
}

/* Takes the lines above the first row: into the table, or else as the reader passes them. */
static void
take_opening(struct loader *loader, struct table *table)
{
	const struct layout *const layout = &loader->scanner.layout;
	struct window *const input = &loader->scanner.input;
	const bool fresh = !loader->columns, untitled = layout->top == layout->first;

	if (!fresh && loader->count != loader->columns)
		WINDOW_SAY(fail, input, layout->first,
		           "found %zu column%s, but the first file has %zu", loader->count,
		           plural((double)loader->count), loader->columns);
	if (!fresh && !loader->gap)
		table_add_aside(table, NULL);
	if (fresh && layout->name && layout->header == NOWHERE && loader->how.named)
		add_header(loader, table);
	for (size_t at = 0; at < layout->first; at = window_after(input, at))
		if (at == layout->header && fresh)
			add_header(loader, table);
		else if (at != layout->header &&
		         (untitled || !is_line_end(*skip_blanks(input->text + at))))
			add_aside(table, input->text + at, keeps_comments(loader));
	if (keeps_comments(loader) || untitled)
		window_pass(input, layout->first);
	else
		layout_enter(&loader->scanner);
	loader->columns = loader->count;
}

static void
enter_block(struct loader *loader, enum block_name block)
{
	static const enum block_name others[] = {BLOCK_NAMES, BLOCK_LAG,   BLOCK_FIELDS,
	                                         BLOCK_USED,  BLOCK_CELLS, BLOCK_OWNER,
	                                         BLOCK_TAPS,  BLOCK_STEPS};

	loader->block = block;
	loader->amounts = true;
	for (size_t i = 0; i < COUNT(others); i++)
		loader->amounts &= block != others[i];
}

/*
 * Settles the layout of the next table, or passes the lines up to the next heading if it has no
 * row.
 */
static void
settle(struct loader *loader, struct table *table)
{
	struct scanner *const s = &loader->scanner;
	const char *const wanted = loader->how.bare_too ? loader->how.block : NULL;
	const bool passed =
	    wanted && loader->block != BLOCK_BARE &&
	    (loader->block == BLOCK_WANTED || strcmp(block_names[loader->block], wanted));

	if (passed || !(s->settled = layout_settle(s))) {
		size_t end = 0;

		while (scanner_has(s, end))
			end = window_after(&s->input, end);
		for (size_t at = 0; !passed && at < end; at = window_after(&s->input, at))
			add_aside(table, s->input.text + at,
			          end < s->input.whole ? !loader->how.named
			                               : keeps_comments(loader));
		window_pass(&s->input, end);
		return;
	}
	if (!loader->amounts)
		layout_drop_header(&s->layout);
	if (!is_computed(loader))
		s->layout.point = '.';
	survey(s, false);
	choose_fields(loader);
	take_opening(loader, table);
	s->alone = true;
}

static void
take_heading(struct loader *loader, struct table *table)
{
	struct scanner *const s = &loader->scanner;
	const enum block_name block = block_opened(s->input.text, s->blocks);

	s->blocks = model_opened(s->input.text) ? BLOCK_BARE : s->blocks;
	enter_block(loader, block == BLOCK_BARE ? BLOCK_WANTED : block);
	add_aside(table, s->input.text, keeps_comments(loader));
	window_pass(&s->input, window_after(&s->input, 0));
}

/* With -b, the file is just that block. */
static bool
next_file(struct loader *loader)
{
	struct scanner *const s = &loader->scanner;

	s->blocks = NOTE_RULE;
	enter_block(loader, BLOCK_BARE);
	if (!loader->how.block || loader->how.bare_too || !s->paths_left)
		return scanner_next_file(s);
	const struct block block = block_find(*s->paths++, loader->how.block);
	s->paths_left--;
	window_close(&s->input);
	s->input = window_of_text(block.file, block.line, block.text.bytes, block.text.length);
	s->settled = false;
	free(block.text.bytes);
	for (enum block_name kind = 0; kind < BLOCK_BARE; kind++)
		if (!strcmp(block_names[kind], loader->how.block))
			enter_block(loader, kind);
	loader->block = BLOCK_BARE;
	return true;
}

/* Rows grouped into sequences, with a blank line between, by the reader's keys and gaps. */
static bool
load_grouped(struct loader *loader, struct table *table)
{
	struct table rows = {0};
	struct text scratch = {0};
	double *sequence = NULL, *latest = NULL, sequences = 0; /* of each row; of each key */
	size_t room = 0, keys = 0;

	for (struct batch batch; reader_next(loader->reader, &batch);)
		for (size_t t = 0; t < batch.rows.count; t++) {
			struct cell *const cells = table_room(table, table->columns = batch.keeps);
			const size_t key = batch.key ? batch.key[t] : 0;

			RESERVE(latest, keys, key + 1);
			RESERVE(sequence, room, rows.rows + 1);
			sequence[rows.rows] = latest[key] =
			    batch.rows.mark[t] & ROW_OPENS ? sequences++ : latest[key];
			for (size_t k = 0; k < batch.keeps; k++)
				cells[k] = cell_from(loader, table, batch.kept[t * batch.keeps + k],
				                     HOLDS_WORDS, &scratch);
			table_add_row(&rows, cells);
		}
	if ((table->headed = rows.rows && reader_columns(loader->reader)->name))
		table_add_row(table, table_room(table, table->columns));
	for (size_t k = 0; table->headed && k < table->columns; k++)
		table->row[0][k] =
		    cell_of(table, field_of(reader_kept_name(loader->reader, k)), CELL_WORD);
	size_t *const order = ranking(sequence, rows.rows);
	for (size_t i = 0; i < rows.rows; i++) {
		if (i && sequence[order[i]] != sequence[order[i - 1]])
			table_add_aside(table, NULL);
		table_add_row(table, rows.row[order[i]]);
	}
	FREE(rows.row, scratch.bytes, sequence, latest, order);
	return table->rows;
}

bool
loader_next(struct loader *loader, struct table *table)
{
	struct scanner *const s = &loader->scanner;

	while (!loader->reader) {
		bool ended = false;

		table->columns = loader->columns;
		if (!window_has(&s->input, 0)) {
			ended = loader->block != BLOCK_BARE;
			if (!next_file(loader))
				return table->rows || table->asides;
		} else if (s->settled) {
			ended = take_lines(loader, table);
			if (loader->how.live && !ended && (table->rows || table->asides))
				return true;
		} else if (scanner_has(s, 0)) {
			settle(loader, table);
		} else if (!(ended = loader->columns)) {
			take_heading(loader, table);
		}
		if (ended) {
			loader->columns = loader->gap = 0;
			if (table->rows)
				return true;
		}
	}
	return load_grouped(loader, table);
}

struct loader *
loader_open(char *const *paths, size_t count, const struct loading *how)
{
	static char *const standard[] = {"-"};
	struct loader *loader = NEW(1, struct loader);
	struct scanner *const s = &loader->scanner;
	struct reading rows = how->rows;

	loader->how = *how;
	loader->amounts = true;
	*s = (struct scanner){rows, .live = how->live, .most = MAX_LINE,
	                      .paths = count ? paths : standard, .paths_left = MAX(count, 1)};
	scanner_add_missing(s, rows.missing);
	if (!rows.time && !rows.by && !rows.join && !rows.gap.option && !rows.dt.option) {
		next_file(loader);
		return loader;
	}
	rows.keep = rows.list ? rows.list : "1-";
	rows.list = NULL;
	rows.no_values = true;
	loader->reader = reader_open(paths, count, &rows);
	return loader;
}

void
loader_close(struct loader *loader)
{
	if (loader->reader)
		reader_close(loader->reader);
	scanner_close(&loader->scanner);
	words_free(&loader->names);
	FREE(loader->field, loader);
}
