/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Softmax over the channels of a map. A group computes one pixel. */
#include "kernels/net/element.h"

/* The greatest, or the sum, of all work-items' values, in two rounds of a fixed order. */
#define FAN 16

INLINE float
combine (float value, local float *values, local float *parts, bool greatest)
{
  const int id = get_local_id (0);

  values[id] = value;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (id < FAN) {
    for (int i = FAN; i < GROUP_SIZE; i += FAN)
      value = greatest ? fmax (value, values[id + i]) : value + values[id + i];
    parts[id] = value;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  value = parts[0];
  for (int i = 1; i < FAN; i++)
    value = greatest ? fmax (value, parts[i]) : value + parts[i];
  return value;
}

__attribute__ ((reqd_work_group_size (GROUP_SIZE, 1, 1))) kernel void
softmax (global const float *restrict input, global float *restrict output, NetMap from, NetMap to)
{
  local float values[GROUP_SIZE], parts[FAN];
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
