/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Layers on channels-last feature maps (NetMap). Except in a convolution, one work-item computes
 * one output element: x is its channel, and y its pixel, counted through all rows and images. */
#include "kernels/net/element.h"

typedef struct
{
  int image, y, x;
} Pixel;

INLINE Pixel
find_pixel (NetMap map, int index)
{
  int row = index / map.width;
  Pixel pixel = { row / map.height, row % map.height, index % map.width };

  return pixel;
}

INLINE int
count_pixels (NetMap map)
{
  return map.images * map.height * map.width;
}

INLINE int
is_inside (NetMap map, int y, int x)
{
  return y >= 0 && y < map.height && x >= 0 && x < map.width;
}

INLINE int
locate_pixel (NetMap map, int image, int y, int x)
{
  return map.offset + ((image * map.height + y) * map.width + x) * map.pixel_stride;
}

/* Stores the first @count of four channels. */
INLINE void
finish_pixel (float4 sums, global const float *residual, global float *output, const NetConv *conv,
    int pixel, int channel, int count)
{
  for (int i = 0; i < count; i++, sums = sums.yzwx) {
    float sum = sums.x;
    if (conv->has_residual) {
      sum += load_element (residual,
          conv->residual.offset + pixel * conv->residual.pixel_stride + channel + i,
          conv->residual.is_half);
    }
    store_element (activate (sum, conv->activation), output,
        conv->output.offset + pixel * conv->output.pixel_stride + channel + i,
        conv->output.is_half);
  }
}

/* One work-item computes four channels of a group (x) for four pixels of a row (y).
 *
 * @weights is a row of biases, then a row for each [window row][window column][input channel of the
 * group], of one value per output channel. Three more values follow, for the last load of four. */
kernel void
convolve (global const float *input, global const float *residual, global const float *weights,
    global float *output, NetConv conv)
{
  int channels = conv.output.channels, per_group = channels / conv.groups;
  int fours = (per_group + 3) / 4, spans = (conv.output.width + 3) / 4;
  int group = (int) get_global_id (0) / fours, start = (int) get_global_id (0) % fours * 4;
  int line = (int) get_global_id (1) / spans, first = (int) get_global_id (1) % spans * 4;
  if (group >= conv.groups || line >= conv.output.images * conv.output.height)
    return;

  int depth = conv.input.channels / conv.groups, channel = group * per_group + start;
  int top = line % conv.output.height * conv.window.stride_y - conv.window.pad_top;
  int4 left = (first + (int4) (0, 1, 2, 3)) * conv.window.stride_x - conv.window.pad_left;
  int is_half = conv.input.is_half;
  float4 sum0 = vload4 (0, weights + channel), sum1 = sum0, sum2 = sum0, sum3 = sum0;

  for (int row = 0; row < conv.window.height; row++) {
    int y = top + row * conv.window.dilation_y;
    if (y < 0 || y >= conv.input.height)
      continue;

    int origin = locate_pixel (conv.input, line / conv.output.height, y, 0) + group * depth;
    for (int column = 0; column < conv.window.width; column++) {
      int4 x = left + column * conv.window.dilation_x;
      int4 inside = x >= 0 && x < conv.input.width;
      int4 from = origin + (x & inside) * conv.input.pixel_stride;
      global const float *filter =
          weights + (1 + (row * conv.window.width + column) * depth) * channels + channel;

      for (int i = 0; i < depth; i++) {
        float4 weight = vload4 (0, filter + i * channels);
        sum0 += weight * (inside.x ? load_element (input, from.x + i, is_half) : 0.0f);
        sum1 += weight * (inside.y ? load_element (input, from.y + i, is_half) : 0.0f);
        sum2 += weight * (inside.z ? load_element (input, from.z + i, is_half) : 0.0f);
        sum3 += weight * (inside.w ? load_element (input, from.w + i, is_half) : 0.0f);
      }
    }
  }

  for (int x = first; x < min (first + 4, conv.output.width); x++) {
    finish_pixel (sum0, residual, output, &conv, line * conv.output.width + x, channel,
        min (per_group - start, 4));
    sum0 = sum1;
    sum1 = sum2;
    sum2 = sum3;
  }
}

kernel void
pool (global const float *input, global float *output, NetMap from, NetMap to, NetWindow window,
    int kind)
{
  int channel = get_global_id (0), index = get_global_id (1);
  if (channel >= to.channels || index >= count_pixels (to))
    return;

  Pixel pixel = find_pixel (to, index);
  float result = kind == NET_POOL_MAX ? -INFINITY : 0.0f;
  int inside = 0, inside_padding = 0;

  for (int row = 0; row < window.height; row++) {
    int y = pixel.y * window.stride_y - window.pad_top + row * window.dilation_y;
    for (int column = 0; column < window.width; column++) {
      int x = pixel.x * window.stride_x - window.pad_left + column * window.dilation_x;
      inside_padding += y < from.height + window.pad_bottom && x < from.width + window.pad_right;
      if (!is_inside (from, y, x))
        continue;

      float value =
          load_element (input, locate_pixel (from, pixel.image, y, x) + channel, from.is_half);
      result = kind == NET_POOL_MAX ? (value > result ? value : result) : result + value;
      inside++;
    }
  }

  if (kind != NET_POOL_MAX)
    result /= (float) max (kind == NET_POOL_AVERAGE ? inside : inside_padding, 1);
  store_element (result, output, to.offset + index * to.pixel_stride + channel, to.is_half);
}

kernel void
normalize_response (
    global const float *input, global float *output, NetMap from, NetMap to, NetLrn lrn)
{
  int channel = get_global_id (0), index = get_global_id (1);
  if (channel >= to.channels || index >= count_pixels (to))
    return;

  Pixel pixel = find_pixel (to, index);
  int here = from.offset + index * from.pixel_stride;
  int before = (lrn.size - 1) / 2, after = lrn.size - before;
  float squares = 0.0f;

  if (lrn.within_channel) {
    for (int y = max (pixel.y - before, 0); y < min (pixel.y + after, from.height); y++) {
      for (int x = max (pixel.x - before, 0); x < min (pixel.x + after, from.width); x++) {
        float value =
            load_element (input, locate_pixel (from, pixel.image, y, x) + channel, from.is_half);
        squares += value * value;
      }
    }
  } else {
    for (int c = max (channel - before, 0); c < min (channel + after, from.channels); c++) {
      float value = load_element (input, here + c, from.is_half);
      squares += value * value;
    }
  }

  float factor = pow (lrn.bias + lrn.scale * squares, -lrn.beta);
  store_element (load_element (input, here + channel, from.is_half) * factor, output,
      to.offset + index * to.pixel_stride + channel, to.is_half);
}
