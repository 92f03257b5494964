/* --plot: a gnuplot script that draws the recording against time, coloured by state. */
#include "predict/private.h"

enum {
	MOST_COLUMNS = 6, /* of the data, that get a panel */
	MOST_TRACES = MOST_COLUMNS + 1,
	MOST_PANELS = 8,
	COLOURS = 20,
	BARS = 256, /* at least, in a row of bars that shows the states' shares */
};

/* The first seven are Okabe and Ito's, which the colour-blind can tell apart. */
static const unsigned palette[COLOURS] = {0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0x56b4e9,
                                          0xcc79a7, 0xd9c400, 0x6a3d9a, 0x8c564b, 0x7fbf3f,
                                          0xb2182b, 0x17becf, 0xf4a582, 0x1b3a6b, 0xb39ddb,
                                          0x556b2f, 0xe7298a, 0x8dd3c7, 0xa6761d, 0x808080};

struct plot {
	const struct prediction *p;
	struct model *lumped;
	const struct model *states; /* a neuron for each */
	size_t colours, *colour;    /* of each state */
	size_t columns, traces, column[MOST_COLUMNS];
	bool levels, dates;

	/* The same rows, in each of the ways that may turn out to suit them. */
	struct sketch by_row, by_time, by_key[MOST_PANELS];
	size_t keys;
	bool untimed; /* a row had no time, or a sequence went back in it */
	double latest;

	const struct sketch *sketch; /* the chosen ones */
	size_t sketches;
	double from, to, step;
};

/* Too many states share colours: the rarer ones if they have names, else those with near numbers.
 */
static void
choose_colours(struct plot *p)
{
	const struct model *m = p->states;
	size_t *rarest = ranking(m->chain.visits, m->n);

	p->colours = MIN(m->n, COLOURS);
	p->colour = NEW(m->n, size_t);
	for (size_t i = 0; i < m->n; i++)
		if (m->n > COLOURS && m->states.name)
			p->colour[rarest[m->n - 1 - i]] = MIN(i, COLOURS - 1);
		else
			p->colour[i] = i * p->colours / m->n;
	free(rarest);
}

/* Of too many columns, takes those in which the states differ most. */
static void
choose_columns(struct plot *p)
{
	const struct model *m = p->states;
	double *sameness = NEW(m->d, double);

	for (size_t j = 0; j < m->d; j++)
		for (size_t i = 0; i < m->n; i++)
			sameness[j] +=
			    m->chain.visits[i] *
			    log(fmax(m->emission.noise[i * m->d + j], m->scaling.floor[j]) /
			        m->scaling.scale[j]);
	size_t *order = ranking(sameness, m->d);
	for (size_t j = 0; j < m->d && !m->emission.symbolic; j++)
		for (size_t k = 0; k < MIN(m->d, MOST_COLUMNS); k++)
			if (order[k] == j)
				p->column[p->columns++] = j;
	if (m->d > MOST_COLUMNS)
		notice("plotting the %d columns of %zu that best tell the states apart",
		       MOST_COLUMNS, m->d);
	p->traces = p->columns + p->p->format.count;
	FREE(sameness, order);
}

static void
begin(void *context, const struct run *run)
{
	struct plot *p = context;
	double value;

	if (!run->batch.rows.count)
		fail("%s: no rows of data", reader_file(run->p->reader));
	p->dates = run->batch.stamp && field_kind(run->batch.stamp[0], 0, &value) != FIELD_NUMBER;
	p->untimed = !run->batch.time;
}

static void
add_row(struct plot *p, const struct run *run, size_t t)
{
	const struct result result = run_result(run, t);
	const struct note *note = run->notes + t;
	const struct model *m = p->states;
	const size_t state = model_owner(run->filter->model, result.posterior.neuron),
	             colour = p->colour[state];
	const bool opens = run->filter->best.step[t].mark & ROW_OPENS;
	const double *baseline =
	    run->filter->width[HELD_BASELINE] ? filter_held(run->filter, HELD_BASELINE, t) : NULL;
	double y[MOST_TRACES], level[MOST_TRACES] = {0}, *row = run->memory;

	for (size_t j = 0; j < p->columns; j++) {
		y[j] = result.x[p->column[j]];
		level[j] = angle_shown(m, p->column[j],
		                       m->emission.W[state * m->d + p->column[j]] +
		                           (baseline ? baseline[p->column[j]] : 0));
	}
	y[p->columns] = run->consumer.needs & NEED_RARITY ? log10(result.rarity) : result.surprise;
	sketch_add(&p->by_row, (double)note->serial + 1, false, colour, y, level);

	p->untimed |= !run->keys && opens && note->time < p->latest;
	p->latest = isnan(note->time) ? p->latest : note->time;
	if (!p->untimed && !isnan(note->time))
		sketch_add(&p->by_time, note->time, opens && !run->keys, colour, y, level);

	p->keys = run->keys ? MAX(p->keys, (size_t)run->key + 1) : 0;
	if (p->keys && p->columns && p->keys * p->traces <= MOST_PANELS) {
		const double x = p->untimed ? (double)++row[0] : note->time;

		if (!p->by_key[run->key].bin)
			p->by_key[run->key] = sketch_new(p->colours, p->traces);
		if (!isnan(x))
			sketch_add(&p->by_key[run->key], x, opens, colour, y, level);
	}
}

static void
add_rows_to_plot(void *context, const struct run *run, size_t first, size_t end)
{
	for (size_t t = first; t < end; t++)
		add_row(context, run, t);
}

/* Writing the script. */

/* To a ten-thousandth of the range, and never as digits alone, which gnuplot may overflow. */
static void
print_value(double value, double range)
{
	const double digits = 5 + ceil(log10(fabs(value) / range));

	printf(fabs(value) < 2e9 ? "%.*g " : "%.*e ", (int)fmin(fmax(digits, 3), 17), value);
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
continues(const struct sketch *s, size_t next, size_t colour, size_t trace)
{
	return next < BINS && !s->bin[next].opens &&
	       sketch_extent(s, next, colour, trace).values > 0;
}

/* The line through one colour's values, as x, y, level, colour and whether the point stands alone.
 */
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
		const bool more = continues(s, next, colour, trace);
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

/* Places the next panel between two heights, as shares of the space for them all. */
static void
place_panel(const struct plot *p, double top, double bottom)
{
	printf("set tmargin at screen %.4f; set bmargin at screen %.4f\n", 0.11 + 0.86 * top,
	       0.12 + 0.86 * bottom - (bottom < 1e-6 ? 0.01 : 0));
	if (bottom > 1e-6)
		return;
	const double span = p->to - p->from, day = 86400;
	const char *name = reader_columns(p->p->reader)->time.name;
	const char *format = !p->dates               ? "%.12g"
	                     : span > 200 * day      ? "%Y-%m-%d"
	                     : span > 8 * day        ? "%b %d\\n%Y"
	                     : fabs(p->to) < 4 * day ? (span > 600 ? "%H:%M" : "%H:%M:%S")
	                     : span > 600            ? "%H:%M\\n%Y-%m-%d"
	                     : span > 10             ? "%H:%M:%S\\n%Y-%m-%d"
	                                             : "%H:%M:%.3S\\n%Y-%m-%d";

	printf("set format x \"%s\"%s\n", format, p->dates ? " timedate" : "");
	if (!p->dates) {
		printf("set xlabel ");
		quote_print(p->untimed ? "row" : name ? name : "time", QUOTE_GNUPLOT);
		puts(" offset 0, 0.6");
	}
}

static void
print_trace(const struct plot *p, size_t k, size_t trace)
{
	const struct sketch *s = p->sketch + k;
	const struct columns *columns = reader_columns(p->p->reader);
	struct text name = {0};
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
	const double least = range / (p->sketches * p->traces > 2 ? 3.5 : 7),
	             power = pow(10, floor(log10(least)));

	puts("$trace << END");
	print_line_of(p, s, ANY_COLOUR, trace, range);
	puts("END\n$states << END");
	for (size_t c = 0; c < p->colours; c++)
		print_line_of(p, s, c, trace, range);
	printf("END\nset yrange [");
	print_value(low - range / 25, range);
	putchar(':');
	print_value(high + range / 25, range);
	printf("]; set ytics %.0e out nomirror scale 0.5\nset ylabel ",
	       power * (least > 5 * power   ? 10
	                : least > 2 * power ? 5
	                                    : 2));

	const char *column =
	    trace == p->columns
	        ? (format_has(&p->p->format, PRINT_RARITY) ? "log10 rarity" : "surprise")
	    : columns->name ? columns->name[p->column[trace]]
	                    : NULL;
	char *to = text_room(&name, NUMBER_ROOM);
	if (column)
		text_add(&name, column, strlen(column));
	else
		text_end(&name,
		         to + sprintf(to, "column %zu", columns->field[p->column[trace]] + 1));
	text_char(&name, 0);
	quote_print(name.bytes, QUOTE_GNUPLOT);
	if (p->sketch == p->by_key) {
		printf(" . \"\\n\" . ");
		quote_print(reader_key(p->p->reader, (uint32_t)k), QUOTE_GNUPLOT);
	}
	if (empty)
		puts("\nplot NaN");
	else
		printf("\nplot $trace with lines lw 0.5 lc rgb '#c8c8c8', \\\n"
		       "  $states using 1:2:4 with lines lw 0.8 lc variable, \\\n"
		       "  $states using 1:($5 > 0 ? $2 : NaN):4 with points pt 7 ps 0.2 lc "
		       "variable%s\n",
		       p->levels && trace < p->columns
		           ? ", \\\n  $states using 1:3 with lines lw 0.9 lc rgb '#202020'"
		           : "");
	free(name.bytes);
}

/* Bars for the share of each colour: stacked, or each in a lane of its own. */
static void
print_shares(const struct plot *p, struct sketch *s, bool lanes)
{
	double tallest = 0;

	while (s->width > 0 && (p->to - p->from) / s->width > 2 * BARS)
		sketch_coarsen(s);
	for (size_t i = 0; i < BINS * p->colours; i++)
		tallest = s->rows[i] > 0 ? fmax(tallest, s->rows[i] / s->bin[i / p->colours].rows)
		                         : tallest;
	puts("$shares << END");
	for (size_t b = 0, next; b < BINS; b = next) {
		const double *rows = s->rows + b * p->colours, all = s->bin[b].rows,
		             start = s->bin[b].first;
		double below = 0;

		/* Bins of one colour make one bar. */
		for (size_t c = largest(rows, p->colours);
		     (next = bin_after(s, b)) < BINS && all > 0 && rows[c] == all &&
		     !s->bin[next].opens && s->rows[next * p->colours + c] == s->bin[next].rows;)
			b = next;
		const double end = next < BINS && !s->bin[next].opens ? s->bin[next].first
		                                                      : s->bin[b].last + p->step;
		for (size_t c = 0; c < p->colours; c++) {
			if (rows[c] == 0)
				continue;
			const double share = rows[c] / all,
			             half = fmax(0.4 * share / tallest, 0.04);

			print_x(p, start);
			print_x(p, end);
			printf("%.3f %.3f %zu\n", lanes ? (double)c - half : below,
			       lanes ? (double)c + half : below + share, c + 1);
			below += share;
		}
	}
	puts("END");
}

/* A colour's states and its share of the rows, as a gnuplot string. */
static void
print_colour_name(const struct plot *p, size_t colour)
{
	size_t first = 0, last = 0, count = 0;
	double rows = 0;

	for (size_t i = 0; i < p->states->n; i++)
		if (p->colour[i] == colour) {
			first = count++ ? first : i;
			last = i;
		}
	for (size_t b = 0; b < BINS; b++)
		rows += p->by_row.rows[b * p->colours + colour];
	if (count == 1)
		quote_print(model_state_name(p->states, first), QUOTE_GNUPLOT);
	else if (p->states->states.name)
		printf("\"%zu others\"", count);
	else
		printf("\"%zu-%zu\"", first, last);
	const double percent = 100 * rows / (double)p->by_row.count;
	printf(" . \" (%.*f%%)\"", percent > 0 && percent < 0.95 ? 2 : 0, percent);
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
	p->step = p->untimed || step == 0 ? 1 : step;
	p->from = INFINITY;
	p->to = -INFINITY;
	for (const struct sketch *s = p->sketch; s < p->sketch + p->sketches; s++)
		for (const struct bin *bin = s->bin; bin < s->bin + BINS; bin++)
			if (bin->rows > 0) {
				p->from = fmin(p->from, bin->first);
				p->to = fmax(p->to, bin->last + p->step);
			}
}

static void
print_script(struct plot *p)
{
	const bool lanes = !p->columns;
	const size_t panels = p->sketches * p->traces;
	const double head = lanes ? (panels ? 0.7 : 1) : p->sketch == p->by_key ? 0 : 0.07;
	size_t longest = 0;

	for (size_t i = 0; i < p->states->n; i++)
		longest = MAX(longest, MIN(strlen(model_state_name(p->states, i)), 24));
	longest = MAX(longest, p->states->n > COLOURS ? 9 : 1);
	puts("# A recording and its states.\n"
	     "# For a file: gnuplot -e 'set terminal pngcairo size 1400,700' - > figure.png\n"
	     "set termoption noenhanced\nset border 3 front lw 0.6; unset key\n"
	     "set style fill solid noborder");
	for (size_t c = 0; c < p->colours; c++)
		printf("set linetype %zu lc rgb '#%06x'\n", c + 1, palette[c]);
	printf("set xtics out nomirror scale 0.5%s; set format x ''; set format y '%%.10g'\nset "
	       "xrange [",
	       p->dates ? " time" : "");
	print_x(p, p->from);
	putchar(':');
	print_x(p, p->to);
	printf("]\nset lmargin %zu; set rmargin %zu\nset multiplot\n", lanes ? longest + 12 : 13,
	       lanes ? 6 : longest + 16);
	for (size_t i = 0; i < panels; i++) {
		printf("\n");
		place_panel(p, (1 - head) * (double)(panels - i) / (double)panels,
		            (1 - head) * (double)(panels - i - 1) / (double)panels);
		print_trace(p, i / p->traces, i % p->traces);
	}

	puts(panels ? "\nunset ylabel; unset xlabel; set format x ''" : "");
	place_panel(p, 1, head > 0 ? 1 - head : 0.9);
	if (head > 0)
		print_shares(p, p->untimed ? &p->by_row : &p->by_time, lanes);
	if (lanes) {
		printf("set yrange [%zu - 0.5:-0.5]; unset ytics\n", p->colours);
		for (size_t c = 0; c < p->colours; c++) {
			printf("set label ");
			print_colour_name(p, c);
			printf(" at graph 0, first %zu right offset -1, 0\n", c);
		}
	} else {
		puts("set yrange [0:1]; unset tics; unset border\n"
		     "set key at screen 0.995, 0.97 right top Left reverse samplen 1.2 spacing 1.1 "
		     "title 'state'");
	}
	printf("plot %s", head > 0
	                      ? "$shares using 1:3:1:2:3:4:5 with boxxyerror lc variable notitle"
	                      : "NaN notitle");
	for (size_t c = 0; !lanes && c < p->colours; c++) {
		printf(", \\\n  NaN with boxes lt %zu title ", c + 1);
		print_colour_name(p, c);
	}
	puts("\nunset multiplot");
}

void
predict_plot(const struct prediction *prediction)
{
	const struct model *m = prediction->model[0];
	struct plot p = {.p = prediction,
	                 .lumped = m->states.owner ? model_lump(m) : NULL,
	                 .levels = !m->emission.taps,
	                 .latest = -INFINITY};
	struct run *run =
	    run_new(prediction, (struct consumer){.decoding = DECODE_VITERBI,
	                                          .needs = format_needs(&prediction->format, m) |
	                                                   NEED_INPUT | NEED_BASELINE | NEED_NOTES,
	                                          .memory = sizeof(double),
	                                          .context = &p,
	                                          .begin = begin,
	                                          .rows = add_rows_to_plot});

	p.states = p.lumped ? p.lumped : m;
	choose_colours(&p);
	choose_columns(&p);
	p.by_row = sketch_new(p.colours, p.traces);
	p.by_time = sketch_new(p.colours, p.traces);
	run_through(run);
	run_free(run);
	choose_sketch(&p);
	print_script(&p);
	sketch_free(&p.by_row);
	sketch_free(&p.by_time);
	for (size_t k = 0; k < MOST_PANELS; k++)
		sketch_free(&p.by_key[k]);
	model_free(p.lumped);
	free(p.colour);
}
