/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moves each vector towards the weighted mode of those around it, as a median filter would. Pixels
 * that look alike and match well count most, which pulls a motion's edge onto the picture's and
 * fills what is hidden from its own side. A work-item has a span of one row. */
#include "kernels/flow/awake.h"
#include "kernels/flow/tuning.h"
#include "kernels/image/lanes.h"

#define MEDIAN_TAPS 13

kernel void
flow_median (global const ushort *source, global const float *misses, global const float *awake,
    global const float *field, global float *next, OclFlowLevel level)
{
  /* The pixel and three rings of four, which reach across a cell and stay within the apron. */
  const int tap_x[MEDIAN_TAPS] = { 0, 2, -2, 0, 0, 3, -3, 3, -3, 7, -7, 0, 0 };
  const int tap_y[MEDIAN_TAPS] = { 0, 0, 0, 2, -2, 3, -3, -3, 3, 0, 0, 7, -7 };
  const float half_contrast = MEDIAN_CONTRAST * OCL_LUMA_ONE;
  OclPlane pixels = level.pixels;
  int item = get_global_id (0), y = get_global_id (1), pitch = pixels.pitch;

  if (y >= pixels.height)
    return;

  int row = plane_row (pixels, OCL_FIELD_CHANNELS, y);
  FOR_SPAN (x, item, pixels.width, LANES) {
    ints is_awake = pixels_are_awake (awake, &level, x, y);

    if (lane_bits (is_awake) == 0) {
      store_row_floats (next + row, x, pixels.width, 0.0f);
      store_row_floats (next + row + pitch, x, pixels.width, 0.0f);
      continue;
    }

    ints luma = load_ushorts (source + plane_row (pixels, 1, y) + x);
    floats weights[MEDIAN_TAPS], us[MEDIAN_TAPS], vs[MEDIAN_TAPS];
    floats total = 0.0f, sum_u = 0.0f, sum_v = 0.0f;

    UNROLL
    for (int i = 0; i < MEDIAN_TAPS; i++) {
      int line = plane_nearest_row (pixels, 1, y + tap_y[i]) + x;
      global const float *at =
          field + (plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + tap_y[i]) + x);
      floats contrast = to_floats (load_ushorts (source + line + tap_x[i]) - luma);
      floats miss = load_floats (misses + line + tap_x[i]);

      weights[i] = crude_inverse ((half_contrast * half_contrast + contrast * contrast) *
          (MEDIAN_MISS * MEDIAN_MISS + miss));
      us[i] = load_floats (at + tap_x[i]);
      vs[i] = load_floats (at + pitch + tap_x[i]);
      total += weights[i];
      sum_u += weights[i] * us[i];
      sum_v += weights[i] * vs[i];
    }

    floats mean_u = sum_u * inverse (total), mean_v = sum_v * inverse (total);
    total = sum_u = sum_v = 0.0f;
    UNROLL
    for (int i = 0; i < MEDIAN_TAPS; i++) {
      floats du = us[i] - mean_u, dv = vs[i] - mean_v;
      floats weight =
          weights[i] * crude_inverse (MEDIAN_SPREAD * MEDIAN_SPREAD + du * du + dv * dv);

      total += weight;
      sum_u += weight * us[i];
      sum_v += weight * vs[i];
    }
    store_row_floats (next + row, x, pixels.width, is_awake ? sum_u * inverse (total) : 0.0f);
    store_row_floats (
        next + row + pitch, x, pixels.width, is_awake ? sum_v * inverse (total) : 0.0f);
  }
}
