/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each pixel a vector to refine. Where the cells around it and the coarser field agree, that
 * is a blend of them; at a motion's edge it is whichever of them matches a small patch best.
 * A work-item has a span of one row of pixels. */
#include "kernels/flow/awake.h"
#include "kernels/flow/patch.h"
#include "kernels/flow/prior.h"
#include "kernels/flow/resample.h"
#include "kernels/flow/solver.h"
#include "kernels/flow/tuning.h"

#define CHOICES 5

/* The costs of vectors at the wanted pixels; INT_MAX for the others and for those that leave. */
INLINE ints
pixel_costs (const OclFlowLevel *level, global const ushort *source, global const ushort *target,
    int x, int y, ints u, ints v, ints wanted)
{
  int pitch = level->features.plane.pitch;
  ints to_x = count_from (x) + u, to_y = y + v;
  ints patch =
      count_from (feature_index (level->features, x - PIXEL_PATCH / 2, y - PIXEL_PATCH / 2));

  wanted &=
      (to_x >= 0) & (to_x < level->pixels.width) & (to_y >= 0) & (to_y < level->pixels.height);
  return wanted
      ? patch_costs (source, patch, target, patch + v * pitch + u, pitch, PIXEL_PATCH, wanted)
      : INT_MAX;
}

INLINE Vector
densify_pixels (const OclFlowLevel *level, global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *fit, int x, int y)
{
  OclPlane pixels = level->pixels, cells = level->cells, coarse = level->coarse_pixels;
  Footprint around = footprint_at (cells, OCL_FIT_CHANNELS, 1.0f / OCL_FLOW_CELL, x, y);
  Corners cell_u = load_corners (fit + OCL_FIT_U * cells.pitch, &around);
  Corners cell_v = load_corners (fit + OCL_FIT_V * cells.pitch, &around);
  floats u = blend_corners (cell_u, &around), v = blend_corners (cell_v, &around);
  floats prior_u = u, prior_v = v;

  if (coarse.width > 0) {
    Footprint above = footprint_at (coarse, OCL_FIELD_CHANNELS, 0.5f, x, y);
    prior_u = 2.0f * resample (coarse_field + OCL_FIELD_U * coarse.pitch, &above);
    prior_v = 2.0f * resample (coarse_field + OCL_FIELD_V * coarse.pitch, &above);
    settle_prior (&prior_u, &prior_v);
  }

  floats gap = magnitude (u - prior_u) + magnitude (v - prior_v);
  floats share = gap < SAME_MOTION ? resample (fit + OCL_FIT_SUPPORT * cells.pitch, &around) : 1.0f;
  ints disputed = greater (gap, corner_spread (cell_u) + corner_spread (cell_v)) >= DISPUTE;
  u = blend (prior_u, u, share);
  v = blend (prior_v, v, share);

  disputed &= count_from (x) < pixels.width;
  if (lane_bits (disputed) != 0) {
    floats us[CHOICES] = { prior_u, cell_u.upper_left, cell_u.upper_right, cell_u.lower_left,
      cell_u.lower_right };
    floats vs[CHOICES] = { prior_v, cell_v.upper_left, cell_v.upper_right, cell_v.lower_left,
      cell_v.lower_right };
    ints best_u = round_to_ints (u), best_v = round_to_ints (v);
    ints least = pixel_costs (level, source, target, x, y, best_u, best_v, disputed);

    /* A pixel that leaves the picture has nothing to be compared with. */
    disputed = least != INT_MAX;
    least -= SWITCH_COST;
    for (int k = 0; k < CHOICES; k++) {
      ints whole_u = round_to_ints (us[k]), whole_v = round_to_ints (vs[k]);
      ints cost = pixel_costs (level, source, target, x, y, whole_u, whole_v,
          disputed & ((whole_u != best_u) | (whole_v != best_v)));
      ints wins = cost < least;

      u = wins ? us[k] : u;
      v = wins ? vs[k] : v;
      best_u = wins ? whole_u : best_u;
      best_v = wins ? whole_v : best_v;
      least = wins ? cost : least;
    }
  }
  return make_vector (u, v);
}

kernel void
flow_densify (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *fit, global const float *awake,
    global float *field, OclFlowLevel level)
{
  int item = get_global_id (0), y = get_global_id (1);

  if (y >= level.pixels.height)
    return;

  FOR_SPAN (x, item, level.pixels.width, LANES) {
    ints is_awake = pixels_are_awake (awake, &level, x, y);
    Vector vector = make_vector (0.0f, 0.0f);

    if (lane_bits (is_awake) != 0)
      vector = densify_pixels (&level, source, target, coarse_field, fit, x, y);
    store_vector (field, level.pixels, x, y,
        make_vector (is_awake ? vector.x : 0.0f, is_awake ? vector.y : 0.0f));
  }
}
