/* What the files of this folder share. */
#pragma once

#include "model/model.h"

struct numbers {
	const struct block *block;
	size_t rows, columns;
	double *x;
	size_t *line;          /* of each row */
	char **label;          /* of each row, or NULL */
	struct columns header; /* its name is NULL if there is none */
};

/* Reads a block of numbers from least to most.  Fails if it is absent or holds anything else. */
struct numbers numbers_read(const struct block *block, double least, double most);

/* The same, but keeps no row: each is handed over as it comes, when held->rows is its number. */
typedef void row_taker(void *context, struct numbers *held, const double *row);
struct numbers numbers_scan(const struct block *block, double least, double most, row_taker *take,
                            void *context);

/* The same for a square matrix, whose columns are then in the order of its rows' labels. */
struct numbers square_read(const struct block *block, double least, double most);

/* Fails unless the matrix has this shape.  Either way round will do for a single row or column. */
void numbers_expect(const struct numbers *held, size_t rows, size_t columns);

/* Refuses more states than the limit, as the reader does more columns. */
void numbers_limit(const struct numbers *held, size_t states);

void numbers_free(struct numbers *held);

/* The blocks that chains and models share: lag, names and the names of the columns. */
void labels_read(struct model *model, const struct blocks *blocks);
void labels_write(const struct model *model);
void column_names_write(const struct model *model);

/* The notes of a model on the clock, the key and missing values. */
void roles_read(struct columns *columns, const struct blocks *blocks);
void roles_write(const struct columns *columns);

/* Writes a heading, after the two blank lines that close the block before, then output_matrix(). */
void block_write(enum block_name name, const double *x, size_t rows, size_t columns,
                 const struct digits *digits, size_t kinds);

/* The two kinds of file. */
struct model *chain_from(const struct blocks *blocks);
struct model *model_from(struct blocks *blocks);
struct model *weights_from(const struct blocks *blocks);

/* A new array of copies of names[from[i]], or of names[i] if `from` is NULL.  NULL stays NULL. */
char **names_copy(char *const *names, const size_t *from, size_t count);

#define DUST 1e-3 /* a count, or a share of a count's row and column, that is no evidence */

/* A new array: the transitions counted into each neuron. */
double *arrivals_of(const struct model *model);

/* Sets the noise and covariance from the sufficient statistics. */
void emission_estimate(struct model *model);

/* Adds the visits and moments of neuron k of `more` to those of neuron i. */
void emission_pool(struct model *model, size_t i, const struct model *more, size_t k);
