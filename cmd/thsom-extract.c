/* thsom-extract: prints a model's chain, an analysis of it, or a picture. */
#include <unistd.h>

#include "report/report.h"

enum { NAMES = LONG_ONLY, NEURONS, SOURCE, TARGET, DT, REVERSIBLE, STEPS, ALIGN };

static const struct command command = {
    .name = "thsom-extract",
    .operands = "[MODEL]",
    .purpose = "Print the Markov chain in a model, an analysis of it, or a picture.",
    .flags =
        (const struct flag[]){
            {'p', "print", "ITEM", "print one of the items below (default: chain)"},
            {NAMES, "names", NULL, "put the states' names on a matrix's rows and columns"},
            {'d', "digits", "N", "print N decimals (default: six significant digits)"},
            {SOURCE, "source", "LIST", "states such as 0,2-4, for passage, committor and voronoi"},
            {TARGET, "target", "LIST", "the states to reach, for passage and committor"},
            {DT, "dt", "TIME", "the time from row to row, in place of the model's"},
            {HEADING, .help = "changing the chain first, in this order"},
            {NEURONS, "neurons", NULL, "take each neuron as a state"},
            {ALIGN, "align", "CHAIN", "renumber the states to match CHAIN's"},
            {REVERSIBLE, "reversible", NULL,
             "replace A by the most likely one in detailed balance"},
            {STEPS, "steps", "K", "raise A to the power K"},
            {0},
        },
    .more =
        "items:\n"
        "  to read   summary dot gnuplot voronoi\n"
        "  blocks    chain S A I noise covariance names lag\n"
        "  analyses  dwell rates stationary absorb passage committor timescales classes entropy\n"
        "  evidence  visits counts low high rates-low rates-high\n"
        "  network   owner W M T2 grid umatrix",
    .example = "thsom-train data.txt | thsom-extract -p summary",
};

static void
take_option(struct report_options *o, int key)
{
	switch (key) {
	case 'p':
		o->item = item_named(option_text());
		break;
	case 'd':
		o->digits.decimals = (int)option_count(0, MAX_DIGITS);
		break;
	case SOURCE:
		o->source = option_text();
		break;
	case TARGET:
		o->target = option_text();
		break;
	case DT:
		o->dt = duration_option("dt");
		break;
	case ALIGN:
		o->reference = option_text();
		break;
	case STEPS:
		o->steps = option_count(0, SIZE_MAX);
		break;
	}
}

int
main(int argc, char *argv[])
{
	struct report_options options = {.digits = DEFAULT_DIGITS, .steps = 1};

	for (int key; (key = option_next(&command, argc, argv));)
		take_option(&options, key);
	if (argc - optind > 1)
		misuse("expected one model, not %d", argc - optind);
	options.names = option_given(NAMES);
	options.neurons = option_given(NEURONS);
	options.reversible = option_given(REVERSIBLE);
	if (!options.item)
		options.item = item_named(options.names ? "A" : "chain");

	report(optind < argc ? argv[optind] : "-", &options);
	output_flush();
	return EXIT_SUCCESS;
}
