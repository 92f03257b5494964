/* Tells chains from models. */
#include "model/private.h"

/* Where weights are not welcome, `bare` is NULL. */
static struct model *
interpret(struct blocks *blocks, bool *bare)
{
	const struct block *stray = &blocks->block[BLOCK_BARE];
	const bool weights = blocks->block[BLOCK_W].rows && !blocks->block[BLOCK_A].rows;
	bool named = blocks->version;

	if (!blocks->version && (blocks->closed || (weights && !bare)))
		fail("%s: not a chain, and not a whole model: the first line, \"# %s VERSION\", is "
		     "missing",
		     stray->file, MODEL_OPENING);
	for (enum block_name name = 0; name < NOTE_COLUMNS; name++)
		named |= blocks->block[name].heading > 0;
	if (named && stray->rows)
		fail("%s:%zu: this line is outside any block; is its heading missing or misspelt?",
		     stray->file, stray->line);
	if (blocks->version)
		return model_from(blocks);
	if (!weights)
		return chain_from(blocks);
	*bare = true;
	return weights_from(blocks);
}

/* Reads every model in a file, and keeps all of them or just the last. */
static struct model **
read_file(const char *path, bool all, size_t *count, bool *bare)
{
	struct block_file file = blocks_open(path);
	struct model **models = NULL;
	size_t room = 0;

	*count = 0;
	for (struct blocks blocks; blocks_next(&file, &blocks); blocks_free(&blocks)) {
		if (*count && !blocks.version)
			fail("%s:%zu: what follows the end of the model is not a whole model",
			     file.name, file.line - 1);
		if (*count && !all)
			model_free(models[--*count]);
		RESERVE(models, room, *count + 1);
		models[(*count)++] = interpret(&blocks, bare);
	}
	if (!*count)
		fail("%s: empty: expected a chain or a model", file.name);
	return models;
}

static struct model *
read_last(const char *path, bool *bare)
{
	size_t count;
	struct model **models = read_file(path, false, &count, bare), *last = *models;

	free(models);
	return last;
}

struct model **
model_read_all(const char *path, size_t *count)
{
	return read_file(path, true, count, NULL);
}

struct model *
model_read(const char *path)
{
	return read_last(path, NULL);
}

struct model *
model_read_weights(const char *path, bool *bare)
{
	*bare = false;
	return read_last(path, bare);
}
