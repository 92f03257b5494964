/* What matfmt does with a file. */
#include "harness.h"
#include "table/table.h"

static void
use_file(char *path, unsigned choice)
{
	const enum form form = (enum form)MIN(choice & 7, FORM_ALIGNED);
	const bool normalise = choice & 8, embed = choice & 16, transpose = choice & 32;
	const struct loading how = {
	    .rows = {.list = choice & 64 ? "2,1" : NULL, .by = (choice & 7) == 7 ? "1" : NULL},
	    .portable = form == FORM_CSV,
	    .decimals = choice & 128 ? 2 : -1,
	    .computing = normalise,
	    .finite = normalise,
	    .live = form <= FORM_TSV && !transpose,
	    .comments = !(choice & 1),
	    .named = form == FORM_MARKDOWN};
	struct loader *loader = loader_open(&path, 1, &how);
	struct embedding embedding = {.depth = 2};
	struct table table = {0};

	for (; loader_next(loader, &table); table_free(&table)) {
		if (normalise)
			table_normalise(&table, SCALE_Z, false, DEFAULT_DIGITS);
		if (embed)
			table_embed(&table, &embedding);
		if (transpose)
			table_transpose(&table);
		table_write(&table, form);
	}
	table_free(&embedding.past);
	loader_close(loader);
}
