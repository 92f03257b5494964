/* Numbers to and from text: the results of strtod and printf, without calling them as a rule. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/base.h"

/* Whether the whole text is a finite decimal number, with `point` as its decimal mark. */
bool number_parse(const char *text, size_t length, char point, double *value);

/* Room for any number printed below.  The printers may scribble on all of it. */
enum { NUMBER_ROOM = 320 + MAX_DIGITS };

/* Each writes at `to`, with no terminator, and returns the end. */
char *number_fixed(char *to, double value, int decimals);      /* %.*f */
char *number_general(char *to, double value, int significant); /* %.*g */
char *number_exact(char *to, double value); /* the first of %.15g to %.17g that reads back */
char *number_whole(char *to, size_t value);

/* How computed numbers are printed: to `decimals` if -d gave them, else to `significant`. */
struct digits {
	int decimals, significant;
};

#define DEFAULT_DIGITS ((struct digits){-1, 6})

char *number_print(char *to, double value, struct digits digits);
