/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One PatchMatch pass. A work-item has a span of one row of cells, in one direction, and tries
 * their candidates in turn. */
#include "kernels/flow/search.h"

kernel void
flow_match (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *coarse_samples,
    global const float *coarse_fit, global const float *last_fit, global const int *before,
    global int *after, global float *samples, OclFlowLevel level, OclFlowPass pass)
{
  int item = get_global_id (0), row = get_global_id (1);
  Hints hints = { before, coarse_field, coarse_samples, coarse_fit, last_fit, samples };

  if (row >= OCL_FLOW_DIRECTIONS * level.cells.height)
    return;

  FOR_SPAN (x, item, level.cells.width, LANES) {
    Cells cell = cells_at (&level, source, target, x, row);
    Match best = starting_match (&level, &pass, &cell, &hints);

    for (int round = 0; round < 2; round++) {
      Match start = best;

      for (int k = 0; k < OCL_FLOW_CANDIDATES; k++) {
        ints vector = candidate_of (&level, &pass, &cell, &hints, &start, round, k);

        keep_better (
            &best, vector, candidate_cost (&level, &cell, vector, best.prior, best.vector));
      }
    }
    store_match (&level, &pass, x, row, &best, after, samples);
  }
}
