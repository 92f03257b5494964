/* The k-nearest-neighbour graph of the windows, summed over views and over blocks of time. */
#include "regime/private.h"

enum {
	QUERIES = 1024,    /* windows in a view whose neighbours are sought */
	CANDIDATES = 4096, /* windows among which they are sought */
	NEIGHBOURS = 3,
	NARROWEST = 8, /* rows in a window; each width is twice the last */
	WIDTHS = 5,
	WIDEST = NARROWEST << (WIDTHS - 1),
	SPECTRAL_WIDTH = 64, /* rows that give a steady spectrum */
	SPECTRAL_WEIGHT = 8, /* of such a spectrum in a spectral search, beside 1 for other views */
	WINDOWS_APART = 40,  /* that the rows must hold, for any but the narrowest to be used */
	BLOCK_ROWS = 4,      /* at least */
	MANY_ROWS = 20000,
	MANY_SEQUENCES = 24,
	BALANCING_ROUNDS = 4,
};

/*
 * One view's part of the graph.  By chance, blocks i and j share degree[i] degree[j] free[|i-j|].
 */
struct layer {
	struct view view;
	double weight;
	size_t links;
	struct link *link;
	double degree[MOST_BLOCKS], free[MOST_BLOCKS];
};

struct linking {
	const struct signal *signal;
	size_t blocks;
	uint64_t seed;
	struct layer layer[ASPECTS * WIDTHS];
};

/* The first rows of some windows, in order. */
struct starts {
	size_t count;
	uint32_t *row;
};

static struct starts
usable_starts(const struct signal *signal, size_t width)
{
	struct starts starts = {0, NEW(signal->count, uint32_t)};

	for (uint32_t t = 0; t + width <= signal->count; t++)
		if (window_usable(signal, t, width))
			starts.row[starts.count++] = t;
	return starts;
}

/* A stratified sample: an even stride could fall in step with the signal. */
static struct starts
sample_starts(struct starts all, size_t most, struct random *random)
{
	const struct starts some = {MIN(all.count, most), NEW(most, uint32_t)};

	for (size_t i = 0; i < some.count; i++) {
		const size_t first = i * all.count / some.count,
		             end = (i + 1) * all.count / some.count;

		some.row[i] = all.row[first + random_bits(random) % (end - first)];
	}
	return some;
}

static struct points
pack_points(const struct signal *signal, struct view view, struct starts starts)
{
	float features[MAX_FEATURES];
	struct points points = {(starts.count + TILE - 1) / TILE,
	                        window_features(signal, view, starts.row[0], features), NULL};
	const size_t tile_size = (points.features + 1) * TILE;

	points.values = NEW(points.tiles * tile_size, float);
	for (size_t i = 0; i < points.tiles * TILE; i++) {
		float *lane = points.values + i / TILE * tile_size + i % TILE;
		float squares = i < starts.count ? 0 : INFINITY;

		window_features(signal, view, starts.row[MIN(i, starts.count - 1)], features);
		for (size_t f = 0; f < points.features; f++) {
			lane[f * TILE] = features[f];
			squares += features[f] * features[f];
		}
		lane[points.features * TILE] = squares / 2;
	}
	return points;
}

/* The exclusion zone: puts the candidates that start within `reach` of a row out of the running. */
static void
exclude(struct starts candidates, size_t row, size_t reach, float *distance, float *least)
{
	size_t first = 0, end = candidates.count;

	while (first < end) {
		const size_t middle = (first + end) / 2;

		if (candidates.row[middle] + reach < row)
			first = middle + 1;
		else
			end = middle;
	}
	for (; end < candidates.count && candidates.row[end] <= row + reach; end++)
		distance[end] = INFINITY;
	for (size_t tile = first / TILE; tile * TILE < end; tile++)
		least[tile] = nearest_kernels()->tile_least(distance + tile * TILE);
}

static size_t
nearest(size_t tiles, const float *distance, const float *least)
{
	size_t tile = 0;
	float best = least[0];

	for (size_t i = 1; i < tiles; i++)
		if (least[i] < best)
			best = least[tile = i];
	size_t at = tile * TILE;

	while (distance[at] > best)
		at++;
	return at;
}

/* A neighbour may not overlap the query, nor half of a nearer neighbour. */
static void
find_neighbours(const struct signal *signal, struct layer *layer, struct starts queries,
                struct starts candidates)
{
	const struct points points = pack_points(signal, layer->view, candidates);
	const uint32_t half = (uint32_t)layer->view.width / 2;
	float query[MAX_FEATURES], distance[CANDIDATES], least[CANDIDATES / TILE];

	layer->link = NEW(queries.count * NEIGHBOURS, struct link);
	for (size_t q = 0; q < queries.count; q++) {
		size_t row = queries.row[q], reach = layer->view.width - 1;

		window_features(signal, layer->view, row, query);
		nearest_kernels()->distances(points, query, distance, least);
		for (size_t i = 0; i < NEIGHBOURS; i++, reach = half) {
			exclude(candidates, row, reach, distance, least);
			const size_t found = nearest(points.tiles, distance, least);

			if (isinf(distance[found]))
				break;
			row = candidates.row[found];
			layer->link[layer->links++] =
			    (struct link){queries.row[q] + half, (uint32_t)row + half, 1};
		}
	}
	free(points.values);
}

/* The distribution function of the difference of two uniform numbers. */
static double
triangular(double x)
{
	x = MIN(MAX(x, -1), 1);
	return x < 0 ? (1 + x) * (1 + x) / 2 : 1 - (1 - x) * (1 - x) / 2;
}

/*
 * The configuration model: each block keeps its number of links, and none joins two that overlap.
 */
static void
fit_chance(struct layer *layer, size_t rows, size_t blocks)
{
	const double zone = (double)(layer->view.width * blocks) / (double)rows;
	double seen[MOST_BLOCKS] = {0}, free[2 * MOST_BLOCKS], reach[MOST_BLOCKS];

	for (size_t i = 0; i < layer->links; i++) {
		seen[layer->link[i].from * blocks / rows] += layer->link[i].weight / 2;
		seen[layer->link[i].to * blocks / rows] += layer->link[i].weight / 2;
	}
	for (size_t lag = 0; lag < blocks; lag++) {
		layer->free[lag] =
		    1 + 1e-6 - triangular(zone - (double)lag) + triangular(-zone - (double)lag);
		free[blocks + lag] = free[blocks - lag] = layer->free[lag];
		layer->degree[lag] = seen[lag] / sqrt(layer->weight);
	}
	for (size_t round = 0; round < BALANCING_ROUNDS; round++) {
		for (size_t i = 0; i < blocks; i++)
			reach[i] = dot(layer->degree, free + blocks - i, blocks);
		for (size_t i = 0; i < blocks; i++)
			layer->degree[i] = sqrt(layer->degree[i] * seen[i] / reach[i]);
	}
}

static void
link_layer(void *context, size_t i)
{
	struct linking *linking = context;
	struct layer *layer = &linking->layer[i];
	struct random random = random_stream(linking->seed, i + 1);
	const struct starts all = usable_starts(linking->signal, layer->view.width);

	/* Wide windows are left out where the sequences are too short for them. */
	if (all.count > (layer->view.width > NARROWEST ? linking->signal->count / 3 : 0)) {
		const struct starts queries = sample_starts(all, QUERIES, &random);
		const struct starts candidates = sample_starts(all, CANDIDATES, &random);

		find_neighbours(linking->signal, layer, queries, candidates);
		FREE(queries.row, candidates.row);
	}
	free(all.row);
	for (size_t l = 0; l < layer->links; l++)
		layer->link[l].weight = (float)(layer->weight / (double)layer->links);
	if (layer->links)
		fit_chance(layer, linking->signal->count, linking->blocks);
}

/*
 * Narrow windows count for more, since more of them are independent.  With several columns no two
 * windows match in all of them at once, and their spectra say more than their values.
 */
static double
view_weight(struct view view, size_t columns, bool spectral)
{
	double weight = 1;

	if (view.aspect == ASPECT_SPECTRUM)
		weight = spectral && view.width >= SPECTRAL_WIDTH ? SPECTRAL_WEIGHT
		         : columns > 1                            ? 2
		                                                  : 0;
	return weight / sqrt((double)view.width);
}

static size_t
choose_views(struct layer *layer, struct rows rows, struct regime_options options)
{
	const double widest = fmin((double)rows.count / WINDOWS_APART,
	                           options.dwell > 0 ? options.dwell / 2 : INFINITY);
	size_t count = 0;

	for (size_t width = NARROWEST;
	     width == NARROWEST || (width <= WIDEST && (double)width <= widest); width *= 2)
		for (enum aspect aspect = 0; aspect < ASPECTS; aspect++) {
			const struct view view = {aspect, width};
			const double weight = view_weight(view, rows.d, options.spectral);

			if (weight > 0)
				layer[count++] = (struct layer){.view = view, .weight = weight};
		}
	return count;
}

static void
add_layer(struct share *matrix, const struct graph *graph, const struct layer *layer)
{
	const size_t blocks = graph->blocks;

	for (size_t l = 0; l < layer->links; l++) {
		const size_t i = layer->link[l].from * blocks / graph->rows;
		const size_t j = layer->link[l].to * blocks / graph->rows;

		matrix[i * blocks + j].seen += layer->link[l].weight / 2;
		matrix[j * blocks + i].seen += layer->link[l].weight / 2;
	}
	for (size_t i = 0; i < blocks; i++)
		for (size_t j = 0; j < blocks; j++)
			matrix[i * blocks + j].chance += layer->degree[i] * layer->degree[j] *
			                                 layer->free[i > j ? i - j : j - i];
}

/* Returns the weight that the links had. */
static double
scale_to_one(struct share *matrix, size_t cells)
{
	struct share sum = {0, 0};

	for (size_t i = 0; i < cells; i++)
		sum = share_sum(sum, matrix[i]);
	for (size_t i = 0; i < cells && sum.seen > 0; i++)
		matrix[i] =
		    (struct share){matrix[i].seen / sum.seen, matrix[i].chance / sum.chance};
	return sum.seen;
}

static void
join_layers(struct graph *graph, struct layer *layer, size_t layers)
{
	const size_t cells = graph->blocks * graph->blocks;

	graph->all = NEW(cells, struct share);
	graph->motion = NEW(cells, struct share);
	graph->link = NEW(layers * QUERIES * NEIGHBOURS, struct link);
	for (size_t i = 0; i < layers; i++) {
		add_layer(layer[i].view.aspect == ASPECT_LEVEL ? graph->all : graph->motion, graph,
		          &layer[i]);
		for (size_t l = 0; l < layer[i].links; l++)
			graph->link[graph->links++] = layer[i].link[l];
		free(layer[i].link);
	}
	for (size_t i = 0; i < cells; i++)
		graph->all[i] = share_sum(graph->all[i], graph->motion[i]);
	scale_to_one(graph->motion, cells);
	const float weight = (float)scale_to_one(graph->all, cells);

	for (size_t l = 0; l < graph->links; l++)
		graph->link[l].weight /= weight;
}

/* Half as many blocks are four times as quick, and enough unless there may be many visits. */
static size_t
blocks_for(struct rows rows)
{
	size_t sequences = 0;

	for (size_t t = 0; t < rows.count; t = rows_sequence_end(rows, t))
		sequences++;
	const bool many = rows.count >= MANY_ROWS || sequences >= MANY_SEQUENCES;

	return MIN(rows.count / BLOCK_ROWS, many ? MOST_BLOCKS : MOST_BLOCKS / 2);
}

struct graph
graph_new(struct rows rows, struct regime_options options)
{
	struct graph graph = {.rows = rows.count, .blocks = blocks_for(rows)};

	if (rows.count < 4 * NARROWEST)
		return graph;
	struct random random = random_stream(options.seed, 0);
	struct signal signal = signal_new(rows, &random);
	struct linking linking = {.signal = &signal, .blocks = graph.blocks, .seed = options.seed};
	const size_t layers = choose_views(linking.layer, rows, options);

	parallel(layers, link_layer, &linking);
	signal_free(&signal);
	join_layers(&graph, linking.layer, layers);
	return graph;
}

void
graph_free(struct graph *graph)
{
	FREE(graph->link, graph->all, graph->motion);
}
