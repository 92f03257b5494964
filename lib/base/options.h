/* Command lines.  One table per program gives both the parser and --help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Keys from here on belong to options with no letter. */
enum { LONG_ONLY = 256 };

struct flag {
	int key;           /* its letter, or a number from LONG_ONLY */
	const char *name;  /* its long name */
	const char *value; /* what its argument is called, or NULL if it takes none */
	const char *help;
};

struct command {
	const char *name, *operands, *purpose;
	const struct flag *flags; /* ends with a zeroed entry */
	const char *more;         /* further lines of help, or NULL */
	const char *example;
};

/*
 * Returns the key of the next option, or 0 at the end, with optind at the first operand.
 * Handles what every program has: --help, --version, --quiet and --jobs.
 */
int option_next(const struct command *command, int argc, char *argv[]);

/* The option last returned: its argument. */
const char *option_text(void);

/* Its argument, checked whole.  Anything else is a misuse that names the option. */
size_t option_count(size_t least, size_t most); /* "1e6" is a whole number too */
double option_real(double least, double most);
uint64_t option_seed(void);

/* The index of word among choices, which end with NULL. */
size_t option_choice(const char *word, const char *const *choices);

/* Refuses the option last returned, saying what was expected in its place. */
_Noreturn void option_refuse(const char *expected);

/* Once all are read: the option's long name if it was used, else NULL. */
const char *option_given(int key);

/* Refuses an option together with any of the others, which end with 0. */
void option_exclude(int key, const int *others);
