/* Moves each vector towards the weighted median of those around it. Pixels that look alike and
 * match well count most, which pulls a motion's edge onto the picture's and fills what is hidden
 * from its own side. A work-item has a span of one row. */
#include "kernels/flow/level.h"
#include "kernels/flow/resample.h"

#define MEDIAN_TAPS 24
#define MEDIAN_LUMA 6.0f
#define MEDIAN_MISS 6.0f
#define MEDIAN_KNEE 0.1f
#define MEDIAN_STEPS 2
#define MEDIAN_OWN 1.0f

kernel void
flow_median (global const ushort *source, global const float *warped, global const float *field, global const float *fit, global float *next,
    OclFlowLevel level)
{
const int median_x[MEDIAN_TAPS] = { 1, -1, 0, 0, 2, -2, 2, -2, 3, -3, 0, 0, 4, -4, 4, -4, 7, -7, 2, -2, 7, -7, 2, -2 };
const int median_y[MEDIAN_TAPS] = { 0, 0, 1, -1, 2, -2, -2, 2, 0, 0, 3, -3, 4, -4, -4, 4, 2, -2, -7, 7, -2, 2, 7, -7 };
  int item = get_global_id (0), y = get_global_id (1);
  OclPlane pixels = level.pixels;
  int pitch = pixels.pitch;

  if (y >= pixels.height)
    return;

  int row = plane_row (pixels, OCL_FIELD_CHANNELS, y);
  FOR_SPAN (x, item, pixels.width, LANES) {
    Footprint around = footprint_at (level.cells, OCL_FIT_CHANNELS, 1.0f / OCL_FLOW_CELL, x, y);
    floats gain = resample (fit + OCL_FIT_GAIN * level.cells.pitch, &around);
    floats luma = load_luma (source + plane_row (pixels, 1, y) + x);
    floats own_u = load_floats (field + row + x), own_v = load_floats (field + row + pitch + x);
    floats weights[MEDIAN_TAPS], us[MEDIAN_TAPS], vs[MEDIAN_TAPS];
    floats own_other = load_floats (warped + plane_row (pixels, 1, y) + x);
    floats own_miss = own_other < 0.0f ? MEDIAN_MISS : own_other * gain - luma;
    floats own_weight = MEDIAN_OWN * rough_inverse ((MEDIAN_LUMA * MEDIAN_LUMA) * (MEDIAN_MISS * MEDIAN_MISS + own_miss * own_miss));
    floats total = own_weight, u = 0.0f, v = 0.0f;

    for (int i = 0; i < MEDIAN_TAPS; i++) {
      int index = plane_nearest_row (pixels, 1, y + median_y[i]) + x + median_x[i];
      global const float *at = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + median_y[i]) + x + median_x[i];
      floats tap_luma = load_luma (source + index), other = load_floats (warped + index);
      floats contrast = tap_luma - luma, miss = other < 0.0f ? MEDIAN_MISS : other * gain - tap_luma;

      weights[i] = rough_inverse ((MEDIAN_LUMA * MEDIAN_LUMA + contrast * contrast) * (MEDIAN_MISS * MEDIAN_MISS + miss * miss));
      us[i] = load_floats (at) - own_u;
      vs[i] = load_floats (at + pitch) - own_v;
      total += weights[i];
      u += weights[i] * us[i];
      v += weights[i] * vs[i];
    }
    u *= inverse (total);
    v *= inverse (total);
    for (int step = 0; step < MEDIAN_STEPS; step++) {
      floats sum_u = 0.0f, sum_v = 0.0f;
      total = own_weight * rough_inverse (MEDIAN_KNEE * MEDIAN_KNEE + u * u + v * v);
      for (int i = 0; i < MEDIAN_TAPS; i++) {
        floats du = us[i] - u, dv = vs[i] - v;
        floats weight = weights[i] * rough_inverse (MEDIAN_KNEE * MEDIAN_KNEE + du * du + dv * dv);
        total += weight;
        sum_u += weight * us[i];
        sum_v += weight * vs[i];
      }
      u = sum_u * inverse (total);
      v = sum_v * inverse (total);
    }
    store_floats (next + row + x, own_u + u);
    store_floats (next + row + pitch + x, own_v + v);
  }
  FILL_APRON (next + row, item, pixels.width);
  FILL_APRON (next + row + pitch, item, pixels.width);
}
