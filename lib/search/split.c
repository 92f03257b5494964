#include "search/private.h"

#include <math.h>

struct job {
	struct splits *splits;
	bool far;
	struct penalties penalties;
	uint64_t seed;
	size_t *by_size;
};

/* Gathers the outliers about the one that has half of them nearest. */
static struct cut
cut_outliers(struct splits *s)
{
	const struct path *p = s->path;
	const size_t count = path_rows_in(p, p->model->n), *row = p->row + p->first[p->model->n];
	const size_t tries = MIN(count, 16);
	double *distance = NEW(count, double), radius = INFINITY, members = 0;

	for (size_t k = 0; k < tries; k++) {
		const size_t centre = row[k * count / tries];

		for (size_t i = 0; i < count; i++)
			distance[i] =
			    sample_distance(p->pass.store, row[i], centre, p->model->scaling.scale);
		sort(distance, count);
		if (distance[count / 2] < radius) {
			radius = distance[count / 2];
			s->newborn = centre;
		}
	}
	for (size_t i = 0; i < count; i++)
		members += s->side[row[i]] =
		    sample_distance(p->pass.store, row[i], s->newborn, p->model->scaling.scale) <=
		    MIN(16 * radius, 1e12);
	free(distance);
	return (struct cut){count ? OUTLIER_COST * members : -INFINITY, .lesser = members};
}

static void
try_split(void *context, size_t turn)
{
	const struct job *job = context;
	struct splits *s = job->splits;
	const size_t i = job->by_size[s->path->model->n - 1 - turn]; /* the longest tasks first */

	s->cut[i] =
	    cut_split(s->path, i, job->far, job->penalties, random_stream(job->seed, i), s->side);
}

struct splits
splits_find(const struct path *path, bool far, struct penalties penalties, struct random *random)
{
	const struct model *m = path->model;
	struct splits s = {path, NEW(m->n + 1, struct cut), NEW(path->rows.count, uint8_t), 0};
	struct job job = {&s, far, penalties, random_bits(random), ranking(m->chain.visits, m->n)};

	parallel(m->n, try_split, &job);
	s.cut[m->n] = cut_outliers(&s);
	free(job.by_size);
	return s;
}

void
splits_free(struct splits *s)
{
	FREE(s->cut, s->side);
}

/* A state of a row or two is made only when one is left over. */
static double
split_worth(const struct splits *s, size_t i, struct penalties penalties)
{
	const struct cut cut = s->cut[i];
	const double worth = cut_worth(cut, penalties);

	return cut.lesser < FEWEST_ROWS ? MIN(worth, 0) : worth;
}

size_t
splits_worth(const struct splits *s, struct penalties penalties, double least)
{
	size_t count = 0;

	for (size_t i = 0; i <= s->path->model->n; i++)
		count += split_worth(s, i, penalties) > least;
	return count;
}

struct model *
splits_make(const struct splits *s, struct penalties penalties, size_t count)
{
	const struct path *p = s->path;
	const size_t n = p->model->n;
	double *loss = NEW(n + 1, double);
	bool *chosen = NEW(n + 1, bool);
	size_t *from = NEW(n + count, size_t), made = 0;
	label(*as)[2] = allocate(n + 1, sizeof *as);

	for (size_t i = 0; i <= n; i++)
		loss[i] = -split_worth(s, i, penalties);
	size_t *order = ranking(loss, n + 1);
	for (size_t k = 0; k < count; k++)
		chosen[order[k]] = true;
	/* Halves are numbered side by side, so that near states tend to share a quad. */
	for (size_t i = 0; i < n; i++) {
		from[as[i][0] = (label)made] = i;
		from[as[i][1] = (label)(made + chosen[i])] = i;
		made += 1 + (size_t)chosen[i];
	}
	as[n][0] = NO_STATE;
	as[n][1] = chosen[n] ? (label)made : NO_STATE;

	struct model *m = model_select(p->model, from, n + count);
	if (chosen[n])
		sample_place(p->pass.store, s->newborn, m->emission.W + made * m->d);
	path_refit(p, m, as, s->side);
	FREE(loss, chosen, from, as, order);
	return m;
}
