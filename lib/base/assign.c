/* The assignment problem. */
#include "base/base.h"

/*
 * The Hungarian method: each i in turn gets a k by the shortest chain of exchanges, with prices
 * that keep every reduced cost from going negative.  Column n stands for the newcomer.
 */
void
assign(const double *cost, size_t n, size_t *from)
{
	double *row_price = NEW(n, double), *price = NEW(n + 1, double),
	       *slack = NEW(n + 1, double);
	size_t *owner = NEW(n + 1, size_t), *before = NEW(n, size_t);
	bool *reached = NEW(n + 1, bool);

	for (size_t k = 0; k < n; k++)
		owner[k] = n;
	for (size_t newcomer = 0; newcomer < n; newcomer++) {
		size_t at = n;

		for (size_t k = 0; k < n; k++) {
			slack[k] = INFINITY;
			reached[k] = false;
		}
		for (owner[n] = newcomer; owner[at] < n;) {
			const size_t i = owner[at];
			size_t next = n;

			reached[at] = true;
			for (size_t k = 0; k < n; k++) {
				const double reduced = cost[i * n + k] - row_price[i] - price[k];

				if (reached[k])
					continue;
				if (!(reduced >= slack[k])) {
					slack[k] = reduced;
					before[k] = at;
				}
				if (next == n || slack[k] < slack[next] ||
				    (slack[k] == slack[next] && owner[k] == n && owner[next] < n))
					next = k;
			}
			const double step = slack[next];
			for (size_t k = 0; k <= n; k++)
				if (reached[k]) {
					row_price[owner[k]] += step;
					price[k] -= step;
				} else {
					slack[k] -= step;
				}
			at = next;
		}
		for (; at < n; at = before[at])
			owner[at] = owner[before[at]];
	}
	for (size_t k = 0; k < n; k++)
		from[owner[k]] = k;
	FREE(row_price, price, slack, owner, before, reached);
}
