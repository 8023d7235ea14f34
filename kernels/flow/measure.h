/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a match becomes a sample: it gets a sub-pixel position, a weight from how good, how sharp and
 * how mutual it is, and the cues for the network's judgement. */
#ifndef OCL_KERNELS_FLOW_MEASURE_H
#define OCL_KERNELS_FLOW_MEASURE_H

#include "kernels/flow/cues.h"
#include "kernels/flow/tuning.h"

/* What the check reads besides the features. */
typedef struct
{
  global const ushort *source_luma, *target_luma;
  global const int *matches;
  global const float *coarse_fit;
} CheckInputs;

/* What a cell's patch is compared with. The first four are the steps of candidate.h. */
enum
{
  COST_RIGHT,
  COST_LEFT,
  COST_DOWN,
  COST_UP,
  COST_MATCH,
  COST_PRIOR,
  COST_FLAT,
  N_COSTS,
};

/* The mean luma of the cell-sized blocks with these corners, moved inside the picture. */
INLINE floats
block_means (global const ushort *luma, OclPlane pixels, ints left, ints top)
{
  ints sum = 0;

  left = limit_ints (left, 0, pixels.width - 1);
  for (int y = 0; y < OCL_FLOW_CELL; y++) {
    Quad quad = gather_quad (
        luma, OCL_PLANE_MARGIN + limit_ints (top + y, 0, pixels.height - 1) * pixels.pitch + left);
    sum += quad.first + quad.second + quad.third + quad.fourth;
  }
  return to_floats (sum) * (1.0f / (OCL_FLOW_CELL * OCL_FLOW_CELL * OCL_LUMA_ONE));
}

/* The tip of the V through three costs a pixel apart. It cannot lie below zero, so a perfect match
 * stays where it is. */
INLINE floats
sub_pixel (floats before, floats cost, floats after)
{
  floats run = inverse (greater (greater (before, after) - cost, 1.0f));
  floats reach = lesser (cost * run, 0.5f);

  return lesser (greater (0.5f * (before - after) * run, 0.0f - reach), reach);
}

/* The mean of the costs one step up and down from @component, which is allowed from @low to @high.
 * A step over the picture's edge does not count: it meets the flat border, which would make even a
 * shaded wall look sharp. */
INLINE floats
cost_beside (floats up, floats down, ints component, ints low, ints high)
{
  return 0.5f *
      ((component < high - OVERHANG ? up : down) + (component > low + OVERHANG ? down : up));
}

/* The match and its prior, for the cells from column @x whose samples are @at. */
INLINE Measures
load_match (
    OclPlane cells, const Cells *cell, global const int *matches, global const float *at, int x)
{
  ints vector =
      load_ints (matches + cells_row (cells, OCL_MATCH_CHANNELS, cell->direction, cell->y) + x);
  Measures match;

  match.u = cell->exists ? vector_u (vector) : 0;
  match.v = cell->exists ? vector_v (vector) : 0;
  match.prior_u = cell->exists ? load_floats (at + OCL_SAMPLE_PRIOR_U * cells.pitch) : 0.0f;
  match.prior_v = cell->exists ? load_floats (at + OCL_SAMPLE_PRIOR_V * cells.pitch) : 0.0f;
  match.prior = cells_limit (cell, round_to_ints (match.prior_u), round_to_ints (match.prior_v));
  match.strays = cell->exists & (match.prior != pack_vector (match.u, match.v));
  return match;
}

INLINE floats
measure_cost (const OclFlowLevel *level, const Cells *cell, const Measures *match, int k)
{
  ints u = k == COST_PRIOR ? vector_u (match->prior) : match->u + (k < COST_MATCH ? step_x (k) : 0);
  ints v = k == COST_PRIOR ? vector_v (match->prior) : match->v + (k < COST_MATCH ? step_y (k) : 0);
  /* The corner of the border is a flat patch. */
  ints other = k == COST_FLAT ? (ints) OCL_PLANE_MARGIN : cells_find_patch (level, cell, u, v);

  return to_floats (
      cells_cost (level, cell, other, k == COST_PRIOR ? match->strays : cell->exists, INT_MAX));
}

INLINE void
take_costs (const OclFlowLevel *level, const Cells *cell, const floats *costs, Measures *match)
{
  floats per_feature = inverse ((float) (level->patch * level->patch));
  ints u = match->u, v = match->v;
  floats across = cost_beside (costs[COST_RIGHT], costs[COST_LEFT], u, cell->low_u, cell->high_u);
  floats down = cost_beside (costs[COST_DOWN], costs[COST_UP], v, cell->low_v, cell->high_v);

  match->fine_u =
      to_floats (u) + sub_pixel (costs[COST_LEFT], costs[COST_MATCH], costs[COST_RIGHT]);
  match->fine_v = to_floats (v) + sub_pixel (costs[COST_UP], costs[COST_MATCH], costs[COST_DOWN]);
  match->cost = costs[COST_MATCH] * per_feature;
  match->prior_cost = costs[COST_PRIOR] * per_feature;
  match->flat_cost = costs[COST_FLAT] * per_feature;
  match->least_beside = lesser (across, down) * per_feature;
  match->most_beside = greater (across, down) * per_feature;
}

INLINE floats
weigh_evidence (const Measures *match)
{
  ints rests = is_at_rest (match->prior_u, match->prior_v);
  floats share = (match->cost + COST_FLOOR) * inverse (match->flat_cost + 0.01f);
  floats good =
      limit (((rests ? (floats) RESTING_CHANCE_SHARE : CHANCE_SHARE) - share) * GOOD_PER_SHARE,
          0.0f, 1.0f);
  floats rise = greater (
      match->least_beside - match->cost * (rests ? (floats) RESTING_CHANCE_RISE : CHANCE_RISE),
      0.0f);
  floats mutual = greater (1.0f - match->gap * (1.0f / MUTUAL_LIMIT), 0.0f);

  return good * mutual * rise * inverse (rise + HALF_SHARPNESS);
}

/* Channel @c of the coarser level's fit, or @otherwise on the top level. */
INLINE floats
inherit_fit (
    const OclFlowLevel *level, const Cells *cell, global const float *fit, int c, float otherwise)
{
  OclPlane cells = level->coarse_cells;

  if (cells.width == 0)
    return otherwise;
  return gather_near_floats (fit +
          cells_row (cells, OCL_FIT_CHANNELS, cell->direction, cell->y >> level->coarse_shift) +
          c * cells.pitch,
      cell->x >> level->coarse_shift);
}

/* All the other measures but the background. */
INLINE void
measure_surroundings (
    const OclFlowLevel *level, const Cells *cell, const CheckInputs *inputs, Measures *match)
{
  global const ushort *own = cell->direction ? inputs->target_luma : inputs->source_luma;
  global const ushort *other = cell->direction ? inputs->source_luma : inputs->target_luma;
  ints left = cell->x * OCL_FLOW_CELL, top = cell->y * OCL_FLOW_CELL;
  floats gain = inherit_fit (level, cell, inputs->coarse_fit, OCL_FIT_GAIN, 1.0f);

  match->luma = block_means (own, level->pixels, left, top);
  match->matched_luma = block_means (other, level->pixels, left + match->u, top + match->v);
  match->luma_miss = magnitude (match->luma - match->matched_luma * gain);
  match->coarse_support = inherit_fit (level, cell, inputs->coarse_fit, OCL_FIT_SUPPORT, 0.0f);
  match->gap = gap_back (level->cells, cell, inputs->matches, match->u, match->v, 0, 0);
}

/* The channels of the sample @at that do not come from the network. */
INLINE void
store_measures (global float *at, int pitch, const Measures *match)
{
  store_floats (at + OCL_SAMPLE_U * pitch, match->fine_u);
  store_floats (at + OCL_SAMPLE_V * pitch, match->fine_v);
  store_floats (at + OCL_SAMPLE_WEIGHT * pitch, weigh_evidence (match));
  store_floats (at + OCL_SAMPLE_LUMA * pitch, match->luma);
  store_floats (at + OCL_SAMPLE_MATCHED_LUMA * pitch, match->matched_luma);
  store_floats (at + OCL_SAMPLE_BACKGROUND_U * pitch, match->background.x);
  store_floats (at + OCL_SAMPLE_BACKGROUND_V * pitch, match->background.y);
}

#endif
