/*
 * Eigenvalues: Householder's reduction to Hessenberg form, then Francis's QR iteration with a chain
 * of small bulges (Braman, Byers and Mathias).  Both are arranged to do much work on each entry
 * while it is in the cache.
 */
#include <float.h>

#include "analysis/private.h"

enum {
	BANDS = 8,                         /* of rows, into which a step of the reduction is cut */
	BULGES = 16,                       /* at most, in a sweep; each carries two shifts */
	ADVANCE = 48,                      /* rows that they move together */
	WINDOW = 3 * BULGES + ADVANCE + 4, /* rows that such a move can touch */
	STUCK = 10, /* sweeps without an eigenvalue before the shifts change */
	HOPELESS = 3000,
};

#define NEGLIGIBLE 1e-100 /* beside 1; its square is still a normal number */

/* A square block of a matrix, which has zeros to spare on the right and below. */
struct square {
	double *cell;
	size_t n, stride;
};

static struct square
square_copy(const double *cell, size_t n, size_t stride)
{
	/*
	 * An odd number of cache lines, so that the entries of a column do not evict one another.
	 */
	const size_t padded = ((n + 15) / 8 | 1) * 8;
	const struct square H = {(double *)vectors((n + 1) * padded / LANES), n, padded};

	for (size_t i = 0; i < n; i++)
		memcpy(H.cell + i * padded, cell + i * stride, n * sizeof *cell);
	return H;
}

static inline double *
at(struct square H, size_t i, size_t j)
{
	return H.cell + i * H.stride + j;
}

/* Turns x into the v for which I - v v' reflects x onto its first axis; 0 if it is there. */
static inline void
householder(double *x, size_t count)
{
	const double tail = dot(x + 1, x + 1, count - 1);
	const double length = copysign(sqrt(x[0] * x[0] + tail), x[0]);

	x[0] += length;
	const double scale = tail < NEGLIGIBLE * NEGLIGIBLE ? 0 : 1 / sqrt(length * x[0]);
	for (size_t i = 0; i < count; i++)
		x[i] *= scale;
}

struct reduction {
	struct square H;
	size_t column;
	struct hessenberg_step last, next; /* next.y has a row for each band */
};

static void
reduce_band(void *context, size_t band)
{
	const struct reduction *r = context;
	const struct eigen_kernels *kernels = eigen_kernels();
	const size_t n = r->H.n, from = (MAX(r->column, 1) - 1) / LANES * LANES;
	struct hessenberg_step next = r->next;

	next.y = memset(next.y + band * r->H.stride, 0, r->H.stride * sizeof *next.y);
	for (size_t i = band * n / BANDS; i < (band + 1) * n / BANDS; i++)
		kernels->reduce_row(at(r->H, i, 0), i, from, n, r->last, next);
}

/*
 * H <- (I - v v') H (I - v v') = H - v y' - z v' for each column, where y = H'v - (v'H v) v and
 * z = H v.  One pass over H applies a step and gathers the products for the next.
 */
static void
hessenberg(struct square H)
{
	const size_t n = H.n, width = H.stride;
	double *space = (double *)vectors((5 + BANDS) * width / LANES);
	struct reduction r = {H,
	                      0,
	                      {space, space + width, space + 2 * width},
	                      {space + 3 * width, space + 5 * width, space + 4 * width}};

	for (size_t k = 0; k + 1 < n; r.column = ++k) {
		r.next.v[k] = 0;
		for (size_t i = k + 1; i < n; i++)
			r.next.v[i] =
			    *at(H, i, k) - (r.last.v[i] * r.last.y[k] + r.last.z[i] * r.last.v[k]);
		householder(r.next.v + k + 1, n - k - 1);
		parallel(BANDS, reduce_band, &r);
		const double both = dot(r.next.v, r.next.z, n);
		for (size_t j = 0; j < n; j++) {
			r.last.v[j] = r.next.v[j];
			r.last.z[j] = r.next.z[j];
			r.last.y[j] = -both * r.next.v[j];
			for (size_t band = 0; band < BANDS; band++)
				r.last.y[j] += r.next.y[band * width + j];
		}
	}
	for (size_t i = 2; i < n; i++)
		memset(at(H, i, 0), 0, (i - 1) * sizeof *H.cell);
	free(space);
}

/* One move of the bulges, inside the window of rows and columns `first` to `last`-1. */
struct chase {
	struct square H;
	size_t first, last, count;
	struct reflector reflectors[BULGES * ADVANCE]; /* placed from `first` */
};

/* Reflects `count` vectors that lie `step` apart, the three numbers of each `gap` apart. */
static inline void
reflect(double *x, size_t gap, size_t step, size_t count, const double v[3])
{
	const double p = v[0], q = v[1], r = v[2];

	for (; count--; x += step) {
		const double along = p * x[0] + q * x[gap] + r * x[2 * gap];

		x[0] -= p * along;
		x[gap] -= q * along;
		x[2 * gap] -= r * along;
	}
}

/* Moves a bulge to row k, within the window.  At row 0 its two shifts make it. */
static void
move_bulge(struct chase *c, size_t k, const struct eigenvalue shift[2])
{
	const struct square H = c->H;
	const size_t left = k ? k - 1 : 0;
	double *v = c->reflectors[c->count].v;

	c->reflectors[c->count++].at = k - c->first;
	for (size_t i = 0; i < 3; i++)
		v[i] = k + i < H.n ? *at(H, k + i, left) : 0;
	if (!k) { /* the first column of (H - s0)(H - s1) */
		const double a = v[0] - shift[0].re, b = v[0] - shift[1].re, below = v[1];

		v[0] = a * b - shift[0].im * shift[1].im + *at(H, 0, 1) * below;
		v[1] = below * (a + (*at(H, 1, 1) - shift[1].re));
		v[2] = below * *at(H, 2, 1);
	}
	householder(v, 3);
	reflect(at(H, k, left), H.stride, 1, c->last - left, v);
	reflect(at(H, c->first, k), 1, H.stride, MIN(k + 4, H.n) - c->first, v);
	if (k)
		*at(H, k + 1, left) = *at(H, k + 2, left) = 0;
}

/* Applies the move to a strip of the rows above the window, or of the columns to its right. */
static void
update_strip(void *context, size_t task)
{
	const struct chase *c = context;
	const size_t tasks_above = (c->first + STRIP - 1) / STRIP, size = c->last - c->first;
	const bool above = task < tasks_above;
	const size_t start = above ? task * STRIP : c->last + (task - tasks_above) * STRIP;
	const size_t count = MIN(STRIP, (above ? c->first : c->H.n) - start);
	const size_t gap = above ? 1 : c->H.stride, step = above ? c->H.stride : 1;
	double *x = above ? at(c->H, start, c->first) : at(c->H, c->first, start);
	_Alignas(vec) double strip[(WINDOW + 1) * STRIP] = {0};

	for (size_t i = 0; i < size; i++)
		for (size_t j = 0; j < count; j++)
			strip[i * STRIP + j] = x[i * gap + j * step];
	eigen_kernels()->reflect_strip(strip, c->reflectors, c->count);
	for (size_t i = 0; i < size; i++)
		for (size_t j = 0; j < count; j++)
			x[i * gap + j * step] = strip[i * STRIP + j];
}

/* A QR sweep: chases the bulges, three rows apart, down the diagonal and off its end. */
static void
sweep(struct square H, const struct eigenvalue *shifts, size_t bulges)
{
	const size_t trail = 3 * (bulges - 1);
	struct chase c;

	c.H = H;
	for (size_t lead = 0; lead + 1 < H.n + trail; lead += ADVANCE) {
		c.first = lead - MIN(lead, trail);
		c.last = MIN(lead + ADVANCE + 2, H.n);
		c.count = 0;
		for (size_t b = 0; b < bulges; b++)
			for (size_t t = MAX(lead, 3 * b); t < MIN(lead + ADVANCE, H.n - 1 + 3 * b);
			     t++)
				move_bulge(&c, t - 3 * b, shifts + 2 * b);
		parallel((c.first + STRIP - 1) / STRIP + (H.n - c.last + STRIP - 1) / STRIP,
		         update_strip, &c);
	}
}

/* The eigenvalues of the 2 x 2 block at the end of H. */
static void
solve_corner(struct square H, struct eigenvalue found[2])
{
	const double *top = at(H, H.n - 2, H.n - 2), *bottom = top + H.stride;
	const double mean = (top[0] + bottom[1]) / 2, half = (top[0] - bottom[1]) / 2;
	const double discriminant = half * half + top[1] * bottom[0],
	             root = sqrt(fabs(discriminant));
	const double re = discriminant < 0 ? 0 : root, im = discriminant < 0 ? root : 0;

	found[0] = (struct eigenvalue){mean + re, im};
	found[1] = (struct eigenvalue){mean - re, -im};
}

static void iterate(struct square H, struct eigenvalue *found);

/* The eigenvalues of H's last rows and columns, in pairs that are real or conjugate. */
static void
choose_shifts(struct square H, struct eigenvalue *shifts, size_t count)
{
	struct eigenvalue found[2 * BULGES] = {0};
	const struct square corner = square_copy(at(H, H.n - count, H.n - count), count, H.stride);

	iterate(corner, found);
	for (size_t i = count, front = 0, back = count; i--;)
		shifts[found[i].im != 0 ? front++ : --back] = found[i];
	free(corner.cell);
}

/* Sweeps the last block of a Hessenberg matrix until it splits, and so on up. */
static void
iterate(struct square H, struct eigenvalue *found)
{
	struct random random = {1};

	for (size_t end = H.n, tries = 0; end;) {
		/* Equal eigenvalues leave a little more than rounding that no shift can remove. */
		const double small = DBL_EPSILON * (1 + pow((double)tries / STUCK, 2));
		size_t start = end - 1;

		while (start && fabs(*at(H, start, start - 1)) > small)
			start--;
		if (start)
			*at(H, start, start - 1) = 0;
		const struct square block = {at(H, start, start), end - start, H.stride};
		if (block.n == 1)
			found[start] = (struct eigenvalue){*block.cell, 0};
		if (block.n == 2)
			solve_corner(block, found + start);
		if (block.n <= 2) {
			end = start;
			tries = 0;
			continue;
		}
		struct eigenvalue shifts[2 * BULGES] = {0};
		const size_t bulges = MIN(block.n / 32 + 1, BULGES);
		choose_shifts(block, shifts, 2 * bulges);
		/* A cycle is a fixed point of the usual shifts; any others break the symmetry. */
		if (++tries % STUCK == 0)
			shifts[0].re = shifts[1].re +=
			    (0.5 + random_uniform(&random)) *
			    (fabs(*at(H, end - 1, end - 2)) + fabs(*at(H, end - 2, end - 3)));
		if (tries == HOPELESS)
			fail("the eigenvalues do not converge");
		sweep(block, shifts, bulges);
	}
}

struct eigenvalue *
eigenvalues(const double *matrix, size_t n)
{
	struct eigenvalue *found = NEW(n, struct eigenvalue);
	const struct square H = square_copy(matrix, n, n);

	hessenberg(H);
	iterate(H, found);
	free(H.cell);
	return found;
}
