/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One refinement in one launch. A group has a tile with its halo. A work-item has a block of 2x4
 * pixels, whose equations stay in registers, and neighbours meet in local memory. */
#include "kernels/flow/densify.h"
#include "kernels/flow/linearise.h"
#include "kernels/flow/warp.h"

#define HALO OCL_FLOW_SOLVER_STEPS
#define REGION_WIDTH OCL_FLOW_GPU_REGION_WIDTH
#define REGION_HEIGHT OCL_FLOW_GPU_REGION_HEIGHT
#define REGION_SIZE (REGION_WIDTH * REGION_HEIGHT)
#define BLOCK_HEIGHT (REGION_SIZE / 2 / OCL_FLOW_GPU_GROUP_SIZE)

/* Only an unrolled loop's arrays stay in registers. A CPU that stands in for a GPU would take many
 * seconds to compile it. */
#if defined(__x86_64__) || defined(__aarch64__)
#define UNROLL_BLOCK _Pragma ("nounroll")
#else
#define UNROLL_BLOCK UNROLL
#endif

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

/* The nearest of @length positions. */
INLINE int
keep_inside (int position, int length)
{
  return min (max (position, 0), length - 1);
}

/* Whether any cell of the tile is awake, for the whole group. */
INLINE int
tile_is_awake (
    global const float *awake, OclPlane cells, int left, int top, int item, local uint *votes)
{
  const int columns = (REGION_WIDTH - 2 * HALO) / OCL_FLOW_CELL;
  const int rows = (REGION_HEIGHT - 2 * HALO) / OCL_FLOW_CELL;
  uint is_awake = 0;

  if (item < columns) {
    UNROLL
    for (int y = 0; y < rows; y++)
      is_awake |= awake[plane_nearest_row (cells, 1, top / OCL_FLOW_CELL + y) +
                      keep_inside (left / OCL_FLOW_CELL + item, cells.width)] > 0.0f;
    votes[item] = is_awake;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < columns; i++)
    is_awake |= votes[i];
  return is_awake;
}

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
  int left = get_group_id (0) * (REGION_WIDTH - 2 * HALO) - HALO;
  int top = get_group_id (1) * (REGION_HEIGHT - 2 * HALO) - HALO;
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

  for (int step = 0; works && step < OCL_FLOW_SOLVER_STEPS; step += 2) {
    UNROLL_BLOCK
    for (int colour = 0; colour < 2; colour++) {
      float momentum = momentum_of (step + colour);

      barrier (CLK_LOCAL_MEM_FENCE);
      UNROLL_BLOCK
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
    int x = left + column, y = top + line, index = region_index (column, line);

    if (is_in_tile (column, line) && is_in_picture (pixels, x, y)) {
      store_vector (next, pixels, x, y, works ? vectors[index] : (Vector) 0.0f);
      store_row_floats (misses + plane_row (pixels, 1, y), x, pixels.width, warped[index]);
    }
  }
}
