/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One PatchMatch pass. A work-item has one cell, in one direction. */
#include "kernels/flow/search.h"

kernel void
flow_match (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *coarse_samples,
    global const float *coarse_fit, global const float *last_fit, global const int *before,
    global int *after, global float *samples, global const float *blocks, global float *awake,
    OclFlowLevel level, OclFlowPass pass)
{
  int x = get_global_id (0), row = get_global_id (1);
  Hints hints = { before, coarse_field, coarse_samples, coarse_fit, last_fit, samples, blocks,
    awake };

  if (x >= level.cells.width || row >= OCL_FLOW_DIRECTIONS * level.cells.height)
    return;

  Cells cell = cells_at (&level, source, target, x, row);
  Match best = starting_match (&level, &pass, &cell, &hints);
  search_cells (&level, &pass, &cell, &hints, &best);
  store_match (level.cells, x, row, &best, after);
  if (pass.index == 0)
    store_start (level.cells, x, row, &best, samples, awake);
}
