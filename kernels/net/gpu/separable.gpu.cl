/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A depthwise convolution and a pointwise one. A group filters all channels of TILE_PIXELS pixels
 * (x) into local memory, and makes TILE_QUADS quads of output channels (y) from them. A work-item
 * sums one quad of PIXELS pixels over every SLICES'th quad of the input channels.
 *
 * Both sets of weights are panels of ocl_step_pack_panel(). ACTIVATION and INNER_ACTIVATION are the
 * kinds of the two activations. With POOLS the filter is the window's maximum, and has no weights.
 */
#include "kernels/net/gpu/channelwise.h"

#define PIXELS NET_SEPARABLE_PIXELS
#define PARTS (GROUP_SIZE / (TILE_QUADS * SLICES))
#define TILE_PIXELS (PARTS * PIXELS)

INLINE float4
pool_site (global const float *input, const NetChannelwise *layer, Site site)
{
  float4 largest = -INFINITY;

#pragma unroll
  for (int tap = 0; tap < WINDOW_HEIGHT * WINDOW_WIDTH; tap++) {
    largest = keep_larger (
        largest, load_tap (input, layer, site, tap / WINDOW_WIDTH, tap % WINDOW_WIDTH, -INFINITY));
  }
  return largest;
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
convolve (global const float *restrict input, global const float *restrict filters,
    global const float *restrict weights, global const float *restrict residual,
    global float *restrict output, NetSeparable step)
{
  local float4 room[LOCAL_SIZE];
  const int id = get_local_id (0), first_pixel = get_group_id (0) * TILE_PIXELS;
  const int quads = step.filter.pixel_quads.value, channels = step.filter.output.channels;
  const int rows = min (TILE_PIXELS, step.pixels - first_pixel);

  /* A pixel has a spare quad, which spreads a column over the banks. */
  for (int i = id; i < rows * quads; i += GROUP_SIZE) {
    const Site site = locate_site (&step.filter, first_pixel * quads + i);

    room[i + divide (i, step.filter.pixel_quads)] = POOLS
        ? pool_site (input, &step.filter, site)
        : activate_quad (filter_site (input, filters, &step.filter, site), INNER_ACTIVATION,
              step.inner_activation);
  }
  barrier (CLK_LOCAL_MEM_FENCE);

  const int quad = id % TILE_QUADS, part = id / TILE_QUADS % PARTS,
            slice = id / (TILE_QUADS * PARTS);
  const int channel = (get_group_id (1) * TILE_QUADS + quad) * 4;
  global const float4 *column = (global const float4 *) weights + min (channel, channels - 4) / 4;
  const int pitch = channels / 4;
  const float4 bias = column[0];
  float4 sums[PIXELS];

#pragma unroll
  for (int p = 0; p < PIXELS; p++)
    sums[p] = 0.0f;
#pragma unroll 2
  for (int k = slice; k < quads; k += SLICES) {
    global const float4 *four = column + (1 + 4 * k) * pitch;
    const float4 a = four[0], b = four[pitch], c = four[2 * pitch], d = four[3 * pitch];

#pragma unroll
    for (int p = 0; p < PIXELS; p++) {
      float4 x = room[min (p * PARTS + part, rows - 1) * (quads + 1) + k];
      sums[p] = x.w * d + (x.z * c + (x.y * b + (x.x * a + sums[p])));
    }
  }
  barrier (CLK_LOCAL_MEM_FENCE);

#pragma unroll
  for (int p = 0; p < PIXELS; p++)
    room[(slice * TILE_PIXELS + p * PARTS + part) * TILE_QUADS + quad] = sums[p];
  barrier (CLK_LOCAL_MEM_FENCE);

  for (int row = id / TILE_QUADS; row < rows && channel < channels;
       row += GROUP_SIZE / TILE_QUADS) {
    const int pixel = first_pixel + row;
    float4 total = bias, addend = 0.0f;

    if (step.has_residual) {
      addend =
          load_quad (residual, step.residual.offset + pixel * step.residual.pixel_stride + channel,
              step.residual.is_half);
    }
#pragma unroll
    for (int s = 0; s < SLICES; s++)
      total += room[(s * TILE_PIXELS + row) * TILE_QUADS + quad];
    total = activate_quad (step.adds_last ? total : total + addend, ACTIVATION, step.activation);
    store_quad (step.adds_last ? total + addend : total, output,
        step.filter.output.offset + pixel * step.filter.output.pixel_stride + channel,
        step.filter.output.is_half);
  }
}
