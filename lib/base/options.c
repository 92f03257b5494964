/* Command lines: parsing, checking and --help. */
#include "base/base.h"

#include <errno.h>
#include <getopt.h>

enum { MAX_FLAGS = 64, SHOW_VERSION = 2 * LONG_ONLY };

static const struct flag common[] = {
    {'j', "jobs", "N", "use at most N threads (default: the cores available)"},
    {'q', "quiet", NULL, "print no notices"},
    {'h', "help", NULL, "print this help"},
    {SHOW_VERSION, "version", NULL, "print the version"},
    {0},
};

static const struct flag *flags[MAX_FLAGS], *current;
static struct option longs[MAX_FLAGS];
static char letters[2 * MAX_FLAGS] = ":";
static const char *given[SHOW_VERSION + 1], *last_argument;
static size_t known;

static void
enrol(const struct flag *flag)
{
	for (; flag->key; flag++) {
		if (flag->key == HEADING)
			continue;
		flags[known] = flag;
		longs[known++] = (struct option){flag->name, flag->value != NULL, NULL, flag->key};
		if (flag->key < LONG_ONLY)
			sprintf(strchr(letters, 0), "%c%s", flag->key, flag->value ? ":" : "");
	}
}

static const struct flag *
flag_of(int key)
{
	for (size_t i = 0; i < known; i++)
		if (flags[i]->key == key)
			return flags[i];
	return NULL;
}

/* Says why getopt_long() refused this word, or a letter. */
static _Noreturn void
refuse_option(const char *word)
{
	char matches[512] = "";

	if (flag_of(optopt))
		misuse("--%s takes no value", flag_of(optopt)->name);
	if (optopt)
		misuse("unknown option -%c", optopt);
	const size_t length = strcspn(word, "=");
	for (size_t i = 0, used = 0; length > 2 && i < known; i++, used = strlen(matches))
		if (!strncmp(word + 2, flags[i]->name, length - 2))
			snprintf(matches + used, sizeof matches - used, "%s--%s",
			         used ? " or " : "", flags[i]->name);
	if (*matches)
		misuse("option %.*s is ambiguous: %s", (int)length, word, matches);
	misuse("unknown option %s", word);
}

/* Prints the flags up to the next heading or the end, and returns that entry. */
static const struct flag *
help_group(const struct flag *flag)
{
	for (; flag->key && flag->key != HEADING; flag++) {
		int width = flag->key < LONG_ONLY ? printf("  -%c, ", flag->key) : printf("      ");

		width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
		printf("%*s%s\n", MAX(26 - width, 1), "", flag->help);
	}
	return flag;
}

static void
help(const struct command *command)
{
	printf("usage: %s [OPTION...] %s\n%s\n\n", program, command->operands, command->purpose);
	const struct flag *heading = help_group(command->flags);
	if (command->shared)
		help_group(command->shared);
	for (help_group(common); heading->key; heading = help_group(heading + 1))
		printf("\n%s:\n", heading->help);
	if (command->more)
		printf("\n%s\n", command->more);
	printf("\nexample: %s\n", command->example);
}

int
option_next(const struct command *command, int argc, char *argv[])
{
	if (!known) {
		program = command->name;
		last_argument = argv[argc - 1]; /* getopt_long() may move it */
		enrol(command->flags);
		if (command->shared)
			enrol(command->shared);
		enrol(common);
	}
	for (int key; (key = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
		current = flag_of(key);
		switch (key) {
		case ':':
			misuse("%s needs a value", last_argument);
		case '?':
			refuse_option(argv[optind - 1]);
		case 'j':
			jobs = option_count(1, 4096);
			break;
		case 'q':
			quiet = true;
			break;
		case 'h':
		case SHOW_VERSION:
			if (key == 'h')
				help(command);
			else
				printf("%s (thsom) %s\n", program, VERSION);
			if (fflush(stdout))
				fail("standard output:");
			exit(EXIT_SUCCESS);
		default:
			given[key] = current->name;
			return key;
		}
	}
	return 0;
}

const char *
option_text(void)
{
	return optarg;
}

static _Noreturn void
refuse(const char *text, const char *expected)
{
	if (current->key < LONG_ONLY)
		misuse("-%c/--%s: expected %s, not \"%s\"", current->key, current->name, expected,
		       text);
	misuse("--%s: expected %s, not \"%s\"", current->name, expected, text);
}

void
option_refuse(const char *expected)
{
	refuse(optarg, expected);
}

static double
in_range(double least, double most, bool whole)
{
	char *end, expected[96];
	const double value = strtod(optarg, &end);

	if (end != optarg && !*end && isfinite(value) && value >= least && value <= most &&
	    (!whole || value == floor(value)))
		return value;
	snprintf(expected, sizeof expected,
	         isinf(least)  ? "a %snumber"
	         : most > 1e15 ? "a %snumber of at least %.15g"
	                       : "a %snumber from %.15g to %.15g",
	         whole ? "whole " : "", least, most);
	option_refuse(expected);
}

size_t
option_count(size_t least, size_t most)
{
	return (size_t)in_range((double)least, fmin((double)most, 1e18), true);
}

double
option_real(double least, double most)
{
	return in_range(least, most, false);
}

uint64_t
option_seed(void)
{
	errno = 0;
	const uint64_t seed = strtoull(optarg, NULL, 10);
	if (errno || !*optarg || optarg[strspn(optarg, "0123456789")])
		option_refuse("a whole number from 0 to 2^64-1");
	return seed;
}

size_t
option_choice(const char *word, const char *const *choices)
{
	char expected[512] = "one of";

	for (size_t i = 0; choices[i]; i++) {
		if (!strcmp(word, choices[i]))
			return i;
		const size_t used = strlen(expected);
		snprintf(expected + used, sizeof expected - used, "%s %s", i ? "," : "",
		         choices[i]);
	}
	refuse(word, expected);
}

const char *
option_given(int key)
{
	return given[key];
}

void
option_exclude(int key, const int *others)
{
	for (; given[key] && *others; others++)
		if (given[*others])
			misuse("--%s and --%s do not go together", given[key], given[*others]);
}
