/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples the target picture where the field points, with a cubic filter. The result is one float
 * per pixel, with aprons: luma in 0...255, or OUT_OF_VIEW. A work-item has a span of one row. */
#ifndef OCL_KERNELS_FLOW_WARP_H
#define OCL_KERNELS_FLOW_WARP_H

#include "kernels/flow/level.h"
#include "kernels/image/lanes.h"

#define OUT_OF_VIEW (-1.0f)

typedef struct
{
  floats first, second, third, fourth;
} Four;

/* Catmull-Rom's weights for a position @t past the second of four samples. */
INLINE Four
cubic_weights (floats t)
{
  floats s = 1.0f - t, bend = -0.5f * t * s;
  Four weights = { bend * s, s + bend * (t - 2.0f * s), t + bend * (s - 2.0f * t), bend * t };

  return weights;
}

/* The weighted sum of four consecutive pixels from each index. */
INLINE floats
filter_row (global const ushort *luma, ints indices, Four weights)
{
  Quad pixels = gather_quad (luma, indices);

  return to_floats (pixels.first) * weights.first + to_floats (pixels.second) * weights.second +
      to_floats (pixels.third) * weights.third + to_floats (pixels.fourth) * weights.fourth;
}

/* Luma in 0...255 at the nearest position inside the picture. */
INLINE floats
sample_cubic (global const ushort *luma, OclPlane plane, floats x, floats y)
{
  floats inside_x = limit (x, 0.0f, (float) (plane.width - 1));
  floats inside_y = limit (y, 0.0f, (float) (plane.height - 1));
  ints column = to_ints (inside_x), line = to_ints (inside_y);
  Four across = cubic_weights (inside_x - to_floats (column));
  Four down = cubic_weights (inside_y - to_floats (line));
  ints second = OCL_PLANE_MARGIN + line * plane.pitch + column - 1;
  ints first = line > 0 ? second - plane.pitch : second;
  ints third = line < plane.height - 1 ? second + plane.pitch : second;
  ints fourth = line < plane.height - 2 ? third + plane.pitch : third;
  floats value = filter_row (luma, first, across) * down.first +
      filter_row (luma, second, across) * down.second +
      filter_row (luma, third, across) * down.third +
      filter_row (luma, fourth, across) * down.fourth;

  return limit (value * (1.0f / OCL_LUMA_ONE), 0.0f, 255.0f);
}

kernel void
flow_warp (
    global const ushort *target, global const float *field, global float *warped, OclPlane pixels)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= pixels.height)
    return;

  global const float *vectors = field + plane_row (pixels, OCL_FIELD_CHANNELS, y);
  global float *row = warped + plane_row (pixels, 1, y);
  FOR_SPAN (x, item, pixels.width, LANES) {
    floats to_x = to_floats (count_from (x)) + load_floats (vectors + x);
    floats to_y = (float) y + load_floats (vectors + pixels.pitch + x);
    ints in_view = (to_x >= -0.5f) & (to_x <= (float) pixels.width - 0.5f) & (to_y >= -0.5f) &
        (to_y <= (float) pixels.height - 0.5f);

    store_row_floats (
        row, x, pixels.width, in_view ? sample_cubic (target, pixels, to_x, to_y) : OUT_OF_VIEW);
  }
}

#endif
