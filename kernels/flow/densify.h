/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives each pixel a vector to refine. Where the cells around it and the coarser field agree, that
 * is a blend of them; at a motion's edge it is mostly the one that suits the pixel best.
 * A work-item has a span of one row of pixels. */
#include "kernels/flow/awake.h"
#include "kernels/flow/candidate.h"
#include "kernels/flow/logarithm.h"
#include "kernels/flow/patch.h"
#include "kernels/flow/prior.h"
#include "kernels/flow/resample.h"
#include "kernels/flow/solver.h"
#include "kernels/flow/tuning.h"

#define CHOICES 5

/* Pixels in a row whose vector is in dispute, and the last vector that was tried there. */
typedef struct
{
  global const ushort *source, *target;
  global const float *backward; /* fit */
  int x, y;
  ints wanted, tried;
  floats cost;
} Dispute;

/* The logarithm of a vector's weight. */
INLINE floats
score_vector (const OclFlowLevel *level, Dispute *dispute, floats u, floats v, floats nearness)
{
  int pitch = level->features.plane.pitch, x = dispute->x, y = dispute->y;
  ints whole_u = round_to_ints (u), whole_v = round_to_ints (v);
  ints to_x = count_from (x) + whole_u, to_y = y + whole_v;
  ints in_view = dispute->wanted & (to_x >= 0) & (to_x < level->pixels.width) & (to_y >= 0) &
      (to_y < level->pixels.height);
  ints is_new = pack_vector (whole_u, whole_v) != dispute->tried;
  ints patch =
      count_from (feature_index (level->features, x - PIXEL_PATCH / 2, y - PIXEL_PATCH / 2));
  ints cost = patch_costs (dispute->source, patch, dispute->target,
      patch + whole_v * pitch + whole_u, pitch, PIXEL_PATCH, in_view & is_new);

  dispute->cost = is_new ? to_floats (cost) : dispute->cost;
  dispute->tried = pack_vector (whole_u, whole_v);

  ints end = in_view ? (to_y >> 2) * (OCL_FIT_CHANNELS * level->cells.pitch) + (to_x >> 2) : 0;
  floats gap = magnitude (gather_floats (dispute->backward, end) + u) +
      magnitude (gather_floats (dispute->backward + level->cells.pitch, end) + v);
  return NEARNESS_POWER * rough_log (nearness) -
      COST_POWER * rough_log ((in_view ? dispute->cost : UNSEEN_COST) + PIXEL_COST_FLOOR) -
      GAP_POWER * rough_log ((in_view ? gap : UNSEEN_GAP) + GAP_FLOOR);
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
    Footprint above = footprint_at (coarse, OCL_FIELD_CHANNELS, coarse_step (level), x, y);
    prior_u = coarse_scale (level) * resample (coarse_field + OCL_FIELD_U * coarse.pitch, &above);
    prior_v = coarse_scale (level) * resample (coarse_field + OCL_FIELD_V * coarse.pitch, &above);
    if (level->coarse_shift > 0)
      settle_prior (&prior_u, &prior_v);
  }

  floats gap = magnitude (u - prior_u) + magnitude (v - prior_v);
  floats same = is_at_rest (prior_u, prior_v)
      ? (floats) RESTING_SAME_MOTION
      : (floats) (level->coarse_shift > 0 ? SAME_MOTION : REPEATED_SAME_MOTION);
  /* On a repeat visit the prior is the finer of the two, as it has been refined. */
  floats support =
      level->coarse_shift > 0 ? resample (fit + OCL_FIT_SUPPORT * cells.pitch, &around) : 0.0f;
  floats share = gap < same ? support : 1.0f;
  ints disputed = greater (gap, corner_spread (cell_u) + corner_spread (cell_v)) >= DISPUTE;
  u = blend (prior_u, u, share);
  v = blend (prior_v, v, share);

  disputed &= count_from (x) < pixels.width;
  if (lane_bits (disputed) != 0) {
    floats us[CHOICES] = { prior_u, cell_u.upper_left, cell_u.upper_right, cell_u.lower_left,
      cell_u.lower_right };
    floats vs[CHOICES] = { prior_v, cell_v.upper_left, cell_v.upper_right, cell_v.lower_left,
      cell_v.lower_right };
    Dispute dispute = { source, target, fit + plane_row (cells, OCL_FIT_CHANNELS, cells.height), x,
      y, disputed, NO_VECTOR, 0.0f };
    floats scores[CHOICES], best = -FLT_MAX, total = 0.0f, sum_u = 0.0f, sum_v = 0.0f;

    UNROLL
    for (int k = 0; k < CHOICES; k++) {
      floats nearness = (k & 1 ? 1.0f - around.across : around.across) *
          (k < 3 ? 1.0f - around.down : around.down);

      scores[k] = score_vector (
          level, &dispute, us[k], vs[k], k > 0 ? nearness + NEARNESS_FLOOR : PRIOR_NEARNESS);
      best = greater (best, scores[k]);
    }
    UNROLL
    for (int k = 0; k < CHOICES; k++) {
      floats weight = rough_exp (scores[k] - best);

      total += weight;
      sum_u += weight * us[k];
      sum_v += weight * vs[k];
    }
    u = disputed ? sum_u * inverse (total) : u;
    v = disputed ? sum_v * inverse (total) : v;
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
