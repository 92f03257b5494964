/* Rarity for a model that training did not calibrate: a written chain, format 1, or symbols. */
#include "predict/private.h"

enum { DRAWN_ROWS = 1 << 16, DRAWN_VALUES = 1 << 21, FEWEST_DRAWN = 2048 };

static size_t
draw(const double *probability, size_t n, struct random *random)
{
	double rest = random_uniform(random);
	size_t i = 0;

	for (size_t k = 0; k < n && rest >= 0; rest -= probability[k++])
		i = probability[k] > 0 ? k : i;
	return i;
}

/* Whether training only ever saw sequences end in this symbol. */
static bool
is_final(const struct model *m, size_t i)
{
	return m->emission.symbolic && m->rule != RULE_NONE &&
	       total(m->chain.counts + i * m->n, m->n) == 0;
}

/* Whether it is the symbol of --end, which is in no row. */
static bool
is_end(const struct model *m, size_t i)
{
	return m->columns.end && m->states.name && !strcmp(m->columns.end, m->states.name[i]);
}

/* Rows as the neurons would emit them.  Those that absorb are left at times, for a new sequence. */
static struct rows
drawn_rows(const struct model *m, size_t count)
{
	enum { SEQUENCE = 1024 };
	const size_t d = m->d;
	const struct rows rows = {count, d, NEW(count * d, double), NEW(count, uint8_t)};
	double *root = COPY(m->emission.covariance, m->n * d * d), *normal = NEW(d, double);
	struct random random = {0};
	struct ziggurat ziggurat;

	ziggurat_build(&ziggurat);
	for (size_t i = 0; root && i < m->n; i++)
		cholesky(root + i * d * d, d);
	for (size_t t = 0, i = 0; t < count; t++) {
		const size_t next = draw(m->chain.A + i * m->n, m->n, &random);
		const bool opens = t % SEQUENCE == 0 || is_final(m, i) || is_end(m, next);

		rows.mark[t] = opens ? ROW_OPENS : 0;
		i = opens ? draw(m->chain.I, m->n, &random) : next;
		for (size_t j = 0; j < d; j++) {
			normal[j] = random_normal(&ziggurat, &random);
			rows.x[t * d + j] = m->emission.W[i * d + j] +
			                    (root ? dot(root + (i * d + j) * d, normal, j + 1)
			                          : m->emission.noise[i * d + j] * normal[j]);
		}
	}
	FREE(root, normal);
	return rows;
}

/* Leave-one-out: a move is scored by the counts without it, so one that was seen once is unseen. */
static double
left_out_surprise(const struct model *m, size_t from, size_t to)
{
	const double count = m->chain.counts[from * m->n + to];

	if (m->rule == RULE_NONE || count == 0)
		return -log(m->chain.A[from * m->n + to]);
	const double others = count / m->chain.A[from * m->n + to] - 1;
	return -log(count > 1 ? fmin((count - 1) / others, m->chain.A[from * m->n + to])
	                      : UNSEEN / (double)m->n / fmax(m->chain.visits[from], 1));
}

void
calibrate_by_simulation(struct model *m)
{
	const struct rows rows =
	    drawn_rows(m, MIN(DRAWN_ROWS, MAX(DRAWN_VALUES / MAX(m->d, m->n / 16), FEWEST_DRAWN)));
	double *surprise = NEW(JUDGES * rows.count, double);
	struct streak *streaks = NEW(m->d, struct streak);
	if (m->emission.symbolic) {
		for (size_t t = 0; t < rows.count; t++)
			surprise[t] = rows.mark[t] ? -log(m->chain.I[(size_t)rows.x[t]])
			                           : left_out_surprise(m, (size_t)rows.x[t - 1],
			                                               (size_t)rows.x[t]);
	} else {
		struct hmm *hmm = hmm_new(m, FOR_PREDICTION);

		hmm->lag = 1;
		hmm_surprises(m, hmm, rows, surprise, rows.count);
		hmm_free(hmm);
	}
	for (enum judge judge = 0; judge < model_judges(m); judge++)
		rarity_fit(m->rarity.quantile[judge], surprise + judge * rows.count, rows.count);
	rarity_add_extremes(m, streaks, rows);
	FREE(rows.x, rows.mark, surprise, streaks);
}
