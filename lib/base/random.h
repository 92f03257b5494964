/* Seeded random numbers: SplitMix64. */
#pragma once

#include <stdint.h>

struct random {
	uint64_t state;
};

static inline uint64_t
random_bits(struct random *r)
{
	uint64_t z = r->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

/* One of a seed's many unrelated streams; each piece of parallel work takes its own. */
static inline struct random
random_stream(uint64_t seed, uint64_t stream)
{
	struct random r = {seed};

	r.state = random_bits(&r) ^ stream;
	return (struct random){random_bits(&r)};
}

/* Uniform in [0, 1). */
static inline double
random_uniform(struct random *r)
{
	return (double)(int64_t)(random_bits(r) >> 11) * 0x1p-53;
}
