/* From a file and the options to the models that an item is about. */
#include "report/private.h"

static void
check_options(const char *path, const struct report_options *o)
{
	const unsigned flags = o->item->flags;
	const char *name = o->item->name;

	if (o->reference && !strcmp(o->reference, "-") && !strcmp(path, "-"))
		misuse("the model and --align cannot both be standard input");
	if ((o->source && !(flags & SOURCE)) || (o->target && !(flags & TARGET)))
		misuse("--%s does not apply to -p %s", o->target ? "target" : "source", name);
	if (flags & BOTH && !(o->source && o->target))
		misuse("-p %s needs --source and --target", name);
	if (flags & TARGET && o->source && !o->target)
		misuse("-p %s takes --source only with --target", name);
	if (o->steps != 1 && flags & ONE_STEP)
		misuse("--steps does not apply to -p %s", name);
}

static void
replace(struct model **model, struct model *by)
{
	model_free(*model);
	*model = by;
}

/* Leaves a model with one neuron for each thing that is reported on. */
static void
flatten(struct model **model, bool neurons)
{
	if ((*model)->states.owner)
		replace(model, neurons ? model_neurons(*model) : model_lump(*model));
}

/* Renumbers every model as the last must be, so that snapshots stay comparable. */
static void
align_all(struct report *r)
{
	struct model *reference = model_read(r->options->reference);

	flatten(&reference, r->options->neurons);
	free(r->original);
	r->original = align(r->models[r->count - 1], reference, r->options->reference);
	for (struct model **m = r->models; m < r->models + r->count; m++) {
		if ((*m)->n != reference->n)
			continue;
		replace(m, model_select(*m, r->original, reference->n));
		(*m)->map.mapped = false;
		for (size_t i = 0; (*m)->emission.symbolic && i < (*m)->n; i++)
			(*m)->emission.W[i] = (double)i;
	}
	model_free(reference);
}

static void
change_chain(struct model *m, const struct report_options *o)
{
	double *A = m->chain.A;

	if (o->reversible) {
		m->chain.A = reversible(m).cell;
		free(A);
		A = m->chain.A;
	}
	if (o->steps != 1) {
		m->chain.A = matrix_power(A, m->n, o->steps);
		free(A);
	}
}

static bool
is_name(const struct model *m, const char *word)
{
	for (size_t i = 0; m->states.name && i < m->n; i++)
		if (!strcmp(word, m->states.name[i]))
			return true;
	return false;
}

/* A new flag for each state: whether the list has it. */
static bool *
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

static void
load(struct report *r, const char *path)
{
	const struct report_options *o = r->options;

	r->models = model_read_all(path, &r->count);
	struct model **last = &r->models[r->count - 1];
	if (o->item->flags & TRAINED && (*last)->rule == RULE_NONE)
		fail("%s: a chain has no evidence behind it; -p %s needs a model from thsom-train",
		     strcmp(path, "-") ? path : "<stdin>", o->item->name);
	r->whole = (*last)->states.owner ? model_select(*last, NULL, (*last)->n) : NULL;
	for (size_t k = 0; k < r->count; k++)
		flatten(&r->models[k], o->neurons);
	r->original = NEW((*last)->n, size_t);
	for (size_t i = 0; i < (*last)->n; i++)
		r->original[i] = i;
	if (o->reference)
		align_all(r);
	r->model = *last;
}

void
report(const char *path, const struct report_options *o)
{
	struct report r = {.options = o};

	check_options(path, o);
	load(&r, path);
	r.lag = (double)r.model->lag * (double)MAX(o->steps, 1);
	r.timing = o->dt.option ? (struct timing){.step = o->dt.amount, .seconds = true}
	                        : r.model->columns.timing;
	r.timing.step = r.timing.step > 0 ? r.timing.step : 1;
	r.source = states_listed(r.model, o->source);
	r.target = states_listed(r.model, o->target);
	for (size_t i = 0; r.source && r.target && i < r.model->n; i++)
		if (r.source[i] && r.target[i])
			misuse("state %s is in both --source and --target",
			       model_state_name(r.model, i));
	if (o->item->flags & USES_A)
		model_notice_dead_ends(r.model);
	for (size_t k = 0; o->item->flags & USES_A && k < r.count; k++)
		change_chain(r.models[k], o);

	print_item(&r);
	for (size_t k = 0; k < r.count; k++)
		model_free(r.models[k]);
	model_free(r.whole);
	FREE(r.models, r.original, r.source, r.target);
}
