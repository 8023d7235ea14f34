/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boils a frame's result down to what the host needs. A work-item fills one probe (see grid.h). */
#include "kernels/flow/grid.h"

INLINE float
sum_share (global const float *values, int count, int probe)
{
  float sum = 0.0f;

  for (int i = probe; i < count; i += OCL_FLOW_PROBES)
    sum += values[i];
  return sum;
}

kernel void
flow_probe (global const float *vectors, global const float *confidence,
    global const float *lengths, int n_lengths, global const float *costs, int n_costs,
    global OclFlowProbe *probes, OclFlowGrid grid)
{
  int index = get_global_id (0);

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
