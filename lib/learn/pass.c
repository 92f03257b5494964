#include "learn/pass.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/parallel.h"
#include "learn/prior.h"
#include "learn/sample.h"
#include "learn/tally.h"
#include "model/net.h"

enum {
	MARGIN = 96,       /* rows of context on each side of a chunk */
	MOST_TALLIES = 32, /* and so the most threads that a pass can use */
	MISFIT_STRETCH = 128,
	LENIENCE = 10,
};

/* Where a chunk is explained worst, and how badly. */
struct misfit {
	double excess;
	size_t row;
};

/* The rows are cut into chunks, and those into runs with a tally each, whatever the threads. */
struct job {
	struct pass pass;
	struct net *net;
	size_t length, margin, chunks, runs;
	struct tally tally[MOST_TALLIES];
	struct misfit *misfit; /* chunks */
};

static _Thread_local struct tray tray;
static _Thread_local struct trellis emitted, trellis;

double
stray_density(const struct model *m)
{
	double density = -STRAY_COST;

	for (size_t j = 0; j < m->d; j++)
		density += gaussian_height(m->scale[j]) - 1;
	return density;
}

/* What the widest state makes of a row that is LENIENCE scales off in every column. */
static double
lenient_density(const struct model *m, const struct net *net)
{
	double density = -1e290;

	for (size_t i = 0; i < m->n; i++) {
		double own = OF_STATE(net->peak, 1, i, 0);

		for (size_t j = 0; j < m->d; j++)
			own -= pow(LENIENCE * m->scale[j] / net_deviation(net, i, j), 2) / 2;
		density = fmax(density, own);
	}
	return fmin(density, stray_density(m));
}

static struct net *
training_net(const struct model *m, const struct pass *pass)
{
	struct net *net = net_new(m, FOR_TRAINING);

	for (size_t j = 0; j < m->d; j++) {
		net->background_part[j] = gaussian_height(m->scale[j]) - 1;
		for (size_t i = 0; pass->profile && i < m->n; i++) {
			const double deviation = net_deviation(net, i, j);
			const double credit =
			    profile_credit(pass->profile, j, m->W[i * m->d + j], deviation);
			const double loss = credit > deviation ? log(credit / deviation) : 0;

			OF_STATE(net->height, m->d, i, j) -= loss;
			OF_STATE(net->peak, 1, i, 0) -= loss;
		}
	}
	for (size_t i = 0; pass->profile && i < m->n; i++)
		if (m->visits[i] == 0) /* an idle neuron of a map stays so */
			OF_STATE(net->peak, 1, i, 0) = -INFINITY;
	net->background = pass->lenient ? lenient_density(m, net) : stray_density(m);
	return net;
}

static struct rows
read_chunk(const struct job *job, size_t chunk)
{
	const size_t first = chunk * job->length,
	             end = MIN(first + job->length, job->pass.store->rows);

	return store_read(job->pass.store, first, end, job->margin, &tray);
}

/*
 * A running sum of what rows cost beyond their due finds one far row, or many that are a little
 * off.  The due and the unit are such that by chance the sum passes x about once in e^x rows.
 */
static struct misfit
worst_stretch(size_t d)
{
	const double mean = (double)d / 2, due = mean + 1.5 * sqrt(mean) + 1,
	             unit = 1 + sqrt(mean) / 3;
	struct misfit worst = {0};
	double excess = 0;

	for (size_t t = 0; t < trellis.rows; t++) {
		if (excess == 0 && trellis.step[t].misfit < due)
			continue;
		excess += trellis.step[t].misfit - due;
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

	trellis_path(&trellis, job->net, &random, path);
	for (size_t t = lead; t < trellis.rows && !(trellis.step[t].mark & ROW_MARGIN);
	     t++, row++) {
		size_t node = trellis.step[t].first;

		while (trellis.quad[node] != path[t] / LANES)
			node++;
		job->pass.drawn[row] = trellis.step[t].mark & ROW_STRAY ? NO_STATE : path[t];
		job->pass.sureness[row] = (float)trellis.belief[node][path[t] % LANES];
	}
	free(path);
}

static void
sweep_chunk(struct job *job, size_t chunk, struct tally *tally)
{
	const struct net *net = job->net;
	const struct rows rows = read_chunk(job, chunk);
	const size_t tile = trellis_tile(net);
	size_t lead = 0;

	while (rows.mark[lead] & ROW_MARGIN)
		lead++;
	trellis.rows = 0;
	for (size_t t = 0; t < rows.count; t += tile) {
		const struct rows some = rows_from(rows, t, tile);

		if (job->pass.given)
			trellis_clamp(&emitted, net, some,
			              job->pass.given + (chunk * job->length - lead + t));
		else
			trellis_emit(&emitted, net, some);
		trellis_forward(&trellis, net, &emitted, false);
	}
	kernels()->backward(net, &trellis, tally);
	kernels()->accumulate(net, rows.x, &trellis, tally);
	if (job->pass.drawn)
		draw_path(job, chunk, lead);
	if (job->pass.misfits)
		job->misfit[chunk] = worst_stretch(net->d);
}

static void
sweep_run(void *context, size_t run)
{
	struct job *job = context;
	struct tally tally = tally_new(job->net);

	for (size_t c = run * job->chunks / job->runs; c < (run + 1) * job->chunks / job->runs; c++)
		sweep_chunk(job, c, &tally);
	job->tally[run] = tally;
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
	struct job job = {.pass = pass, .net = training_net(m, &pass)};

	job.margin = lag * MAX(MARGIN / lag, 4);
	job.length = MAX(rows > 65536 && narrow ? 4096 : 1024, 4 * job.margin);
	job.chunks = (rows + job.length - 1) / job.length;
	/* A tally is cleared and added up, so it must be small beside the work of its run. */
	job.runs = MIN(MIN(MAX(MIN(rows, 1 << 18) / tally_size(job.net), 2), MOST_TALLIES),
	               MAX(job.chunks, 1));
	job.misfit = pass.misfits ? NEW(job.chunks, struct misfit) : NULL;
	return job;
}

struct fit
relearn(struct model *m, struct pass pass)
{
	struct job job = plan(m, pass);
	struct tally *all = job.tally;

	parallel(job.runs, sweep_run, &job);
	for (size_t run = 1; run < job.runs; run++) {
		tally_add(all, &job.tally[run], job.net);
		tally_free(&job.tally[run]);
	}
	if (pass.misfits)
		collect_misfits(&job);
	tally_store(all, job.net, m);
	m->rule = RULE_DEFAULT;
	model_derive_chain(m);
	if (pass.smooth)
		prior_smooth(m);
	tally_free(all);
	net_free(job.net);
	free(job.misfit);
	return (struct fit){all->rows, all->strays, all->log_likelihood, all->doubt / all->rows};
}

void
tell_of_strays(struct fit fit)
{
	if (fit.strays > 0)
		notice("%.0f row%s far from every state, and taken as missing", fit.strays,
		       fit.strays == 1 ? " was" : "s were");
}
