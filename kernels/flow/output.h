/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resamples the field and its doubt onto the user's grid (see grid.h), and leaves partial sums
 * of the vectors' lengths. A work-item has a span of one row of the grid. */
#include "kernels/flow/grid.h"
#include "kernels/flow/level.h"
#include "kernels/flow/resample.h"
#include "kernels/flow/tuning.h"

/* Writes the first @count lanes. */
INLINE void
store_cells (
    global float *vectors, global float *confidence, floats u, floats v, floats sure, int count)
{
  if (count >= LANES) {
    floats early = 0.0f, late = 0.0f;

    UNROLL
    EACH_LANE (lane) {
      LANE (early, lane) = lane & 1 ? LANE (v, lane / 2) : LANE (u, lane / 2);
      LANE (late, lane) =
          (LANES + lane) & 1 ? LANE (v, (LANES + lane) / 2) : LANE (u, (LANES + lane) / 2);
    }
    store_floats (vectors, early);
    store_floats (vectors + LANES, late);
    store_floats (confidence, sure);
    return;
  }
  for (int lane = 0; lane < count; lane++) {
    vectors[2 * lane] = LANE (u, lane);
    vectors[2 * lane + 1] = LANE (v, lane);
    confidence[lane] = LANE (sure, lane);
  }
}

/* Whether the field is exactly zero all around. */
INLINE int
stands_still (global const float *field, OclPlane pixels, const Footprint *footprint)
{
  global const int *at = (global const int *) field + LANE (footprint->left, 0);
  ints bits = load_ints (at + footprint->upper) | load_ints (at + footprint->upper + pixels.pitch) |
      load_ints (at + footprint->lower) | load_ints (at + footprint->lower + pixels.pitch);

  return lane_bits (bits != 0) == 0;
}

/* Returns each lane's sum of lengths. With @enlarges, a vector's footprints lie within a vector. */
INLINE floats
output_span (global const float *field, global const float *doubts, global float *vectors,
    global float *confidence, const OclFlowLevel *level, const OclFlowGrid *grid, float step,
    int item, int y, int enlarges)
{
  float scale = (float) (grid->is_reversed ? -grid->scale : grid->scale);
  floats length = 0.0f;

  FOR_SPAN (x, item, grid->width, LANES) {
    Footprint pixels = footprint_at (level->pixels, OCL_FIELD_CHANNELS, step, x, y);
    Footprint cells = footprint_at (level->cells, 1, step * (1.0f / OCL_FLOW_CELL), x, y);
    floats u = 0.0f, v = 0.0f;
    int cell = y * grid->width + x;

    pixels.is_near |= enlarges;
    cells.is_near |= enlarges;

    floats doubt = resample (doubts, &cells);
    if (!enlarges || !stands_still (field, level->pixels, &pixels)) {
      Corners us = load_corners (field + OCL_FIELD_U * level->pixels.pitch, &pixels),
              vs = load_corners (field + OCL_FIELD_V * level->pixels.pitch, &pixels);

      /* Adding zero turns a negative zero into a plain one. */
      u = blend_corners (us, &pixels) * scale + 0.0f;
      v = blend_corners (vs, &pixels) * scale + 0.0f;
      doubt += DOUBT_PER_STEP * (float) grid->scale * (corner_spread (us) + corner_spread (vs));
      length += count_from (x) < grid->width ? root (u * u + v * v) : 0.0f;
    }
    store_cells (vectors + 2 * cell, confidence + cell, u, v,
        limit (inverse (1.0f + doubt), 0.0f, 1.0f), grid->width - x);
  }
  return length;
}

kernel void
flow_output (global const float *field, global const float *doubts, global float *vectors,
    global float *confidence, global float *lengths, OclFlowLevel level, OclFlowGrid grid,
    float step)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= grid.height || item * SPAN >= grid.width)
    return;

  /* Enlarging is where a CPU spends time, so that loop is compiled by itself. */
  lengths[span_number (item, y, grid.width)] = sum_lanes (LANES > 1 && step <= 0.5f
          ? output_span (field, doubts, vectors, confidence, &level, &grid, step, item, y, 1)
          : output_span (field, doubts, vectors, confidence, &level, &grid, step, item, y, 0));
}
