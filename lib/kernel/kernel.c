/* The kernels' one source, compiled once for each instruction set under the name KERNELS. */
#include "kernel/kernel.h"

#include "kernel/emit.h"
#include "kernel/equations.h"
#include "kernel/halves.h"
#include "kernel/sweep.h"

#ifndef KERNELS
#define KERNELS kernels_baseline
#endif

const struct kernels KERNELS = {emit,         forward, backward, accumulate, halves_emit,
                                halves_sweep, compete, attract,  associate};
