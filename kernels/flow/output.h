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

kernel void
flow_output (global const float *field, global const float *doubts, global float *vectors,
    global float *confidence, global float *lengths, OclFlowLevel level, OclFlowGrid grid,
    float step)
{
  int item = get_global_id (0), y = get_global_id (1);
  float scale = (float) (grid.is_reversed ? -grid.scale : grid.scale);

  if (y >= grid.height || item * SPAN >= grid.width)
    return;

  floats length = 0.0f;
  FOR_SPAN (x, item, grid.width, LANES) {
    Footprint pixels = footprint_at (level.pixels, OCL_FIELD_CHANNELS, step, x, y);
    Footprint cells = footprint_at (level.cells, 1, step * (1.0f / OCL_FLOW_CELL), x, y);
    /* Adding zero turns a negative zero into a plain one. */
    Corners us = load_corners (field + OCL_FIELD_U * level.pixels.pitch, &pixels),
            vs = load_corners (field + OCL_FIELD_V * level.pixels.pitch, &pixels);
    floats u = blend_corners (us, &pixels) * scale + 0.0f,
           v = blend_corners (vs, &pixels) * scale + 0.0f;
    floats doubt = resample (doubts, &cells) +
        DOUBT_PER_STEP * (float) grid.scale * (corner_spread (us) + corner_spread (vs));
    int cell = y * grid.width + x;

    store_cells (vectors + 2 * cell, confidence + cell, u, v,
        limit (inverse (1.0f + doubt), 0.0f, 1.0f), grid.width - x);
    length += count_from (x) < grid.width ? root (u * u + v * v) : 0.0f;
  }
  lengths[span_number (item, y, grid.width)] = sum_lanes (length);
}
