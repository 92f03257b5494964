#include "predict/belief.h"

#include <string.h>

#include "base/base.h"

bool
belief_next(const struct belief *b, size_t *at, size_t *state, double *chance)
{
	const double *weight = (const double *)b->weight;
	size_t i = *at;

	while (i < b->nodes * LANES && weight[i] == 0)
		i++;
	*at = i + 1;
	if (i >= b->nodes * LANES) {
		*state = b->state;
		*chance = 1;
		return i == 0;
	}
	*state = (size_t)b->quad[i / LANES] * LANES + i % LANES;
	*chance = weight[i] / b->mass;
	return true;
}

void
belief_carry(const struct belief *b, const double *matrix, size_t n, double *chances)
{
	double chance;

	memset(chances, 0, n * sizeof *chances);
	for (size_t at = 0, k; belief_next(b, &at, &k, &chance);)
		if (!matrix)
			chances[k] = chance;
		else if (chance > 1e-200) /* or it fades into slow, subnormal numbers */
			add_rows(chances, n, matrix + k * n, n, &chance, 1);
}
