/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pooling over a window of WINDOW_HEIGHT x WINDOW_WIDTH. SLICES work-items compute four channels of
 * one pixel, each from every SLICES'th tap, so that global pooling too fills the device. */
#include "kernels/net/gpu/channelwise.h"

#define TAPS (WINDOW_HEIGHT * WINDOW_WIDTH)
#define GROUP_QUADS (GROUP_SIZE / SLICES)

INLINE float4
gather (float4 total, float4 quad, int kind)
{
  return kind == NET_POOL_MAX ? keep_larger (total, quad) : total + quad;
}

/* How many of the taps at first + i * dilation lie in [low, high). */
INLINE int
count_taps (int first, int taps, int dilation, int low, int high)
{
  int before = (max (low - first, 0) + dilation - 1) / dilation;

  return min (taps, (max (high - first, 0) + dilation - 1) / dilation) - before;
}

INLINE int
count_terms (const NetChannelwise *layer, Site site, int padded)
{
  const NetWindow *window = &layer->window;

  return max (count_taps (site.y, WINDOW_HEIGHT, window->dilation_y, -padded * window->pad_top,
                  layer->input.height + padded * window->pad_bottom) *
          count_taps (site.x, WINDOW_WIDTH, window->dilation_x, -padded * window->pad_left,
              layer->input.width + padded * window->pad_right),
      1);
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
pool (global const float *restrict input, global float *restrict output, NetChannelwise layer,
    int kind)
{
  const uint id = get_local_id (0);
  const int quad = get_group_id (0) * GROUP_QUADS + id % GROUP_QUADS;
  const uint slice = SLICES > 1 ? id / GROUP_QUADS : 0;
  const Site site = locate_site (&layer, min (quad, layer.quads - 1));
  const float neutral = kind == NET_POOL_MAX ? -INFINITY : 0.0f;
  float4 total = neutral;

#pragma unroll 9
  for (uint first = 0; first < TAPS; first += SLICES) {
    uint tap = first + slice;
    float4 value = load_tap (input, &layer, site, tap / WINDOW_WIDTH, tap % WINDOW_WIDTH, neutral);

    total = gather (total, tap < TAPS ? value : (float4) (neutral), kind);
  }

#if SLICES > 1
  local float4 totals[GROUP_SIZE];

  totals[id] = total;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (slice == 0)
    for (int other = 1; other < SLICES; other++)
      total = gather (total, totals[id + other * GROUP_QUADS], kind);
#endif

  if (slice == 0 && quad < layer.quads) {
    if (kind != NET_POOL_MAX)
      total /= (float) count_terms (&layer, site, kind == NET_POOL_AVERAGE_PADDED);
    store_quad (total, output, site.output_index, layer.output.is_half);
  }
}
