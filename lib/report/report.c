#include "report/report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"

#define FAINT 0.02 /* of all the ways out of a state */

void
report_take_steps(struct report *report)
{
	for (size_t k = 0; report->steps != 1 && k < report->count; k++) {
		struct model *m = report->models[k];
		double *power = matrix_power(m->chain.A, m->n, report->steps);

		free(m->chain.A);
		m->chain.A = power;
	}
}

void
report_free(struct report *report)
{
	for (size_t k = 0; k < report->count; k++)
		model_free(report->models[k]);
	FREE(report->models, report->source, report->target);
}

static bool
is_name(const struct model *m, const char *word)
{
	for (size_t i = 0; m->emission.symbolic && i < m->n; i++)
		if (!strcmp(word, m->states.name[i]))
			return true;
	return false;
}

bool *
states_listed(const struct model *m, const char *list)
{
	if (!list)
		return NULL;
	bool *listed = NEW(m->n, bool);
	char *copy = string_of(list, strlen(list)), *rest = copy;
	while (rest) { /* a name may hold a comma or a dash */
		char *word = strsep(&rest, is_name(m, rest) ? "" : ",");
		char *dash = is_name(m, word) ? NULL : strchr(word, '-');
		const bool range = dash && dash > word && dash[1];

		if (range)
			*dash = 0;
		const size_t first = model_state(m, word);
		const size_t last = range ? model_state(m, dash + 1) : first;
		if (last < first)
			misuse("the range %s-%s runs backwards", word, dash + 1);
		for (size_t i = first; i <= last; i++)
			listed[i] = true;
	}
	free(copy);
	return listed;
}

double
rows_learnt(const struct model *m)
{
	return m->rule == RULE_PAPER ? (double)m->map.steps : round(total(m->chain.visits, m->n));
}

size_t
column_number(const struct model *m, size_t j)
{
	return 1 + (m->columns.field ? m->columns.field[j] : j);
}

void
print_state(const struct model *m, size_t i, enum dialect dialect)
{
	quote_print(model_state_name(m, i), dialect);
}

size_t
successors(const double *row, size_t n, size_t i, size_t most, size_t *to)
{
	const double least = FAINT * leaving(row, n, i);
	double *rest = COPY(row, n);
	size_t count = 0;

	for (rest[i] = 0; count < most; rest[to[count++]] = 0) {
		to[count] = largest(rest, n);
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
