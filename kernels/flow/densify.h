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

/* Pixels in a row whose vector is in dispute, and the last vector that was tried there. */
typedef struct
{
  global const ushort *source, *target;
  global const float *backward; /* fit */
  int x, y;
  ints wanted, tried;
  floats cost;
} Dispute;

typedef struct
{
  floats u, v;
  floats score; /* the logarithm of its weight */
} Choice;

typedef struct
{
  floats total, u, v;
} Mean;

INLINE Choice
judge (const OclFlowLevel *level, Dispute *dispute, floats u, floats v, floats nearness)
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
  Choice choice = { u, v,
    NEARNESS_POWER * rough_log (nearness) -
        COST_POWER * rough_log ((in_view ? dispute->cost : UNSEEN_COST) + PIXEL_COST_FLOOR) -
        GAP_POWER * rough_log ((in_view ? gap : UNSEEN_GAP) + GAP_FLOOR) };
  return choice;
}

INLINE void
add_choice (Mean *mean, Choice choice, floats best_score)
{
  floats weight = rough_exp (choice.score - best_score);

  mean->total += weight;
  mean->u += weight * choice.u;
  mean->v += weight * choice.v;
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
    Dispute dispute = { source, target, fit + plane_row (cells, OCL_FIT_CHANNELS, cells.height), x,
      y, disputed, NO_VECTOR, 0.0f };
    floats left = 1.0f - around.across, up = 1.0f - around.down;
    /* No arrays: Intel's GPUs would keep them in memory. */
    Choice prior = judge (level, &dispute, prior_u, prior_v, PRIOR_NEARNESS);
    Choice a =
        judge (level, &dispute, cell_u.upper_left, cell_v.upper_left, left * up + NEARNESS_FLOOR);
    Choice b = judge (level, &dispute, cell_u.upper_right, cell_v.upper_right,
        around.across * up + NEARNESS_FLOOR);
    Choice c = judge (
        level, &dispute, cell_u.lower_left, cell_v.lower_left, left * around.down + NEARNESS_FLOOR);
    Choice d = judge (level, &dispute, cell_u.lower_right, cell_v.lower_right,
        around.across * around.down + NEARNESS_FLOOR);
    floats best =
        greater (greater (greater (prior.score, a.score), greater (b.score, c.score)), d.score);
    Mean mean = { 0.0f, 0.0f, 0.0f };

    add_choice (&mean, prior, best);
    add_choice (&mean, a, best);
    add_choice (&mean, b, best);
    add_choice (&mean, c, best);
    add_choice (&mean, d, best);
    u = disputed ? mean.u * inverse (mean.total) : u;
    v = disputed ? mean.v * inverse (mean.total) : v;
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
