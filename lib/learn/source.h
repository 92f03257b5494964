/* The input, read as far as its first rows; by then it is known whether they are symbols. */
#pragma once

#include "learn/train.h"

struct source {
	struct reading how;
	struct words words;
	struct reader *reader;
	struct batch batch;
	size_t lag;
	bool symbols;
};

void source_open(struct source *source, const struct training *training, char *const *paths,
                 size_t count);
void source_close(struct source *source);
