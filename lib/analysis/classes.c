/* Communicating classes and their periods, by Tarjan's depth-first search. */
#include "analysis/private.h"

#define PENDING SIZE_MAX

struct search {
	const double *A;
	size_t n, held;
	size_t *stack;
	size_t *depth; /* in the search tree, from 1; 0 until visited */
	size_t *slot;  /* on the stack */
	size_t *root;  /* the state at which its class was entered, once that is known */
};

/* Returns the lowest slot on the stack that can be reached from state i. */
static size_t
visit(struct search *s, size_t i, size_t depth)
{
	size_t lowest = s->slot[i] = s->held;

	s->stack[s->held++] = i;
	s->depth[i] = depth;
	s->root[i] = PENDING;
	for (size_t k = 0; k < s->n; k++)
		if (s->A[i * s->n + k] > 0 && (!s->depth[k] || s->root[k] == PENDING)) {
			const size_t slot = s->depth[k] ? s->slot[k] : visit(s, k, depth + 1);

			lowest = MIN(lowest, slot);
		}
	while (lowest == s->slot[i] && s->held > lowest)
		s->root[s->stack[--s->held]] = i;
	return lowest;
}

/* The period divides the amount by which any move within the class misses the next depth. */
static void
describe(struct chain_class *class, const struct search *s)
{
	class->closed = true;
	for (size_t member = 0; member < class->size; member++)
		for (size_t i = class->states[member], k = 0; k < s->n; k++) {
			const size_t next = s->depth[i] + 1, found = s->depth[k];

			if (s->A[i * s->n + k] == 0)
				continue;
			if (s->root[k] != s->root[i])
				class->closed = false;
			else if (class->period != 1)
				class->period = common_divisor(class->period,
				                               MAX(next, found) - MIN(next, found));
		}
}

struct classes
classes_find(const double *A, size_t n)
{
	struct search s = {A, n, 0, NEW(n, size_t), NEW(n, size_t), NEW(n, size_t), NEW(n, size_t)};
	struct classes c = {0, 0, NEW(n, struct chain_class), NEW(n, size_t), NEW(n, size_t)};

	for (size_t i = 0; i < n; i++) {
		if (!s.depth[i])
			visit(&s, i, 1);
		c.of[i] = PENDING;
	}
	for (size_t first = 0, listed = 0; first < n; first++) {
		if (c.of[first] != PENDING)
			continue;
		struct chain_class *class = &c.each[c.count];
		class->states = c.states + listed;
		for (size_t i = first; i < n; i++)
			if (s.root[i] == s.root[first]) {
				c.of[i] = c.count;
				c.states[listed++] = i;
				class->size++;
			}
		describe(class, &s);
		c.closed += class->closed;
		c.count++;
	}
	FREE(s.stack, s.depth, s.slot, s.root);
	return c;
}

void
classes_free(struct classes *classes)
{
	free(classes->each);
	FREE(classes->of, classes->states);
}
