/* Numbered pieces of text, each made once and then printed many times. */
#pragma once

#include <string.h>

#include "text/output.h"

enum { LABEL_STRIDE = 16 }; /* a label up to this long is one copy of a fixed size */

/* Zeroed, there are none. */
struct labels {
	struct text text;
	size_t count, room, *start; /* count + 1 */
};

/* Makes a label of what has been added to the text since the last. */
static inline void
labels_end(struct labels *labels)
{
	RESERVE(labels->start, labels->room, labels->count + 2);
	labels->start[0] = 0;
	labels->start[++labels->count] = labels->text.length;
	text_room(&labels->text, LABEL_STRIDE);
}

static inline void
text_label(struct text *text, const struct labels *labels, size_t i)
{
	const char *bytes = labels->text.bytes + labels->start[i];
	const size_t length = labels->start[i + 1] - labels->start[i];
	char *to = text_room(text, length + LABEL_STRIDE);

	text->length += length;
	memcpy(to, bytes, LABEL_STRIDE);
	if (length > LABEL_STRIDE)
		memcpy(to, bytes, length);
}

static inline void
labels_free(struct labels *labels)
{
	FREE(labels->text.bytes, labels->start);
}
