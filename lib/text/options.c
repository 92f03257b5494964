/* The options of every program that reads rows. */
#include "text/text.h"

const struct flag row_flags[] = {
    {'c', "columns", "LIST", "use these columns, such as 2,4-6 or names"},
    {OPTION_TIME, "time", "COLUMN", "take this column as the clock"},
    {OPTION_DT, "dt", "TIME", "the time from row to row, such as 0.1 or 20ms"},
    {OPTION_GAP, "gap", "TIME", "end a sequence at a longer step, such as 30m"},
    {OPTION_BY, "by", "COLUMN", "give each value of this column its own sequence"},
    {OPTION_MISSING, "missing", "LIST", "more spellings of a missing value, such as -999,ERR"},
    {OPTION_JOIN, "join", NULL, "let neither blank lines nor gaps end a sequence"},
    {0},
};

struct duration
duration_option(const char *option)
{
	static const struct {
		const char *suffix;
		double seconds;
	} units[] = {{"", 1},      {"fs", 1e-15}, {"ps", 1e-12}, {"ns", 1e-9},
	             {"us", 1e-6}, {"ms", 1e-3},  {"s", 1},      {"m", 60},
	             {"min", 60},  {"h", 3600},   {"d", 86400}};
	char *end;
	const double amount = strtod(option_text(), &end);

	for (size_t u = 0; amount > 0 && amount < 1e300 && u < COUNT(units); u++)
		if (!strcmp(end, units[u].suffix))
			return (struct duration){amount * units[u].seconds, u > 0, option};
	option_refuse("a time above 0, such as 30, 0.5s, 30m, 2h or 1d");
}

double
duration_time(struct duration duration, const struct timing *timing)
{
	if (duration.seconds && !timing->seconds)
		misuse(
		    "--%s: a unit such as s or m needs a column of dates, or --dt; otherwise give "
		    "a plain number",
		    duration.option);
	return duration.amount;
}

double
duration_rows(struct duration duration, const struct timing *timing)
{
	return duration_time(duration, timing) / (timing->step > 0 ? timing->step : 1);
}

bool
row_option(struct reading *how, int key)
{
	switch (key) {
	case 'c':
		how->list = option_text();
		break;
	case OPTION_TIME:
		how->time = option_text();
		break;
	case OPTION_DT:
		how->dt = duration_option("dt");
		break;
	case OPTION_GAP:
		how->gap = duration_option("gap");
		break;
	case OPTION_BY:
		how->by = option_text();
		break;
	case OPTION_MISSING:
		if (strpbrk(how->missing = option_text(), "\r\n"))
			option_refuse("a list on one line");
		break;
	case OPTION_JOIN:
		how->join = true;
		break;
	default:
		return false;
	}
	return true;
}
