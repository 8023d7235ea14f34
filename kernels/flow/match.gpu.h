/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One PatchMatch pass, with a round's candidates tried at once, as the small levels have too few
 * cells to fill a GPU. A group has a run of cells in one row, and a work-item has one candidate of
 * one cell. Work-items side by side have the same candidate of neighbours, so their loads lie
 * together. */
#include "kernels/flow/search.h"

kernel void
flow_match (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *coarse_samples,
    global const float *coarse_fit, global const float *last_fit, global const int *before,
    global int *after, global float *samples, OclFlowLevel level, OclFlowPass pass)
{
  local int2 tried[2][OCL_FLOW_CANDIDATES][MATCH_WIDTH]; /* vector and cost */
  int x = get_global_id (0), row = get_group_id (1), place = get_local_id (0), k = get_local_id (1);
  Hints hints = { before, coarse_field, coarse_samples, coarse_fit, last_fit, samples };
  Cells cell = cells_at (&level, source, target, x, row);
  Match best = starting_match (&level, &pass, &cell, &hints);

  for (int round = 0; round < 2; round++) {
    int vector = candidate_of (&level, &pass, &cell, &hints, &best, round, k);

    tried[round][k][place] =
        (int2) (vector, candidate_cost (&level, &cell, vector, best.prior, best.vector));
    barrier (CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < OCL_FLOW_CANDIDATES; i++)
      keep_better (&best, tried[round][i][place].x, tried[round][i][place].y);
  }

  if (k == 0 && cell.exists)
    store_match (&level, &pass, x, row, &best, after, samples);
}
