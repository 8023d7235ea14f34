/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells real detail from the faint texture that a video codec leaves on blank areas. That texture
 * is copied from frame to frame wherever the scene goes, so it matches well and proves nothing. */
#ifndef OCL_KERNELS_FLOW_DETAIL_H
#define OCL_KERNELS_FLOW_DETAIL_H

#include "kernels/flow/level.h"
#include "kernels/flow/tuning.h"
#include "kernels/image/lanes.h"

/* Sums over gradients, and over their products. */
typedef struct
{
  floats x, y, xx, xy, yy;
} Gradients;

/* Adds the gradient of a block of 2x2 pixels. */
INLINE void
add_gradient (Gradients *sums, ints top_left, ints top_right, ints bottom_left, ints bottom_right)
{
  ints falling = bottom_right - top_left, rising = top_right - bottom_left;
  floats x = to_floats (falling + rising) * (0.5f / OCL_LUMA_ONE);
  floats y = to_floats (falling - rising) * (0.5f / OCL_LUMA_ONE);

  sums->x += x;
  sums->y += y;
  sums->xx += x * x;
  sums->xy += x * y;
  sums->yy += y * y;
}

/* How much the gradient varies in the 8x8 pixels around cells, along the axis where it varies
 * least, in levels per pixel. Shading and straight edges have none. */
INLINE floats
cell_detail (global const ushort *luma, OclPlane pixels, ints x, int y)
{
  ints left = limit_ints (x * OCL_FLOW_CELL, 0, pixels.width - 1) - 2;
  Gradients sums = { 0.0f, 0.0f, 0.0f, 0.0f, 0.0f };

  for (int line = y * OCL_FLOW_CELL - 2; line < y * OCL_FLOW_CELL + 6; line += 2) {
    for (int column = 0; column < 8; column += 4) {
      Quad top = gather_quad (luma + plane_nearest_row (pixels, 1, line), left + column);
      Quad bottom = gather_quad (luma + plane_nearest_row (pixels, 1, line + 1), left + column);

      add_gradient (&sums, top.first, top.second, bottom.first, bottom.second);
      add_gradient (&sums, top.third, top.fourth, bottom.third, bottom.fourth);
    }
  }

  floats mean_x = sums.x * 0.0625f, mean_y = sums.y * 0.0625f;
  floats xx = sums.xx * 0.0625f - mean_x * mean_x, yy = sums.yy * 0.0625f - mean_y * mean_y;
  floats xy = sums.xy * 0.0625f - mean_x * mean_y;

  return root (greater (xx * yy - xy * xy, 0.0f) * inverse (greater (xx + yy, DETAIL_FLOOR)));
}

/* 1 for cells whose @detail is a codec's, and 0 for real detail. @speed is in frame pixels. */
INLINE floats
faintness (floats detail, floats speed)
{
  floats real = blend ((floats) STANDING_DETAIL, (floats) MOVING_DETAIL,
      lesser (speed * (1.0f / MOVING_SPEED), 1.0f));

  return limit ((1.0f - detail * inverse (real)) * (1.0f / (1.0f - FAINT_SHARE)), 0.0f, 1.0f);
}

#endif
