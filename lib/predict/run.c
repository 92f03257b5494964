/* The one prediction loop: read, filter, decode, and hand on each row as soon as it is final. */
#include "predict/private.h"

enum { WORTH_THREADS = 2048 }; /* rows times models */

struct run *
run_new(const struct prediction *p, struct consumer consumer)
{
	struct run *run = NEW(1, struct run);

	consumer.needs |= format_needs(&p->format, p->model[0]);
	*run = (struct run){.p = p,
	                    .consumer = consumer,
	                    .filters = NEW(p->count, struct filter *),
	                    .key = NO_KEY,
	                    .memory = allocate(1, consumer.memory)};
	for (size_t k = 0; k < p->count; k++) {
		run->filters[k] =
		    filter_new(p->model[k], consumer.decoding, consumer.needs, &p->words);
		run->lag = MAX(run->lag, p->model[k]->lag);
	}
	run->filter = run->filters[0];
	run->context = run->lag * (1 + (consumer.needs & NEED_PAST ? model_reach(p->model[0]) : 0));
	run->printer = printer_new(p, run->filter);
	run->workspace = workspace_new(&run->printer.outlook);
	if (!p->reader)
		print_header(p, 0, consumer.header);
	return run;
}

static void
run_free(struct run *run)
{
	workspace_free(run->workspace);
	printer_free(&run->printer);
	for (size_t k = 0; k < run->p->count; k++)
		filter_free(run->filters[k]);
	if (run->beside)
		run_free(run->beside);
	keys_free(run->keys);
	spool_free(&run->spilled);
	FREE(run->filters, run->blanks, run->notes, run->text.bytes, run->out.bytes, run->memory,
	     run);
}

/* The rows that are held. */

static size_t
notes_held(const struct run *run)
{
	return run->consumer.needs & NEED_NOTES ? 1 : 0;
}

static void
reserve(struct run *run, size_t rows)
{
	if (rows <= run->room)
		return;
	run->room = rows + rows / 2;
	RESIZE(run->blanks, run->room);
	RESIZE(run->notes, run->room * notes_held(run));
}

static struct note
take_note(struct run *run, size_t place)
{
	const struct batch *b = &run->batch;
	struct note note = {run->serial + place, b->time ? b->time[place] : NAN,
	                    b->label ? b->label[place] : NAN, .text = run->text.length};

	for (size_t k = 0; k < b->keeps; k++)
		put_spelt(&run->text, b->kept[place * b->keeps + k]);
	note.kept = (uint32_t)(run->text.length - note.text);
	if (b->stamp)
		put_spelt(&run->text, b->stamp[place]);
	note.stamp = (uint32_t)(run->text.length - note.text - note.kept);
	return note;
}

static void
hold(struct run *run, struct rows rows, const uint32_t *places, size_t first)
{
	const size_t held = run->filter->rows;

	reserve(run, held + rows.count);
	if (!places)
		memcpy(run->blanks + held, run->batch.blanks + first,
		       rows.count * sizeof *run->blanks);
	for (size_t t = 0; places && t < rows.count; t++)
		run->blanks[held + t] = run->batch.blanks[places[first + t]];
	for (size_t t = 0; notes_held(run) && t < rows.count; t++)
		run->notes[held + t] = take_note(run, places ? places[first + t] : first + t);
}

void
run_drop(struct run *run, bool all)
{
	/* With a long context, waits until there are as many to drop as to move. */
	const size_t gone = all                            ? run->filter->rows
	                    : run->done < 2 * run->context ? 0
	                                                   : run->done - run->context;
	const size_t left = run->filter->rows - gone;

	if (!gone)
		return;
	for (size_t k = 0; k < run->p->count; k++)
		filter_drop(run->filters[k], gone);
	run->done -= MIN(gone, run->done);
	memmove(run->blanks, run->blanks + gone, left * sizeof *run->blanks);
	if (!notes_held(run))
		return;
	const size_t bytes = left ? run->notes[gone].text : run->text.length;
	for (size_t t = 0; t < left; t++) {
		run->notes[t] = run->notes[t + gone];
		run->notes[t].text -= bytes;
	}
	if (bytes)
		memmove(run->text.bytes, run->text.bytes + bytes, run->text.length -= bytes);
}

void
run_transfer(struct run *run, struct transfer *t)
{
	size_t bytes = run->text.length;

	for (size_t k = 0; k < run->p->count; k++)
		filter_transfer(run->filters[k], t);
	const size_t rows = run->filter->rows;
	reserve(run, rows);
	transfer(t, &run->done, sizeof run->done);
	transfer(t, run->blanks, rows * sizeof *run->blanks);
	transfer(t, run->notes, rows * notes_held(run) * sizeof *run->notes);
	transfer(t, &bytes, sizeof bytes);
	RESERVE(run->text.bytes, run->text.room, bytes);
	transfer(t, run->text.bytes, run->text.length = bytes);
}

struct result
run_result(const struct run *run, size_t t)
{
	const unsigned needs = run->consumer.needs;

	return (struct result){
	    .posterior = run_posterior(run, t),
	    .row = t,
	    .x = needs & NEED_INPUT ? filter_held(run->filter, HELD_INPUT, t) : NULL,
	    .surprise = needs & NEED_DENSITIES ? 0 - filter_log_density(run->filter, t) : 0,
	    .rarity =
	        needs & NEED_RARITY ? rarity_shown(*filter_held(run->filter, HELD_RARITY, t)) : 0};
}

/* The loop. */

static void
feed(void *context, size_t k)
{
	const struct run *run = context;

	filter_feed(run->filters[k], run->fed);
}

void
run_end_sequence(struct run *run)
{
	if (!run->sequence.length)
		return;
	release_ended(run, run->filter->rows);
	if (run->consumer.end)
		run->consumer.end(run);
	memset(run->memory, 0, run->consumer.memory);
	run->sequence = (struct sequence){0};
	run->sequences++;
}

void
run_take(struct run *run, struct rows rows, const uint32_t *places)
{
	const struct filter *f = run->filter;
	struct sequence *s = &run->sequence;

	for (size_t t = 0; t < rows.count; t += run->fed.count) {
		run->moment = run->serial + (places ? places[t] : t);
		if (rows.mark[t] & ROW_OPENS)
			run_end_sequence(run);

		/* Cut by counts of rows, not by how they arrived, so that a pipe is like a file. */
		s->window = s->window ? s->window : next_window(run, 0);
		run->fed =
		    rows_from(rows, t, MIN(s->window - (f->rows - run->done), filter_capacity(f)));
		if (run->consumer.end)
			run->fed.count = rows_sequence_end(run->fed, 0);
		hold(run, run->fed, places, t);
		run->moment = run->serial +
		              (places ? places[t + run->fed.count - 1] : t + run->fed.count - 1);
		if (run->fed.count * run->p->count >= WORTH_THREADS)
			parallel(run->p->count, feed, run);
		else
			for (size_t k = 0; k < run->p->count; k++)
				feed(run, k);

		s->length = f->position;
		if (s->length <= run->fed.count) {
			release_ended(run, f->rows - s->length);
			s->window = next_window(run, 0);
		}
		release_final(run);
	}
}

static void
finish_batch(struct run *run, bool ended)
{
	run->moment = run->serial;
	if (ended) {
		keys_end(run);
		run_end_sequence(run);
	}
	if (run->consumer.pause)
		run->consumer.pause(run);
}

static void
take_batch(void *context)
{
	struct run *run = context;
	const struct rows rows = run->batch.rows;
	if (run->batch.key) {
		keys_take(run);
	} else {
		keys_end(run); /* a file without the key may follow one with it */
		run_take(run, rows, NULL);
	}
	run->serial += rows.count;
	finish_batch(run, run->batch.blanks[rows.count] > 0);
	if (run->beside) {
		run->beside->batch = run->batch;
		take_batch(run->beside);
	}
}

/* Says so at the first symbol that the models do not know. */
static bool
notice_new_symbol(const struct prediction *p, struct rows rows)
{
	for (size_t t = 0; t < rows.count; t++)
		if (rows.x[t] >= (double)p->known) {
			notice("%s:%zu: a symbol that training never saw; the state of such a row "
			       "is a guess",
			       reader_file(p->reader), reader_line(p->reader, t));
			return true;
		}
	return false;
}

void
run_through(struct run *run)
{
	const struct prediction *p = run->p;
	struct consumer *c = &run->consumer;
	bool begun = false, noticed = !p->known;

	for (struct batch batch; p->reader && reader_next(p->reader, &batch);) {
		run->batch = batch;
		if (!begun && batch.rows.count) {
			begun = true;
			c->needs |= batch.keeps ? NEED_NOTES : 0;
			print_header(p, batch.keeps, c->header);
		}
		noticed = noticed || notice_new_symbol(p, batch.rows);
		if (run->light)
			reader_defer(p->reader, take_batch, run);
		else
			take_batch(run);
	}
	if (!begun && p->reader)
		print_header(p, 0, c->header);
	run->batch.blanks = NULL;
	finish_batch(run, true);
	if (run->beside)
		finish_batch(run->beside, true);
	run_free(run);
}
