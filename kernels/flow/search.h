/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The candidates of one PatchMatch pass, and what they cost.
 *
 * A pass has two rounds of OCL_FLOW_CANDIDATES each: propagation, then a search around the best so
 * far. It reads only the pass before, and a round's candidates do not depend on one another, so
 * they may be tried in any order or at once. Of equal costs the earlier wins. */
#ifndef OCL_KERNELS_FLOW_SEARCH_H
#define OCL_KERNELS_FLOW_SEARCH_H

#include "kernels/flow/awake.h"
#include "kernels/flow/cells.h"
#include "kernels/flow/prior.h"
#include "kernels/flow/resample.h"
#include "kernels/flow/tuning.h"

/* What a pass reads besides the pictures. */
typedef struct
{
  global const int *matches; /* of the pass before */
  global const float *coarse_field, *coarse_samples, *coarse_fit;
  global const float *last_fit;
  global const float *samples; /* their priors, after the first pass */
  global const float *blocks, *awake; /* the latter likewise */
} Hints;

typedef struct
{
  ints vector, cost;
  floats prior_u, prior_v;
  ints prior; /* the nearest vector allowed */
  ints is_awake;
} Match;

/* A vector that is not @wanted, or that cannot beat the @best, gets any cost that does not. */
INLINE ints
candidate_cost (
    const OclFlowLevel *level, const Cells *cell, const Match *best, ints vector, ints wanted)
{
  ints u = vector_u (vector), v = vector_v (vector);
  ints stray =
      distance_between (u, vector_u (best->prior)) + distance_between (v, vector_v (best->prior));
  ints penalty =
      limit_ints (stray, 0, STRAY_LIMIT) * (STRAY_COST * level->patch * level->patch) >> 6;

  wanted &= (vector != best->vector) & (penalty < best->cost);

  ints patch = cells_find_patch (level, cell, u, v);
  return wanted ? cells_cost (level, cell, patch, wanted, best->cost - penalty) + penalty : INT_MAX;
}

/* Component @c of the vector that the coarser level expects. Only the forward direction has a dense
 * field. */
INLINE floats
inherit_prior (const OclFlowLevel *level, const Cells *cell, const Hints *hints, int c)
{
  OclPlane pixels = level->coarse_pixels, cells = level->coarse_cells;
  float step = coarse_step (level);

  if (pixels.width == 0)
    return 0.0f;
  if (cell->direction) {
    Footprint around = footprint_at (cells, OCL_FIT_CHANNELS, step, LANE (cell->x, 0), cell->y);
    return coarse_scale (level) *
        resample (
            hints->coarse_fit + (cells.height * OCL_FIT_CHANNELS + OCL_FIT_U + c) * cells.pitch,
            &around);
  }

  /* The two pixels on a diagonal through the cell's centre */
  global const float *values = hints->coarse_field + c * pixels.pitch;
  ints x = (cell->x * OCL_FLOW_CELL + 1) >> level->coarse_shift;
  int y = (cell->y * OCL_FLOW_CELL + 1) >> level->coarse_shift;
  return 0.5f * coarse_scale (level) *
      (gather_floats (values + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y), x) +
          gather_floats (values + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + 1) + 1, x));
}

/* Whether the coarser level saw most of the picture move. Blank areas then move with it. */
INLINE ints
background_moves (const OclFlowLevel *level, const Cells *cell, const Hints *hints)
{
  OclPlane cells = level->coarse_cells;

  if (cells.width == 0)
    return 0;

  global const float *row = hints->coarse_samples +
      cells_row (cells, OCL_SAMPLE_CHANNELS, cell->direction, cell->y >> level->coarse_shift);
  ints x = cell->x >> level->coarse_shift;
  return is_waking (gather_near_floats (row + OCL_SAMPLE_BACKGROUND_U * cells.pitch, x),
      gather_near_floats (row + OCL_SAMPLE_BACKGROUND_V * cells.pitch, x));
}

/* The match that a pass starts from. The first pass has none, and takes its first candidate. */
INLINE Match
starting_match (
    const OclFlowLevel *level, const OclFlowPass *pass, const Cells *cell, const Hints *hints)
{
  OclPlane cells = level->cells;
  Match match;

  if (pass->index == 0) {
    match.cost = INT_MAX;
    match.prior_u = inherit_prior (level, cell, hints, 0);
    match.prior_v = inherit_prior (level, cell, hints, 1);
    settle_prior (&match.prior_u, &match.prior_v);
    match.is_awake = cell->exists;
    if (pass->can_sleep) {
      ints must_wake = cells_must_wake (
          cells, pass, hints->blocks, hints->last_fit, cell->x, cell->y, cell->direction);

      match.is_awake &= must_wake | is_waking (match.prior_u, match.prior_v) |
          background_moves (level, cell, hints);
    }
    match.vector = match.is_awake ? (ints) NO_VECTOR : 0;
  } else {
    global const int *before = hints->matches +
        cells_row (cells, OCL_MATCH_CHANNELS, cell->direction, cell->y) + LANE (cell->x, 0);
    global const float *sample = hints->samples +
        cells_row (cells, OCL_SAMPLE_CHANNELS, cell->direction, cell->y) + LANE (cell->x, 0);
    match.vector = load_ints (before + OCL_MATCH_VECTOR * cells.pitch);
    match.cost = load_ints (before + OCL_MATCH_COST * cells.pitch);
    match.prior_u = load_floats (sample + OCL_SAMPLE_PRIOR_U * cells.pitch);
    match.prior_v = load_floats (sample + OCL_SAMPLE_PRIOR_V * cells.pitch);
    match.is_awake = cell->exists &
        cells_are_awake (
            hints->awake, cells, LANE (cell->x, 0), cell->direction * cells.height + cell->y);
  }
  match.prior = cells_limit (cell, round_to_ints (match.prior_u), round_to_ints (match.prior_v));
  return match;
}

/* The random bits of candidate @k. */
INLINE uints
draw_bits (const OclFlowPass *pass, const Cells *cell, int k)
{
  return random_bits (pass->random, cell->x, cell->y,
      (pass->index * OCL_FLOW_DIRECTIONS + cell->direction) * OCL_FLOW_CANDIDATES + k);
}

/* The index, within one direction of the fit, of a random cell that is no further than the search
 * goes. */
INLINE ints
random_cell (const OclFlowLevel *level, const OclFlowPass *pass, const Cells *cell)
{
  OclPlane cells = level->cells;
  int reach = pass->radius / OCL_FLOW_CELL;
  uints bits = draw_bits (pass, cell, 0);
  ints x = random_between (bits, limit_ints (cell->x - reach, 0, cell->x),
      limit_ints (cell->x + reach, 0, cells.width - 1));

  return random_between (
             bits >> 16, max (cell->y - reach, 0), min (cell->y + reach, cells.height - 1)) *
      (OCL_FIT_CHANNELS * cells.pitch) +
      x;
}

/* What moved in the last frame may move on. A thing that was here left its motion, reversed, in the
 * other direction's fit; one that is arriving is somewhere near. */
INLINE ints
remembered_candidate (const OclFlowLevel *level, const OclFlowPass *pass, const Cells *cell,
    const Hints *hints, int was_here)
{
  OclPlane cells = level->cells;
  global const float *fit = hints->last_fit +
      cells_row (cells, OCL_FIT_CHANNELS, was_here ? 1 - cell->direction : cell->direction, 0);
  ints index = was_here ? cell->y * OCL_FIT_CHANNELS * cells.pitch + cell->x
                        : random_cell (level, pass, cell);
  float sign = was_here ? -1.0f : 1.0f;

  return cells_limit (cell,
      round_to_ints (sign * gather_floats (fit + OCL_FIT_U * cells.pitch, index)),
      round_to_ints (sign * gather_floats (fit + OCL_FIT_V * cells.pitch, index)));
}

/* The first pass propagates from the coarser level: the prior, the last frame's motion, the fit,
 * and the four nearest matches, which keep small things that the fit passed over. Rest is no
 * candidate, remembered or not: video codecs leave faint texture standing inside things that move.
 */
INLINE ints
inherited_candidate (const OclFlowLevel *level, const OclFlowPass *pass, const Cells *cell,
    const Hints *hints, ints prior, int k)
{
  OclPlane plane = level->coarse_cells;
  global const float *row;
  int shift = level->coarse_shift;
  ints x = cell->x >> shift;

  if (k > 0 && k < 3 && pass->has_history) {
    ints remembered = remembered_candidate (level, pass, cell, hints, k == 1);

    return remembered == 0 ? prior : remembered;
  }
  if (k < 3 || plane.width == 0)
    return prior;

  if (k == 3) {
    row =
        hints->coarse_fit + cells_row (plane, OCL_FIT_CHANNELS, cell->direction, cell->y >> shift);
  } else {
    row = hints->coarse_samples +
        cells_row (plane, OCL_SAMPLE_CHANNELS, cell->direction, (cell->y - 1 + (k & 2)) >> shift);
    x = limit_ints ((cell->x - 1 + (k & 1) * 2) >> shift, 0, plane.width - 1);
  }
  /* Both planes start with U and V. */
  return cells_limit (cell, round_to_ints (gather_near_floats (row, x) * coarse_scale (level)),
      round_to_ints (gather_near_floats (row + plane.pitch, x) * coarse_scale (level)));
}

/* Later passes propagate from the four next cells and four far ones. Within a run, they are the
 * nearest in the tile. */
INLINE ints
neighbour_candidate (const OclFlowLevel *level, const OclFlowPass *pass, const Cells *cell,
    const Hints *hints, int k)
{
  int distance = k < 4 ? 1 : JUMP (pass->index);
  ints x = cell->x + step_x (k) * distance;
  int y = cell->y + step_y (k) * distance;

  if (pass->index % OCL_FLOW_RUN_PASSES > 0) {
    x = limit_ints (x, cell->x & -OCL_FLOW_TILE_COLUMNS, cell->x | (OCL_FLOW_TILE_COLUMNS - 1));
    y = min (max (y, cell->y & -pass->tile_rows), cell->y | (pass->tile_rows - 1));
  }

  ints vector = gather_ints (
      hints->matches + cells_row (level->cells, OCL_MATCH_CHANNELS, cell->direction, y),
      limit_ints (x, 0, level->cells.width - 1));
  return cells_limit (cell, vector_u (vector), vector_v (vector));
}

/* Four steps of one pixel from @centre, and four random ones within a radius that halves. */
INLINE ints
search_candidate (const OclFlowPass *pass, const Cells *cell, ints centre, int k)
{
  ints u = vector_u (centre), v = vector_v (centre);

  if (k < 4)
    return cells_limit (cell, u + step_x (k), v + step_y (k));

  int radius = pass->radius >> (k - 4);
  ints low = cells_limit (cell, u - radius, v - radius),
       high = cells_limit (cell, u + radius, v + radius);
  uints bits = draw_bits (pass, cell, k);
  return pack_vector (random_between (bits, vector_u (low), vector_u (high)),
      random_between (bits >> 16, vector_v (low), vector_v (high)));
}

/* Candidate @k of a round that starts from @match. */
INLINE ints
candidate_of (const OclFlowLevel *level, const OclFlowPass *pass, const Cells *cell,
    const Hints *hints, const Match *match, int round, int k)
{
  if (round > 0)
    return search_candidate (pass, cell, match->vector, k);
  if (pass->index > 0)
    return neighbour_candidate (level, pass, cell, hints, k);
  return inherited_candidate (level, pass, cell, hints, match->prior, k);
}

INLINE void
keep_better (Match *best, ints vector, ints cost)
{
  best->vector = cost < best->cost ? vector : best->vector;
  best->cost = cost < best->cost ? cost : best->cost;
}

/* What the first pass has decided for all the others. */
INLINE void
store_start (
    OclPlane cells, int x, int row, const Match *match, global float *samples, global float *awake)
{
  global float *sample = samples + plane_row (cells, OCL_SAMPLE_CHANNELS, row) + x;

  store_floats (sample + OCL_SAMPLE_PRIOR_U * cells.pitch, match->prior_u);
  store_floats (sample + OCL_SAMPLE_PRIOR_V * cells.pitch, match->prior_v);
  store_floats (awake + plane_row (cells, 1, row) + x, match->is_awake ? (floats) 1.0f : 0.0f);
}

INLINE void
store_match (OclPlane cells, int x, int row, const Match *match, global int *matches)
{
  global int *at = matches + plane_row (cells, OCL_MATCH_CHANNELS, row) + x;

  store_ints (at + OCL_MATCH_VECTOR * cells.pitch, match->vector);
  store_ints (at + OCL_MATCH_COST * cells.pitch, match->cost);
}

/* A whole pass for consecutive cells, which tries their candidates in turn. */
INLINE void
search_cells (const OclFlowLevel *level, const OclFlowPass *pass, Cells *cell, const Hints *hints,
    Match *best)
{
  if (lane_bits (best->is_awake) == 0)
    return;

  cells_hold_patches (level, cell);
  for (int round = 0; round < 2; round++) {
    Match start = *best;
#ifdef WHOLE_ROWS
    ints tried[OCL_FLOW_CANDIDATES];
#endif

    /* Without a radius, the random candidates are all the centre. */
    for (int k = 0; k < (round > 0 && pass->radius == 0 ? 4 : OCL_FLOW_CANDIDATES); k++) {
      ints vector = candidate_of (level, pass, cell, hints, &start, round, k);
      ints wanted = start.is_awake & (vector != start.vector);

      /* Most neighbours agree. Other devices would keep this array in slow memory. */
#ifdef WHOLE_ROWS
      for (int i = 0; round == 0 && i < k; i++)
        wanted &= vector != tried[i];
      tried[k] = vector;
#endif
      keep_better (best, vector, candidate_cost (level, cell, best, vector, wanted));
    }
  }
}

#endif
