/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The network that weighs a match: one hidden layer of rectified units, from the cues of cues.h to
 * the channels of a sample from OCL_SAMPLE_VOTE on. tests/bench/flow_train.py trains it through the
 * fit, so its outputs mean whatever makes the fit come closest to the true motion. */
#ifndef OCL_KERNELS_FLOW_NETWORK_H
#define OCL_KERNELS_FLOW_NETWORK_H

#include "kernels/flow/level.h"
#include "kernels/flow/logarithm.h"

/* A table inside a function would take scratch memory on Intel's GPUs. The programs of `native` are
 * linked together, and OpenCL C 1.1 has no `static`. */
#ifdef OCL_NATIVE
#define TABLE static constant
#else
#define TABLE constant
#endif

#include "kernels/flow/trained.h"

/* Stores output @index, whose inputs add up to @sum, in the sample @at.
 *
 * A match is not decisive where the patch matches perfectly at other vectors too, as on the plain
 * areas and straight edges of drawn pictures. The network knows only photos, where such a match is
 * a good one. */
INLINE void
store_output (global float *at, int pitch, int index, floats sum, floats least_beside)
{
  int c = OCL_SAMPLE_VOTE + index;
  floats power = rough_exp (sum), decisive = lesser (least_beside * (1.0f / DECISIVE_COST), 1.0f);

  if (c == OCL_SAMPLE_VOTE || c == OCL_SAMPLE_OPACITY)
    power *= inverse (1.0f + power);
  if (c == OCL_SAMPLE_VOTE)
    power *= decisive;
  if (c == OCL_SAMPLE_PRIOR_WEIGHT || c == OCL_SAMPLE_BACKGROUND_WEIGHT)
    power *= greater (decisive, INDECISIVE_PRIOR);
  store_floats (at + c * pitch, c == OCL_SAMPLE_KEY ? sum : power);
}

#endif
