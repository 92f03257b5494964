/* thsom-predict: runs a model over data, to predict, recognise and score. */
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "predict/predict.h"

enum {
	AHEAD = LONG_ONLY,
	START,
	FORECAST,
	ATTRACTOR,
	SMOOTH,
	VITERBI,
	SEGMENTS,
	PLOT,
	SCORE,
	CLASSIFY,
	CHECK,
	LABEL,
	KEEP,
	HEADER
};

static const struct flag flags[] = {
    {SEGMENTS, "segments", NULL, "a line for each stay: sequence start end duration state"},
    {PLOT, "plot", NULL, "a gnuplot script of the data, coloured by state"},
    {'p', "print", "FIELDS", "what to print for each row; see below (default next)"},
    {KEEP, "keep", "LIST", "copy these input columns to the front of each line"},
    {HEADER, "header", NULL, "start with a line of column names"},
    {'d', "digits", "N", "print N decimals"},
    {HEADING, .help = "use later rows too (the default field is then state)"},
    {VITERBI, "viterbi", NULL, "the states of the most probable path"},
    {SMOOTH, "smooth", NULL, "each row's most probable state"},
    {HEADING, .help = "look ahead"},
    {AHEAD, "ahead", "K", "let \"next\" mean K steps on"},
    {FORECAST, "forecast", "K", "print only the K steps after each sequence"},
    {ATTRACTOR, "attractor", "K", "the same, taking the most probable move each time"},
    {START, "start", "STATE", "with either of those, start there and read no input"},
    {HEADING, .help = "judge whole sequences"},
    {SCORE, "score", NULL, "for each: rows, log-likelihood, the same per row"},
    {CLASSIFY, "classify", NULL, "for each on standard input: the best MODEL, its lead"},
    {CHECK, "check", NULL, "measure how well the model fits them all"},
    {LABEL, "label", "COLUMN", "with --check, compare the states with this column"},
    {0},
};

static const struct command command = {
    .name = "thsom-predict",
    .operands = "MODEL [FILE...]",
    .purpose = "Say which state each row is in, how unusual it is, and what comes next.",
    .flags = flags,
    .shared = row_flags,
    .more = "fields, separated by commas:\n"
            "  state, name, code  the row's state: its number, its name, its mean row or symbol\n"
            "  probs              the probability of each state\n"
            "  rarity             N, where about one ordinary row in N is this surprising\n"
            "  surprise           minus the log of the row's density, given those before\n"
            "  next, next-state   the most probable next row or symbol; its state\n"
            "  mean, sd           the expected next row; its standard deviation\n"
            "  next-probs         the probability of each state at the next row\n"
            "  input, baseline    the row, with missing values filled in; its hum and drift\n"
            "  neuron, cell       the neuron within the model; the state's place on the grid",
    .example = "tail -f log.csv | thsom-predict --keep time -p rarity model | awk '$NF > 1000'",
};

struct request {
	int mode; /* the key of the option that chose one, or 0 */
	size_t steps;
	const char *start;
	struct reading how;
	struct format format;
};

static void
add_field(struct format *format, enum output field)
{
	RESIZE(format->field, format->count + 1);
	format->field[format->count++] = field;
}

static void
fields_option(struct format *format)
{
	char *list = string_of(option_text(), SIZE_MAX), *rest = list;

	while (rest)
		add_field(format, (enum output)option_choice(strsep(&rest, ","), output_names));
	free(list);
}

static void
take_option(struct request *r, int key)
{
	switch (key) {
	case 'p':
		fields_option(&r->format);
		break;
	case AHEAD:
		r->format.ahead = option_count(1, SIZE_MAX);
		break;
	case KEEP:
		r->how.keep = option_text();
		break;
	case LABEL:
		r->how.label = option_text();
		break;
	case HEADER:
		r->format.header = true;
		break;
	case START:
		r->start = option_text();
		break;
	case 'd':
		r->format.digits.decimals = (int)option_count(0, MAX_DIGITS);
		break;
	default:
		if (key == FORECAST || key == ATTRACTOR)
			r->steps = option_count(1, SIZE_MAX);
		r->mode = key;
	}
}

static void
check_request(const struct request *r, char *const *operands, size_t count)
{
	const int modes[] = {FORECAST, ATTRACTOR, SMOOTH,   VITERBI, SEGMENTS,
	                     PLOT,     SCORE,     CLASSIFY, CHECK,   0};

	const bool surprising =
	    format_has(&r->format, PRINT_SURPRISE) || format_has(&r->format, PRINT_RARITY);

	for (const int *mode = modes; *mode; mode++)
		option_exclude(*mode, mode + 1);
	option_exclude('p', (int[]){SCORE, CLASSIFY, CHECK, 0});
	option_exclude(AHEAD, (int[]){FORECAST, ATTRACTOR, PLOT, SCORE, CLASSIFY, CHECK, 0});
	option_exclude(KEEP, (int[]){START, PLOT, CHECK, 0});
	option_exclude(HEADER, (int[]){PLOT, 0});
	if (r->how.label && r->mode != CHECK)
		misuse("--label needs --check");
	if (r->mode == PLOT && r->format.count > (size_t)surprising)
		misuse("--plot can add one panel: -p rarity or -p surprise");
	if (!count)
		misuse("which model?");
	if (r->start && !r->steps)
		misuse("--start needs --forecast or --attractor");
	if (r->start && count > 1)
		misuse("--start reads no input, so takes no FILE");
	if (r->steps && (surprising || format_has(&r->format, PRINT_INPUT)))
		misuse("a step still to come has no surprise, rarity or input");

	size_t readers = !r->start && (count == 1 || r->mode == CLASSIFY);
	for (size_t i = 0; i < count; i++)
		readers += !strcmp(operands[i], "-");
	if (readers > 1)
		misuse("the model and the data cannot both come from standard input");
}

int
main(int argc, char *argv[])
{
	struct request r = {.format = {.digits = DEFAULT_DIGITS, .ahead = 1}};

	for (int key; (key = option_next(&command, argc, argv));)
		if (!row_option(&r.how, key))
			take_option(&r, key);
	char *const *operands = argv + optind;
	const size_t count = (size_t)(argc - optind), models = r.mode == CLASSIFY ? count : 1;
	const enum decoding decoding = r.mode == SMOOTH    ? DECODE_SMOOTH
	                               : r.mode == VITERBI ? DECODE_VITERBI
	                                                   : DECODE_FILTER;
	check_request(&r, operands, count);
	if (!r.format.count && (!r.mode || r.mode == FORECAST))
		add_field(&r.format, PRINT_NEXT);
	if (!r.format.count && (decoding != DECODE_FILTER || r.mode == ATTRACTOR))
		add_field(&r.format, r.mode == ATTRACTOR ? PRINT_CODE : PRINT_STATE);
	r.format.ahead = r.steps ? 0 : r.format.ahead;
	r.how.stamps = r.mode == SEGMENTS || r.mode == PLOT;

	struct prediction p = {.format = r.format, .decoding = decoding};
	prediction_load(&p, operands, models);
	if (!r.start)
		prediction_open(&p, operands + models, count - models, r.how);
	if (r.steps)
		predict_beyond(&p, r.steps, r.mode == ATTRACTOR, r.start);
	else if (r.mode == SEGMENTS)
		predict_segments(&p);
	else if (r.mode == PLOT)
		predict_plot(&p);
	else if (r.mode == SCORE)
		predict_scores(&p);
	else if (r.mode == CLASSIFY)
		predict_classes(&p);
	else if (r.mode == CHECK)
		predict_check(&p, r.how.label);
	else
		predict_rows(&p);
	output_flush();
	prediction_close(&p);
	return 0;
}
