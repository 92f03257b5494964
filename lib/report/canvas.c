#include "report/canvas.h"

#include <stdio.h>

static void
print_coordinate(const struct view *view, size_t a, double at)
{
	const double value = view->low[a] + at * view->span[a];
	const double digits = 4 + ceil(log10(fabs(value) / view->span[a]));

	/* gnuplot reads digits alone as an integer, which may overflow. */
	printf(fabs(value) < 1e9 ? "%.*g" : "%.*e", (int)fmin(fmax(digits, 1), 17), value);
}

static void
print_range(const struct view *view, size_t a)
{
	printf("set %crange [", "xy"[a]);
	print_coordinate(view, a, 0);
	putchar(':');
	print_coordinate(view, a, 1);
	puts("]");
}

/* At most five tics, on round numbers, with the digits that tell them apart. */
static void
print_tics(const struct view *view, size_t a)
{
	const double far = fmax(fabs(view->low[a]), fabs(view->low[a] + view->span[a]));
	const double least = view->span[a] / 5, power = pow(10, floor(log10(least)));
	const double step = least > 5 * power ? 10 : least > 2 * power ? 5 : 2;

	printf("set %ctics %.0e nomirror out scale 0.5 offset %s format '%%.%dg' font ',9'\n",
	       "xy"[a], step * power, a ? "0.5,0" : "0,0.4", (int)fmax(2 + log10(far / power), 6));
}

static void
print_axis_name(const struct canvas *c, size_t a)
{
	const size_t j = c->view.column[a];

	printf("set %clabel ", "xy"[a]);
	if (c->view.kind == VIEW_PRINCIPAL)
		printf("'principal component %zu'", a + 1);
	else if (c->view.kind == VIEW_NEXT && a)
		printf("'next value (for a state, its mean)'");
	else if (c->model->columns.name)
		quote_print(c->model->columns.name[j], QUOTE_GNUPLOT);
	else
		printf("'column %zu'", column_number(c->model, j));
	printf(" noenhanced offset %s font ',10'\n", a ? "1.2,0" : "0,0.9");
}

struct canvas
canvas_open(const struct model *model, struct view view, size_t panels, const char *subject)
{
	const size_t across = (size_t)ceil(sqrt((double)panels));
	const struct canvas c = {model, view, across};

	printf("# %s\n"
	       "# For a file: gnuplot -e 'set terminal pdfcairo size 6,6' - > figure.pdf\n"
	       "set size square\n"
	       "set border 15 front linewidth 0.5\n"
	       "unset key; unset tics\n",
	       subject);
	for (size_t a = 0; a < 2; a++) {
		print_range(&view, a);
		if (view.kind != VIEW_RING && across <= 2) {
			print_tics(&view, a);
			print_axis_name(&c, a);
		}
	}
	if (across > 2)
		puts("set margins 0.5, 0.5, 0.2, 1.2\nset title offset 0, -0.8");
	else
		puts("set bmargin 2.6; set tmargin 1.5\nset title offset 0, -0.6");
	printf("set multiplot layout %zu,%zu\n", (panels + across - 1) / across, across);
	return c;
}

void
canvas_close(struct canvas *c)
{
	puts("unset multiplot");
	view_free(&c->view);
}

void
canvas_end_panel(void)
{
	puts("plot NaN\nunset object; unset arrow; unset label");
}

void
canvas_point(const struct canvas *c, const char *text, pair point)
{
	fputs(text, stdout);
	print_coordinate(&c->view, 0, point[0]);
	putchar(',');
	print_coordinate(&c->view, 1, point[1]);
}

void
canvas_polygon(const struct canvas *c, const pair *corner, size_t count)
{
	for (size_t i = 0; i <= count; i++)
		canvas_point(c, i ? " to " : "set object polygon from ", corner[i % count]);
}

void
canvas_label(const struct canvas *c, size_t state, pair point, double radius, bool white)
{
	printf("set label ");
	print_state(c->model, state, QUOTE_GNUPLOT);
	canvas_point(c, " at ", point);
	printf(" center front noenhanced font ',%.0f'%s\n",
	       fmin(fmax(330 * radius / (double)c->across, 6), 12), white ? " tc rgb 'white'" : "");
}
