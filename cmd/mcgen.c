/* mcgen: generate sequences from a Markov chain. */
#include <string.h>
#include <unistd.h>

#include "base/base.h"
#include "generate/generate.h"
#include "text/text.h"

enum { SEQUENCES = LONG_ONLY, NOISE, START, WITH_STATE };

static const struct command mcgen = {
    .name = "mcgen",
    .operands = "[CHAIN]",
    .purpose = "Generate sequences from a chain, a bare transition matrix or a trained model.",
    .flags =
        (const struct flag[]){
            {'n', "rows", "ROWS", "rows in each sequence, or inf (default: 1000)"},
            {SEQUENCES, "sequences", "K", "write K sequences, separated by blank lines"},
            {NOISE, "noise", "SIGMA", "use this deviation in place of the chain's noise"},
            {START, "start", "STATE", "open each sequence in this state"},
            {WITH_STATE, "with-state", NULL, "put the hidden state's number before each row"},
            {'s', "seed", "N", "seed the random numbers (default: 1)"},
            {'d', "digits", "N", "print N decimals (default: enough to resolve the noise)"},
            {0},
        },
    .example = "printf '.9 .1\\n.5 .5\\n' | mcgen -n 20 --noise 0.1",
};

static void
replace_noise(struct model *model, double sigma)
{
	if (model->emission.symbolic && sigma > 0)
		misuse("--noise does not apply to a chain of symbols");
	for (size_t i = 0; i < model->n * model->d; i++)
		model->emission.noise[i] = sigma;
	free(model->emission.covariance);
	model->emission.covariance = NULL;
}

/* Each neuron of the state opens as often as it is visited. */
static void
replace_start(struct model *model, size_t state)
{
	for (size_t i = 0; i < model->n; i++)
		model->chain.I[i] =
		    model_owner(model, i) == state ? model->chain.visits[i] + 1e-9 : 0;
	normalise(model->chain.I, model->n);
}

int
main(int argc, char *argv[])
{
	struct generation how = {
	    .rows = 1000, .sequences = 1, .seed = 1, .noise = -1, .digits = DEFAULT_DIGITS};
	const char *start = NULL;

	for (int key; (key = option_next(&mcgen, argc, argv));)
		switch (key) {
		case 'n':
			how.rows =
			    strcmp(option_text(), "inf") ? option_count(0, SIZE_MAX) : ENDLESS;
			break;
		case SEQUENCES:
			how.sequences = option_count(1, SIZE_MAX);
			break;
		case NOISE:
			how.noise = option_real(0, 1e150);
			break;
		case START:
			start = option_text();
			break;
		case WITH_STATE:
			how.with_state = true;
			break;
		case 's':
			how.seed = option_seed();
			break;
		case 'd':
			how.digits.decimals = (int)option_count(0, MAX_DIGITS);
			break;
		}
	if (argc - optind > 1)
		misuse("expected one chain, not %d", argc - optind);
	if (how.rows == ENDLESS && how.sequences > 1)
		misuse("with -n inf the first sequence never ends, so --sequences does not apply");

	struct model *model = model_read(optind < argc ? argv[optind] : "-");
	if (how.noise >= 0 && !model->emission.taps)
		replace_noise(model, how.noise);
	if (start)
		replace_start(model, model_state(model, start));
	generate(model, &how);
	model_free(model);
	output_flush();
}
