#include "learn/source.h"

void
source_open(struct source *s, const struct training *t, char *const *paths, size_t count)
{
	const struct model *base = t->base;

	*s = (struct source){.how = t->how, .lag = base && !t->bare ? base->lag : t->lag};
	s->how.words = &s->words;
	if (base && !t->bare) {
		s->how.like = &base->columns;
		s->how.symbols = base->names ? SYMBOLS_ALWAYS : SYMBOLS_NEVER;
		model_enter_symbols(base, &s->words);
	}
	s->reader = reader_open(paths, count, &s->how);
	while (reader_next(s->reader, &s->batch) && !s->batch.rows.count)
		continue;
	s->symbols = s->how.symbols == SYMBOLS_ALWAYS ||
	             (s->batch.rows.count && reader_has_symbols(s->reader));
}

void
source_close(struct source *s)
{
	reader_close(s->reader);
	words_free(&s->words);
}
