/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One work-item computes all channels of pixel (x, y) of batch item z, as kernels/image/tensor.h
 * describes. On a GPU, neighbouring work-items read neighbouring boxes through the cache. */
#include "kernels/image/footprint.h"
#include "kernels/image/sample.h"

INLINE float
average_component (global const uchar *frame, const OclFrameLayout *layout, int c,
    const OclTensorPlacement *placement, int x, int y)
{
  OclComponentLayout component = layout->component[c];
  Footprint across = footprint_find (&placement->x, x, component.shift_x);
  Footprint down = footprint_find (&placement->y, y, component.shift_y);
  float sum = 0.0f;

  for (int row = down.first; row <= down.last; row++) {
    global const uchar *line = frame + component.offset + row * component.stride;
    float line_sum = 0.0f;

    for (int column = across.first; column <= across.last; column++)
      line_sum +=
          footprint_overlap (across, column) * sample_read (line + column * component.step, layout);
    sum += footprint_overlap (down, row) * line_sum;
  }
  return sum / (footprint_length (across) * footprint_length (down));
}

INLINE void
store_channel (global float *pixel, global const float *mean_image, const OclTensorLayout *target,
    int c, int x, int y, float value)
{
  float mean = target->mean[c];

  if (target->mean_row_stride != 0)
    mean += mean_image[mean_image_index (target, c, x, y)];
  pixel[c * target->channel_stride] = (value - mean) * target->scale[c];
}

kernel void
frame_to_tensor (global const uchar *frame, OclFrameLayout layout,
    global const OclTensorPlacement *placements, global const float *mean_image,
    global float *tensor, OclTensorLayout target)
{
  int x = get_global_id (0), y = get_global_id (1), item = get_global_id (2);

  if (x >= target.width || y >= target.height || item >= target.batch)
    return;

  OclTensorPlacement placement = placements[item];
  float4 value = (float4) (target.padding[0], target.padding[1], target.padding[2], 0.0f);

  if (axis_covers (&placement.x, x) && axis_covers (&placement.y, y)) {
    float c0 = average_component (frame, &layout, 0, &placement, x, y);
    float c1 = average_component (frame, &layout, 1, &placement, x, y);
    float c2 = average_component (frame, &layout, 2, &placement, x, y);

    value = sample_to_rgb (&layout, c0, c1, c2);
  }

  global float *pixel = tensor + target.offset + item * target.batch_stride +
      y * target.row_stride + x * target.column_stride;

  store_channel (pixel, mean_image, &target, 0, x, y, value.x);
  if (target.channels == 3) {
    store_channel (pixel, mean_image, &target, 1, x, y, value.y);
    store_channel (pixel, mean_image, &target, 2, x, y, value.z);
  }
}
