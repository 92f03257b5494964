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

/* A slot holds the top half of a word's hash, and its number plus one; or 0. */
static uint64_t *
slot_of(const struct words *words, const char *word, size_t length, uint64_t *tag)
{
	const uint64_t hash = field_hash((struct field){word, length, 0});

	*tag = (hash ^ hash << 32) >> 32;
	for (size_t i = *tag;; i++) {
		uint64_t *slot = &words->slot[i & (words->slots - 1)];

		if (!*slot ||
		    (*slot >> 32 == *tag && same(words->word[(uint32_t)*slot - 1], word, length)))
			return slot;
	}
}

static void
grow(struct words *words)
{
	const size_t slots = MAX(2 * words->slots, 64);
	uint64_t *const slot = NEW(slots, uint64_t);

	for (size_t old = 0; old < words->slots; old++) {
		size_t i = words->slot[old] >> 32;

		while (words->slot[old] && slot[i & (slots - 1)])
			i++;
		slot[i & (slots - 1)] |= words->slot[old];
	}
	free(words->slot);
	words->slot = slot;
	words->slots = slots;
	RESIZE(words->word, slots / 2);
}

size_t
words_find(const struct words *words, const char *word, size_t length)
{
	uint64_t tag;
	const uint32_t found = words->slots ? (uint32_t)*slot_of(words, word, length, &tag) : 0;

	return found ? found - 1 : words->count;
}

size_t
words_add(struct words *words, const char *word, size_t length)
{
	uint64_t tag;

	if (words->count == words->slots / 2)
		grow(words);
	uint64_t *slot = slot_of(words, word, length, &tag);
	if (!*slot) {
		words->word[words->count] = string_of(word, length);
		*slot = tag << 32 | ++words->count;
	}
	return (uint32_t)*slot - 1;
}

void
words_free(struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free(words->word[i]);
	FREE(words->word, words->slot);
	*words = (struct words){0};
}
