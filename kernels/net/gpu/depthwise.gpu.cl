/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Depthwise convolution. A work-item computes four channels of one pixel. ACTIVATION is the kind of
 * the activation. */
#include "kernels/net/gpu/channelwise.h"

kernel void
depthwise (global const float *restrict input, global const float *restrict packed,
    global float *restrict output, NetChannelwise layer, NetActivation activation)
{
  if (get_global_id (0) >= layer.quads)
    return;

  const Site site = locate_site (&layer, get_global_id (0));

  store_quad (activate_quad (filter_site (input, packed, &layer, site), ACTIVATION, activation),
      output, site.output_index, layer.output.is_half);
}
