/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run of PatchMatch passes. A group has a tile of @rows of cells, in one direction. The small
 * levels have too few cells to fill a GPU, so the group is cut into slices that share each cell's
 * candidates. Work-items side by side have the same candidate of neighbours, so their loads lie
 * together. The passes write to @spare and @after in turn, and the last to @after. */
#include "kernels/flow/search.h"

kernel void
flow_match (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *coarse_samples,
    global const float *coarse_fit, global const float *last_fit, global const int *before,
    global int *after, global float *samples, global const float *blocks, global float *awake,
    OclFlowLevel level, OclFlowPass first, global int *spare, int n_passes, int rows)
{
  local int2 found[2][OCL_FLOW_GPU_GROUP_SIZE]; /* vector and cost */
  int item = get_local_id (0), tile_row = get_group_id (1);
  int tile_cells = OCL_FLOW_TILE_COLUMNS * rows, slices = get_local_size (0) / tile_cells;
  int place = item % tile_cells, slice = item / tile_cells, share = OCL_FLOW_CANDIDATES / slices;
  int x = get_group_id (0) * OCL_FLOW_TILE_COLUMNS + place % OCL_FLOW_TILE_COLUMNS;
  int y = tile_row / OCL_FLOW_DIRECTIONS * rows + place / OCL_FLOW_TILE_COLUMNS;
  int row = tile_row % OCL_FLOW_DIRECTIONS * level.cells.height + min (y, level.cells.height - 1);
  Hints hints = { before, coarse_field, coarse_samples, coarse_fit, last_fit, samples, blocks,
    awake };
  Cells cell = cells_at (&level, source, target, x, row);
  OclFlowPass pass = first;

  cell.exists &= y < level.cells.height;
  cells_hold_patches (&level, &cell);

  Match best = starting_match (&level, &pass, &cell, &hints);
  for (int remaining = n_passes; remaining > 0; remaining--, pass.index++) {
    global int *matches = remaining & 1 ? after : spare;

    for (int round = 0; round < 2; round++) {
      Match own = best;

      for (int k = slice * share; best.is_awake && k < (slice + 1) * share; k++) {
        int vector = candidate_of (&level, &pass, &cell, &hints, &best, round, k);

        keep_better (&own, vector, candidate_cost (&level, &cell, &own, vector, 1));
      }
      found[round][item] = (int2) (own.vector, own.cost);
      barrier (CLK_LOCAL_MEM_FENCE);
      for (int i = place; i < slices * tile_cells; i += tile_cells)
        keep_better (&best, found[round][i].x, found[round][i].y);
    }

    if (slice == 0 && cell.exists)
      store_match (&level, &pass, x, row, &best, matches, samples, awake);
    hints.matches = matches;
    barrier (CLK_GLOBAL_MEM_FENCE);
  }
}
