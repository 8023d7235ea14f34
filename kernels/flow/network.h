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

/* Stores the outputs in the sample @at. @decisive is 0 where the patch matches perfectly at other
 * vectors too, as on the plain areas and straight edges of drawn pictures, and else 1. The network
 * knows only photos, where such a match is a good one. */
INLINE void
run_network (const floats *cues, floats decisive, global float *at, int pitch)
{
  floats sums[OCL_FLOW_OUTPUTS];

  UNROLL
  for (int i = 0; i < OCL_FLOW_OUTPUTS; i++)
    sums[i] = output_biases[i];
  /* Four units at a time, so that no addition waits for the one before. */
  for (int first = 0; first < OCL_FLOW_UNITS; first += 4) {
    floats units[4];

    UNROLL
    for (int k = 0; k < 4; k++)
      units[k] = unit_biases[first + k];
    UNROLL
    for (int i = 0; i < OCL_FLOW_CUES; i++) {
      UNROLL
      for (int k = 0; k < 4; k++)
        units[k] += unit_weights[(first + k) * OCL_FLOW_CUES + i] * cues[i];
    }
    UNROLL
    for (int k = 0; k < 4; k++) {
      UNROLL
      for (int i = 0; i < OCL_FLOW_OUTPUTS; i++)
        sums[i] += output_weights[(first + k) * OCL_FLOW_OUTPUTS + i] * greater (units[k], 0.0f);
    }
  }

  UNROLL
  for (int c = OCL_SAMPLE_VOTE; c < OCL_SAMPLE_CHANNELS; c++) {
    floats sum = sums[c - OCL_SAMPLE_VOTE], power = rough_exp (sum);

    if (c == OCL_SAMPLE_VOTE || c == OCL_SAMPLE_OPACITY)
      power *= inverse (1.0f + power);
    if (c == OCL_SAMPLE_VOTE)
      power *= decisive;
    if (c == OCL_SAMPLE_PRIOR_WEIGHT || c == OCL_SAMPLE_BACKGROUND_WEIGHT)
      power *= greater (decisive, INDECISIVE_PRIOR);
    store_floats (at + c * pitch, c == OCL_SAMPLE_KEY ? sum : power);
  }
}

#endif
