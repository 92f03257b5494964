/* Principal components, by power iteration. */
#pragma once

#include <stddef.h>

/*
 * Takes the main component out of `count` centred points of d numbers, and gives each point's
 * score on it.  Called again on what is left, it gives the next component.
 */
void principal_component(double *points, size_t count, size_t d, size_t rounds, double *score);
