/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boils a frame's result down to what the host needs. A work-item fills one probe and one cell of
 * the overview (see grid.h), whose confidences follow its vectors. */
#include "kernels/flow/grid.h"
#include "kernels/image/lanes.h"

#define LOADS 16

INLINE float
sum_share (global const float *values, int count, int probe)
{
  float sum = 0.0f;
  int i = probe;

  /* A GPU waits for these loads together. */
  for (; i + (LOADS - 1) * OCL_FLOW_PROBES < count; i += LOADS * OCL_FLOW_PROBES) {
    UNROLL
    for (int k = 0; k < LOADS; k++)
      sum += values[i + k * OCL_FLOW_PROBES];
  }
  for (; i < count; i += OCL_FLOW_PROBES)
    sum += values[i];
  return sum;
}

kernel void
flow_probe (global const float *vectors, global const float *confidence,
    global const float *lengths, int n_lengths, global const float *costs, int n_costs,
    global OclFlowProbe *probes, OclFlowGrid grid, global float *coarse, OclFlowOverview overview)
{
  int index = get_global_id (0), n_coarse = overview.width * overview.height;

  if (index < n_coarse) {
    int x = min (overview.step / 2, grid.width - 1) + index % overview.width * overview.step;
    int y = min (overview.step / 2, grid.height - 1) + index / overview.width * overview.step;

    coarse[2 * index] = vectors[2 * (y * grid.width + x)];
    coarse[2 * index + 1] = vectors[2 * (y * grid.width + x) + 1];
    coarse[2 * n_coarse + index] = confidence[y * grid.width + x];
  }
  if (index >= OCL_FLOW_PROBES)
    return;

  global OclFlowProbe *probe = probes + index;
  int column = (index % OCL_FLOW_PROBE_COLUMNS * 2 + 1) * grid.width / (2 * OCL_FLOW_PROBE_COLUMNS);
  int row = (index / OCL_FLOW_PROBE_COLUMNS * 2 + 1) * grid.height / (2 * OCL_FLOW_PROBE_ROWS);
  int cell = row * grid.width + column;

  probe->column = column;
  probe->row = row;
  probe->u = vectors[2 * cell];
  probe->v = vectors[2 * cell + 1];
  probe->confidence = confidence[cell];
  probe->length = sum_share (lengths, n_lengths, index);
  probe->cost = sum_share (costs, n_costs, index);
}
