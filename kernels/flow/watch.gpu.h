/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the blocks that have changed. A group has one block, and a work-item a part of a column. */
#include "kernels/flow/blocks.h"

kernel void
flow_watch (global const ushort *source, global const ushort *target, global float *blocks,
    OclFlowWatch watch)
{
  local int parts[N_SUMS][OCL_FLOW_GPU_SMALL_GROUP_SIZE + 1];
  int item = get_local_id (0), column = get_group_id (0), row = get_group_id (1);
  int x = column * OCL_FLOW_BLOCK + item % OCL_FLOW_BLOCK;
  int sums[N_SUMS] = { 0 };

  for (int line = item / OCL_FLOW_BLOCK; line < OCL_FLOW_BLOCK;
       line += OCL_FLOW_GPU_SMALL_GROUP_SIZE / OCL_FLOW_BLOCK) {
    if (x < watch.pixels.width && row * OCL_FLOW_BLOCK + line < watch.pixels.height)
      add_pixels (sums, source, target, watch.pixels, x, row * OCL_FLOW_BLOCK + line);
  }
  UNROLL
  for (int i = 0; i < N_SUMS; i++)
    parts[i][item] = sums[i];
  barrier (CLK_LOCAL_MEM_FENCE);

  if (item < N_SUMS) {
    int total = 0;

    for (int i = 0; i < OCL_FLOW_GPU_SMALL_GROUP_SIZE; i++)
      total = join_sums (item, total, parts[item][i]);
    parts[item][0] = total;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  if (item == 0) {
    UNROLL
    for (int i = 0; i < N_SUMS; i++)
      sums[i] = parts[i][0];
    judge_block (&watch, sums, column, row, blocks);
  }
}
