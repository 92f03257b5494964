/* The parser of chains and models. */
#include "harness.h"
#include "model/model.h"

static void
use_file(char *path, unsigned choice)
{
	struct model *model = model_read(path);

	if (choice & 1)
		chain_write(model, DEFAULT_DIGITS);
	model_free(model);
}
