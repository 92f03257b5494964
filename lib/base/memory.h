/* Allocation that succeeds or ends the program, and the small helpers that go with arrays. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define NEW(count, type) ((type *)allocate(count, sizeof(type)))
#define COPY(array, count) duplicate(array, count, sizeof *(array))
#define RESIZE(array, count) ((array) = reallocate(array, count, sizeof *(array)))

/* Frees each of its arguments. */
#define FREE(...)                                                                                  \
	free_all((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

/* Makes room for count elements, doubling, so that appending one at a time stays linear. */
#define RESERVE(array, room, count)                                                                \
	((count) > (room) ? (void)((room) = MAX(2 * (room), count), RESIZE(array, room)) : (void)0)

void *allocate(size_t count, size_t size); /* zeroed */
void *reallocate(void *array, size_t count, size_t size);
void *duplicate(const void *array, size_t count, size_t size); /* NULL stays NULL */
char *string_of(const char *text, size_t length);
void free_all(void *const *arrays, size_t count);
