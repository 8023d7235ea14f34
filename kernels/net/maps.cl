/* Layers on channels-last feature maps (NetMap). One work-item computes one output element: x is
 * its channel, and y its pixel, counted through all rows and images. */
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

/* @weights is a bias, then [window height][window width][input channel of the group] rows, each of
 * one value per output channel. */
kernel void
convolve (global const float *input, global const float *residual, global const float *weights,
    global float *output, NetConv conv)
{
  int channel = get_global_id (0), index = get_global_id (1);
  int channels = conv.output.channels;
  if (channel >= channels || index >= count_pixels (conv.output))
    return;

  Pixel pixel = find_pixel (conv.output, index);
  int depth = conv.input.channels / conv.groups;
  int first = channel / (channels / conv.groups) * depth;
  float sum = weights[channel];

  for (int row = 0; row < conv.window.height; row++) {
    int y = pixel.y * conv.window.stride_y - conv.window.pad_top + row * conv.window.dilation_y;
    for (int column = 0; column < conv.window.width; column++) {
      int x =
          pixel.x * conv.window.stride_x - conv.window.pad_left + column * conv.window.dilation_x;
      if (!is_inside (conv.input, y, x))
        continue;

      int from = locate_pixel (conv.input, pixel.image, y, x) + first;
      global const float *filter =
          weights + (1 + (row * conv.window.width + column) * depth) * channels + channel;
      for (int i = 0; i < depth; i++)
        sum += load_element (input, from + i, conv.input.is_half) * filter[i * channels];
    }
  }

  if (conv.has_residual) {
    sum += load_element (residual,
        conv.residual.offset + index * conv.residual.pixel_stride + channel, conv.residual.is_half);
  }
  store_element (activate (sum, conv.activation), output,
      conv.output.offset + index * conv.output.pixel_stride + channel, conv.output.is_half);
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
