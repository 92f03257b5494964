#include "model/model.h"

#include <string.h>

#include "base/base.h"
#include "text/text.h"

enum { BATCH = 1 << 17, OPENS = 1 << 15 /* marks a step of the path that follows a blank line */ };

/* Walker's alias method: equally likely slots, each shared by at most two outcomes. */
struct die {
	size_t slots;
	struct slot {
		uint32_t share; /* of the first outcome, in units of 2^-32 */
		uint16_t outcome[2];
	} * slot;
};

struct walk {
	const struct model *model;
	const struct generation *how;
	struct ziggurat ziggurat;
	struct digits *digits;
	double *root;        /* of each state's covariance, or NULL */
	struct labels fixed; /* for each state, the part of its line that never varies */
	bool noisy;
	uint16_t *path; /* this batch's */
	uint64_t done;  /* rows before it */
};

/* Outcomes of no probability get no slot, so that no rounding can draw them. */
static struct die
die_for(const double *p, size_t n)
{
	struct die die = {0};

	for (size_t i = 0; i < n; i++)
		die.slots += p[i] > 0;
	die.slot = NEW(die.slots, struct slot);

	/* The light outcomes queue from the front, and the heavy from the back. */
	double *weight = NEW(die.slots, double);
	for (size_t i = 0, light = 0, heavy = die.slots; i < n; i++)
		if (p[i] > 0) {
			const size_t k = p[i] * (double)die.slots < 1 ? light++ : --heavy;

			weight[k] = p[i] * (double)die.slots;
			die.slot[k] = (struct slot){0, {(uint16_t)i, (uint16_t)i}};
		}
	/* Each light slot is topped up from the first heavy one, which may then be light itself. */
	for (size_t k = 0, donor = 0; k < die.slots && weight[k] < 1; k++) {
		while (donor < die.slots && weight[donor] < 1)
			donor++;
		if (donor == die.slots)
			break;
		die.slot[k].share = (uint32_t)(weight[k] * 0x1p32);
		die.slot[k].outcome[1] = die.slot[donor].outcome[0];
		weight[donor] = MAX(weight[donor] - (1 - weight[k]), 0);
	}
	free(weight);
	return die;
}

static uint16_t
roll(const struct die *die, struct random *random)
{
	const uint64_t bits = random_bits(random);
	const struct slot *slot = &die->slot[(bits >> 32) * die->slots >> 32];

	return slot->outcome[(uint32_t)bits >= slot->share];
}

/* Draws a row about a state's vector. */
static void
emit(const struct walk *walk, size_t state, uint64_t row, double *x)
{
	const size_t d = walk->model->d;
	const double *W = walk->model->emission.W + state * d,
	             *noise = walk->model->emission.noise + state * d;
	struct random random = random_stream(walk->how->seed, row + 1);

	for (size_t j = 0; j < d; j++)
		x[j] = random_normal(&walk->ziggurat, &random);
	for (size_t j = d; j--;) /* backwards, as column j needs the draws up to its own */
		x[j] = W[j] + (walk->root ? dot(walk->root + (state * d + j) * d, x, j + 1)
		                          : noise[j] * x[j]);
}

static void
add_vector(struct text *text, const double *x, size_t d, const struct digits *digits)
{
	char *to = text_room(text, d * (NUMBER_ROOM + 1));

	for (size_t j = 0; j < d; j++) {
		to = number_print(to, x[j], digits[j]);
		*to++ = ' ';
	}
	to[-1] = '\n';
	text_end(text, to);
}

static void
format_rows(void *context, size_t first, size_t last, struct text *text)
{
	const struct walk *walk = context;
	double *x = NEW(walk->model->d, double);

	for (size_t t = first; t < last; t++) {
		const size_t state = walk->path[t] % OPENS;

		if (walk->path[t] & OPENS)
			text_char(text, '\n');
		text_label(text, &walk->fixed, state);
		if (walk->noisy) {
			emit(walk, state, walk->done + t, x);
			add_vector(text, x, walk->model->d, walk->digits);
		}
	}
	free(x);
}

static void
add_fixed_part(struct walk *walk, size_t state)
{
	const struct model *m = walk->model;
	struct text *text = &walk->fixed.text;

	if (walk->how->with_state) {
		text_number(text, (double)state, DEFAULT_DIGITS);
		text_char(text, ' ');
	}
	if (m->emission.symbolic) {
		quote(text, m->states.name[state], strlen(m->states.name[state]), QUOTE_PLAIN);
		text_char(text, '\n');
	} else if (!walk->noisy) {
		add_vector(text, m->emission.W + state * m->d, m->d, walk->digits);
	}
	labels_end(&walk->fixed);
}

/* The last of the dice, number n, opens a sequence. */
static void
follow(struct walk *walk, const struct die *dice)
{
	const struct generation *how = walk->how;
	const size_t n = walk->model->n;
	struct random random = random_stream(how->seed, 0);
	size_t count = 0;

	for (size_t sequence = 0; how->rows && sequence < how->sequences; sequence++)
		for (size_t t = 0, state = n; t < how->rows; t++) {
			state = roll(&dice[state], &random);
			walk->path[count++] =
			    (uint16_t)(t == 0 && sequence ? state | OPENS : state);
			if (count == BATCH) {
				output_items(count, walk->model->d, format_rows, walk);
				walk->done += count;
				count = 0;
			}
		}
	output_items(count, walk->model->d, format_rows, walk);
}

void
generate(const struct model *m, const struct generation *how)
{
	const size_t n = m->n, d = m->d;
	struct die *dice = NEW(n + 1, struct die);
	struct walk walk = {
	    .model = m,
	    .how = how,
	    .digits = model_digits(m, how->digits),
	    .root = COPY(m->emission.covariance, n * d * d),

	    .noisy = !m->emission.symbolic && total(m->emission.noise, n * d) > 0,
	    .path = NEW(BATCH, uint16_t),
	};

	ziggurat_build(&walk.ziggurat);
	for (size_t i = 0; i < n; i++) {
		dice[i] = die_for(m->chain.A + i * n, n);
		add_fixed_part(&walk, i);
		if (walk.root)
			cholesky(walk.root + i * d * d, d);
	}
	dice[n] = die_for(m->chain.I, n);
	follow(&walk, dice);
	for (size_t i = 0; i <= n; i++)
		free(dice[i].slot);
	labels_free(&walk.fixed);
	FREE(dice, walk.digits, walk.root, walk.path);
}
