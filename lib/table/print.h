/* Tables to standard output. */
#pragma once

#include "table/table.h"

/* The first three need no widths, so a table may be printed in stretches. */
enum form { FORM_PLAIN, FORM_CSV, FORM_TSV, FORM_MARKDOWN, FORM_LATEX, FORM_HEAT, FORM_ALIGNED };

void table_write(const struct table *table, enum form form);
