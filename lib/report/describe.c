/* States in words: what tells them apart, how long they last, and where they lead. */
#include <ctype.h>

#include "generate/generate.h"
#include "report/private.h"

enum { WORD = 18 }; /* characters of a name */

#define FAINT 0.02      /* of all the ways out of a state */
#define PERIOD_WEIGHT 8 /* periods as 7 to 8 tell as much as spreads as 3 to 4 */

static double
value_of(const struct description *s, struct feature f, size_t i)
{
	const struct model *m = s->report->model;

	return f.kind == PERIOD
	           ? s->period[i]
	           : (f.kind == LEVEL ? m->emission.W : m->emission.noise)[i * m->d + f.column];
}

/* The Fisher information of a normal distribution weighs levels against log deviations. */
static struct feature
contrast(const struct description *s, struct feature f)
{
	const struct model *m = s->report->model;
	const double floor = f.kind == PERIOD ? 1 : m->scaling.floor[f.column];
	double count = 0, mean = 0, squares = 0, noise = 0;

	for (size_t i = 0; i < m->n; i++) {
		const double value = value_of(s, f, i),
		             x = f.kind == LEVEL ? value / floor : log(fmax(value, floor));
		const double step = x - mean;

		if (m->chain.visits[i] < 0.5)
			continue;
		mean += step / ++count;
		squares += step * (x - mean);
		noise += pow(fmax(m->emission.noise[i * m->d + f.column] / floor, 1), 2);
	}
	if (count > 0)
		f.contrast = f.kind == LEVEL
		                 ? squares / noise
		                 : squares / count * (f.kind == SPREAD ? 2 : PERIOD_WEIGHT);
	return f;
}

struct description
describe(const struct report *report)
{
	const struct model *m = report->model;
	const size_t most = m->emission.symbolic ? 0 : 2 * m->d + 1;
	struct description s = {
	    report, occupancy(m), dwell(m).cell, NEW(m->n, double), NEW(most, struct feature), 0};
	struct feature *all = NEW(most, struct feature);
	double *rank = NEW(most, double);

	if (m->columns.end) /* its visits are not rows */
		s.share[model_state(m, m->columns.end)] = 0;
	normalise(s.share, m->n);
	for (size_t i = 0; i < m->n; i++) {
		s.dwell[i] *= report->lag;
		if (report->whole && !report->options->neurons)
			s.period[i] = dominant_period(report->whole, report->original[i]);
	}
	for (size_t k = 0; k < most; k++) {
		all[k] = contrast(&s, k < m->d       ? (struct feature){LEVEL, k, 0}
		                      : k < 2 * m->d ? (struct feature){SPREAD, k - m->d, 0}
		                                     : (struct feature){PERIOD, 0, 0});
		rank[k] = -all[k].contrast;
	}
	size_t *order = ranking(rank, most);
	for (const size_t *k = order; k < order + most; k++)
		if (all[*k].kind == LEVEL || all[*k].contrast >= TELLING ||
		    (all[*k].kind == PERIOD && total(s.period, m->n) > 0))
			s.features[s.count++] = all[*k];
	FREE(all, rank, order);
	return s;
}

void
description_free(struct description *s)
{
	FREE(s->share, s->dwell, s->period, s->features);
}

size_t
width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

char *
put_word(char *to, const char *word)
{
	const size_t most = width_of(word) > WORD ? WORD - 1 : WORD;

	for (size_t width = 0, bytes = 0; *word && bytes++ < 4 * WORD; word++) {
		if ((*word & 0xc0) != 0x80 && width++ == most)
			break;
		*to++ = (char)(iscntrl((unsigned char)*word) ? '?' : *word);
	}
	return stpcpy(to, *word ? "~" : "");
}

const char *
column_name(const struct model *m, size_t j)
{
	static char name[NUMBER_ROOM];

	sprintf(name, "col%zu", 1 + (m->columns.field ? m->columns.field[j] : j));
	return m->columns.name ? m->columns.name[j] : name;
}

char *
put_feature_name(char *to, const struct description *s, struct feature f)
{
	if (f.kind == PERIOD)
		return stpcpy(to, "period");
	to = put_word(stpcpy(to, f.kind == SPREAD ? "sd(" : ""),
	              column_name(s->report->model, f.column));
	return stpcpy(to, f.kind == SPREAD ? ")" : "");
}

/* A column's values have the decimals that show the narrowest state's place. */
char *
put_feature(char *to, const struct description *s, struct feature f, size_t i)
{
	const struct model *m = s->report->model;
	struct digits digits = s->report->options->digits;
	double fine = m->scaling.scale[f.column] / 10, far = 0;
	const double x = value_of(s, f, i);

	if (f.kind == PERIOD)
		return x > 0 ? put_time(to, s->report, x) : stpcpy(to, "-");
	for (size_t k = 0; k < m->n; k++) {
		const double noise = m->emission.noise[k * m->d + f.column];

		fine = noise > 0 ? fmin(fine, noise) : fine;
		far = fmax(far, fabs(value_of(s, f, k)));
	}
	fine = fmax(fine, m->scaling.scale[f.column] / 1000);
	digits.significant = (int)fmin(fmax(ceil(log10(far / fine)) + 1, 3), 17);
	if (digits.decimals < 0 && far > 1e-3 && far < 1e12 && fine > 1e-8)
		digits.decimals = (int)fmax(1 - floor(log10(fine)), 0);
	const bool zero = digits.decimals >= 0 && fabs(x) < pow(10, -digits.decimals) / 2;
	to = number_print(to, zero ? 0 : x, digits); /* not -0.00 */
	*to = 0;
	return to;
}

char *
put_time(char *to, const struct report *report, double rows)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{" d", 86400}, {" h", 3600},  {" min", 60}, {" s", 1},
	             {" ms", 1e-3}, {" us", 1e-6}, {" ns", 1e-9}};
	const bool seconds = report->timing.seconds && isfinite(rows);
	double time = rows * report->timing.step;
	size_t u = 0;

	while (seconds && u + 1 < COUNT(units) && time < units[u].seconds * (1 - 1e-9))
		u++;
	time /= seconds ? units[u].seconds : 1;
	const bool plain = time >= 1 && time < 1e7;
	to += sprintf(to,
	              !plain || (seconds && time < 100) ? "%.3g"
	              : time < 100                      ? "%.2f"
	                                                : "%.0f",
	              time);
	return stpcpy(to, seconds ? units[u].name : "");
}

char *
put_dwell(char *to, const struct description *s, size_t i)
{
	const struct model *m = s->report->model;

	if (never_left(m, i))
		return stpcpy(to, "-");
	if (isinf(s->dwell[i]) && m->rule != RULE_NONE && m->chain.counts[i * m->n + i] > 0)
		return put_time(stpcpy(to, "> "), s->report,
		                m->chain.visits[i]); /* the rows ran out */
	return put_time(to, s->report, s->dwell[i]);
}

char *
put_share(char *to, double share)
{
	return to + sprintf(to, share > 0 && share < 1e-3 ? "%.1g%%" : "%.1f%%", 100 * share);
}

double
rows_learnt(const struct model *m)
{
	const double ends = m->columns.end ? m->chain.visits[model_state(m, m->columns.end)] : 0;

	return m->rule == RULE_PAPER ? (double)m->map.steps
	                             : round(total(m->chain.visits, m->n) - ends);
}

bool
never_left(const struct model *m, size_t i)
{
	return total(m->chain.counts + i * m->n, m->n) < 1e-3 && m->chain.A[i * m->n + i] < 1;
}

size_t
successors(const struct model *m, const double *weights, size_t i, size_t most, size_t *to)
{
	const double *row = weights + i * m->n, least = FAINT * leaving(row, m->n, i);
	double *rest = COPY(row, m->n);
	size_t count = 0;

	if (weights == m->chain.A && never_left(m, i))
		most = 0;
	for (rest[i] = 0; count < most; rest[to[count++]] = 0) {
		to[count] = largest(rest, m->n);
		if (rest[to[count]] <= 0 || (count && rest[to[count]] < least))
			break;
	}
	free(rest);
	return count;
}

size_t
most_visited(const double *share, size_t n, size_t most, size_t *states)
{
	size_t count = 0;

	for (size_t i = 0; i < n; i++) {
		size_t ahead = 0;

		for (size_t k = 0; k < n; k++)
			ahead += share[k] > share[i] || (share[k] == share[i] && k < i);
		if (ahead < most && count < most)
			states[count++] = i;
	}
	return count;
}
