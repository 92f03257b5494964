/* Loading models and opening their data. */
#include "predict/private.h"

/* Models that are compared must read the same thing from a row. */
static void
check_alike(const struct prediction *p, size_t k)
{
	const struct model *first = p->model[0], *m = p->model[k];
	const struct columns *a = &first->columns, *b = &m->columns;

	if (!m->emission.symbolic != !first->emission.symbolic)
		fail("%s is a model of symbols, but %s of numbers",
		     p->path[m->emission.symbolic ? k : 0], p->path[m->emission.symbolic ? 0 : k]);
	if (m->d != first->d)
		fail("%s has %zu column%s, but %s has %zu", p->path[0], first->d,
		     plural((double)first->d), p->path[k], m->d);
	for (size_t j = 0; j < m->d; j++) {
		if (a->name && b->name && strcmp(a->name[j], b->name[j]) != 0)
			fail("%s was trained on \"%s\" where %s was on \"%s\"", p->path[0],
			     a->name[j], p->path[k], b->name[j]);
		if (!(a->name && b->name) && a->fields && a->fields == b->fields &&
		    a->field[j] != b->field[j])
			fail("%s was trained on column %zu where %s was on column %zu", p->path[0],
			     a->field[j] + 1, p->path[k], b->field[j] + 1);
	}
}

void
prediction_load(struct prediction *p, char *const *models, size_t count)
{
	p->model = NEW(p->count = count, struct model *);
	p->path = models;
	for (size_t k = 0; k < count; k++) {
		p->model[k] = model_read(models[k]);
		check_alike(p, k);
		model_enter_symbols(p->model[k], &p->words);
	}
	struct model *m = p->model[0];
	p->states = m->states.owner ? model_lump(m) : m;
	if (format_has(&p->format, PRINT_RARITY) && (m->rarity.rows == 0 || m->emission.symbolic))
		calibrate_by_simulation(m);
	if (count == 1 &&
	    p->states == m) { /* only lumping needs them, and they are as large as A */
		free(m->chain.counts);
		m->chain.counts = NULL;
	}
}

void
prediction_open(struct prediction *p, char *const *files, size_t count, struct reading how)
{
	/* Of several models, the one that knows most of the file's layout. */
	how.like = &p->model[0]->columns;
	for (size_t k = 1; k < p->count; k++)
		if (p->model[k]->columns.fields > how.like->fields)
			how.like = &p->model[k]->columns;
	p->known = p->words.count;
	how.symbols = p->model[0]->emission.symbolic ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
	how.words = &p->words;
	how.labels = &p->labels;
	how.closed = !format_has(&p->format, PRINT_INPUT);
	p->reader = reader_open(files, count, &how);
}

void
prediction_close(struct prediction *p)
{
	if (p->reader)
		reader_close(p->reader);
	if (p->states != p->model[0])
		model_free(p->states);
	for (size_t k = 0; k < p->count; k++)
		model_free(p->model[k]);
	words_free(&p->words);
	words_free(&p->labels);
	FREE(p->model, p->format.field);
}
