/* Where sequences end: by the clock's steps, and for each key. */
#include "text/private.h"

enum {
	FEWEST_STEPS = 8, /* from which a clock's gap is worked out, as the rows come */
	MOST_STEPS = 4096,
	MANY_BACK = 10, /* steps back that show disorder, if they are a third of all */
	GAP_STEPS = 5,  /* the usual steps in a gap */
};

#define NEAR 0.2     /* of the median, for a step to count as the usual one */
#define REGULAR 0.65 /* the share of such steps in a regular clock */

/* Rounds away the noise that subtracting one time from another leaves. */
static double
tidy(double step, double now)
{
	char text[NUMBER_ROOM];
	const double digits = log10(step / fmax(fabs(now), step)) + 15;

	*number_general(text, step, (int)fmin(fmax(digits, 1), 9)) = 0;
	return strtod(text, NULL);
}

void
timing_settle(struct timing *timing, double *steps, size_t count, double now,
              const struct reading *how)
{
	size_t first = 0, zeros = 0, near = 0, usual = 0;
	double sum = 0;

	if (count)
		sort(steps, count);
	for (; first < count && steps[first] <= 0; first++)
		zeros += steps[first] == 0;
	if (first < count) {
		const double median = tidy(steps[(first + count - 1) / 2], now);

		for (size_t i = first; i < count && steps[i] <= 2 * GAP_STEPS * median;
		     i++, usual++) {
			near += fabs(steps[i] - median) <= NEAR * median;
			sum += steps[i];
		}
		/* The mean serves where steps vary, or where the clock is coarser than the rows. */
		const bool regular = (double)near >= REGULAR * (double)(count - first);
		timing->irregular = !regular;
		timing->step = regular && 10 * zeros < usual
		                   ? median
		                   : tidy(sum / (double)(usual + zeros), now);
		timing->gap = regular && (how->unordered || count >= FEWEST_STEPS)
		                  ? tidy(GAP_STEPS * median, 0)
		                  : 0;
	}
	if (how->dt.amount > 0) {
		const double unit = how->dt.amount / timing->step;

		if (timing->clocked && !timing->seconds && isfinite(unit) &&
		    fabs(unit - 1) > NEAR) {
			timing->unit = unit;
			timing->gap *= unit;
		}
		timing->step = how->dt.amount;
		timing->seconds = true;
		timing->irregular = false;
	}
	if (how->gap.amount > 0)
		timing->gap = duration_time(how->gap, timing);
	if (how->join)
		timing->gap = 0;
}

/* What is remembered of each key. */
struct stream {
	double time, days; /* as the clock shows it; and what it has lost at midnights */
	size_t era;        /* of its last row; each blank line and each file begins another */
};

struct sequences {
	const struct reading *how;
	struct timing *timing;
	struct stream *stream;
	size_t streams, room, era;
	size_t forward, back, gaps; /* steps */
	double opened;              /* the time at which the last sequence did */
	double *steps;              /* the first, if the timing is not known */
	size_t sampled;
};

struct sequences *
sequences_new(const struct reading *how, struct timing *timing)
{
	struct sequences *q = NEW(1, struct sequences);

	*q = (struct sequences){how, timing, .era = 1, .opened = NAN};
	q->steps = timing->step > 0 ? NULL : NEW(MOST_STEPS, double);
	return q;
}

/* Whether the step ends a sequence.  A clock that starts again is not out of order. */
static bool
take_step(struct sequences *q, double step, double now)
{
	const bool breaks = !q->how->join && clock_breaks(q->timing, step, now);

	if (q->steps && q->sampled < MOST_STEPS && !isnan(step)) {
		q->steps[q->sampled++] = step;
		if (q->sampled < FEWEST_STEPS || !(q->sampled & (q->sampled - 1)))
			timing_settle(q->timing, q->steps, q->sampled, now, q->how);
	}
	q->forward += step > 0;
	q->back += step < 0 && now != q->opened;
	if (breaks && step > 0 && ++q->gaps == MANY_BACK && q->forward == MANY_BACK)
		notice("the rows are further apart than the gap, so each is a sequence of its own; "
		       "see --gap");
	return breaks;
}

size_t
sequences_mark(struct sequences *q, struct rows rows, double *time, const uint32_t *key)
{
	for (size_t t = 0; t < rows.count; t++) {
		const size_t k = key ? key[t] : 0;

		if (k == q->streams) {
			RESERVE(q->stream, q->room, k + 1);
			q->stream[q->streams++] = (struct stream){NAN, 0, 0};
		}
		struct stream *const stream = &q->stream[k];
		q->era += rows.mark[t] & ROW_OPENS;
		bool opens = stream->era != q->era;

		stream->era = q->era;
		stream->time = opens ? NAN : stream->time;
		if (time && !isnan(time[t])) {
			time[t] *= q->timing->unit > 0 ? q->timing->unit : 1;
			const double now = time[t], step = clock_step(stream->time, now);

			opens |= take_step(q, step, now);
			stream->days =
			    opens ? 0
			          : stream->days +
			                (step >= 0 && now < stream->time ? DAY_SECONDS : 0);
			stream->time = now;
			time[t] += stream->days;
			q->opened = opens ? now : q->opened;
			if (q->back >= (q->forward ? MANY_BACK : 2) && 2 * q->back > q->forward)
				return t;
		}
		rows.mark[t] |= opens ? ROW_OPENS : 0;
	}
	return rows.count;
}

void
sequences_swap(struct sequences *q)
{
	for (size_t k = 0; k < q->streams; k++)
		dates_swap(&q->stream[k].time, 1);
}

void
sequences_free(struct sequences *q)
{
	if (q)
		FREE(q->stream, q->steps, q);
}
