/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run of PatchMatch passes. A work-item has a tile of @rows of cells, in one direction. The
 * passes write to @spare and @after in turn, and the last to @after. */
#include "kernels/flow/search.h"

kernel void
flow_match (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *coarse_samples,
    global const float *coarse_fit, global const float *last_fit, global const int *before,
    global int *after, global float *samples, global const float *blocks, global float *awake,
    OclFlowLevel level, OclFlowPass first, global int *spare, int n_passes, int rows)
{
  int left = get_global_id (0) * OCL_FLOW_TILE_COLUMNS, tile_row = get_global_id (1);
  int right = min (left + OCL_FLOW_TILE_COLUMNS, level.cells.width);
  int direction = tile_row % OCL_FLOW_DIRECTIONS, top = tile_row / OCL_FLOW_DIRECTIONS * rows;
  Hints hints = { before, coarse_field, coarse_samples, coarse_fit, last_fit, samples, blocks,
    awake };
  OclFlowPass pass = first;

  for (int remaining = n_passes; remaining > 0; remaining--, pass.index++) {
    global int *matches = remaining & 1 ? after : spare;

    for (int y = top; y < min (top + rows, level.cells.height); y++) {
      for (int x = left; x < right; x += LANES) {
        int row = direction * level.cells.height + y;
        Cells cell = cells_at (&level, source, target, x, row);
        Match best = starting_match (&level, &pass, &cell, &hints);

        search_cells (&level, &pass, &cell, &hints, &best);
        store_match (level.cells, x, row, &best, matches);
        if (pass.index == 0)
          store_start (level.cells, x, row, &best, samples, awake);
      }
    }
    hints.matches = matches;
  }
}
