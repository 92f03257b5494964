#include "em/em.h"

#include <math.h>
#include <string.h>

enum {
	MARGIN = 96,    /* rows of context on each side of a chunk */
	MOST_RUNS = 32, /* and so the most threads that a pass can use */
	MISFIT_STRETCH = 128,
	ROWS_A_MOVE = 4, /* fewer rows for each entry of A do not repay laying it out to count */
};

/* Where a chunk is explained worst, and how badly. */
struct misfit {
	double excess;
	size_t row;
};

/*
 * The rows are cut into chunks, and those into runs with their own statistics, whatever the
 * threads.
 */
struct job {
	struct pass pass;
	const struct model *model;
	struct hmm *hmm;
	struct certain *certain; /* or NULL */
	size_t length, margin, chunks, runs;
	struct stats stats[MOST_RUNS];
	struct misfit *misfit; /* chunks */
};

static _Thread_local struct row_buffer buffer, label_buffer;
static _Thread_local struct trellis emitted, trellis;

double
outlier_density(const struct model *m)
{
	double density = -OUTLIER_COST;

	for (size_t j = 0; j < m->d; j++)
		density += gaussian_log_norm(m->scaling.scale[j]) - 1;
	return density;
}

/* What the widest state makes of a row that is so many scales off in every column. */
static double
lenient_density(const struct model *m, const struct hmm *hmm, double scales)
{
	double density = -1e290;

	for (size_t i = 0; i < m->n; i++) {
		double own = OF_STATE(hmm->log_norm, 1, i, 0);

		for (size_t j = 0; j < m->d; j++)
			own -= pow(scales * m->scaling.scale[j] / hmm_deviation(hmm, i, j), 2) / 2;
		density = fmax(density, own);
	}
	return fmin(density, outlier_density(m));
}

static struct hmm *
training_hmm(const struct model *m, const struct pass *pass)
{
	struct hmm *hmm = hmm_new(m, FOR_TRAINING);

	for (size_t j = 0; j < m->d; j++) {
		hmm->background_part[hmm->inputs + j] = gaussian_log_norm(m->scaling.scale[j]) - 1;
		for (size_t i = 0; pass->profile && i < m->n; i++) {
			const double deviation = hmm_deviation(hmm, i, j);
			const double credit = effective_deviation(
			    pass->profile, j, m->emission.W[i * m->d + j], deviation);
			const double loss = credit > deviation ? log(credit / deviation) : 0;

			OF_STATE(hmm->column_norm, m->d, i, j) -= loss;
			OF_STATE(hmm->log_norm, 1, i, 0) -= loss;
		}
	}
	/* An idle neuron of a map stays so, but for later rows that no other explains. */
	for (size_t i = 0; i < m->n; i++)
		if (m->chain.visits[i] == 0 && (pass->profile || m->map.mapped))
			OF_STATE(hmm->log_norm, 1, i, 0) -=
			    pass->profile ? INFINITY : OUTLIER_COST * 3 / 4;
	hmm->background =
	    pass->lenience > 0 ? lenient_density(m, hmm, pass->lenience) : outlier_density(m);
	return hmm;
}

static struct rows
read_chunk(const struct job *job, size_t chunk)
{
	const size_t first = chunk * job->length,
	             end = MIN(first + job->length, job->pass.store->rows);

	struct rows rows = store_read(job->pass.store, first, end, job->margin, &buffer);

	if (rows.d < job->hmm->d) {
		struct history history = history_new(job->model, 1);

		RESERVE(buffer.extended, buffer.extended_room, rows.count * job->hmm->d);
		rows = history_extend(&history, rows, buffer.extended);
		history_free(&history);
	}
	return rows;
}

/*
 * CUSUM of z.z, half the squared Mahalanobis distance: finds one far row, or many that are a little
 * off.  The allowance and the unit are such that by chance the sum passes x once in about e^x rows.
 */
static struct misfit
worst_stretch(const double *squares, size_t rows, size_t d)
{
	const double mean = (double)d / 2, allowance = mean + 1.5 * sqrt(mean) + 1,
	             unit = 1 + sqrt(mean) / 3;
	struct misfit worst = {0};
	double excess = 0;

	for (size_t t = 0; t < rows; t++) {
		if (excess == 0 && squares[t] < allowance)
			continue;
		excess += squares[t] - allowance;
		if (excess > worst.excess)
			worst = (struct misfit){excess, t};
		excess = MIN(MAX(excess, 0), 50 * unit);
	}
	worst.excess /= unit;
	return worst;
}

static void
draw_path(const struct job *job, size_t chunk, size_t lead)
{
	struct random random = random_stream(job->pass.seed, chunk);
	label *path = NEW(trellis.rows, label);
	size_t row = chunk * job->length;

	trellis_path(&trellis, job->hmm, &random, path);
	for (size_t t = lead; t < trellis.rows && !(trellis.step[t].mark & ROW_MARGIN);
	     t++, row++) {
		size_t node = trellis.step[t].first;

		while (trellis.quad[node] != path[t] / LANES)
			node++;
		job->pass.drawn[row] = trellis.step[t].mark & ROW_OUTLIER ? NO_STATE : path[t];
		job->pass.posterior[row] = (float)trellis.posterior[node][path[t] % LANES];
	}
	free(path);
}

/* The E-step by forward-backward.  The chunk's own rows begin at `lead`. */
static void
expect(const struct job *job, size_t chunk, struct rows rows, size_t lead, struct stats *stats)
{
	const struct hmm *hmm = job->hmm;
	const size_t first = chunk * job->length,
	             end = MIN(first + job->length, job->pass.store->rows);
	const double *states =
	    job->pass.labels
	        ? store_read(job->pass.labels, first, end, job->margin, &label_buffer).x
	        : NULL;
	const size_t tile = trellis_tile(hmm);

	trellis.rows = 0;
	for (size_t t = 0; t < rows.count; t += tile) {
		const struct rows some = rows_from(rows, t, tile);

		if (job->pass.given)
			trellis_clamp(&emitted, hmm, some, job->pass.given + (first - lead + t));
		else
			trellis_emit_within(&emitted, hmm, some, states ? states + t : NULL);
		trellis_forward(&trellis, hmm, &emitted, false);
	}
	hmm_kernels()->backward(hmm, &trellis, stats);
	hmm_kernels()->accumulate(hmm, rows.x, &trellis, stats);
	if (job->pass.drawn)
		draw_path(job, chunk, lead);
}

/* The same by counting, if every row's neuron is certain.  Returns whether it was. */
static bool
count_certain(const struct job *job, size_t chunk, struct rows rows, size_t lead, double *squares,
              struct stats *stats)
{
	label *neuron = reallocate(NULL, rows.count, sizeof *neuron);
	const bool certain = certain_kernels()->classify(job->certain, rows, neuron, squares);

	if (certain) {
		double *work = reallocate(NULL, job->hmm->n * (2 * rows.d + 1), sizeof *work);

		certain_kernels()->count(job->certain, rows, neuron, squares, work, stats);
		free(work);
	}
	for (size_t t = lead;
	     certain && job->pass.drawn && t < rows.count && !(rows.mark[t] & ROW_MARGIN); t++) {
		job->pass.drawn[chunk * job->length + t - lead] = neuron[t];
		job->pass.posterior[chunk * job->length + t - lead] = 1;
	}
	free(neuron);
	return certain;
}

static void
sweep_chunk(struct job *job, size_t chunk, struct stats *stats)
{
	const struct rows rows = read_chunk(job, chunk);
	double *squares = reallocate(NULL, rows.count, sizeof *squares);
	size_t lead = 0;

	while (lead < rows.count && rows.mark[lead] & ROW_MARGIN)
		lead++;
	if (!job->certain || !count_certain(job, chunk, rows, lead, squares, stats)) {
		expect(job, chunk, rows, lead, stats);
		for (size_t t = 0; job->pass.misfits && t < rows.count; t++)
			squares[t] = trellis.step[t].misfit;
	}
	if (job->pass.misfits)
		job->misfit[chunk] = worst_stretch(squares, rows.count, rows.d);
	free(squares);
}

static void
sweep_run(void *context, size_t run)
{
	struct job *job = context;
	struct stats stats = stats_new(job->hmm);

	for (size_t c = run * job->chunks / job->runs; c < (run + 1) * job->chunks / job->runs; c++)
		sweep_chunk(job, c, &stats);
	job->stats[run] = stats;
}

static void
collect_misfits(const struct job *job)
{
	const double chance = 2 + log((double)job->pass.store->rows);
	double *keys = NEW(job->chunks, double);

	for (size_t c = 0; c < job->chunks; c++)
		keys[c] = -job->misfit[c].excess;
	size_t *order = ranking(keys, job->chunks);
	for (size_t i = 0; i < MIN(job->chunks, MISFIT_ROWS / MISFIT_STRETCH); i++) {
		const struct misfit worst = job->misfit[order[i]];
		const size_t first = worst.row - MIN(worst.row, MISFIT_STRETCH / 2);

		if (worst.excess > chance)
			sample_add(job->pass.misfits,
			           rows_from(read_chunk(job, order[i]), first, MISFIT_STRETCH));
	}
	FREE(keys, order);
}

static struct job
plan(const struct model *m, struct pass pass)
{
	const size_t rows = pass.store->rows, lag = pass.store->lag;
	const bool narrow = m->d <= 32 && m->n <= 256;
	struct job job = {.pass = pass, .model = m, .hmm = training_hmm(m, &pass)};

	job.margin =
	    lag * (MAX(MARGIN / lag, 4) + (pass.store->d < job.hmm->d ? model_reach(m) : 0));
	job.length = MAX(rows > 65536 && narrow ? 4096 : 1024, 4 * job.margin);
	job.chunks = (rows + job.length - 1) / job.length;
	/* Statistics are cleared and added up, so they must be small beside the work of a run. */
	job.runs = MIN(MIN(MAX(MIN(rows, 1 << 18) / stats_size(job.hmm), 2), MOST_RUNS),
	               MAX(job.chunks, 1));
	job.misfit = pass.misfits ? NEW(job.chunks, struct misfit) : NULL;
	if (!pass.given && !pass.labels && m->n * m->n * ROWS_A_MOVE <= MIN(rows, 1 << 18))
		job.certain = certain_new(job.hmm);
	return job;
}

struct fit
em_step(struct model *m, struct pass pass)
{
	struct job job = plan(m, pass);
	struct stats *all = job.stats;

	parallel(job.runs, sweep_run, &job);
	for (size_t run = 1; run < job.runs; run++) {
		stats_add(all, &job.stats[run], job.hmm);
		stats_free(&job.stats[run]);
	}
	if (pass.misfits)
		collect_misfits(&job);
	mstep(all, job.hmm, m);
	m->rule = RULE_DEFAULT;
	model_derive_chain(m);
	if (pass.smooth)
		prior_smooth(m);
	stats_free(all);
	certain_free(job.certain);
	hmm_free(job.hmm);
	free(job.misfit);
	return (struct fit){all->rows, all->outliers, all->log_likelihood,
	                    all->uncertainty / all->rows};
}

void
tell_of_outliers(struct fit fit)
{
	if (fit.outliers > 0)
		notice("%.0f row%s far from every state, and taken as missing", fit.outliers,
		       fit.outliers == 1 ? " was" : "s were");
}
