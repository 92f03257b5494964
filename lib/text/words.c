#include "text/private.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/base.h"

static bool
same(const char *known, const char *word, size_t length)
{
	size_t i = 0;

	while (i < length && known[i] && known[i] == word[i])
		i++;
	return i == length && !known[i];
}

/* The slot that holds the word's number plus one, or the empty one where that belongs. */
static size_t *
slot_of(const struct words *words, const char *word, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)word[i]) * 0x100000001b3;
	for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
		size_t *slot = &words->slot[i & (words->slots - 1)];

		if (!*slot || same(words->word[*slot - 1], word, length))
			return slot;
	}
}

static void
grow(struct words *words)
{
	words->slots = MAX(2 * words->slots, 64);
	free(words->slot);
	words->slot = NEW(words->slots, size_t);
	RESIZE(words->word, words->slots / 4);
	for (size_t i = 0; i < words->count; i++)
		*slot_of(words, words->word[i], strlen(words->word[i])) = i + 1;
}

size_t
words_find(const struct words *words, const char *word, size_t length)
{
	const size_t found = words->slots ? *slot_of(words, word, length) : 0;

	return found ? found - 1 : words->count;
}

size_t
words_add(struct words *words, const char *word, size_t length)
{
	if (words->count == words->slots / 4)
		grow(words);
	size_t *slot = slot_of(words, word, length);
	if (!*slot) {
		words->word[words->count] = string_of(word, length);
		*slot = ++words->count;
	}
	return *slot - 1;
}

void
words_free(struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->word[i]);
	FREE(words->word, words->slot);
	*words = (struct words){0};
}
