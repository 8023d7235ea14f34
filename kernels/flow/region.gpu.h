/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The solver on a GPU. A group has a region: a tile with its halo. A work-item has a block of 2x4
 * pixels, whose equations stay in registers, and neighbours meet in local memory. */
#ifndef OCL_KERNELS_FLOW_REGION_GPU_H
#define OCL_KERNELS_FLOW_REGION_GPU_H

#include "kernels/flow/solver.h"

#define HALO OCL_FLOW_SOLVER_STEPS
#define REGION_WIDTH OCL_FLOW_GPU_REGION_WIDTH
#define REGION_HEIGHT OCL_FLOW_GPU_REGION_HEIGHT
#define REGION_SIZE (REGION_WIDTH * REGION_HEIGHT)
#define TILE_WIDTH (REGION_WIDTH - 2 * HALO)
#define TILE_HEIGHT (REGION_HEIGHT - 2 * HALO)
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
  const int columns = TILE_WIDTH / OCL_FLOW_CELL;
  const int rows = TILE_HEIGHT / OCL_FLOW_CELL;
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

/* All steps, for the whole group. Each pixel of the block from (@first_column, @first_line) is
 * moved if it has a bit in @moves; they count row by row. */
INLINE void
solve_region (local Vector *vectors, const Equation *equations, int first_column, int first_line,
    int moves, int works)
{
  int depth = min (first_line + BLOCK_HEIGHT - 1, REGION_HEIGHT - 1 - first_line);
  float momentum = 1.0f;

  for (int step = 0; works && step < OCL_FLOW_SOLVER_STEPS; step += 2) {
    UNROLL_BLOCK
    for (int colour = 0; colour < 2; colour++) {
      barrier (CLK_LOCAL_MEM_FENCE);
      /* With each step, one more line on either side can no longer reach the tile. */
      if (depth > step + colour) {
        UNROLL_BLOCK
        for (int i = 0; i < BLOCK_HEIGHT; i++) {
          int odd = (i + colour) & 1, column = first_column + odd, line = first_line + i;
          Vector vector = relax (equations[2 * i + odd], vectors[region_index (column - 1, line)],
              vectors[region_index (column + 1, line)], vectors[region_index (column, line - 1)],
              vectors[region_index (column, line + 1)], vectors[region_index (column, line)],
              momentum);

          if (moves >> (2 * i + odd) & 1)
            vectors[region_index (column, line)] = vector;
        }
      }
      momentum = next_momentum (step + colour, momentum);
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);
}

#endif
