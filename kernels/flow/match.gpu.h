/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A run of PatchMatch passes. A group has a tile of @rows of cells, in one direction. A level with
 * too few cells to fill a GPU has smaller tiles, and the group is cut into slices that share each
 * cell's candidates. Work-items side by side have the same candidate of neighbours, so their loads
 * lie together. The passes write to @spare and @after in turn, and the last to @after. */
#include "kernels/flow/search.h"

/* A work-item's part in its group. */
typedef struct
{
  int item, place; /* the latter is its cell's, in the tile */
  int n_items, n_places;
  int first, end; /* of its candidates */
} Share;

/* For the whole group. @found has a vector and a cost for each work-item. */
INLINE void
search_round (const OclFlowLevel *level, const OclFlowPass *pass, const Cells *cell,
    const Hints *hints, const Share *share, int round, local int2 *found, Match *best)
{
  Match own = *best;

  for (int k = share->first; best->is_awake && k < share->end; k++) {
    int vector = candidate_of (level, pass, cell, hints, best, round, k);

    keep_better (&own, vector, candidate_cost (level, cell, &own, vector, 1));
  }
  found[share->item] = (int2) (own.vector, own.cost);
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = share->place; i < share->n_items; i += share->n_places)
    keep_better (best, found[i].x, found[i].y);
}

kernel void
flow_match (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *coarse_samples,
    global const float *coarse_fit, global const float *last_fit, global const int *before,
    global int *after, global float *samples, global const float *blocks, global float *awake,
    OclFlowLevel level, OclFlowPass first, global int *spare, int n_passes, int rows)
{
  local int2 found[2][OCL_FLOW_GPU_GROUP_SIZE];
  uint item = get_local_id (0), n_items = get_local_size (0), tile_row = get_group_id (1);
  uint n_places = OCL_FLOW_TILE_COLUMNS * rows, place = item & (n_places - 1);
  /* Both are powers of two, and a GPU is slow to divide. */
  int slice = item >> (31 - clz (n_places)), slice_bits = clz (n_places) - clz (n_items);
  const Share share = { item, place, n_items, n_places, slice * OCL_FLOW_CANDIDATES >> slice_bits,
    (slice + 1) * OCL_FLOW_CANDIDATES >> slice_bits };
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
  if (pass.index == 0 && slice == 0 && cell.exists)
    store_start (level.cells, x, row, &best, samples, awake);
  search_round (&level, &pass, &cell, &hints, &share, 0, found[0], &best);
  for (int remaining = n_passes;; remaining--) {
    global int *matches = remaining & 1 ? after : spare;

    search_round (&level, &pass, &cell, &hints, &share, 1, found[1], &best);
    if (slice == 0 && cell.exists)
      store_match (level.cells, x, row, &best, matches);
    if (remaining == 1)
      break;
    hints.matches = matches;
    /* Told that this is no first pass, the compiler frees the registers for what that reads. */
    pass.index = max (pass.index + 1, 1);
    barrier (CLK_GLOBAL_MEM_FENCE);
    search_round (&level, &pass, &cell, &hints, &share, 0, found[0], &best);
  }
}
