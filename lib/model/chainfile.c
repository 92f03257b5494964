/* Chains: as people write them, and as we print them. */
#include <float.h>

#include "model/private.h"

#define SLACK (0.02 + 1e-9) /* how far from 1 a rounded row may sum */
#define ASYMMETRY 1e-3      /* that rounding may leave, as a correlation */
#define WIDEST 1e150        /* the noise whose square is still a number */

/* Whether a square matrix is written the other way, with a column for the state left. */
static bool
columns_sum_to_one(const struct numbers *m)
{
	for (size_t k = 0; k < m->columns; k++) {
		double sum = 0;

		for (size_t i = 0; i < m->rows; i++)
			sum += m->x[i * m->columns + k];
		if (fabs(sum - 1) > SLACK)
			return false;
	}
	return true;
}

/* Takes rows of n probabilities, and rescales each. */
static void
take_distributions(double *to, struct numbers *from, size_t rows, size_t n)
{
	numbers_expect(from, rows, n);
	memcpy(to, from->x, rows * n * sizeof *to);
	for (size_t i = 0; i < rows; i++) {
		const double sum = normalise(to + i * n, n);

		if (fabs(sum - 1) > SLACK)
			fail("%s:%zu: %s%s sums to %g, not 1%s", from->block->file, from->line[i],
			     rows > 1 ? "this row of " : "", from->block->name, sum,
			     rows > 1 && columns_sum_to_one(from)
			         ? "; its columns do, so try matfmt -t"
			         : "");
	}
	numbers_free(from);
}

/* A model of n states, with their vectors. */
static struct model *
with_vectors(const struct block *block, size_t n, const struct block *covariance)
{
	struct numbers S = {0};

	if (block->heading)
		S = numbers_read(block, -DBL_MAX, DBL_MAX);
	const size_t d = !S.x || (n > 1 && S.rows == 1 && S.columns == n) ? 1 : S.columns;
	if (S.x)
		numbers_expect(&S, n, d);
	if (covariance->heading && covariance->text.length < n * d * d)
		fail("%s:%zu: covariance must have %zu rows of %zu", block->file,
		     covariance->heading, n * d, d);

	struct model *m = model_new(n, d, covariance->heading ? SPREAD_FULL : SPREAD_DIAG);
	for (size_t i = 0; i < n * d; i++)
		m->emission.W[i] = S.x ? S.x[i] : (double)i;
	if (S.columns == d) {
		m->columns.name = S.header.name;
		S.header.name = NULL;
	}
	numbers_free(&S);
	return m;
}

static void
read_noise(struct model *m, const struct block *block)
{
	struct numbers noise = numbers_read(block, 0, WIDEST);

	if (m->d == 1 && noise.rows == 1 && noise.columns == m->n) { /* a row, as S may be */
		noise.rows = m->n;
		noise.columns = 1;
	}
	if ((noise.rows != 1 && noise.rows != m->n) ||
	    (noise.columns != 1 && noise.columns != m->d))
		fail("%s:%zu: noise has %zu row%s of %zu; expected one number, one row of %zu, or "
		     "%zu such rows",
		     block->file, block->line, noise.rows, plural((double)noise.rows),
		     noise.columns, m->d, m->n);
	if (noise.rows == m->d && noise.columns < m->d)
		fail("%s:%zu: noise could be per state or per column; give one row of %zu, or %zu "
		     "such rows",
		     block->file, block->line, m->d, m->n);
	for (size_t i = 0; i < m->n; i++)
		for (size_t j = 0; j < m->d; j++)
			m->emission.noise[i * m->d + j] =
			    noise.x[i % noise.rows * noise.columns + j % noise.columns];
	numbers_free(&noise);
}

/* What keeps a matrix from being a covariance, or NULL.  Its root must multiply back to it. */
static const char *
covariance_lack(const double *c, size_t d)
{
	double *root = COPY(c, d * d);
	bool symmetric = true, rooted = cholesky(root, d);

	for (size_t a = 0; a < d; a++)
		for (size_t b = 0; b < a; b++) {
			const double size = sqrt(fabs(c[a * d + a])) * sqrt(fabs(c[b * d + b]));

			symmetric &= fabs(c[a * d + b] - c[b * d + a]) <= ASYMMETRY * size;
			rooted &= fabs(c[a * d + b] - dot(root + a * d, root + b * d, b + 1)) <=
			          SLACK * size;
		}
	free(root);
	return !symmetric ? "symmetric" : !rooted ? "positive semidefinite" : NULL;
}

static void
read_covariance(struct model *m, const struct block *block)
{
	struct numbers covariance = numbers_read(block, -DBL_MAX, DBL_MAX);

	numbers_expect(&covariance, m->n * m->d, m->d);
	for (size_t i = 0; i < m->n; i++) {
		const char *lack = covariance_lack(covariance.x + i * m->d * m->d, m->d);

		if (lack)
			fail("%s:%zu: the covariance of state %zu is not %s", block->file,
			     covariance.line[i * m->d], i, lack);
	}
	memcpy(m->emission.covariance, covariance.x, m->n * m->d * m->d * sizeof(double));
	numbers_free(&covariance);
}

/* A symbol's vector is its number.  Names beside real vectors are labels. */
static void
settle_names(struct model *m)
{
	m->emission.symbolic =
	    m->d == 1 && !m->emission.covariance && total(m->emission.noise, m->n) == 0;
	for (size_t i = 0; m->emission.symbolic && i < m->n; i++)
		m->emission.W[i] = (double)i;
}

static void
read_floor(struct model *m, const struct block *note)
{
	struct numbers floor = numbers_read(note, 1 / WIDEST, WIDEST);

	numbers_expect(&floor, 1, m->d);
	memcpy(m->scaling.floor, floor.x, m->d * sizeof *m->scaling.floor);
	m->scaling.floored = true;
	numbers_free(&floor);
}

struct model *
chain_from(const struct blocks *blocks)
{
	const struct block *block = blocks->block;
	struct numbers A =
	    square_read(&block[block[BLOCK_BARE].rows ? BLOCK_BARE : BLOCK_A], 0, DBL_MAX);
	const size_t n = A.rows;

	numbers_limit(&A, MAX(n, A.columns));
	if (A.columns != n)
		fail("%s:%zu: A must be square, but has %zu row%s of %zu%s", block->file, A.line[0],
		     n, plural((double)n), A.columns,
		     block[BLOCK_BARE].rows > 2 * A.columns ? "; is this data, not a model?" : "");
	if (block[BLOCK_NOISE].heading && block[BLOCK_COVARIANCE].heading)
		fail("%s:%zu: a chain has noise or covariance, not both", block->file,
		     block[BLOCK_COVARIANCE].heading);

	struct model *m = with_vectors(&block[BLOCK_S], n, &block[BLOCK_COVARIANCE]);
	m->rule = RULE_NONE;
	if (!block[BLOCK_NAMES].heading && !block[BLOCK_S].heading && !block[BLOCK_NOISE].heading &&
	    !m->emission.covariance)
		m->states.name = names_copy(A.label, NULL, n);
	take_distributions(m->chain.A, &A, n, n);
	for (size_t i = 0; i < n; i++)
		m->chain.I[i] = 1 / (double)n;
	if (block[BLOCK_I].heading) {
		struct numbers I = numbers_read(&block[BLOCK_I], 0, DBL_MAX);

		take_distributions(m->chain.I, &I, 1, n);
	}
	if (block[BLOCK_NOISE].heading)
		read_noise(m, &block[BLOCK_NOISE]);
	if (m->emission.covariance)
		read_covariance(m, &block[BLOCK_COVARIANCE]);
	labels_read(m, blocks);
	if (m->states.name)
		settle_names(m);
	model_derive(m);
	if (block[NOTE_FLOOR].heading)
		read_floor(m, &block[NOTE_FLOOR]);
	return m;
}

static double
as_printed(double value, struct digits digits)
{
	char text[NUMBER_ROOM + 1];

	*number_print(text, value, digits) = 0;
	return strtod(text, NULL);
}

/* The method of the largest remainder. */
static void
round_to_one(double *p, size_t n, struct digits digits)
{
	const double unit = pow(10, -digits.decimals);
	double *lost = NEW(n, double);

	for (size_t i = 0; i < n; i++) {
		const double rounded = as_printed(p[i], digits);

		lost[i] = p[i] - rounded;
		p[i] = rounded;
	}
	const double lack = 1 - total(p, n);
	if (fabs(lack) > SLACK) {
		size_t *order = ranking(lost, n);

		for (size_t k = 0; k < n && (double)k + 0.5 < fabs(lack) / unit; k++) {
			double *entry = &p[order[lack > 0 ? n - 1 - k : k]];

			*entry = fmax(*entry + copysign(unit, lack), 0);
		}
		free(order);
	}
	free(lost);
}

void
round_distributions(double *p, size_t rows, size_t n, struct digits digits)
{
	const bool at_risk =
	    digits.decimals >= 0 && (double)n * pow(10, -digits.decimals) / 2 > SLACK;

	for (size_t i = 0; at_risk && i < rows; i++)
		round_to_one(p + i * n, n, digits);
}

static void
write_distributions(enum block_name name, const double *p, size_t rows, size_t n,
                    struct digits digits)
{
	double *rounded = COPY(p, rows * n);

	round_distributions(rounded, rows, n, digits);
	block_write(name, rounded, rows, n, &digits, 1);
	free(rounded);
}

/* Rounding can leave a matrix that is no covariance; it is then printed in full. */
static struct digits
covariance_digits(const struct model *m, struct digits digits)
{
	const size_t size = m->d * m->d;
	double *printed = NEW(size, double);
	bool valid = true;

	for (size_t i = 0; valid && i < m->n; i++) {
		for (size_t k = 0; k < size; k++)
			printed[k] = as_printed(m->emission.covariance[i * size + k], digits);
		valid = !covariance_lack(printed, m->d);
	}
	free(printed);
	return valid ? digits : EXACT_DIGITS;
}

/* Only where it matters, as a chain that lacks it has a floor of its own. */
static void
write_floor(const struct model *m)
{
	bool matters = false;

	for (size_t i = 0; i < m->n * m->d; i++)
		matters |= m->emission.noise[i] < m->scaling.floor[i % m->d];
	if (!matters || m->emission.symbolic || (m->rule == RULE_NONE && !m->scaling.floored))
		return;
	printf("# %s: ", block_names[NOTE_FLOOR]);
	output_matrix(m->scaling.floor, 1, m->d, &DEFAULT_DIGITS, 1);
}

void
chain_write(const struct model *m, struct digits digits)
{
	struct digits *resolving = model_digits(m, digits);

	column_names_write(m);
	write_floor(m);
	block_write(BLOCK_S, m->emission.W, m->n, m->d, resolving, m->d);
	write_distributions(BLOCK_A, m->chain.A, m->n, m->n, digits);
	write_distributions(BLOCK_I, m->chain.I, 1, m->n, digits);
	if (m->emission.covariance) {
		digits = covariance_digits(m, digits);
		block_write(BLOCK_COVARIANCE, m->emission.covariance, m->n * m->d, m->d, &digits,
		            1);
	} else {
		block_write(BLOCK_NOISE, m->emission.noise, m->n, m->d, &digits, 1);
	}
	labels_write(m);
	free(resolving);
}
