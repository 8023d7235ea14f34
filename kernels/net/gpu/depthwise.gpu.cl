/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Depthwise convolution over a window of WINDOW_HEIGHT x WINDOW_WIDTH. A work-item computes four
 * channels of one pixel. The packed floats are [bias, then each tap][channel]. */
#include "kernels/net/gpu/channelwise.h"

kernel void
depthwise (global const float *restrict input, global const float *restrict packed,
    global float *restrict output, NetChannelwise layer, NetActivation activation)
{
  if (get_global_id (0) >= layer.quads)
    return;

  const Site site = locate_site (&layer, get_global_id (0));
  float4 sum = load_quad (packed, site.channel, false);

#pragma unroll
  for (int tap = 0; tap < WINDOW_HEIGHT * WINDOW_WIDTH; tap++)
    sum += load_tap (input, &layer, site, tap / WINDOW_WIDTH, tap % WINDOW_WIDTH, 0.0f) *
        load_quad (packed, (tap + 1) * layer.input.channels + site.channel, false);

  if (activation.kind == NET_ACTIVATION_CLIP)
    sum = clip_quad (sum, activation.alpha, activation.beta);
  else
    sum = (float4) (activate (sum.x, activation), activate (sum.y, activation),
        activate (sum.z, activation), activate (sum.w, activation));
  store_quad (sum, output, site.output_index, layer.output.is_half);
}
