/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Softmax over the channels of a map. A group computes one pixel. */
#include "kernels/net/element.h"
#include "kernels/net/gpu/reduce.h"

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
softmax (global const float *restrict input, global float *restrict output, NetMap from, NetMap to)
{
  local float values[GROUP_SIZE], parts[NET_REDUCTION_FAN];
  const int source = from.offset + get_group_id (0) * from.pixel_stride;
  const int target = to.offset + get_group_id (0) * to.pixel_stride;
  float greatest = -INFINITY, sum = 0.0f;

  for (int c = get_local_id (0); c < from.channels; c += GROUP_SIZE)
    greatest = fmax (greatest, load_element (input, source + c, from.is_half));
  greatest = combine (greatest, values, parts, true);

  for (int c = get_local_id (0); c < from.channels; c += GROUP_SIZE)
    sum += exp (load_element (input, source + c, from.is_half) - greatest);
  sum = combine (sum, values, parts, false);

  for (int c = get_local_id (0); c < from.channels; c += GROUP_SIZE)
    store_element (exp (load_element (input, source + c, from.is_half) - greatest) / sum, output,
        target + c, to.is_half);
}
