/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All the solver's steps in one launch. A group has a tile with its halo, and a work-item has a
 * short column of that, whose equations stay in registers. Neighbours meet in local memory. */
#include "kernels/flow/solver.h"

#define REGION_WIDTH SOLVE_WIDTH
#define REGION_HEIGHT (OCL_FLOW_GPU_TILE_HEIGHT + 2 * OCL_FLOW_SOLVER_STEPS)
#define TILE_WIDTH (REGION_WIDTH - 2 * OCL_FLOW_SOLVER_STEPS)
#define COLUMN (REGION_HEIGHT * REGION_WIDTH / OCL_FLOW_GPU_GROUP_SIZE)

kernel void
flow_solve (
    global const float *system, global const float *field, global float *next, OclPlane pixels)
{
  local Vector shared[REGION_HEIGHT][REGION_WIDTH];
  int column = get_local_id (0), first = get_local_id (1) * COLUMN;
  int x = get_group_id (0) * TILE_WIDTH - OCL_FLOW_SOLVER_STEPS + column;
  int top = get_group_id (1) * OCL_FLOW_GPU_TILE_HEIGHT - OCL_FLOW_SOLVER_STEPS + first;
  /* What is read past the region's edge does not matter: it cannot reach the tile in time. */
  int left = max (column - 1, 0), right = min (column + 1, REGION_WIDTH - 1);
  Equation equations[COLUMN];
  Vector now[COLUMN], older[COLUMN];

  UNROLL
  for (int i = 0; i < COLUMN; i++) {
    int y = top + i;

    equations[i] = (Equation){ 0.0f };
    now[i] = 0.0f;
    if (x >= 0 && x < pixels.width && y >= 0 && y < pixels.height) {
      equations[i] = load_equation (system, pixels, x, y);
      now[i] = load_vector (field + plane_row (pixels, OCL_FIELD_CHANNELS, y) + x, pixels.pitch);
    }
    older[i] = now[i];
  }

  for (int step = 0; step < OCL_FLOW_SOLVER_STEPS; step++) {
    float momentum = momentum_of (step);

    UNROLL
    for (int i = 0; i < COLUMN; i++)
      shared[first + i][column] = now[i];
    barrier (CLK_LOCAL_MEM_FENCE);

    Vector above = shared[max (first - 1, 0)][column];
    Vector last = shared[min (first + COLUMN, REGION_HEIGHT - 1)][column];
    UNROLL
    for (int i = 0; i < COLUMN; i++) {
      Vector relaxed = relax (equations[i], shared[first + i][left], shared[first + i][right],
          above, i + 1 < COLUMN ? now[(i + 1) % COLUMN] : last, older[i], momentum);

      above = older[i] = now[i];
      now[i] = relaxed;
    }
    barrier (CLK_LOCAL_MEM_FENCE);
  }

  if (column < OCL_FLOW_SOLVER_STEPS || column >= REGION_WIDTH - OCL_FLOW_SOLVER_STEPS ||
      x >= pixels.width)
    return;

  UNROLL
  for (int i = 0; i < COLUMN; i++) {
    int in_tile = first + i - OCL_FLOW_SOLVER_STEPS;

    if (in_tile >= 0 && in_tile < OCL_FLOW_GPU_TILE_HEIGHT && top + i < pixels.height)
      store_vector (next, pixels, x, top + i, now[i]);
  }
}
