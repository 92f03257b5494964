/* A dictionary: open addressing with linear probing. */
#include "text/private.h"

static bool
same(const char *known, const char *word, size_t length)
{
	size_t i = 0;

	while (i < length && known[i] && known[i] == word[i])
		i++;
	return i == length && !known[i];
}

/* FNV-1a */
uint64_t
field_hash(struct field field)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < field.length; i++)
		hash = (hash ^ (unsigned char)field.text[i]) * 0x100000001b3;
	return hash;
}

/* The slot that holds the word's number plus one, or the empty one where that belongs. */
static uint32_t *
slot_of(const struct words *words, const char *word, size_t length)
{
	const uint64_t hash = field_hash((struct field){word, length, 0});

	for (size_t i = (size_t)(hash ^ hash >> 32);; i++) {
		uint32_t *slot = &words->slot[i & (words->slots - 1)];

		if (!*slot || same(words->word[*slot - 1], word, length))
			return slot;
	}
}

static void
grow(struct words *words)
{
	words->slots = MAX(2 * words->slots, 64);
	free(words->slot);
	words->slot = NEW(words->slots, uint32_t);
	RESIZE(words->word, words->slots / 2);
	for (size_t i = 0; i < words->count; i++)
		*slot_of(words, words->word[i], strlen(words->word[i])) = (uint32_t)i + 1;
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
	if (words->count == words->slots / 2)
		grow(words);
	uint32_t *slot = slot_of(words, word, length);
	if (!*slot) {
		words->word[words->count] = string_of(word, length);
		*slot = (uint32_t)++words->count;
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
