/* A dictionary that numbers words from 0 in the order they are added. */
#pragma once

#include <stddef.h>

/* Zeroed, it is empty. */
struct words {
	size_t count;
	char **word;
	size_t *slot, slots; /* the hash table */
};

/* The word's number, or words->count if it is not there. */
size_t words_find(const struct words *words, const char *word, size_t length);

/* The word's number, after adding it if it is new. */
size_t words_add(struct words *words, const char *word, size_t length);

void words_free(struct words *words);
