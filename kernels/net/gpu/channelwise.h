/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What depthwise convolution and pooling share (see NetChannelwise). INPUT_HALF is the input's
 * type.
 */
#include "kernels/net/gpu/quad.h"

/* One quad of the output, and its window's first tap. */
typedef struct
{
  int x, y, image, channel;
  int output_index;
} Site;

INLINE Site
locate_site (const NetChannelwise *layer, int quad)
{
  int pixel = divide (quad, layer->pixel_quads);
  int3 at = locate_pixel (pixel, layer->output_width, layer->output_height);
  Site site;

  site.x = at.x * layer->window.stride_x - layer->window.pad_left;
  site.y = at.y * layer->window.stride_y - layer->window.pad_top;
  site.image = at.z;
  site.channel = (quad - pixel * layer->pixel_quads.value) * 4;
  site.output_index = layer->output.offset + pixel * layer->output.pixel_stride + site.channel;
  return site;
}

/* The input under a tap, or @outside. It always loads, as a branch would have each load of a window
 * wait for the one before. */
INLINE float4
load_tap (global const float *input, const NetChannelwise *layer, Site site, int row, int column,
    float outside)
{
  int x = site.x + column * layer->window.dilation_x, y = site.y + row * layer->window.dilation_y;
  int near_x = clamp (x, 0, layer->input.width - 1), near_y = clamp (y, 0, layer->input.height - 1);
  int pixel = (site.image * layer->input.height + near_y) * layer->input.width + near_x;
  float4 quad = load_quad (
      input, layer->input.offset + pixel * layer->input.pixel_stride + site.channel, INPUT_HALF);

  return select ((float4) (outside), quad, (int4) (-((x == near_x) & (y == near_y))));
}

/* A depthwise convolution over a window of WINDOW_HEIGHT x WINDOW_WIDTH. The @filters are [bias,
 * then each tap][channel]. */
INLINE float4
filter_site (
    global const float *input, global const float *filters, const NetChannelwise *layer, Site site)
{
  float4 sum = load_quad (filters, site.channel, false);

#pragma unroll
  for (int tap = 0; tap < WINDOW_HEIGHT * WINDOW_WIDTH; tap++)
    sum += load_tap (input, layer, site, tap / WINDOW_WIDTH, tap % WINDOW_WIDTH, 0.0f) *
        load_quad (filters, (tap + 1) * layer->input.channels + site.channel, false);
  return sum;
}

/* Unlike fmax(), this lets a NaN through. */
INLINE float4
keep_larger (float4 largest, float4 quad)
{
  return select (largest, quad, (quad > largest) | (quad != quad));
}
