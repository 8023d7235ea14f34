/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Local response normalisation of channels-last maps. */
#include "kernels/net/cpu/vector.h"

/* Across channels, with beta = 0.75. One work-item computes one row of pixels. */
kernel void
normalize_response (
    global const float *input, global float *output, NetMap from, NetMap to, NetLrn lrn)
{
  int row = get_global_id (0), channels = to.channels;
  if (row >= to.images * to.height)
    return;

  /* A pixel's squares, between zeros. */
  float padded[NET_CPU_LRN_MAX_CHANNELS + 2 * LANES] __attribute__ ((aligned (64)));
  float *squares = padded + LANES;
  *(UnalignedVector *) padded = 0.0f;
  *(UnalignedVector *) (squares + channels) = 0.0f;

  for (int pixel = row * to.width; pixel < (row + 1) * to.width; pixel++) {
    global const float *values = input + (from.offset + pixel * from.pixel_stride);
    global float *results = output + (to.offset + pixel * to.pixel_stride);

    ROLLED_FOR (int start = 0; start < channels; start += LANES) {
      int channel = fit_vector (start, channels);
      Vector value = load_vector (values + channel);
      *(UnalignedVector *) (squares + channel) = value * value;
    }
    ROLLED_FOR (int start = 0; start < channels; start += LANES) {
      int channel = fit_vector (start, channels);
      Vector sum = 0.0f;
      ROLLED_FOR (int i = 0; i < lrn.size; i++)
        sum += *(UnalignedVector *) (squares + (channel + i - (lrn.size - 1) / 2));

      Vector root = sqrt (lrn.bias + lrn.scale * sum);
      store_vector (load_vector (values + channel) / (root * sqrt (root)), results + channel);
    }
  }
}
