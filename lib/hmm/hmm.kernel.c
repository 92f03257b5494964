/* The inner loops of the hidden Markov model, compiled once for each instruction set. */
#include <float.h>

#include <math.h>

#include "hmm/hmm.h"

#include "hmm/missing.inc"

#include "hmm/density.inc"
#include "hmm/forward_backward.inc"

#include "hmm/estep.inc"

DEFINE_KERNELS(hmm_kernels) = {emit, forward, backward, accumulate, condition};
