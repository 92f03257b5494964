/* thsom-extract: prints a model's chain, an analysis of it, or a picture. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/align.h"
#include "analysis/blocks.h"
#include "analysis/dynamics.h"
#include "analysis/timescales.h"
#include "base/base.h"
#include "model/model.h"
#include "report/report.h"
#include "text/text.h"

enum { STEPS = LONG_ONLY, ALIGN, SOURCE, TARGET };

enum trait {
	USES_A = 1,   /* so --steps applies, and a state that was never left matters */
	ONE_STEP = 2, /* --steps would be taken to apply, but cannot */
	EVIDENCE = 4, /* a chain has none */
	VECTORS = 8,
	COUNTS = 16,
	TIMES = 32, /* worked out in steps, printed in rows */
	WHOLE = 64,
	SOURCES = 128, /* takes --source */
	TARGETS = 256, /* needs --source and --target */
	CHANCES = 512, /* rows that must still sum to 1 when rounded */
};

/* Either a matrix or something that prints itself. */
struct item {
	const char *name;
	unsigned traits;
	struct matrix (*matrix)(const struct model *);
	void (*print)(const struct report *);
};

static void print_chain(const struct report *report);
static void print_names(const struct report *report);
static void print_committor(const struct report *report);

static const struct item items[] = {
    {"chain", USES_A, NULL, print_chain},
    {"S", VECTORS, block_S, NULL},
    {"A", USES_A | CHANCES, block_A, NULL},
    {"I", CHANCES, block_I, NULL},
    {"noise", 0, block_noise, NULL},
    {"covariance", 0, block_covariance, NULL},
    {"names", 0, NULL, print_names},
    {"lag", TIMES | WHOLE, block_lag, NULL},
    {"W", VECTORS, block_S, NULL},
    {"M", ONE_STEP, block_M, NULL},
    {"T2", ONE_STEP, block_T2, NULL},
    {"visits", EVIDENCE | COUNTS, block_visits, NULL},
    {"counts", EVIDENCE | COUNTS | ONE_STEP, block_counts, NULL},
    {"low", EVIDENCE | ONE_STEP, block_low, NULL},
    {"high", EVIDENCE | ONE_STEP, block_high, NULL},
    {"stationary", USES_A, stationary, NULL},
    {"classes", USES_A | WHOLE, class_list, NULL},
    {"dwell", USES_A | TIMES, dwell, NULL},
    {"passage", USES_A | TIMES, passage, NULL},
    {"absorb", USES_A, absorption, NULL},
    {"committor", USES_A | SOURCES | TARGETS, NULL, print_committor},
    {"timescales", USES_A | TIMES, timescales, NULL},
    {"entropy", USES_A, entropy, NULL},
    {"grid", 0, block_grid, NULL},
    {"umatrix", 0, block_umatrix, NULL},
    {"summary", USES_A, NULL, print_summary},
    {"dot", USES_A, NULL, print_dot},
    {"gnuplot", USES_A, NULL, print_map},
    {"voronoi", USES_A | SOURCES, NULL, print_voronoi},
};

static const struct command command = {
    "thsom-extract",
    "[MODEL]",
    "Print the Markov chain in a model, an analysis of it, or a picture.",
    (const struct flag[]){
        {'p', "print", "ITEM", "print one item (default: chain)"},
        {'d', "digits", "N", "print N decimals (default: six significant digits)"},
        {STEPS, "steps", "K", "first raise A to the power K"},
        {ALIGN, "align", "CHAIN", "first renumber the states to match CHAIN's"},
        {SOURCE, "source", "LIST", "states such as 0,2-4: the committor's 0; voronoi's panels"},
        {TARGET, "target", "LIST", "the states where the committor is 1"},
        {0},
    },
    "items:\n"
    "  blocks    chain S A I noise covariance names lag\n"
    "  network   W M T2 grid umatrix\n"
    "  evidence  visits counts low high\n"
    "  analyses  stationary classes dwell passage absorb committor timescales entropy\n"
    "  to read   summary dot gnuplot voronoi",
    "thsom-train data.txt | thsom-extract -p summary",
    NULL,
};

static void
print_matrix(const struct report *report, struct matrix matrix, unsigned traits)
{
	const size_t size = matrix.rows * matrix.columns;
	struct digits digits = report->digits, *resolving = model_digits(report->model, digits);

	for (size_t i = 0; traits & TIMES && i < size; i++)
		matrix.cell[i] *= report->lag;
	if (traits & WHOLE)
		digits.decimals = 0;
	if (traits & COUNTS) /* never rounded to less than their whole part */
		digits.significant = (int)fmax(
		    digits.significant, log10(matrix.cell[largest(matrix.cell, size)] + 1) + 1);
	if (traits & CHANCES)
		round_distributions(matrix.cell, matrix.rows, matrix.columns, digits);
	output_matrix(matrix.cell, matrix.rows, matrix.columns,
	              traits & VECTORS ? resolving : &digits,
	              traits & VECTORS ? matrix.columns : 1);
	FREE(resolving, matrix.cell);
}

static void
print_chain(const struct report *report)
{
	struct model chain = *report->model;

	chain.lag = report->lag <= MAX_LAG ? (size_t)report->lag : 1;
	if (report->lag > MAX_LAG)
		notice("a step now spans %g rows, more than a lag can say, so none is written",
		       report->lag);
	chain_write(&chain, report->digits);
}

static void
print_names(const struct report *report)
{
	for (size_t i = 0; i < report->model->n; i++) {
		print_state(report->model, i, QUOTE_PLAIN);
		putchar('\n');
	}
}

static void
print_committor(const struct report *report)
{
	for (size_t i = 0; i < report->model->n; i++)
		if (report->source[i] && report->target[i])
			misuse("state %zu is in both --source and --target", i);
	print_matrix(report, committor(report->model, report->source, report->target), 0);
}

static const struct item *
item_named(const char *word)
{
	const char *names[COUNT(items) + 1] = {0};

	for (size_t i = 0; i < COUNT(items); i++)
		names[i] = items[i].name;
	return &items[option_choice(word, names)];
}

/* Renumbers every model as the last must be, so that snapshots stay comparable. */
static void
align_all(struct model **models, size_t count, const char *path)
{
	struct model *reference = model_read(path);
	size_t *from = align(models[count - 1], reference, path);

	for (size_t k = 0; k < count; k++)
		if (models[k]->n == reference->n) {
			struct model *renumbered = renumber(models[k], from);

			model_free(models[k]);
			models[k] = renumbered;
		}
	free(from);
	model_free(reference);
}

struct request {
	const struct item *item;
	const char *path, *reference, *source, *target;
};

static void
take_option(struct request *r, struct report *report, int key)
{
	switch (key) {
	case 'p':
		r->item = item_named(option_text());
		break;
	case 'd':
		report->digits.decimals = (int)option_count(0, MAX_DIGITS);
		break;
	case STEPS:
		report->steps = option_count(0, SIZE_MAX);
		break;
	case ALIGN:
		r->reference = option_text();
		break;
	case SOURCE:
		r->source = option_text();
		break;
	case TARGET:
		r->target = option_text();
		break;
	}
}

static void
check_request(const struct request *r, size_t steps)
{
	const struct item *item = r->item;

	if (r->reference && !strcmp(r->reference, "-") && !strcmp(r->path, "-"))
		misuse("the model and --align cannot both be standard input");
	if (item->traits & TARGETS && !(r->source && r->target))
		misuse("-p %s needs --source and --target", item->name);
	if ((r->source && !(item->traits & SOURCES)) || (r->target && !(item->traits & TARGETS)))
		misuse("--%s does not apply to -p %s", r->target ? "target" : "source", item->name);
	if (steps != 1 && item->traits & ONE_STEP)
		misuse("--steps does not apply to -p %s", item->name);
}

static void
load(struct report *report, const struct request *r)
{
	report->models = model_read_all(r->path, &report->count);
	if (r->reference)
		align_all(report->models, report->count, r->reference);
	const struct model *model = report->model = report->models[report->count - 1];

	if (r->item->traits & EVIDENCE && model->rule == RULE_NONE)
		fail("%s: a chain has no evidence behind it; -p %s needs a model from thsom-train",
		     strcmp(r->path, "-") ? r->path : "<stdin>", r->item->name);
	report->source = states_listed(model, r->source);
	report->target = states_listed(model, r->target);
	report->lag = (double)model->lag * (double)MAX(report->steps, 1);
	if (r->item->traits & USES_A) {
		model_notice_dead_ends(model);
		report_take_steps(report);
	}
}

int
main(int argc, char *argv[])
{
	struct report report = {.digits = DEFAULT_DIGITS, .steps = 1};
	struct request r = {.item = items};

	for (int key; (key = option_next(&command, argc, argv));)
		take_option(&r, &report, key);
	if (argc - optind > 1)
		misuse("expected one model, not %d", argc - optind);
	r.path = optind < argc ? argv[optind] : "-";
	check_request(&r, report.steps);

	load(&report, &r);
	if (r.item->matrix)
		print_matrix(&report, r.item->matrix(report.model), r.item->traits);
	else
		r.item->print(&report);
	output_flush();
	report_free(&report);
	return EXIT_SUCCESS;
}
