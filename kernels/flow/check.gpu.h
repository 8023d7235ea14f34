/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns matches into samples. A group has consecutive cells of one direction, and finds the
 * background once for them all. On a level with too few cells to fill a GPU it is cut into @slices,
 * a power of two, which share each cell's costs, hidden units and outputs. */
#include "kernels/flow/awake.h"
#include "kernels/flow/background.h"
#include "kernels/flow/measure.h"
#include "kernels/flow/network.h"

#define LATTICE_CELLS (BACKGROUND_ROWS * BACKGROUND_COLUMNS)

/* The network, with a row for each unit or output: its weights, and then its bias. Rows are whole
 * vectors, since a GPU reads those far faster than as many constants at an index. */
#define UNIT_ROW (OCL_FLOW_CUES / 4 + 1)
#define OUTPUT_ROW (OCL_FLOW_UNITS / 4 + 1)

typedef struct
{
  float4 units[OCL_FLOW_UNITS][UNIT_ROW], outputs[OCL_FLOW_OUTPUTS][OUTPUT_ROW];
} Network;

INLINE void
load_network (local Network *network, int item, int n_items)
{
  local float *units = (local float *) network->units, *outputs = (local float *) network->outputs;

  for (int i = item; i < OCL_FLOW_UNITS * OCL_FLOW_CUES; i += n_items)
    units[i / OCL_FLOW_CUES * 4 * UNIT_ROW + i % OCL_FLOW_CUES] = unit_weights[i];
  for (int i = item; i < OCL_FLOW_UNITS * OCL_FLOW_OUTPUTS; i += n_items)
    outputs[i % OCL_FLOW_OUTPUTS * 4 * OUTPUT_ROW + i / OCL_FLOW_OUTPUTS] = output_weights[i];
  if (item < OCL_FLOW_UNITS)
    units[item * 4 * UNIT_ROW + OCL_FLOW_CUES] = unit_biases[item];
  if (item < OCL_FLOW_OUTPUTS)
    outputs[item * 4 * OUTPUT_ROW + OCL_FLOW_UNITS] = output_biases[item];
}

/* This and sum_units() cannot share their loop: given its count as an argument, clang unrolls it
 * only in part, and the inputs end up in memory. */
INLINE float
get_unit (local const Network *network, int index, const float *cues)
{
  local const float *weights = (local const float *) network->units[index];
  float sum = weights[OCL_FLOW_CUES];

  UNROLL
  for (int i = 0; i < OCL_FLOW_CUES; i++)
    sum += weights[i] * cues[i];
  return greater (sum, 0.0f);
}

INLINE float
sum_units (local const Network *network, int index, const float *units)
{
  local const float *weights = (local const float *) network->outputs[index];
  float sum = weights[OCL_FLOW_UNITS];

  UNROLL
  for (int i = 0; i < OCL_FLOW_UNITS; i++)
    sum += weights[i] * units[i];
  return sum;
}

/* The weighted vectors and the weights of the lattice's cells. */
typedef struct
{
  float terms[3][LATTICE_CELLS];
  float sums[4];
} Lattice;

/* For the whole group. In the level's pixels; zero on the top level. */
INLINE float2
find_background (const OclFlowLevel *level, global const float *coarse_fit, int direction, int item,
    local Lattice *lattice)
{
  OclPlane cells = level->coarse_cells;
  float4 cell = 0.0f;
  float2 mode = 0.0f;

  if (cells.width > 0 && item < LATTICE_CELLS)
    cell = load_lattice_cell (cells, coarse_fit, direction, item % BACKGROUND_COLUMNS,
        (item / BACKGROUND_COLUMNS * 2 + 1) * cells.height / (2 * BACKGROUND_ROWS));
  for (int round = 0; round < (cells.width > 0 ? BACKGROUND_ROUNDS : 0); round++) {
    if (item < LATTICE_CELLS) {
      float weight = weigh_lattice_cell (cell, mode, round);

      lattice->terms[0][item] = weight * cell.x;
      lattice->terms[1][item] = weight * cell.y;
      lattice->terms[2][item] = weight;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
    if (item < 3) {
      float sum = 0.0f;

      UNROLL
      for (int i = 0; i < LATTICE_CELLS; i++)
        sum += lattice->terms[item][i];
      lattice->sums[item] = sum;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
    mode = (float2) (lattice->sums[0], lattice->sums[1]) * inverse (lattice->sums[2]);
  }
  return mode * coarse_scale (level);
}

kernel void
flow_check (global const ushort *source, global const ushort *target,
    global const ushort *source_luma, global const ushort *target_luma, global const int *matches,
    global const float *coarse_fit, global float *samples, global const float *awake,
    OclFlowLevel level, int slices)
{
  local Network network;
  local Lattice lattice;
  local float shared_costs[N_COSTS][OCL_FLOW_GPU_CHECK_GROUP_SIZE];
  local float shared_units[OCL_FLOW_UNITS][OCL_FLOW_GPU_CHECK_GROUP_SIZE];
  const CheckInputs inputs = { source_luma, target_luma, matches, coarse_fit };
  OclPlane cells = level.cells;
  uint item = get_local_id (0), n_items = get_local_size (0),
       count = n_items >> (31 - clz (slices));
  uint place = item & (count - 1), slice = item >> (31 - clz (count));
  uint index = get_group_id (0) * count + place;
  int x = index % cells.width, y = index / cells.width, direction = get_group_id (1);
  int row = direction * cells.height + min (y, cells.height - 1);
  global float *at = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x;
  Cells cell = cells_at (&level, source, target, x, row);

  cell.exists = cells_are_awake (awake, cells, x, row) & (y < cells.height);

  Measures match = load_match (cells, &cell, matches, at, x);
  if (slice == 0 && y < cells.height)
    rest_samples (at, cells, cell.exists);
  load_network (&network, item, n_items);
  if (cell.exists) {
    cells_hold_patches (&level, &cell);
    for (int k = slice; k < N_COSTS; k += slices)
      shared_costs[k][place] = measure_cost (&level, &cell, &match, k);
  }
  match.background = find_background (&level, coarse_fit, direction, item, &lattice);
  barrier (CLK_LOCAL_MEM_FENCE);

  if (cell.exists) {
    float costs[N_COSTS], cues[OCL_FLOW_CUES];

    UNROLL
    for (int k = 0; k < N_COSTS; k++)
      costs[k] = shared_costs[k][place];
    take_costs (&level, &cell, costs, &match);
    measure_surroundings (&level, &cell, &inputs, &match);
    gather_cues (&level, &cell, matches, &match, cues);
    if (slice == 0)
      store_measures (at, cells.pitch, &match);
    for (int k = slice; k < OCL_FLOW_UNITS; k += slices)
      shared_units[k][place] = get_unit (&network, k, cues);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  if (cell.exists) {
    float units[OCL_FLOW_UNITS];

    UNROLL
    for (int k = 0; k < OCL_FLOW_UNITS; k++)
      units[k] = shared_units[k][place];
    for (int k = slice; k < OCL_FLOW_OUTPUTS; k += slices)
      store_output (at, cells.pitch, k, sum_units (&network, k, units), match.least_beside);
  }
}
