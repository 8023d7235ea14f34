/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the blocks that have changed. A work-item has one block. */
#include "kernels/flow/blocks.h"

kernel void
flow_watch (global const ushort *source, global const ushort *target, global float *blocks,
    OclFlowWatch watch)
{
  int column = get_global_id (0), row = get_global_id (1);
  int left = column * OCL_FLOW_BLOCK, top = row * OCL_FLOW_BLOCK;
  ints sums[N_SUMS] = { 0 };
  int totals[N_SUMS] = { 0 };

  if (column >= watch.blocks.width || row >= watch.blocks.height)
    return;

  for (int y = top; y < min (top + OCL_FLOW_BLOCK, watch.pixels.height); y++) {
    for (int x = left; x < min (left + OCL_FLOW_BLOCK, watch.pixels.width); x += LANES)
      add_pixels (sums, source, target, watch.pixels, x, y);
  }
  UNROLL
  for (int i = 0; i < N_SUMS; i++) {
    UNROLL
    EACH_LANE (lane)
      totals[i] = join_sums (i, totals[i], LANE (sums[i], lane));
  }
  judge_block (&watch, totals, column, row, blocks);
}
