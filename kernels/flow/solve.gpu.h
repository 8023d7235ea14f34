/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All steps of the solver on the system that refine.h has made, on the regions of region.gpu.h.
 * That takes two more launches than flow_refine, but no pixel is warped and linearised twice. */
#include "kernels/flow/region.gpu.h"

INLINE float2
load_pair (global const float *at, int channel, int pitch)
{
  return *(global const float2 *) (at + channel * pitch);
}

kernel void
flow_solve (global const float *system, global const float *awake, global const float *field,
    global float *next, OclFlowLevel level)
{
  local Vector vectors[REGION_SIZE];
  local uint votes[REGION_WIDTH / OCL_FLOW_CELL];
  OclPlane pixels = level.pixels;
  int item = get_local_id (0), pitch = pixels.pitch;
  int left = get_group_id (0) * TILE_WIDTH - HALO;
  int top = get_group_id (1) * TILE_HEIGHT - HALO;
  int first_column = item % (REGION_WIDTH / 2) * 2,
      first_line = item / (REGION_WIDTH / 2) * BLOCK_HEIGHT;
  Equation equations[2 * BLOCK_HEIGHT];
  int works = tile_is_awake (awake, level.cells, left + HALO, top + HALO, item, votes), moves = 0;

  /* Pixels beyond the picture load the nearest ones, and stay at rest. */
  if (works) {
    int x = keep_inside (left + first_column, pixels.width) & ~1, above = top + first_line - 1;
    float2 up = load_pair (system + plane_nearest_row (pixels, OCL_SYSTEM_CHANNELS, above) + x,
        OCL_SYSTEM_LINK_DOWN, pitch);

    UNROLL_BLOCK
    for (int i = 0; i < BLOCK_HEIGHT; i++) {
      int line = first_line + i, y = top + line;
      global const float *at = system + plane_nearest_row (pixels, OCL_SYSTEM_CHANNELS, y) + x;
      global const float *vector = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y) + x;
      float2 uu = load_pair (at, OCL_SYSTEM_M_UU, pitch),
             uv = load_pair (at, OCL_SYSTEM_M_UV, pitch);
      float2 vv = load_pair (at, OCL_SYSTEM_M_VV, pitch);
      float2 u = load_pair (at, OCL_SYSTEM_T_U, pitch), v = load_pair (at, OCL_SYSTEM_T_V, pitch);
      float2 right = load_pair (at, OCL_SYSTEM_LINK_RIGHT, pitch);
      float2 down = load_pair (at, OCL_SYSTEM_LINK_DOWN, pitch);
      float link = x > 0 ? at[OCL_SYSTEM_LINK_RIGHT * pitch - 1] : 0.0f;
      float4 both =
          (float4) (load_pair (vector, OCL_FIELD_U, pitch), load_pair (vector, OCL_FIELD_V, pitch));
      int has_even = is_in_picture (pixels, left + first_column, y),
          has_odd = is_in_picture (pixels, left + first_column + 1, y);

      up = y > 0 ? up : (float2) 0.0f;
      equations[2 * i] = (Equation){ uu.x, uv.x, vv.x, u.x, v.x, link, right.x, up.x, down.x };
      equations[2 * i + 1] =
          (Equation){ uu.y, uv.y, vv.y, u.y, v.y, right.x, right.y, up.y, down.y };
      up = down;
      vectors[region_index (first_column, line)] = has_even ? both.xz : (Vector) 0.0f;
      vectors[region_index (first_column + 1, line)] = has_odd ? both.yw : (Vector) 0.0f;
      moves |= (has_even | has_odd << 1) << 2 * i;
    }
  }
  solve_region (vectors, equations, first_column, first_line, moves, works);

  for (uint i = item; i < TILE_WIDTH * TILE_HEIGHT; i += OCL_FLOW_GPU_GROUP_SIZE) {
    int column = HALO + i % TILE_WIDTH, line = HALO + i / TILE_WIDTH;

    if (is_in_picture (pixels, left + column, top + line))
      store_vector (next, pixels, left + column, top + line,
          works ? vectors[region_index (column, line)] : (Vector) 0.0f);
  }
}
