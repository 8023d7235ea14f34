/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples under a tensor pixel's box, along one axis, and its mean. For OpenCL C only. */
#ifndef OCL_KERNELS_IMAGE_FOOTPRINT_H
#define OCL_KERNELS_IMAGE_FOOTPRINT_H

#include "kernels/image/tensor.h"

/* The interval [low, high) in samples, which touches samples first...last. */
typedef struct
{
  float low, high;
  int first, last;
} Footprint;

INLINE bool
axis_covers (const OclTensorAxis *axis, int position)
{
  return position >= axis->to && position < axis->to + axis->to_size;
}

/* The footprint of tensor pixel @position on a component that is subsampled by @shift. */
INLINE Footprint
footprint_find (const OclTensorAxis *axis, int position, int shift)
{
  float centre = ((float) (position - axis->to) + 0.5f) * axis->step;
  float radius = 0.5f * max (axis->step, 1.0f);
  float samples_per_pixel = shift == 0 ? 1.0f : 1.0f / (float) (1 << shift);
  Footprint footprint;

  footprint.low = ((float) axis->from + max (centre - radius, 0.0f)) * samples_per_pixel;
  footprint.high =
      ((float) axis->from + min (centre + radius, (float) axis->from_size)) * samples_per_pixel;
  footprint.first = (int) footprint.low;
  footprint.last = (int) footprint.high;
  footprint.last -= (float) footprint.last == footprint.high ? 1 : 0;
  return footprint;
}

/* How much of @sample, one of first...last, the footprint covers. */
INLINE float
footprint_overlap (Footprint footprint, int sample)
{
  return min (footprint.high, (float) (sample + 1)) - max (footprint.low, (float) sample);
}

INLINE float
footprint_length (Footprint footprint)
{
  return footprint.high - footprint.low;
}

/* A negative stride starts at the far end of its axis. */
INLINE int
mean_image_index (const OclTensorLayout *target, int c, int x, int y)
{
  int row = target->mean_row_stride < 0 ? y + 1 - target->height : y;
  int column = target->mean_column_stride < 0 ? x + 1 - target->width : x;

  return c * target->height * target->width + row * target->mean_row_stride +
      column * target->mean_column_stride;
}

#endif
