/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads single pixels of a frame in any layout. For OpenCL C only.
 *
 * (x, y) is a pixel of the visible part, and the caller keeps it inside. Values are in 0...255.
 * Subsampled chroma is repeated, not interpolated. */
#ifndef OCL_KERNELS_IMAGE_SAMPLE_H
#define OCL_KERNELS_IMAGE_SAMPLE_H

#include "kernels/image/layout.h"

/* The offset of the line that holds component @c of row @y, before the crop's left edge. */
INLINE int
sample_line (const OclFrameLayout *layout, int c, int y)
{
  return layout->component[c].offset +
      ((y + layout->top) >> layout->component[c].shift_y) * layout->component[c].stride;
}

/* The offset of component @c of the pixel. */
INLINE int
sample_offset (const OclFrameLayout *layout, int c, int x, int y)
{
  return sample_line (layout, c, y) +
      ((x + layout->left) >> layout->component[c].shift_x) * layout->component[c].step;
}

INLINE float
sample_read (global const uchar *sample, const OclFrameLayout *layout)
{
  if (!OCL_SAMPLE_IS_WIDE (layout->sample))
    return (float) sample[0];
  return (float) sample[0] * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 0) +
      (float) sample[1] * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 1);
}

INLINE float
sample_component (global const uchar *frame, const OclFrameLayout *layout, int c, int x, int y)
{
  return sample_read (frame + sample_offset (layout, c, x, y), layout);
}

/* Channel @row (R, G, B) of a pixel with the given components. */
INLINE float
sample_to_channel (const OclFrameLayout *layout, int row, float c0, float c1, float c2)
{
  return clamp (OCL_TO_RGB (layout, row)[0] * c0 + OCL_TO_RGB (layout, row)[1] * c1 +
          OCL_TO_RGB (layout, row)[2] * c2 + OCL_TO_RGB (layout, row)[3],
      0.0f, 255.0f);
}

/* R, G and B in x, y and z; w is 0. */
INLINE float4
sample_to_rgb (const OclFrameLayout *layout, float c0, float c1, float c2)
{
  return (float4) (sample_to_channel (layout, 0, c0, c1, c2),
      sample_to_channel (layout, 1, c0, c1, c2), sample_to_channel (layout, 2, c0, c1, c2), 0.0f);
}

INLINE float4
sample_rgb (global const uchar *frame, const OclFrameLayout *layout, int x, int y)
{
  return sample_to_rgb (layout, sample_component (frame, layout, 0, x, y),
      sample_component (frame, layout, 1, x, y), sample_component (frame, layout, 2, x, y));
}

/* Full-range luma of a pixel with the given components: a YUV frame's own, whose chroma is ignored,
 * or BT.601's of an RGB frame. */
INLINE float
sample_to_luma (const OclFrameLayout *layout, float c0, float c1, float c2)
{
  if (layout->is_yuv)
    return sample_to_channel (layout, 0, c0, OCL_NEUTRAL_CHROMA, OCL_NEUTRAL_CHROMA);
  return OCL_LUMA_RED * sample_to_channel (layout, 0, c0, c1, c2) +
      OCL_LUMA_GREEN * sample_to_channel (layout, 1, c0, c1, c2) +
      OCL_LUMA_BLUE * sample_to_channel (layout, 2, c0, c1, c2);
}

INLINE float
sample_luma (global const uchar *frame, const OclFrameLayout *layout, int x, int y)
{
  float c0 = sample_component (frame, layout, 0, x, y);

  if (layout->is_yuv)
    return sample_to_luma (layout, c0, 0.0f, 0.0f);
  return sample_to_luma (layout, c0, sample_component (frame, layout, 1, x, y),
      sample_component (frame, layout, 2, x, y));
}

#endif
