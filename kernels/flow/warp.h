/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples the target picture where the field points, with a cubic filter. */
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

/* Luma in 0...255, or OUT_OF_VIEW, as which a pixel that is not @awake counts too. */
INLINE floats
warp_pixels (
    global const ushort *target, OclPlane pixels, int x, int y, floats u, floats v, ints awake)
{
  floats to_x = to_floats (count_from (x)) + u, to_y = (float) y + v;
  ints in_view = awake & (to_x >= -0.5f) & (to_x <= (float) pixels.width - 0.5f) & (to_y >= -0.5f) &
      (to_y <= (float) pixels.height - 0.5f);
  floats luma = sample_cubic (target, pixels, to_x, to_y);

  return in_view ? luma : OUT_OF_VIEW;
}

#endif
