/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A part of a video frame that is resampled as one. Shared by C and OpenCL C.
 *
 * It is a grid of texels. A texel is the samples that lie at one place of the picture and within
 * four bytes of memory: a luma sample, the U and V of NV12 or YUY2, or a whole RGBA pixel. Channel
 * c of texel (x, y) is the sample at byte
 *
 *   offset + y * stride + x * step + c * spacing
 *
 * and lies at the frame's pixel (origin_x + (x << shift_x), origin_y + (y << shift_y)), where the
 * centre of the first visible pixel is (0, 0). */
#ifndef OCL_KERNELS_WARP_TEXEL_PLANE_H
#define OCL_KERNELS_WARP_TEXEL_PLANE_H

#include "kernels/image/layout.h"

typedef struct
{
  int offset, stride, step;
  int channels, spacing;
  int width, height; /* in texels */
  int shift_x, shift_y;
  float origin_x, origin_y;
  OclSampleFormat sample;
} OclTexelPlane;

#endif
