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
print_axis(const struct canvas *c, size_t a, bool labelled)
{
	const struct view *view = &c->view;
	const char axis = "xy"[a];
	const double far = fmax(fabs(view->low[a]), fabs(view->low[a] + view->span[a]));

	printf("set %crange [", axis);
	print_coordinate(view, a, 0);
	putchar(':');
	print_coordinate(view, a, 1);
	puts("]");
	if (!labelled) {
		printf("unset %ctics\n", axis);
		return;
	}
	/* At most five tics, on round numbers, with the digits that tell them apart. */
	const double power = pow(10, floor(log10(view->span[a] / 5))),
	             rest = view->span[a] / 5 / power;
	printf("set %ctics %.0e nomirror out scale 0.5 format '%%.%dg' font ',9'\n", axis,
	       power * (rest > 5   ? 10
	                : rest > 2 ? 5
	                           : 2),
	       (int)fmax(2 + log10(far / power), 6));
	printf("set %clabel ", axis);
	if (view->kind == VIEW_PRINCIPAL)
		printf("'principal component %zu'", a + 1);
	else if (view->kind == VIEW_NEXT && a)
		printf("'next value (for a state, its mean)'");
	else if (c->model->columns.name)
		quote_print(c->model->columns.name[view->column[a]], QUOTE_GNUPLOT);
	else
		printf("'column %zu'",
		       1 + (c->model->columns.field ? c->model->columns.field[view->column[a]]
		                                    : view->column[a]));
	puts(" noenhanced font ',10'");
}

struct canvas
canvas_open(const struct model *model, struct view view, size_t panels, const char *subject)
{
	const size_t across = (size_t)ceil(sqrt((double)panels));
	const struct canvas c = {model, view, across};

	printf("# %s\n"
	       "# For a file: gnuplot -e \"set terminal pdfcairo size 6,6; set output "
	       "'figure.pdf'\" -\n"
	       "set size square\n"
	       "set border 15 front linewidth 0.5\n"
	       "unset key\n",
	       subject);
	for (size_t a = 0; a < 2; a++)
		print_axis(&c, a, c.view.kind != VIEW_RING && across <= 2);
	if (across > 2)
		puts("set margins 0.5, 0.5, 0.2, 1.2\nset title offset 0, -0.9");
	else
		puts("set title offset 0, -0.6");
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
	       fmin(fmax(300 * radius / (double)c->across, 5), 12), white ? " tc rgb 'white'" : "");
}
