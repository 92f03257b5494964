/* --plot: the gnuplot script, which draws the recording against time, coloured by state. */
#include "predict/private.h"

enum { UPRIGHT_PANELS = 3 }; /* more are too low for upright names, and get them inside */

/* The first seven are Okabe and Ito's, which the colour-blind can tell apart. */
static const unsigned palette[COLOURS] = {0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0x56b4e9,
                                          0xcc79a7, 0xd9c400, 0x6a3d9a, 0x8c564b, 0x7fbf3f,
                                          0xb2182b, 0x17becf, 0xf4a582, 0x1b3a6b, 0xb39ddb,
                                          0x556b2f, 0xe7298a, 0x8dd3c7, 0xa6761d, 0x808080};

/* To a ten-thousandth of the range, and never as digits alone, which gnuplot may overflow. */
static void
print_value(double value, double range)
{
	const double digits =
	    ceil(log10(fabs(value))) + fmax(5 - log10(range), fabs(value) < 2e9 ? 0 : -INFINITY);

	if (isnan(value))
		printf("NaN ");
	else
		printf(fabs(value) < 2e9 ? "%.*g " : "%.*e ", (int)fmin(fmax(digits, 3), 17),
		       value);
}

static void
print_x(const struct plot *p, double x)
{
	print_value(x, p->to - p->from);
}

/* The next bin after b that has rows, or BINS. */
static size_t
bin_after(const struct sketch *s, size_t b)
{
	while (++b < BINS && s->bin[b].rows == 0)
		continue;
	return b;
}

static bool
follows(const struct sketch *s, size_t b)
{
	return b < BINS && !s->bin[b].opens;
}

/* The line through one colour's values: x, y, level, colour and whether a point stands alone. */
static void
print_line_of(const struct plot *p, const struct sketch *s, size_t colour, size_t trace,
              double range)
{
	bool joined = false;

	for (size_t b = 0, next; b < BINS; b = next) {
		const struct extent e = sketch_extent(s, b, colour, trace);
		const struct point ends[] = {e.low.x < e.high.x ? e.low : e.high,
		                             e.low.x < e.high.x ? e.high : e.low};

		next = bin_after(s, b);
		if (e.values == 0)
			continue;
		const bool more =
		    follows(s, next) && sketch_extent(s, next, colour, trace).values > 0;
		for (size_t i = e.low.y == e.high.y; i < 2; i++) {
			print_x(p, ends[i].x);
			print_value(ends[i].y, range);
			if (colour != ANY_COLOUR) {
				print_value(e.level / e.values, range);
				printf("%zu %d", colour + 1, !joined && !more);
			}
			putchar('\n');
		}
		if (!(joined = more))
			putchar('\n');
	}
}

/* At most seven tics, at round times, with just the parts of the date that tell them apart. */
static void
print_date_axis(const struct plot *p)
{
	enum { MINUTE = 60, HOUR = 3600, DAY = 86400 };
	static const int steps[] = {1,      2,          5,          15,          30,
	                            MINUTE, 2 * MINUTE, 5 * MINUTE, 15 * MINUTE, 30 * MINUTE,
	                            HOUR,   2 * HOUR,   3 * HOUR,   6 * HOUR,    12 * HOUR,
	                            DAY,    2 * DAY,    4 * DAY,    7 * DAY,     14 * DAY};
	const double least = (p->to - p->from) / 7;
	size_t i = 0;

	while (i < COUNT(steps) && steps[i] < least)
		i++;
	if (i < COUNT(steps) && least > 0.3)
		printf("set xtics %d\n", steps[i]);
	printf("date = \"%s%s\"\n",
	       least <= 0.3         ? "%H:%M:%.3S\\n"
	       : least <= 30        ? "%H:%M:%S\\n"
	       : least <= 12 * HOUR ? "%H:%M\\n"
	                            : "",
	       fabs(p->to) < 4 * DAY ? ""
	       : least <= 12 * HOUR  ? "%b %d"
	                             : "%b %d\\n%Y");
}

/* Places the next panel between two heights, as shares of the space for them all. */
static void
place_panel(const struct plot *p, double top, double bottom)
{
	const char *name = reader_columns(p->p->reader)->time.name;

	printf("set tmargin at screen %.4f; set bmargin at screen %.4f\n", 0.11 + 0.86 * top,
	       (bottom > 0 ? 0.125 : 0.11) + 0.86 * bottom);
	if (bottom == 0 && p->dates) {
		puts("set format x date timedate");
	} else if (bottom == 0) {
		printf("set format x '%%.12g'; set xlabel ");
		quote_print(p->untimed ? (p->dt > 0 ? "seconds" : "row")
		            : name     ? name
		                       : "time",
		            QUOTE_GNUPLOT);
		puts(" offset 0, 0.6");
	}
}

/* Whether a dark line along a trace shows the levels or forecasts. */
static bool
has_dark_line(const struct plot *p, size_t trace)
{
	return p->p->model[0]->emission.taps
	           ? trace < p->columns && p->by_row.count <= FORECAST_ROWS
	           : p->level[trace];
}

static void
print_trace_name(const struct plot *p, size_t k, size_t trace)
{
	const struct columns *columns = reader_columns(p->p->reader);

	if (trace == p->columns)
		printf(format_has(&p->p->format, PRINT_RARITY) ? "'log10 rarity'" : "'surprise'");
	else if (columns->name)
		quote_print(columns->name[p->column[trace]], QUOTE_GNUPLOT);
	else
		printf("'column %zu'", columns->field[p->column[trace]] + 1);
	if (p->sketch == p->by_key) {
		printf(" . ', ' . ");
		quote_print(reader_key(p->p->reader, (uint32_t)k), QUOTE_GNUPLOT);
	}
}

static void
print_trace(const struct plot *p, size_t k, size_t trace)
{
	const struct sketch *s = p->sketch + k;
	const bool low_panels = p->sketches * p->traces > UPRIGHT_PANELS;
	double low = INFINITY, high = -INFINITY;

	for (size_t b = 0; b < BINS; b++) {
		const struct extent e = sketch_extent(s, b, ANY_COLOUR, trace);

		low = e.values > 0 ? fmin(low, e.low.y) : low;
		high = e.values > 0 ? fmax(high, e.high.y) : high;
	}
	const bool empty = low > high;
	if (empty)
		low = high = 0;
	const double range = high > low ? high - low : low != 0 ? fabs(low) : 1;
	const double least = range / (p->sketches * p->traces > 2 ? 3 : 7),
	             power = pow(10, floor(log10(least)));

	puts("$trace << END");
	print_line_of(p, s, ANY_COLOUR, trace, range);
	puts("END\n$states << END");
	for (size_t c = 0; c < p->colours; c++)
		print_line_of(p, s, c, trace, range);
	printf("END\nset yrange [");
	print_value(low - range / 25, range);
	putchar(':');
	print_value(high + range / (low_panels ? 4 : 25), range);
	printf("]; set ytics %.0e out nomirror scale 0.5\nset %s ",
	       power * (least > 5 * power   ? 10
	                : least > 2 * power ? 5
	                                    : 2),
	       low_panels ? "label" : "ylabel");

	print_trace_name(p, k, trace);
	printf(low_panels ? " at graph 0.005, 0.92 font ',9'" : "");
	printf("\nplot %s",
	       empty
	           ? "NaN"
	           : "$trace with lines lw 0.5 lc rgb '#c8c8c8', \\\n"
	             "  $states using 1:2:4 with lines lw 1 lc variable, \\\n"
	             "  $states using 1:($5 > 0 ? $2 : NaN):4 with points pt 7 ps 0.2 lc variable");
	if (!empty && has_dark_line(p, trace))
		printf(", \\\n  $states using 1:3 with lines lw %s lc rgb '#202020'",
		       p->p->model[0]->emission.taps ? "0.5 dt 3" : "0.9");
	puts("\nunset label");
}

/* Bars for each colour's share, stacked or in lanes; for many sequences at once, its count. */
static void
print_bars(const struct plot *p, struct sketch *s, bool lanes)
{
	const bool counts = lanes && p->keys > 1 && !p->untimed;
	double tallest = 0;

	while (s->width > 0 && (p->to - p->from) / s->width > (counts ? BARS : 2 * BARS))
		sketch_coarsen(s);
	for (size_t i = 0; i < BINS * p->colours; i++)
		tallest = fmax(tallest, s->rows[i] / (counts ? 1 : s->bin[i / p->colours].rows));
	puts("$bars << END");
	for (size_t b = 0, next; b < BINS; b = next) {
		const double *rows = s->rows + b * p->colours, all = s->bin[b].rows;
		const double start = counts ? s->origin + (double)b * s->width : s->bin[b].first;
		const size_t most = largest(rows, p->colours);
		double below = 0;

		/* Bins of one colour make one bar. */
		for (next = bin_after(s, b);
		     !counts && all > 0 && rows[most] == all && follows(s, next) &&
		     s->rows[next * p->colours + most] == s->bin[next].rows;
		     next = bin_after(s, b))
			b = next;
		const double end = counts             ? start + s->width
		                   : follows(s, next) ? s->bin[next].first
		                                      : s->bin[b].last + p->step;
		for (size_t c = 0; c < p->colours; c++) {
			if (rows[c] == 0)
				continue;
			const double height =
			    lanes ? fmax(0.85 * rows[c] / (counts ? 1 : all) / tallest, 0.03)
			          : rows[c] / all;

			below = lanes ? (double)(p->colours - 1 - c) : below;
			print_x(p, start);
			print_x(p, end);
			printf("%.3f %.3f %zu\n", below, below + height, c + 1);
			below += height;
		}
	}
	puts("END");
}

/* Names each colour's states and gives its share of the rows: beside its lane, or in a legend. */
static void
print_legend(const struct plot *p, bool lanes)
{
	const double spacing = fmin(0.05, 0.85 / (double)(p->colours + 1));
	bool dark = false;

	if (!lanes)
		puts("set label 'state' at graph 1.02, screen 0.95");
	for (size_t trace = 0; trace < p->columns; trace++)
		dark |= has_dark_line(p, trace);
	if (dark)
		printf("set label '%s' at graph 1.02, screen %.3f\n",
		       p->p->model[0]->emission.taps ? "... forecast" : "-- level",
		       0.9 - (double)p->colours * spacing);
	for (size_t c = 0; c < p->colours; c++) {
		size_t first = 0, last = 0, count = 0;
		double percent = 0;

		for (size_t i = 0; i < p->p->states->n; i++)
			if (p->colour[i] == c) {
				first = count++ ? first : i;
				last = i;
			}
		for (size_t b = 0; b < BINS; b++)
			percent +=
			    100 * p->by_row.rows[b * p->colours + c] / (double)p->by_row.count;
		printf("set label ");
		if (count == 1)
			quote_print(model_state_name(p->p->states, first), QUOTE_GNUPLOT);
		else if (p->p->states->states.name)
			printf("\"%zu others\"", count);
		else
			printf("\"%zu-%zu\"", first, last);
		printf(" . \" (%.*f%%)\" at ", percent > 0 && percent < 0.95 ? 2 : 0, percent);
		if (lanes)
			printf("graph 0, first %zu.4 right offset -1, 0\n", p->colours - 1 - c);
		else
			printf(
			    "graph 1.03, screen %.3f point pt 5 ps 1.4 lc %zu offset 0.6, -0.2\n",
			    0.9 - (double)c * spacing, c + 1);
	}
}

static void
choose_sketch(struct plot *p)
{
	const bool keyed = p->keys && p->columns && p->keys * p->traces <= MOST_PANELS;
	const double step = reader_columns(p->p->reader)->timing.step;

	p->untimed |= !p->by_time.count;
	p->dates &= !p->untimed;
	p->sketch = keyed ? p->by_key : p->untimed ? &p->by_row : &p->by_time;
	p->sketches = keyed ? p->keys : 1;
	p->step = p->dt > 0 ? p->dt : p->untimed || step == 0 ? 1 : step;
	p->from = INFINITY;
	p->to = -INFINITY;
	for (const struct sketch *s = p->sketch; s < p->sketch + p->sketches; s++)
		for (const struct bin *bin = s->bin; bin < s->bin + BINS; bin++)
			if (bin->rows > 0) {
				p->from = fmin(p->from, bin->first);
				p->to = fmax(p->to, bin->last + p->step);
			}
}

void
print_figure(struct plot *p)
{
	choose_sketch(p);

	const bool lanes = !p->columns;
	const size_t panels = p->sketches * p->traces;
	const double head = lanes ? (panels ? 0.7 : 1) : p->sketch == p->by_key ? 0 : 0.07;
	size_t longest = 0;

	for (size_t i = 0; i < p->p->states->n; i++)
		longest = MAX(longest, MIN(strlen(model_state_name(p->p->states, i)), 24));
	longest = MAX(longest, p->p->states->n > COLOURS ? 9 : 1);
	puts("# A recording and its states.\n"
	     "# For a file: gnuplot -e 'set terminal pngcairo size 1400,700' - > figure.png\n"
	     "set termoption noenhanced\nset border 3 front lw 0.6; "
	     "unset key\n"
	     "set style fill solid noborder");
	for (size_t c = 0; c < p->colours; c++)
		printf("set linetype %zu lc rgb '#%06x'\n", c + 1, palette[c]);
	printf("set xtics out nomirror scale 0.5%s; set format x ''; set format y '%%.10g'\nset "
	       "xrange [",
	       p->dates ? " time" : "");
	print_x(p, p->from);
	putchar(':');
	print_x(p, p->to);
	printf("]\nset lmargin %zu; set rmargin %zu\nset multiplot\n", lanes ? longest + 12 : 11,
	       lanes ? 6 : MAX(longest, 3) + 14);
	if (p->dates)
		print_date_axis(p);
	for (size_t i = 0; i < panels; i++) {
		printf("\n");
		place_panel(p, (1 - head) * (double)(panels - i) / (double)panels,
		            (1 - head) * (double)(panels - i - 1) / (double)panels);
		print_trace(p, i / p->traces, i % p->traces);
	}

	puts(panels ? "\nunset ylabel; unset xlabel; set format x ''" : "");
	place_panel(p, 1, head > 0 ? 1 - head : 0.9);
	print_legend(p, lanes);
	printf("set yrange [0:%zu]; unset ytics%s\n", lanes ? p->colours : 1,
	       lanes ? "" : "; unset xtics; unset border");
	if (head > 0)
		print_bars(p, p->untimed ? &p->by_row : &p->by_time, lanes);
	puts(head > 0 ? "plot $bars using 1:3:1:2:3:4:5 with boxxyerror lc variable" : "plot NaN");
	puts("unset multiplot; unset label");
}
