/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One refinement in one launch. A group has a tile with its halo. A work-item has a block of 2x4
 * pixels, whose equations stay in registers, and neighbours meet in local memory. */
#include "kernels/flow/densify.h"
#include "kernels/flow/linearise.h"
#include "kernels/flow/warp.h"

#define HALO OCL_FLOW_SOLVER_STEPS
#define REGION_WIDTH OCL_FLOW_GPU_REGION_WIDTH
#define REGION_HEIGHT OCL_FLOW_GPU_REGION_HEIGHT
#define BLOCK_HEIGHT (REGION_WIDTH * REGION_HEIGHT / 2 / OCL_FLOW_GPU_GROUP_SIZE)

/* Where a pixel of the region lies in local memory: even columns first, so that work-items side by
 * side read side by side. What is read past the region's edge does not matter, as it cannot reach
 * the tile in time. */
INLINE int
region_index (int column, int line)
{
  column = min (max (column, 0), REGION_WIDTH - 1);
  return min (max (line, 0), REGION_HEIGHT - 1) * REGION_WIDTH + (column & 1) * (REGION_WIDTH / 2) +
      (column >> 1);
}

INLINE int
is_in_picture (OclPlane pixels, int x, int y)
{
  return x >= 0 && x < pixels.width && y >= 0 && y < pixels.height;
}

INLINE int
is_in_tile (int column, int line)
{
  return column >= HALO && column < REGION_WIDTH - HALO && line >= HALO &&
      line < REGION_HEIGHT - HALO;
}

/* With @densifies, @field is the coarser level's, and the vectors are made from it and the fit. */
kernel void
flow_refine (global const ushort *source, global const ushort *target, global const float *fit,
    global const float *awake, global const float *field, global float *next, global float *misses,
    OclFlowLevel level, global const ushort *source_features, global const ushort *target_features,
    int densifies)
{
  local Vector vectors[REGION_HEIGHT * REGION_WIDTH];
  local float warped[REGION_HEIGHT * REGION_WIDTH];
  OclPlane pixels = level.pixels;
  int item = get_local_id (0);
  int left = get_group_id (0) * (REGION_WIDTH - 2 * HALO) - HALO;
  int top = get_group_id (1) * (REGION_HEIGHT - 2 * HALO) - HALO;
  int first_column = item % (REGION_WIDTH / 2) * 2,
      first_line = item / (REGION_WIDTH / 2) * BLOCK_HEIGHT;
  Equation equations[2 * BLOCK_HEIGHT];

  for (int i = item; i < REGION_WIDTH * REGION_HEIGHT; i += OCL_FLOW_GPU_GROUP_SIZE) {
    int x = left + i % REGION_WIDTH, y = top + i / REGION_WIDTH;
    int index = region_index (x - left, y - top);
    Vector vector = 0.0f;
    float luma = OUT_OF_VIEW;

    if (is_in_picture (pixels, x, y) && pixels_are_awake (awake, &level, x, y)) {
      vector = densifies
          ? densify_pixels (&level, source_features, target_features, field, fit, x, y)
          : load_vector (field, pixels, x, y);
      luma = warp_pixels (target, pixels, x, y, vector.x, vector.y, 1);
    }
    vectors[index] = vector;
    warped[index] = luma;
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL
  for (int i = 0; i < 2 * BLOCK_HEIGHT; i++) {
    int column = first_column + i % 2, line = first_line + i / 2, x = left + column, y = top + line;
    float miss = UNSEEN_MISS * UNSEEN_MISS;

    equations[i] = (Equation){ 0.0f };
    if (!is_in_picture (pixels, x, y))
      continue;
    if (pixels_are_awake (awake, &level, x, y)) {
      Vector near[9];
      Around around;

      UNROLL
      for (int k = 0; k < 9; k++) {
        near[k] = vectors[region_index (column + k % 3 - 1, line + k / 3 - 1)];
        around.other[k] = warped[region_index (column + k % 3 - 1, line + k / 3 - 1)];
      }
      look_at_source (&around, source, pixels, x, y, near);
      equations[i] = linearise (&level, fit, &around, x, y, near[4], 1, &miss);
    }
    if (is_in_tile (column, line))
      store_row_floats (misses + plane_row (pixels, 1, y), x, pixels.width, miss);
  }

  for (int step = 0; step < OCL_FLOW_SOLVER_STEPS; step += 2) {
    UNROLL
    for (int colour = 0; colour < 2; colour++) {
      float momentum = momentum_of (step + colour);

      barrier (CLK_LOCAL_MEM_FENCE);
      UNROLL
      for (int i = 0; i < BLOCK_HEIGHT; i++) {
        int odd = (i + colour) & 1, column = first_column + odd, line = first_line + i;

        vectors[region_index (column, line)] = relax (equations[2 * i + odd],
            vectors[region_index (column - 1, line)], vectors[region_index (column + 1, line)],
            vectors[region_index (column, line - 1)], vectors[region_index (column, line + 1)],
            vectors[region_index (column, line)], momentum);
      }
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int i = item; i < REGION_WIDTH * (REGION_HEIGHT - 2 * HALO); i += OCL_FLOW_GPU_GROUP_SIZE) {
    int column = i % REGION_WIDTH, line = HALO + i / REGION_WIDTH;

    if (is_in_tile (column, line) && is_in_picture (pixels, left + column, top + line))
      store_vector (next, pixels, left + column, top + line, vectors[region_index (column, line)]);
  }
}
