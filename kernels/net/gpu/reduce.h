/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The greatest, or the sum, of the values of a group's GROUP_SIZE work-items, in two rounds of a
 * fixed order. */
#include "kernels/net/gpu/layout.h"

/* @values has room for GROUP_SIZE, and @parts for NET_REDUCTION_FAN. */
INLINE float
combine (float value, local float *values, local float *parts, bool greatest)
{
  const int id = get_local_id (0);

  values[id] = value;
  barrier (CLK_LOCAL_MEM_FENCE);
  if (id < NET_REDUCTION_FAN) {
    for (int i = NET_REDUCTION_FAN; i < GROUP_SIZE; i += NET_REDUCTION_FAN)
      value = greatest ? fmax (value, values[id + i]) : value + values[id + i];
    parts[id] = value;
  }
  barrier (CLK_LOCAL_MEM_FENCE);
  value = parts[0];
  for (int i = 1; i < NET_REDUCTION_FAN; i++)
    value = greatest ? fmax (value, parts[i]) : value + parts[i];
  return value;
}
