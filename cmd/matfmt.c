/* matfmt: align, convert, reshape and compare matrices. */
#include <getopt.h>

#include "table/table.h"

enum { NORMALISE = LONG_ONLY, NORMALIZE, EMBED, TO, DIFF, TOL };

static const struct flag flags[] = {
    {'b', "block", "NAME", "take one block of a chain or model"},
    {'d', "digits", "N", "print numbers with N decimals"},
    {'t', "transpose", NULL, "turn rows into columns"},
    {NORMALISE, "normalise", "HOW", "rows or columns to sums of 1; each column to range or z"},
    {NORMALIZE, "normalize", "HOW", "the same"},
    {EMBED, "embed", "N", "follow each row by the N-1 before it"},
    {TO, "to", "FORM", "write plain, csv, tsv, markdown, latex or heat"},
    {DIFF, "diff", "FILE", "print the largest absolute difference from FILE"},
    {TOL, "tol", "X", "with --diff, exit 1 if it exceeds X (default 0)"},
    {0},
};

static const struct command command = {
    .name = "matfmt",
    .operands = "[FILE...]",
    .purpose = "Align, convert, reshape and compare matrices.",
    .flags = flags,
    .shared = row_flags,
    .example = "thsom-extract model | matfmt -b A -d 2",
};

struct request {
	struct loading loading;
	struct digits digits;
	bool normalise, by_rows, transpose;
	enum scaling scaling;
	struct embedding embedding;
	enum form form;
	char *other; /* --diff */
	double tolerance;
};

/* After -t, the rows that the user speaks of are the columns of the input. */
static void
choose_scaling(struct request *request)
{
	static const char *const ways[] = {"rows", "columns", "range", "z", NULL};
	static const enum scaling scalings[] = {SCALE_SUM, SCALE_SUM, SCALE_RANGE, SCALE_Z};
	const size_t way = option_choice(option_text(), ways);

	request->normalise = true;
	request->scaling = scalings[way];
	request->by_rows = (way == 0) != request->transpose;
}

static struct request
read_options(int argc, char *argv[])
{
	static const char *const forms[] = {"plain", "csv",  "tsv", "markdown",
	                                    "latex", "heat", NULL};
	struct request request = {.digits = DEFAULT_DIGITS, .form = FORM_ALIGNED, .tolerance = NAN};

	for (int key; (key = option_next(&command, argc, argv));)
		switch (key) {
		case 'b':
			request.loading.block = option_text();
			break;
		case 'd':
			request.digits.decimals = (int)option_count(0, MAX_DIGITS);
			break;
		case 't':
			request.transpose = true;
			break;
		case NORMALISE:
		case NORMALIZE:
			choose_scaling(&request);
			break;
		case EMBED:
			request.embedding.depth = option_count(1, MAX_LAG);
			break;
		case TO:
			request.form = (enum form)option_choice(option_text(), forms);
			break;
		case DIFF:
			request.other = optarg;
			break;
		case TOL:
			request.tolerance = option_real(0, INFINITY);
			break;
		default:
			row_option(&request.loading.rows, key);
		}
	option_exclude('b', (int[]){OPTION_TIME, OPTION_DT, OPTION_GAP, OPTION_BY, OPTION_JOIN, 0});
	if (!request.other && !isnan(request.tolerance))
		misuse("--tol needs --diff");
	if (request.other && request.form != FORM_ALIGNED)
		misuse("--diff prints a number, so --to does not apply");
	if (request.other && !strcmp(request.other, "-") && optind == argc)
		misuse("--diff: standard input cannot be both matrices");
	return request;
}

static struct loading
loading_for(const struct request *request)
{
	struct loading how = request->loading;
	const bool reshaped =
	    how.rows.list || how.block || request->transpose || request->embedding.depth;

	how.computing = request->normalise || request->other;
	how.finite = request->normalise;
	how.decimals = how.computing ? -1 : request->digits.decimals;
	how.live = request->form <= FORM_TSV && !request->transpose &&
	           (!request->normalise || request->by_rows);
	how.comments = !reshaped && (request->form == FORM_ALIGNED || request->form == FORM_PLAIN);
	how.portable = request->form == FORM_CSV || request->form == FORM_TSV;
	how.named = request->form == FORM_MARKDOWN || request->form == FORM_LATEX;
	return how;
}

static bool
next_table(struct loader *loader, struct table *table, struct request *request)
{
	if (!loader_next(loader, table))
		return false;
	if (request->normalise)
		table_normalise(table, request->scaling, request->by_rows,
		                request->other ? (struct digits){-1, 17} : request->digits);
	if (request->embedding.depth)
		table_embed(table, &request->embedding);
	if (request->transpose)
		table_transpose(table);
	return true;
}

static bool
differs(struct loader *loader, struct request *request)
{
	const struct loading how = {.rows.missing = request->loading.rows.missing,
	                            .block = request->loading.block,
	                            .bare_too = true,
	                            .decimals = -1,
	                            .computing = true};
	struct loader *other = loader_open(&request->other, 1, &how);
	struct difference difference = {0};
	char text[NUMBER_ROOM];

	for (bool more = true; more;) {
		struct table ours = {0}, theirs = {0};

		more = next_table(loader, &ours, request);
		more |= loader_next(other, &theirs);
		table_compare(&ours, &theirs, request->other, fmax(request->tolerance, 0),
		              &difference);
		table_free(&ours);
		table_free(&theirs);
	}
	loader_close(other);
	*number_print(text, difference.largest, request->digits) = 0;
	puts(text);
	return difference.exceeds;
}

int
main(int argc, char *argv[])
{
	struct request request = read_options(argc, argv);
	const struct loading how = loading_for(&request);
	struct loader *loader = loader_open(argv + optind, (size_t)(argc - optind), &how);
	const bool different = request.other && differs(loader, &request);
	struct table table = {0};

	while (next_table(loader, &table, &request)) {
		table_write(&table, request.form);
		table_free(&table);
	}
	table_free(&table);
	table_free(&request.embedding.past);
	loader_close(loader);
	output_flush();
	return different ? EXIT_FAILURE : EXIT_SUCCESS;
}
