/* The parser of chains and models, and what thsom-extract makes of those that it lets through. */
#include "harness.h"
#include "report/report.h"

static void
use_file(char *path, unsigned choice)
{
	static const char *const items[] = {"chain", "summary", "dot",        "gnuplot",
	                                    "rates", "absorb",  "timescales", "passage"};
	const struct report_options options = {.item = item_named(items[choice % COUNT(items)]),
	                                       .digits = DEFAULT_DIGITS,
	                                       .names = choice & 8,
	                                       .neurons = choice & 16,
	                                       .reversible = choice & 32,
	                                       .steps = choice & 64 ? 3 : 1};

	report(path, &options);
}
