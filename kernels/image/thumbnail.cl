/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A small copy of a frame, in three planes of bytes without padding. A work-item computes one of
 * its pixels, for a block of the frame: the mean luma, and the colour differences at the centre. */
#include "kernels/image/sample.h"

kernel void
image_thumbnail (global const uchar *frame, OclFrameLayout layout, global uchar *planes, int width,
    int height, int side)
{
  int x = get_global_id (0), y = get_global_id (1);

  if (x >= width || y >= height)
    return;

  int left = x * side, right = min (left + side, layout.width);
  int top = y * side, bottom = min (top + side, layout.height);
  float sum = 0.0f;

  for (int row = top; row < bottom; row++) {
    for (int column = left; column < right; column++)
      sum += sample_luma (frame, &layout, column, row);
  }

  float4 rgb = sample_rgb (frame, &layout, (left + right) / 2, (top + bottom) / 2);
  float grey = OCL_LUMA_RED * rgb.x + OCL_LUMA_GREEN * rgb.y + OCL_LUMA_BLUE * rgb.z;
  int at = y * width + x;

  planes[at] = (uchar) (sum / (float) ((right - left) * (bottom - top)) + 0.5f);
  planes[width * height + at] = (uchar) (OCL_NEUTRAL_CHROMA + 0.5f + 0.5f * (rgb.z - grey));
  planes[2 * width * height + at] = (uchar) (OCL_NEUTRAL_CHROMA + 0.5f + 0.625f * (rgb.x - grey));
}
