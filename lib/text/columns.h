/* Which fields of a file to read, and as what. */
#pragma once

#include "text/layout.h"

/* The first name in a -c list, as a new string, or NULL if it has only numbers. */
char *list_first_name(const char *list);

/* The fields that a -c list names, in its order. */
size_t *list_fields(const char *list, const struct layout *layout, const struct window *input,
                    size_t *count);

struct choice {
	struct columns columns;
	bool symbols;
	struct text left_out; /* terminated */
};

/* Chooses as `how` asks.  It may correct the layout, where the choice throws light on that. */
struct choice columns_choose(struct layout *layout, struct window *input, const struct reading *how,
                             const char *owner);
