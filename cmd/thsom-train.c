/* thsom-train: learns a Markov chain from rows of numbers or symbols. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "learn/learn.h"
#include "model/model.h"
#include "text/text.h"

enum {
	HEX = LONG_ONLY,
	SPREAD,
	LAG,
	PLAIN,
	DWELL,
	ANGLES,
	LABEL,
	SYMBOLS,
	END,
	FROM,
	PART,
	MERGE,
	RULE,
	ALPHA,
	HEBB,
	RADIUS,
	SIGMA,
	BETA,
	LOW,
	HIGH,
	CONTEXT,
	PASSES,
	RAW,
	SNAPSHOTS,
	KEYS
};

static const struct flag flags[] = {
    {'k', "states", "N", "learn N states (default: choose the number)"},
    {DWELL, "dwell", "TIME", "look for states that last about this long or longer"},
    {LABEL, "label", "COLUMN", "learn the states that this column names"},
    {SYMBOLS, "symbols", NULL, "make each distinct value of one column a state"},
    {END, "end", "NAME", "close each sequence of symbols with a move to this state"},
    {ANGLES, "angles", "LIST", "these columns wrap, or none (default: find them)"},
    {LAG, "lag", "K", "learn transitions over K rows"},
    {'s', "seed", "N", "seed the random numbers (default 1)"},
    {HEADING, .help = "the kind of model"},
    {PLAIN, "plain", NULL, "the textbook hidden Markov model: one Gaussian a state"},
    {SPREAD, "spread", "KIND", "the noise: diag, shared or full (default: choose)"},
    {'g', "grid", "SHAPE", "learn an ordered map, such as 8x8, 10 or 4x4x4"},
    {HEX, "hex", NULL, "make the grid hexagonal"},
    {HEADING, .help = "more data for a model"},
    {FROM, "from", "MODEL", "continue MODEL with the new rows"},
    {PART, "part", "MODEL", "count this input alone, with MODEL held fixed"},
    {MERGE, "merge", NULL, "pool the parts named as operands"},
    {HEADING, .help = "the paper's rule"},
    {RULE, "rule", "RULE", "default, or paper for the published rule, which takes:"},
    {ALPHA, "alpha", "FIRST[:LAST]", "the spatial rate (default 1:0)"},
    {HEBB, "hebb", "FIRST[:LAST]", "the temporal rate, or mean for 1/wins (default 1:0)"},
    {RADIUS, "radius", "FIRST[:LAST]", "the neighbourhood's reach (default: all, then 0)"},
    {SIGMA, "sigma", "FIRST[:LAST]", "the neighbourhood's width (default 0.5)"},
    {BETA, "beta", "X", "the temporal update's offset (default 0)"},
    {LOW, "low", "X", "the least temporal weight (default 0)"},
    {HIGH, "high", "X", "the greatest temporal weight (default 1)"},
    {CONTEXT, "context", "X", "the weight of the last activations (default 1)"},
    {PASSES, "passes", "N", "go through the input N times (default 1)"},
    {RAW, "raw", NULL, "do not scale the columns to [0, 1]"},
    {SNAPSHOTS, "snapshots", "LIST", "write the model after each of these steps"},
    {0},
};

static const struct command command = {
    .name = "thsom-train",
    .operands = "[FILE...]",
    .purpose = "Learn a Markov chain from rows of numbers or symbols, and write the model.",
    .flags = flags,
    .shared = row_flags,
    .example = "mcgen -n 20000 paper.mc | thsom-train | thsom-extract",
};

static const char *const spreads[] = {"diag", "shared", "full", NULL};
static const char *const rules[] = {"default", "paper", NULL};

static const char *base_path;
static struct words labels;

static struct schedule
schedule_option(double least, double most)
{
	char *end;
	const char *text = option_text();
	const double first = strtod(text, &end);
	const bool two = end != text && *end == ':';
	const double last = two ? strtod(text = end + 1, &end) : first;

	if (end == text || *end ||
	    !(first >= least && last >= least && first <= most && last <= most))
		option_refuse(most == 1 ? "a number from 0 to 1, or FIRST:LAST"
		                        : "a number of at least 0, or FIRST:LAST");
	return (struct schedule){true, first, last};
}

static void
snapshots_option(struct paper *p)
{
	char *end = NULL;

	p->snapshots = 0;
	for (const char *text = option_text(); !end || *end; text = end + 1) {
		const double step = strtod(text, &end);

		if (end == text || (*end && *end != ',') || !(step >= 0 && step < 1e18) ||
		    step != floor(step) ||
		    (p->snapshots && (size_t)step <= p->snapshot[p->snapshots - 1]))
			option_refuse("rising steps, such as 0,10,100");
		RESIZE(p->snapshot, p->snapshots + 1);
		p->snapshot[p->snapshots++] = (size_t)step;
	}
}

static void
paper_option(struct paper *p, int key)
{
	switch (key) {
	case ALPHA:
		p->alpha = schedule_option(0, 1);
		break;
	case HEBB:
		if (!(p->hebb_mean = !strcmp(option_text(), "mean")))
			p->hebb = schedule_option(0, 1);
		break;
	case RADIUS:
		p->radius = schedule_option(0, 1e18);
		break;
	case SIGMA:
		p->sigma = schedule_option(0, 1e18);
		break;
	case BETA:
		p->beta = option_real(-1e6, 1e6);
		break;
	case LOW:
		p->low = option_real(-1e6, 1e6);
		break;
	case HIGH:
		p->high = option_real(-1e6, 1e6);
		break;
	case CONTEXT:
		p->context = option_real(0, 1e6);
		break;
	case PASSES:
		p->passes = option_count(1, 1000000000);
		break;
	case RAW:
		p->raw = true;
		break;
	case SNAPSHOTS:
		snapshots_option(p);
		break;
	default:
		break;
	}
}

static void
take_option(struct training *t, int key)
{
	switch (key) {
	case 'k':
		t->states = option_count(1, MAX_STATES);
		break;
	case 'g':
		if (!grid_parse(&t->grid, option_text()))
			option_refuse("a shape such as 8x8, with at most 4096 neurons");
		break;
	case HEX:
		t->grid.hex = true;
		break;
	case SPREAD:
		t->spread = (enum spread)option_choice(option_text(), spreads);
		t->spread_given = true;
		break;
	case PLAIN:
		t->plain = true;
		break;
	case DWELL:
		t->dwell = duration_option("dwell");
		break;
	case ANGLES:
		t->angles = option_text();
		break;
	case LAG:
		t->lag = option_count(1, MAX_LAG);
		break;
	case LABEL:
		t->how.label = option_text();
		t->how.labels = &labels;
		break;
	case END:
		if (!*(t->how.end = option_text()) || strpbrk(t->how.end, "\n\r\v\f"))
			option_refuse("a name");
		break;
	case SYMBOLS:
		t->how.symbols = SYMBOLS_ALWAYS;
		break;
	case 's':
		t->seed = option_seed();
		break;
	case FROM:
	case PART:
		base_path = option_text();
		break;
	case RULE:
		t->rule = (enum rule)option_choice(option_text(), rules);
		break;
	default:
		paper_option(&t->paper, key);
	}
}

static void
check_options(const struct training *t)
{
	option_exclude('k', (int[]){'g', 0});
	option_exclude(SYMBOLS, (int[]){'k', 'g', SPREAD, 0});
	option_exclude(LABEL, (int[]){'k', 'g', SYMBOLS, SPREAD, MERGE, RULE, 0});
	option_exclude(PLAIN, (int[]){DWELL, 0});
	option_exclude(DWELL, (int[]){'g', LABEL, SYMBOLS, FROM, PART, MERGE, 0});
	option_exclude(ANGLES, (int[]){'g', SYMBOLS, FROM, PART, MERGE, 0});
	option_exclude(FROM, (int[]){'k', 0});
	option_exclude(PART, (int[]){'k', 'g', FROM, 0});
	option_exclude(MERGE, (int[]){'k', 'g', 'c', SPREAD, LAG, FROM, PART, END, 0});
	if (t->grid.hex && t->grid.axes != 2)
		misuse("--hex needs a grid of two axes, such as -g 8x8");
	if (t->paper.low > t->paper.high)
		misuse("--low is above --high");
}

static bool
same_shape(const struct grid *a, const struct grid *b)
{
	return a->axes == b->axes && a->hex == b->hex &&
	       !memcmp(a->size, b->size, a->axes * sizeof *a->size);
}

/* A model that is continued has its own rule, shape, lag and spread. */
static void
take_base(struct training *t)
{
	struct model *base = t->base = model_read_weights(base_path, &t->bare);

	if (!option_given(RULE) && option_given(FROM) && base->rule == RULE_PAPER && !t->bare)
		t->rule = RULE_PAPER;
	if (t->bare && (t->rule != RULE_PAPER || option_given(PART)))
		fail("%s: W and M alone are starting weights, for --rule paper --from", base_path);
	if (option_given('g') && grid_cells(&t->grid) != base->n)
		fail("%s: has %zu states, but the grid has %zu", base_path, base->n,
		     grid_cells(&t->grid));
	if (option_given('g') && base->map.mapped && !same_shape(&t->grid, &base->map.grid))
		fail("%s: is a map of another shape, which it keeps; leave out -g", base_path);
	if (option_given(PART) && option_given(LAG) && !base->emission.taps)
		model_set_lag(base, t->lag);
	if (!t->bare && option_given(LAG) && t->lag != base->lag)
		fail("%s: has a lag of %zu, not %zu%s", base_path, base->lag, t->lag,
		     base->emission.taps ? "; neurons that look back fit only their own lag" : "");
	if (option_given(SPREAD) && t->spread != base->emission.spread)
		fail("%s: has the spread %s, not %s", base_path, spreads[base->emission.spread],
		     spreads[t->spread]);
	if (option_given(SYMBOLS) && !base->emission.symbolic)
		fail("%s: is not a chain of symbols", base_path);
}

static void
check_rule(const struct training *t)
{
	for (int key = ALPHA; key < KEYS; key++)
		if (option_given(key) && t->rule != RULE_PAPER)
			misuse("--%s needs --rule paper", option_given(key));
	if (t->rule == RULE_PAPER && option_given('k'))
		misuse("--rule paper takes its size from a grid, such as -g 2x2, not from -k");
	if (t->rule == RULE_PAPER)
		option_exclude(RULE, (int[]){SPREAD, SYMBOLS, PART, MERGE, DWELL, ANGLES, 0});
}

int
main(int argc, char *argv[])
{
	static struct training t = {
	    .how.symbols = SYMBOLS_IF_WORDS,
	    .lag = 1,
	    .seed = 1,
	    .paper = {.sigma = {true, 0.5, 0.5}, .high = 1, .context = NAN, .passes = 1},
	};

	for (int key; (key = option_next(&command, argc, argv));)
		if (!row_option(&t.how, key))
			take_option(&t, key);
	check_options(&t);
	if (base_path)
		take_base(&t);
	check_rule(&t);

	char *const *files = argv + optind;
	const size_t count = (size_t)(argc - optind);
	struct model *model = option_given(MERGE)  ? merge_parts(files, count)
	                      : option_given(PART) ? train_part(&t, files, count)
	                                           : train(&t, files, count);

	if (!t.paper.snapshots)
		model_write(model);
	output_flush();
	model_free(model);
	return 0;
}
