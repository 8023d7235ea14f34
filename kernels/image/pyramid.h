/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of a pyramid, which its programs share so that they agree to the bit. */
#ifndef OCL_KERNELS_IMAGE_PYRAMID_H
#define OCL_KERNELS_IMAGE_PYRAMID_H

#include "kernels/image/lanes.h"
#include "kernels/image/sample.h"

/* Component @c of consecutive pixels, in 0...255. It must not be subsampled. */
INLINE floats
load_component (global const uchar *frame, const OclFrameLayout *layout, int c, int x, int y)
{
#if LANES == 1
  return sample_component (frame, layout, c, x, y);
#else
  global const uchar *at = frame + sample_offset (layout, c, x, y);
  int step = layout->component[c].step;
  ints values = 0;

  if (step == 1) {
    values = CONVERT (*(global const stored_uchars *) at, ints);
  } else if (step == 2) {
    values = CONVERT (*(global const stored_ushorts *) at, ints);
  } else if (step == 4) {
    values = *(global const stored_ints *) at;
  } else {
    UNROLL
    EACH_LANE (lane)
      values[lane] = at[lane * step] | at[lane * step + 1] << 8;
  }
  if (!OCL_SAMPLE_IS_WIDE (layout->sample))
    return to_floats (values & 0xff);
  /* In floats, because Oclgrind gets a byte swap of vectors wrong. */
  if (layout->sample.is_big_endian)
    return to_floats (values & 0xff) * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 0) +
        to_floats (values >> 8 & 0xff) * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 1);
  return to_floats (values & 0xffff) * OCL_SAMPLE_BYTE_WEIGHT (layout->sample, 0);
#endif
}

INLINE floats
to_channel (const OclFrameLayout *layout, int row, floats c0, floats c1, floats c2)
{
  return limit (OCL_TO_RGB (layout, row)[0] * c0 + OCL_TO_RGB (layout, row)[1] * c1 +
          OCL_TO_RGB (layout, row)[2] * c2 + OCL_TO_RGB (layout, row)[3],
      0.0f, 255.0f);
}

/* What sample_luma() gives, as a plane holds it. */
INLINE ints
convert_luma (global const uchar *frame, const OclFrameLayout *layout, int x, int y)
{
  floats c0 = load_component (frame, layout, 0, x, y), value;

  if (layout->is_yuv) {
    value = to_channel (layout, 0, c0, OCL_NEUTRAL_CHROMA, OCL_NEUTRAL_CHROMA);
  } else {
    floats c1 = load_component (frame, layout, 1, x, y);
    floats c2 = load_component (frame, layout, 2, x, y);
    value = OCL_LUMA_RED * to_channel (layout, 0, c0, c1, c2) +
        OCL_LUMA_GREEN * to_channel (layout, 1, c0, c1, c2) +
        OCL_LUMA_BLUE * to_channel (layout, 2, c0, c1, c2);
  }
  return to_ints (value * OCL_LUMA_ONE + 0.5f);
}

/* Sobel's gradient, saturating softly. @around is the 3x3 neighbourhood, row by row. */
INLINE ints
make_feature (const ints *around)
{
  ints falling = around[8] - around[0], rising = around[2] - around[6];
  floats dx = to_floats (falling + rising + 2 * (around[5] - around[3]));
  floats dy = to_floats (falling - rising + 2 * (around[7] - around[1]));
  float knee = OCL_FEATURE_KNEE * 8 * OCL_LUMA_ONE;
  floats scale = 127.0f * rough_inverse_root (dx * dx + dy * dy + knee * knee);

  return to_ints (dx * scale + (OCL_FEATURE_ZERO + 0.5f)) |
      to_ints (dy * scale + (OCL_FEATURE_ZERO + 0.5f)) << 8;
}

#endif
