/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One refinement in one launch, on the regions of region.gpu.h. */
#include "kernels/flow/densify.h"
#include "kernels/flow/linearise.h"
#include "kernels/flow/region.gpu.h"
#include "kernels/flow/warp.h"

/* With @densifies, @field is the coarser level's, and the vectors are made from it and the fit. */
kernel void
flow_refine (global const ushort *source, global const ushort *target, global const float *fit,
    global const float *awake, global const float *field, global float *next, global float *misses,
    OclFlowLevel level, global const ushort *source_features, global const ushort *target_features,
    int densifies)
{
  local Vector vectors[REGION_SIZE];
  local float warped[REGION_SIZE]; /* and then the misses */
  local uint votes[REGION_WIDTH / OCL_FLOW_CELL];
  OclPlane pixels = level.pixels;
  int item = get_local_id (0);
  int left = get_group_id (0) * TILE_WIDTH - HALO;
  int top = get_group_id (1) * TILE_HEIGHT - HALO;
  int first_column = item % (REGION_WIDTH / 2) * 2,
      first_line = item / (REGION_WIDTH / 2) * BLOCK_HEIGHT;
  Equation equations[2 * BLOCK_HEIGHT];
  int works = tile_is_awake (awake, level.cells, left + HALO, top + HALO, item, votes);

  /* Pixels beyond the picture work on the nearest one, and their result is dropped. Without
   * branches, the loads of several pixels are under way at once. */
  for (int i = item; works && densifies && i < REGION_SIZE; i += OCL_FLOW_GPU_GROUP_SIZE)
    vectors[region_index (i % REGION_WIDTH, i / REGION_WIDTH)] =
        densify_pixels (&level, source_features, target_features, field, fit,
            keep_inside (left + i % REGION_WIDTH, pixels.width),
            keep_inside (top + i / REGION_WIDTH, pixels.height));
  if (works) {
    UNROLL_BLOCK
    for (int i = 0; i < 2 * BLOCK_HEIGHT; i++) {
      int column = item % REGION_WIDTH,
          line = item / REGION_WIDTH + i * (OCL_FLOW_GPU_GROUP_SIZE / REGION_WIDTH);
      int x = keep_inside (left + column, pixels.width),
          y = keep_inside (top + line, pixels.height);
      int index = region_index (column, line), is_awake = pixels_are_awake (awake, &level, x, y);
      Vector vector = densifies ? vectors[index] : load_vector (field, pixels, x, y);

      is_awake &= is_in_picture (pixels, left + column, top + line);
      vectors[index] = is_awake ? vector : (Vector) 0.0f;
      warped[index] = warp_pixels (target, pixels, x, y, vector.x, vector.y, is_awake);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  float found[2 * BLOCK_HEIGHT];
  if (works) {
    UNROLL_BLOCK
    for (int i = 0; i < 2 * BLOCK_HEIGHT; i++) {
      int column = first_column + i % 2, line = first_line + i / 2;
      int x = keep_inside (left + column, pixels.width),
          y = keep_inside (top + line, pixels.height);
      int is_awake = pixels_are_awake (awake, &level, x, y);
      Vector near[9];
      Around around;

      UNROLL
      for (int k = 0; k < 9; k++) {
        near[k] = vectors[region_index (column + k % 3 - 1, line + k / 3 - 1)];
        around.other[k] = warped[region_index (column + k % 3 - 1, line + k / 3 - 1)];
      }
      is_awake &= is_in_picture (pixels, left + column, top + line);
      look_at_source (&around, source, pixels, x, y, near);

      float miss;
      Equation equation = linearise (&level, fit, &around, x, y, near[4], is_awake, &miss);
      /* Intel's compiler will not unroll so long a loop, so @i must not be an index. */
      UNROLL_BLOCK
      for (int k = 0; k < 2 * BLOCK_HEIGHT; k++) {
        if (k == i) {
          equations[k] = equation;
          found[k] = miss;
        }
      }
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  UNROLL_BLOCK
  for (int i = 0; i < 2 * BLOCK_HEIGHT; i++)
    warped[region_index (first_column + i % 2, first_line + i / 2)] =
        works ? found[i] : UNSEEN_MISS * UNSEEN_MISS;

  solve_region (vectors, equations, first_column, first_line, ~0, works);

  for (uint i = item; i < TILE_WIDTH * TILE_HEIGHT; i += OCL_FLOW_GPU_GROUP_SIZE) {
    int column = HALO + i % TILE_WIDTH, line = HALO + i / TILE_WIDTH;
    int x = left + column, y = top + line, index = region_index (column, line);

    if (is_in_picture (pixels, x, y)) {
      store_vector (next, pixels, x, y, works ? vectors[index] : (Vector) 0.0f);
      store_row_floats (misses + plane_row (pixels, 1, y), x, pixels.width, warped[index]);
    }
  }
}
