/*
 * Decoding in bounded memory.  Rows are handed on once later ones can no longer change them.  Where
 * that takes too long, as across a long run of missing rows, blocks of them are spilled to a file.
 */
#include "predict/private.h"

#define AGREEMENT 1e-11 /* between probabilities that count as the same */
#define NEGLIGIBLE 1e-100

enum {
	KEYED_WINDOW = 512,   /* rows: far less than a filter can take, as each key keeps its own */
	FIRST_REACH = 64,     /* rows: how far back the future is first supposed to matter */
	PROMPT_ROWS = 4096,   /* while fewer are undecided, a path is traced after every new row */
	MOST_NODES = 1 << 15, /* undecided, in memory */
};

static struct trellis
trellis_of(const struct run *run, size_t first, size_t end)
{
	struct trellis part =
	    run->consumer.decoding == DECODE_VITERBI ? run->filter->best : run->filter->all;

	if (part.step) /* the paper's rule decodes without one */
		part.step += first;
	part.rows = end - first;
	return part;
}

/* Decodes the rows before `end`, by what they alone say. */
static void
decode(struct run *run, size_t end)
{
	const enum decoding decoding = run->consumer.decoding;
	struct trellis seen = trellis_of(run, 0, end);

	if (decoding == DECODE_SMOOTH)
		hmm_kernels()->backward(run->filter->hmm, &seen, NULL);
	else if (decoding != DECODE_FILTER)
		trellis_path(&seen, run->filter->hmm,
		             decoding == DECODE_SAMPLE ? &run->sequence.random : NULL,
		             run->filter->path);
}

/*
 * A boundary is the posterior of `lag` rows in turn, n numbers each: all that links what lies on
 * its two sides.
 */

static void
read_boundary(const struct run *run, size_t first, double *boundary)
{
	const size_t n = run->filter->model->n;

	for (size_t i = 0; i < run->lag; i++) {
		const struct posterior posterior = run_posterior(run, first + i);

		posterior_carry(&posterior, NULL, n, boundary + i * n);
		normalise(boundary + i * n, n);
	}
}

/* Reweights the last rows held, so that decoding gives them this posterior. */
static void
impose_boundary(const struct run *run, const double *boundary)
{
	const size_t n = run->filter->model->n;
	const bool logs = run->filter->hmm->ways;
	const struct trellis last =
	    trellis_of(run, run->filter->rows - run->lag, run->filter->rows);

	for (size_t t = 0; t < last.rows; t++) {
		const struct step *step = last.step + t;

		for (size_t a = step->first; !(step->mark & ROW_SURE) && a < step[1].first; a++)
			EACH_LANE (l) {
				const size_t i = (size_t)last.quad[a] * LANES + l;
				const double share = last.alpha[a][l] / step->mass;
				const bool possible =
				    i < n &&
				    (logs ? last.density[a][l] > -INFINITY : share > NEGLIGIBLE);
				const double posterior = possible ? boundary[t * n + i] : 0;

				if (!logs)
					last.density[a][l] *= possible ? posterior / share : 0;
				last.alpha[a][l] = posterior * step->mass;
			}
	}
}

/* Spilling. */

struct block_head {
	size_t size, before; /* as sequence.block */
};

static void
spill(struct run *run)
{
	struct text block = {0};

	run_transfer(run, &(struct transfer){.to = &block});
	const struct block_head head = {block.length, run->sequence.block};
	run->sequence.block = run->spilled.size + 1;
	spool_add(&run->spilled, &head, sizeof head);
	spool_add(&run->spilled, block.bytes, block.length);
	run->blocks++;
	run->done = run->filter->rows;
	run_drop(run, false);
	free(block.bytes);
}

/* Restores and decodes a block.  Returns the one before it. */
static size_t
decode_block(struct run *run, size_t block, const double *boundary)
{
	struct block_head head;

	memmove(&head, spool_read(&run->spilled, block - 1, sizeof head, &head), sizeof head);
	char *scratch = NEW(head.size, char);
	run_transfer(run,
	             &(struct transfer){.from = spool_read(&run->spilled, block - 1 + sizeof head,
	                                                   head.size, scratch)});
	impose_boundary(run, boundary);
	decode(run, run->filter->rows);
	free(scratch);
	return head.before;
}

/*
 * Checkpointing: goes back through the blocks for their boundaries, then forward to hand them on.
 */
static void
release_spilled(struct run *run)
{
	const size_t width = run->lag * run->filter->model->n;
	size_t *blocks = NEW(run->blocks, size_t), count = 0;
	double *boundaries = NEW(run->blocks * width, double);
	struct text now = {0};

	run_transfer(run, &(struct transfer){.to = &now});
	for (size_t *block = &run->sequence.block; *block; count++) {
		read_boundary(run, run->done - run->lag, boundaries + count * width);
		*block = decode_block(run, blocks[count] = *block, boundaries + count * width);
	}
	for (run->blocks -= count; count--;) {
		decode_block(run, blocks[count], boundaries + count * width);
		run->consumer.rows(run, run->done, run->filter->rows);
	}
	run_transfer(run, &(struct transfer){.from = now.bytes});
	if (!run->blocks) {
		spool_free(&run->spilled);
		run->spilled = (struct spool){0};
	}
	FREE(blocks, boundaries, now.bytes);
}

/* Hands on the rows before `end`, judged by those before `horizon`. */
static void
release(struct run *run, size_t end, size_t horizon)
{
	decode(run, horizon);
	if (run->sequence.block) {
		release_spilled(run);
		decode(run, horizon);
	}
	if (run->consumer.rows && end > run->done)
		run->consumer.rows(run, run->done, end);
	run->done = end;
	run_drop(run, false);
}

void
release_ended(struct run *run, size_t end)
{
	if (end > run->done || run->sequence.block)
		release(run, end, end);
}

/* Each of the next three gives the end of the rows that are final. */

/* Nothing after a sure row bears on those before it. */
static size_t
last_sure(const struct run *run)
{
	const struct step *step = run->filter->all.step;

	for (size_t t = run->filter->rows, sure = 0; t-- > run->done;) {
		sure = step[t].mark & ROW_SURE ? sure + 1 : 0;
		if (sure == run->lag)
			return t + run->lag;
	}
	return run->done;
}

/* Online Viterbi: the path is final where the best ways to all the neurons of the last row join. */
static size_t
paths_join(const struct run *run, size_t t)
{
	const struct trellis *tr = &run->filter->best;
	const struct hmm *hmm = run->filter->hmm;
	label ends[MAX_STATES];
	size_t count = 0;

	for (size_t a = tr->step[t].first; a < tr->step[t + 1].first; a++)
		EACH_LANE (l)
			if (hmm->ways ? tr->density[a][l] > -INFINITY : tr->alpha[a][l] > 0)
				ends[count++] = (label)((size_t)tr->quad[a] * LANES + l);
	while (count > 1 && t >= run->done + hmm->lag) {
		const size_t before = count;
		bool met[MAX_STATES];

		memset(met, false, hmm->n);
		t -= hmm->lag;
		count = 0;
		for (size_t i = 0; i < before; i++) {
			const label neuron = trellis_before(tr, hmm, t, ends[i], NULL);

			if (!met[neuron])
				ends[count++] = neuron;
			met[neuron] = true;
		}
	}
	return count > 1 ? run->done : t + hmm->lag;
}

/*
 * Fixed-lag smoothing: a posterior is final if it comes out the same whatever the last rows turn
 * out to be.
 */
static size_t
future_forgotten(struct run *run)
{
	const struct filter *f = run->filter;
	const size_t width = run->lag * f->model->n;
	double *usual = NEW(3 * width, double), *other = usual + width, *arbitrary = other + width;
	size_t end = run->done;
	struct text saved = {0};

	for (size_t i = 0; i < width; i++)
		arbitrary[i] = random_uniform(&run->sequence.random);
	for (size_t reach = FIRST_REACH * run->lag; end == run->done && reach < f->rows - run->done;
	     reach *= 2) {
		struct trellis last = trellis_of(run, f->rows - reach, f->rows);
		const size_t first = f->all.step[f->rows - run->lag].first;
		const size_t size = (f->all.step[f->rows].first - first) * sizeof(vec);
		double difference = 0;

		hmm_kernels()->backward(f->hmm, &last, NULL);
		read_boundary(run, f->rows - reach, usual);
		saved.length = 0;
		text_add(&saved, (const char *)(last.alpha + first), size);
		text_add(&saved, (const char *)(last.density + first), size);
		impose_boundary(run, arbitrary);
		hmm_kernels()->backward(f->hmm, &last, NULL);
		read_boundary(run, f->rows - reach, other);
		memcpy(last.alpha + first, saved.bytes, size);
		memcpy(last.density + first, saved.bytes + size, size);
		for (size_t i = 0; i < width; i++)
			difference = MAX(difference, fabs(usual[i] - other[i]));
		end = difference < AGREEMENT ? f->rows - reach : end;
	}
	FREE(usual, saved.bytes);
	return end;
}

static bool
at_fixed_moments(const struct run *run)
{
	return run->key != NO_KEY && run->consumer.needs & NEED_FIXED_MOMENT;
}

size_t
next_window(const struct run *run, size_t held)
{
	const bool keyed = run->key != NO_KEY && run->consumer.decoding != DECODE_FILTER;
	const size_t least = keyed ? MAX(KEYED_WINDOW, 8 * run->lag) : filter_capacity(run->filter);

	return at_fixed_moments(run) ? held + held / 8 + 1 : MAX(least, 2 * held);
}

void
release_final(struct run *run)
{
	const struct filter *f = run->filter;
	const enum decoding decoding = run->consumer.decoding;
	struct sequence *s = &run->sequence;
	const bool full = f->rows - run->done == s->window;
	size_t end =
	    decoding == DECODE_FILTER || (decoding == DECODE_SAMPLE && full) ? f->rows : run->done;
	size_t horizon = f->rows;

	if (decoding == DECODE_VITERBI && s->length >= run->lag &&
	    (full || (!at_fixed_moments(run) && f->rows - run->done < PROMPT_ROWS))) {
		end = f->rows;
		for (size_t t = f->rows - run->lag; t < f->rows && end > run->done; t++) {
			const size_t joined = paths_join(run, t);

			end = MIN(end, joined);
		}
	} else if (decoding == DECODE_SMOOTH && (end = last_sure(run)) > run->done) {
		horizon = end;
	} else if (decoding == DECODE_SMOOTH && full) {
		end = future_forgotten(run);
	}
	const bool progress = end > run->done;
	if (progress)
		release(run, end, horizon);
	if (full && (f->rows - run->done) * f->hmm->quads >= MOST_NODES &&
	    f->rows - run->done >= filter_capacity(f))
		spill(run);
	if (full || progress)
		s->window = next_window(run, f->rows - run->done);
}
