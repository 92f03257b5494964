/* The table of what -p can print, and the printing of those items that are matrices. */
#include "report/private.h"

static struct matrix
covariances(const struct model *m)
{
	const struct matrix matrix = matrix_new(m->n * m->d, m->d);

	for (size_t i = 0; i < matrix.rows; i++)
		matrix.cell[i * m->d + i % m->d] = m->emission.noise[i] * m->emission.noise[i];
	if (m->emission.covariance)
		memcpy(matrix.cell, m->emission.covariance, matrix.rows * m->d * sizeof(double));
	return matrix;
}

static struct matrix
synapses(const struct model *m)
{
	const struct matrix M = matrix_new(m->n, m->n);

	for (size_t i = 0; i < m->n; i++)
		model_synapses(m, i, M.cell + i * m->n);
	return M;
}

/* The paper's estimate of A: M transposed, with each row scaled to sum to 1. */
static struct matrix
paper_estimate(const struct model *m)
{
	const struct matrix T2 = matrix_new(m->n, m->n), M = synapses(m);

	for (size_t k = 0; k < m->n; k++) {
		for (size_t i = 0; i < m->n; i++)
			T2.cell[k * m->n + i] = M.cell[i * m->n + k];
		normalise(T2.cell + k * m->n, m->n);
	}
	free(M.cell);
	return T2;
}

static struct matrix
grid_places(const struct model *m)
{
	const struct matrix places = matrix_new(m->n, m->map.grid.axes);

	for (size_t i = 0; i < m->n; i++)
		grid_place(&m->map.grid, m->map.cell[i], places.cell + i * places.columns);
	return places;
}

/* Ultsch's U-matrix: each neuron's mean distance from its neighbours on the grid. */
static struct matrix
umatrix(const struct model *m)
{
	const struct matrix U = matrix_new(m->n, 1);
	const double *W = m->emission.W;

	for (size_t i = 0; i < m->n; i++) {
		double neighbours = 0;

		for (size_t k = 0; k < m->n; k++) {
			double distance = 0;

			if (grid_steps(&m->map.grid, m->map.cell[i], m->map.cell[k]) != 1)
				continue;
			for (size_t j = 0; j < m->d; j++)
				distance = hypot(distance, W[i * m->d + j] - W[k * m->d + j]);
			U.cell[i] += distance;
			neighbours++;
		}
		U.cell[i] /= fmax(neighbours, 1);
	}
	return U;
}

static struct matrix
class_list(const struct model *m)
{
	const struct matrix list = matrix_new(m->n, 3);
	struct classes classes = classes_find(m->chain.A, m->n);

	for (size_t i = 0; i < m->n; i++) {
		list.cell[3 * i] = (double)classes.of[i];
		list.cell[3 * i + 1] = classes.each[classes.of[i]].closed;
		list.cell[3 * i + 2] = (double)classes.each[classes.of[i]].period;
	}
	classes_free(&classes);
	return list;
}

static struct matrix
owners(const struct report *r)
{
	const struct model *whole = r->whole ? r->whole : r->model;
	const struct matrix list = matrix_new(whole->n, 1);

	for (size_t k = 0; k < whole->n; k++)
		for (size_t i = 0; i < r->model->n; i++)
			if (r->options->neurons && i == k)
				list.cell[k] = (double)model_owner(whole, r->original[i]);
			else if (!r->options->neurons && r->original[i] == model_owner(whole, k))
				list.cell[k] = (double)i;
	return list;
}

static struct matrix
lag(const struct report *r)
{
	return (struct matrix){COPY(&r->lag, 1), 1, 1};
}

static struct matrix
bounds(const struct report *r)
{
	const struct item *item = r->options->item;

	return item->unit == RATE ? rate_bounds(r->model, item->flags & UPPER)
	                          : transition_bounds(r->model, item->flags & UPPER);
}

static struct matrix
passage_times(const struct report *r)
{
	return r->target ? passage_between(r->model, r->source, r->target) : passage(r->model);
}

static struct matrix
committors(const struct report *r)
{
	return committor(r->model, r->source, r->target);
}

static void
print_chain(const struct report *r)
{
	struct model chain = *r->model;

	chain.lag = r->lag <= MAX_LAG ? (size_t)r->lag : 1;
	if (r->lag > MAX_LAG)
		notice("a step now spans %g rows, more than a lag can say, so none is written",
		       r->lag);
	chain_write(&chain, r->options->digits);
}

static void
print_names(const struct report *r)
{
	for (size_t i = 0; i < r->model->n; i++) {
		quote_print(model_state_name(r->model, i), QUOTE_PLAIN);
		putchar('\n');
	}
}

#define ARRAY(member) .array = offsetof(struct model, member)

static const struct item items[] = {
    {"chain", USES_A, .print = print_chain},
    {"S", 0, STATES, COLUMNS, VECTOR, ARRAY(emission.W)},
    {"A", USES_A, STATES, STATES, PROBABILITY, ARRAY(chain.A)},
    {"I", 0, SINGLE, STATES, PROBABILITY, ARRAY(chain.I)},
    {"noise", 0, STATES, COLUMNS, ARRAY(emission.noise)},
    {"covariance", 0, STATES_BY_COLUMNS, COLUMNS, .analyse = covariances},
    {"names", .print = print_names},
    {"lag", 0, SINGLE, SINGLE, INTEGER, .work_out = lag},
    {"owner", 0, UNNAMED, SINGLE, INTEGER, .work_out = owners},
    {"W", 0, STATES, COLUMNS, VECTOR, ARRAY(emission.W)},
    {"M", ONE_STEP, STATES, STATES, .analyse = synapses},
    {"T2", ONE_STEP, STATES, STATES, .analyse = paper_estimate},
    {"grid", 0, STATES, UNNAMED, .analyse = grid_places},
    {"umatrix", 0, STATES, .analyse = umatrix},
    {"visits", TRAINED, STATES, SINGLE, COUNTED, ARRAY(chain.visits)},
    {"counts", TRAINED | ONE_STEP, STATES, STATES, COUNTED, ARRAY(chain.counts)},
    {"low", BOUND, STATES, STATES, .work_out = bounds},
    {"high", BOUND | UPPER, STATES, STATES, .work_out = bounds},
    {"rates", USES_A | ONE_STEP, STATES, STATES, RATE, .analyse = rates},
    {"rates-low", BOUND, STATES, STATES, RATE, .work_out = bounds},
    {"rates-high", BOUND | UPPER, STATES, STATES, RATE, .work_out = bounds},
    {"stationary", USES_A, UNNAMED, STATES, .analyse = stationary},
    {"classes", USES_A, STATES, UNNAMED, INTEGER, .analyse = class_list},
    {"dwell", USES_A, STATES, SINGLE, TIME, .analyse = dwell},
    {"passage", USES_A | SOURCE | TARGET, STATES, STATES, TIME, .work_out = passage_times},
    {"absorb", USES_A, STATES, CLOSED_CLASSES, .analyse = absorption},
    {"committor", USES_A | SOURCE | TARGET | BOTH, STATES, .work_out = committors},
    {"timescales", USES_A, UNNAMED, SINGLE, TIME, .analyse = timescales},
    {"entropy", USES_A, UNNAMED, .analyse = entropy},
    {"summary", USES_A, .print = print_summary},
    {"dot", USES_A, .print = print_dot},
    {"gnuplot", USES_A, .print = print_figure2},
    {"voronoi", USES_A | SOURCE, .print = print_figure3},
};

const struct item *
item_named(const char *word)
{
	const char *names[COUNT(items) + 1] = {0};

	for (size_t i = 0; i < COUNT(items); i++)
		names[i] = items[i].name;
	return &items[option_choice(word, names)];
}

static struct matrix
matrix_of(const struct report *r, const struct item *item)
{
	const struct model *m = r->model;
	const size_t size[] = {[SINGLE] = 1, [STATES] = m->n, [COLUMNS] = m->d};

	if (!item->array)
		return item->analyse ? item->analyse(m) : item->work_out(r);
	const double *array = *(double *const *)((const char *)m + item->array);
	const size_t rows = size[item->rows], columns = size[item->columns];
	return (struct matrix){COPY(array, rows * columns), rows, columns};
}

/* In quotes if it is a number, so that it reads back as a name. */
static void
print_label(const char *before, const char *name, const char *after)
{
	double value;

	fputs(before, stdout);
	if (field_kind((struct field){name, strlen(name), 0}, 0, &value) < FIELD_WORD &&
	    !isnan(value))
		printf("\"%s\"", name);
	else
		quote_print(name, QUOTE_PLAIN);
	fputs(after, stdout);
}

static void
print_header(const struct report *r, enum axis axis, size_t count, bool labelled_rows)
{
	const struct model *m = r->model;
	const char *item = r->options->item->name;
	struct classes classes = classes_find(m->chain.A, m->n);
	const struct chain_class *next = classes.each;
	char name[PHRASE];

	fputs(labelled_rows ? "state" : "", stdout);
	for (size_t k = 0; k < count; k++) {
		const char *label = axis == STATES ? model_state_name(m, k) : name;

		if (axis == CLOSED_CLASSES) { /* each goes by its lowest state */
			while (!next->closed)
				next++;
			label = model_state_name(m, *next++->states);
		} else if (axis == COLUMNS) {
			label = column_name(m, k);
		} else if (!strcmp(item, "classes")) {
			label = (const char *[]){"class", "closed", "period"}[k % 3];
		} else {
			sprintf(name, axis == SINGLE ? "%s" : "%s%zu", item, k + 1);
		}
		print_label(k || labelled_rows ? " " : "", label, k + 1 < count ? "" : "\n");
	}
	classes_free(&classes);
}

static void
print_matrix(const struct report *r, struct matrix matrix, const struct digits *digits,
             size_t kinds)
{
	const struct item *item = r->options->item;
	const bool to_set = item->unit == TIME && r->target;
	const size_t each = item->rows == STATES_BY_COLUMNS ? r->model->d : 1; /* rows to a state */
	const bool labelled = r->options->names &&
	                      (item->rows == STATES || item->rows == STATES_BY_COLUMNS) &&
	                      !(to_set && r->source);

	if (r->options->names)
		print_header(r, to_set ? SINGLE : item->columns, matrix.columns, labelled);
	if (!labelled)
		output_matrix(matrix.cell, matrix.rows, matrix.columns, digits, kinds);
	for (size_t i = 0; labelled && i < matrix.rows; i++) {
		print_label("", model_state_name(r->model, i / each), " ");
		output_matrix(matrix.cell + i * matrix.columns, 1, matrix.columns, digits, kinds);
	}
}

void
print_item(const struct report *r)
{
	const struct item *item = r->options->item;

	if (item->print) {
		item->print(r);
		return;
	}
	const struct matrix matrix = matrix_of(r, item);
	const size_t size = matrix.rows * matrix.columns;
	struct digits digits = r->options->digits, *resolving = model_digits(r->model, digits);

	if (item->unit == RATE && r->timing.irregular)
		notice("the clock is irregular, and the rates take every step to last its mean");
	for (size_t i = 0; item->unit >= TIME && i < size; i++)
		matrix.cell[i] *= item->unit == TIME ? r->lag : 1 / (r->lag * r->timing.step);
	if (item->unit == INTEGER)
		digits.decimals = 0;
	if (item->unit == COUNTED) /* never rounded to less than their whole part */
		digits.significant = (int)fmax(
		    digits.significant, log10(matrix.cell[largest(matrix.cell, size)] + 1) + 1);
	if (item->unit == PROBABILITY)
		round_distributions(matrix.cell, matrix.rows, matrix.columns, digits);
	print_matrix(r, matrix, item->unit == VECTOR ? resolving : &digits,
	             item->unit == VECTOR ? matrix.columns : 1);
	FREE(resolving, matrix.cell);
}
