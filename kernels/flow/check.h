/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns matches into samples. A work-item has a span of one row of cells, in one direction. */
#include "kernels/flow/awake.h"
#include "kernels/flow/background.h"
#include "kernels/flow/measure.h"
#include "kernels/flow/network.h"

/* In the level's pixels; zero on the top level. */
INLINE float2
find_background (const OclFlowLevel *level, global const float *coarse_fit, int direction)
{
  OclPlane cells = level->coarse_cells;
  float2 mode = 0.0f;

  for (int round = 0; cells.width > 0 && round < BACKGROUND_ROUNDS; round++) {
    float2 sum = 0.0f;
    float total = 0.0f;

    /* Given a constant count, Intel's compiler would hold the whole lattice in registers. */
    for (int j = cells.height; j < 2 * BACKGROUND_ROWS * cells.height; j += 2 * cells.height) {
      UNROLL
      for (int i = 0; i < BACKGROUND_COLUMNS; i++) {
        float4 cell =
            load_lattice_cell (cells, coarse_fit, direction, i, j / (2 * BACKGROUND_ROWS));
        float weight = weigh_lattice_cell (cell, mode, round);

        sum += weight * cell.xy;
        total += weight;
      }
    }
    mode = sum * LANE (inverse (total), 0);
  }
  return mode * coarse_scale (level);
}

INLINE void
measure_costs (const OclFlowLevel *level, const Cells *cell, Measures *match)
{
  floats costs[N_COSTS] = { 0.0f };

  /* The costs queue up, because a GPU keeps an array in memory if @k is an index. */
  for (int k = 0; k < N_COSTS; k++) {
    UNROLL
    for (int i = 0; i < N_COSTS - 1; i++)
      costs[i] = costs[i + 1];
    costs[N_COSTS - 1] = measure_cost (level, cell, match, k);
  }
  take_costs (level, cell, costs, match);
}

INLINE void
run_network (const floats *cues, floats least_beside, global float *at, int pitch)
{
  floats sums[OCL_FLOW_OUTPUTS];

  UNROLL
  for (int i = 0; i < OCL_FLOW_OUTPUTS; i++)
    sums[i] = output_biases[i];
  /* Four units at a time, so that no addition waits for the one before. */
  for (int first = 0; first < OCL_FLOW_UNITS; first += 4) {
    floats units[4];

    UNROLL
    for (int k = 0; k < 4; k++)
      units[k] = unit_biases[first + k];
    UNROLL
    for (int i = 0; i < OCL_FLOW_CUES; i++) {
      UNROLL
      for (int k = 0; k < 4; k++)
        units[k] += unit_weights[(first + k) * OCL_FLOW_CUES + i] * cues[i];
    }
    UNROLL
    for (int k = 0; k < 4; k++) {
      UNROLL
      for (int i = 0; i < OCL_FLOW_OUTPUTS; i++)
        sums[i] += output_weights[(first + k) * OCL_FLOW_OUTPUTS + i] * greater (units[k], 0.0f);
    }
  }

  UNROLL
  for (int i = 0; i < OCL_FLOW_OUTPUTS; i++)
    store_output (at, pitch, i, sums[i], least_beside);
}

kernel void
flow_check (global const ushort *source, global const ushort *target,
    global const ushort *source_luma, global const ushort *target_luma, global const int *matches,
    global const float *coarse_fit, global float *samples, global const float *awake,
    OclFlowLevel level)
{
  const CheckInputs inputs = { source_luma, target_luma, matches, coarse_fit };
  int item = get_global_id (0), row = get_global_id (1);
  OclPlane cells = level.cells;
  float2 background = 0.0f;
  int has_background = 0;

  if (row >= OCL_FLOW_DIRECTIONS * cells.height)
    return;

  FOR_SPAN (x, item, cells.width, LANES) {
    global float *sample_row = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row);
    ints is_awake = cells_are_awake (awake, cells, x, row);
    floats saved[OCL_SAMPLE_CHANNELS], cues[OCL_FLOW_CUES];

    rest_samples (sample_row + x, cells, is_awake);
    if (lane_bits (is_awake) == 0)
      continue;
    save_sleepers (saved, sample_row, cells, OCL_SAMPLE_CHANNELS, x, is_awake);

    Cells cell = cells_at (&level, source, target, x, row);
    cell.exists = is_awake;
    cells_hold_patches (&level, &cell);
    if (!has_background)
      background = find_background (&level, coarse_fit, cell.direction);
    has_background = 1;

    Measures match = load_match (cells, &cell, matches, sample_row + x, x);
    match.background = background;
    measure_costs (&level, &cell, &match);
    measure_surroundings (&level, &cell, &inputs, &match);
    store_measures (sample_row + x, cells.pitch, &match);
    gather_cues (&level, &cell, matches, &match, cues);
    run_network (cues, match.least_beside, sample_row + x, cells.pitch);
    restore_sleepers (saved, sample_row, cells, OCL_SAMPLE_CHANNELS, x, is_awake);
  }
}
