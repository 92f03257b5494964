/* The line that is printed for a row: the fields of -p. */
#pragma once

#include "hmm/hmm.h"
#include "model/model.h"
#include "predict/belief.h"
#include "text/text.h"

enum output {
	PRINT_NEXT,
	PRINT_NEXT_STATE,
	PRINT_MEAN,
	PRINT_SD,
	PRINT_STATE,
	PRINT_CODE,
	PRINT_CELL,
	PRINT_PROBS,
	PRINT_NEXT_PROBS,
	PRINT_SURPRISE,
	PRINT_INPUT,
};

extern const char *const output_names[];

/* What to print, and how. */
struct format {
	size_t count;
	enum output *field;
	struct digits digits;
	size_t ahead; /* the steps that "next" looks on */
};

bool format_has(const struct format *format, enum output field);

struct printer;

struct printer *printer_new(const struct model *model, const struct hmm *hmm,
                            const struct format *format, const struct words *words);
void printer_free(struct printer *printer);

/* Roughly the numbers on a line. */
size_t printer_weight(const struct printer *printer);

/* The line for each state when it is certain; NULL if lines depend on more, or are too long. */
const struct labels *printer_lines(const struct printer *printer);

/* Room for print_line() to work in; one for each thread. */
vec *printer_scratch(const struct printer *printer);

/* Appends a line.  The row and its surprise are needed only for those fields. */
void print_line(const struct printer *printer, const struct belief *belief, const double *x,
                double surprise, vec *scratch, struct text *text);
