/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns matches into samples: each gets a sub-pixel position, a weight from how good, how sharp and
 * how mutual it is, and the network's judgement. A work-item has a span of one row of cells, in one
 * direction. */
#include "kernels/flow/awake.h"
#include "kernels/flow/background.h"
#include "kernels/flow/cues.h"
#include "kernels/flow/network.h"
#include "kernels/flow/tuning.h"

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

INLINE void
measure_costs (const OclFlowLevel *level, const Cells *cell, Measures *match)
{
  floats per_feature = inverse ((float) (level->patch * level->patch)), around[5] = { 0.0f };
  ints u = match->u, v = match->v;

  /* The costs queue up, because a GPU keeps an array in memory if @k is an index. */
  for (int k = 0; k < 5; k++) {
    UNROLL
    for (int i = 0; i < 4; i++)
      around[i] = around[i + 1];
    around[4] = to_floats (cells_cost (
        level, cell, u + (k < 4 ? step_x (k) : 0), v + (k < 4 ? step_y (k) : 0), cell->exists));
  }

  floats across = cost_beside (around[0], around[1], u, cell->low_u, cell->high_u),
         down = cost_beside (around[2], around[3], v, cell->low_v, cell->high_v);
  match->fine_u = to_floats (u) + sub_pixel (around[1], around[4], around[0]);
  match->fine_v = to_floats (v) + sub_pixel (around[3], around[4], around[2]);
  match->cost = around[4] * per_feature;
  match->least_beside = lesser (across, down) * per_feature;
  match->most_beside = greater (across, down) * per_feature;
  /* The corner of the border is a flat patch. */
  match->flat_cost = per_feature *
      to_floats (patch_costs (cell->own, cell->patch, cell->own, OCL_PLANE_MARGIN,
          level->features.plane.pitch, level->patch, cell->exists));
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

INLINE void
check_span (global const ushort *source, global const ushort *target,
    global const ushort *source_luma, global const ushort *target_luma, global const int *matches,
    global const float *coarse_fit, global float *samples, global const float *awake,
    const OclFlowLevel *level, int item, int row)
{
  OclPlane cells = level->cells;
  float2 background = 0.0f;
  int has_background = 0;

  FOR_SPAN (x, item, cells.width, LANES) {
    global float *sample_row = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row);
    ints is_awake = cells_are_awake (awake, cells, x, row);
    floats saved[OCL_SAMPLE_CHANNELS];

    rest_samples (sample_row + x, cells, is_awake);
    if (lane_bits (is_awake) == 0)
      continue;
    save_sleepers (saved, sample_row, cells, OCL_SAMPLE_CHANNELS, x, is_awake);

    Cells cell = cells_at (level, source, target, x, row);
    cell.exists = is_awake;
    cells_hold_patches (level, &cell);
    if (!has_background)
      background = find_background (level, coarse_fit, cell.direction);
    has_background = 1;

    global float *at = sample_row + x;
    ints vector = load_ints (matches + plane_row (cells, OCL_MATCH_CHANNELS, row) + x);
    ints left = cell.x * OCL_FLOW_CELL, top = cell.y * OCL_FLOW_CELL;
    floats cues[OCL_FLOW_CUES];
    Measures match;

    match.u = cell.exists ? vector_u (vector) : 0;
    match.v = cell.exists ? vector_v (vector) : 0;
    match.prior_u = cell.exists ? load_floats (at + OCL_SAMPLE_PRIOR_U * cells.pitch) : 0.0f;
    match.prior_v = cell.exists ? load_floats (at + OCL_SAMPLE_PRIOR_V * cells.pitch) : 0.0f;
    measure_costs (level, &cell, &match);

    floats luma =
        block_means (cell.direction ? target_luma : source_luma, level->pixels, left, top);
    floats matched_luma = block_means (
        cell.direction ? source_luma : target_luma, level->pixels, left + match.u, top + match.v);
    match.luma_miss = magnitude (
        luma - matched_luma * inherit_fit (level, &cell, coarse_fit, OCL_FIT_GAIN, 1.0f));
    match.coarse_support = inherit_fit (level, &cell, coarse_fit, OCL_FIT_SUPPORT, 0.0f);
    match.background = background;
    match.gap = gap_back (cells, &cell, matches, match.u, match.v, 0, 0);

    store_floats (at + OCL_SAMPLE_U * cells.pitch, match.fine_u);
    store_floats (at + OCL_SAMPLE_V * cells.pitch, match.fine_v);
    store_floats (at + OCL_SAMPLE_WEIGHT * cells.pitch, weigh_evidence (&match));
    store_floats (at + OCL_SAMPLE_LUMA * cells.pitch, luma);
    store_floats (at + OCL_SAMPLE_MATCHED_LUMA * cells.pitch, matched_luma);
    store_floats (at + OCL_SAMPLE_BACKGROUND_U * cells.pitch, background.x);
    store_floats (at + OCL_SAMPLE_BACKGROUND_V * cells.pitch, background.y);
    gather_cues (level, &cell, matches, &match, cues);
    run_network (cues, lesser (match.least_beside * (1.0f / DECISIVE_COST), 1.0f), at, cells.pitch);
    restore_sleepers (saved, sample_row, cells, OCL_SAMPLE_CHANNELS, x, is_awake);
  }
}

kernel void
flow_check (global const ushort *source, global const ushort *target,
    global const ushort *source_luma, global const ushort *target_luma, global const int *matches,
    global const float *coarse_fit, global float *samples, global const float *awake,
    OclFlowLevel level)
{
  int item = get_global_id (0), row = get_global_id (1);

  if (row < OCL_FLOW_DIRECTIONS * level.cells.height)
    check_span (source, target, source_luma, target_luma, matches, coarse_fit, samples, awake,
        &level, item, row);
}
