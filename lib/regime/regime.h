/*
 * The search for regimes: stretches of a signal that differ in how the values move.
 *
 * Windows of rows are linked to their nearest neighbours, and time is cut and labelled so that the
 * links stay within a label.  thsom(7) describes the method.
 */
#pragma once

#include "base/base.h"

enum { MAX_REGIMES = 64 };

struct regime_options {
	size_t count; /* of regimes, or 0 to choose it */
	double dwell; /* the least mean length of a visit in rows, or 0 */
	uint64_t seed;
	bool spectral; /* the signal is like filtered noise: spectra say more than waveforms */
};

struct regimes {
	size_t count;       /* 1 if the signal is the same throughout */
	size_t switches;    /* from one regime to another */
	double information; /* nats that a window's regime tells of its nearest neighbour's */
	bool periodic;      /* strictly, so that there is one regime at any time scale */
	uint8_t *label;     /* of each row, numbered as they appear; the caller frees it */
};

/* The rows are in time order, and in any units.  Time and memory are linear in their number. */
struct regimes regime_search(struct rows rows, struct regime_options options);
