/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What there is to know about a cell's match, as the inputs of the network that weighs it. Most are
 * logarithms, so that the network can form ratios by subtracting. The number added before each
 * logarithm is about the smallest amount that means anything. The network was trained on exactly
 * these, so a change here needs tests/bench/flow_train.py. */
#ifndef OCL_KERNELS_FLOW_CUES_H
#define OCL_KERNELS_FLOW_CUES_H

#include "kernels/flow/cells.h"
#include "kernels/flow/logarithm.h"
#include "kernels/flow/prior.h"

/* A match, as the check has measured it. Costs are per feature. */
typedef struct
{
  ints u, v;
  ints prior, strays; /* the nearest vector allowed, and whether the match is another */
  floats fine_u, fine_v, prior_u, prior_v;
  floats cost, prior_cost, flat_cost;
  floats least_beside, most_beside; /* the costs one pixel away, along either axis */
  floats gap; /* squared, between the match and the way back */
  floats luma, matched_luma; /* the cell's mean at both ends */
  floats luma_miss; /* between those, after the coarser level's gain */
  floats coarse_support;
  float2 background;
} Measures;

INLINE floats
squared_length (ints u, ints v)
{
  return to_floats (u) * to_floats (u) + to_floats (v) * to_floats (v);
}

INLINE floats
log_distance (floats u, floats v)
{
  return rough_log (u * u + v * v + 0.25f);
}

/* Channel @c of the other direction's matches, at the cell where a vector ends. */
INLINE ints
match_at_end (OclPlane cells, const Cells *cell, global const int *matches, int c, ints u, ints v)
{
  ints x = limit_ints (cell->x + ((u + OCL_FLOW_CELL / 2) >> 2), 0, cells.width - 1);
  ints y = limit_ints (cell->y + ((v + OCL_FLOW_CELL / 2) >> 2), 0, cells.height - 1);

  return gather_ints (
      matches + cells_row (cells, OCL_MATCH_CHANNELS, 1 - cell->direction, 0) + c * cells.pitch,
      y * (OCL_MATCH_CHANNELS * cells.pitch) + x);
}

/* The squared gap between a vector and the way back, from @dx and @dy pixels beside its end. */
INLINE floats
gap_back (
    OclPlane cells, const Cells *cell, global const int *matches, ints u, ints v, int dx, int dy)
{
  ints back = match_at_end (cells, cell, matches, OCL_MATCH_VECTOR, u + dx, v + dy);

  return squared_length (u + vector_u (back), v + vector_v (back));
}

/* How much the four matches @distance cells away differ from (@u, @v). */
INLINE floats
discord_around (
    OclPlane cells, const Cells *cell, global const int *matches, ints u, ints v, int distance)
{
  floats sum = 0.0f;

  UNROLL
  for (int k = 0; k < 4; k++) {
    global const int *row = matches +
        cells_row (cells, OCL_MATCH_CHANNELS, cell->direction, cell->y + step_y (k) * distance);
    ints x = limit_ints (cell->x + step_x (k) * distance, 0, cells.width - 1);
    ints other = REINTERPRET (gather_near_floats ((global const float *) row, x), ints);

    sum += rough_log (lesser (squared_length (vector_u (other) - u, vector_v (other) - v), 64.0f) +
        (float) distance);
  }
  return 0.25f * sum;
}

/* The same for the ways back from two cells around the vector's end. */
INLINE floats
discord_back (OclPlane cells, const Cells *cell, global const int *matches, ints u, ints v)
{
  floats sum = 0.0f;

  UNROLL
  for (int k = 0; k < 4; k++) {
    floats gap = gap_back (
        cells, cell, matches, u, v, 2 * OCL_FLOW_CELL * step_x (k), 2 * OCL_FLOW_CELL * step_y (k));

    sum += rough_log (lesser (gap, 64.0f) + 1.0f);
  }
  return 0.25f * sum;
}

/* The square of how far a vector takes the patch over the picture's edge. */
INLINE floats
squared_overhang (const Cells *cell, ints u, ints v)
{
  return squared_length (u - limit_ints (u, cell->low_u + OVERHANG, cell->high_u - OVERHANG),
      v - limit_ints (v, cell->low_v + OVERHANG, cell->high_v - OVERHANG));
}

INLINE void
gather_cues (const OclFlowLevel *level, const Cells *cell, global const int *matches,
    const Measures *match, floats *cues)
{
  OclPlane cells = level->cells;
  floats per_feature = inverse ((float) (level->patch * level->patch));
  ints u = match->u, v = match->v;
  ints prior_u = round_to_ints (match->prior_u), prior_v = round_to_ints (match->prior_v);
  floats back_cost = to_floats (match_at_end (cells, cell, matches, OCL_MATCH_COST, u, v));
  float2 background = match->background;

  /* The patch */
  cues[0] = rough_log (match->flat_cost + 4.0f);
  cues[1] = rough_log (match->cost + 4.0f);
  cues[2] = rough_log (greater (match->least_beside - match->cost, 0.0f) + 0.5f);
  cues[3] = rough_log (greater (match->most_beside - match->cost, 0.0f) + 0.5f);
  cues[4] = rough_log (match->luma_miss + 0.5f);
  cues[5] = rough_log (squared_overhang (cell, u, v) + 1.0f);
  cues[6] = log_distance (match->fine_u - background.x, match->fine_v - background.y);
  /* Other matches */
  cues[7] = discord_around (cells, cell, matches, u, v, 1);
  cues[8] = discord_around (cells, cell, matches, u, v, 3);
  cues[9] = rough_log (match->gap + 0.5f);
  cues[10] = discord_back (cells, cell, matches, u, v);
  cues[11] = rough_log (back_cost * per_feature + 4.0f) - cues[1];
  /* The prior */
  cues[12] = log_distance (match->fine_u - match->prior_u, match->fine_v - match->prior_v);
  cues[13] = match->strays ? rough_log (match->prior_cost + 4.0f) - cues[1] : 0.0f;
  cues[14] = rough_log (gap_back (cells, cell, matches, prior_u, prior_v, 0, 0) + 0.5f);
  cues[15] = rough_log (squared_overhang (cell, prior_u, prior_v) + 1.0f);
  cues[16] = rough_log (match->coarse_support + 0.02f);
  cues[17] = is_at_rest (match->prior_u, match->prior_v) ? (floats) 1.0f : 0.0f;
  /* The level; the training had few beyond the fifth. */
  cues[18] = (float) min (level->index, 4);
  cues[19] = level->coarse_cells.width > 0 ? 0.0f : 1.0f;
  cues[20] = level->coarse_shift > 0 ? 1.0f : 0.0f;
  /* The background */
  cues[21] = log_distance (match->prior_u - background.x, match->prior_v - background.y);
  cues[22] = log_distance (background.x, background.y);
}

#endif
