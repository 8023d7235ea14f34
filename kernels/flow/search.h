/* The candidates of one PatchMatch pass, and what they cost.
 *
 * A pass has two rounds of CANDIDATES each: propagation, then a search around the best so far. It
 * reads only the pass before, and a round's candidates do not depend on one another, so they may be
 * tried in any order or at once. Of equal costs the earlier wins. */
#ifndef OCL_KERNELS_FLOW_SEARCH_H
#define OCL_KERNELS_FLOW_SEARCH_H

#include "kernels/flow/cell.h"

#define CANDIDATES 8

/* Per pixel of distance from the prior, and per 64 features: enough to hold a patch still on an edge
 * or a repeating pattern, too little to hide a real match. */
#define STRAY_COST 40
#define STRAY_LIMIT 8

/* What a pass reads besides the pictures. */
typedef struct
{
  global const int *matches; /* of the pass before */
  global const float *coarse_field, *coarse_samples, *coarse_fit;
  global const float *last_fit;
} Hints;

typedef struct
{
  int vector, cost, prior;
} Match;

INLINE int
candidate_cost (const OclFlowLevel *level, const Cell *cell, int vector, int prior)
{
  int u = vector_u (vector), v = vector_v (vector);
  int stray = distance_between (u, vector_u (prior)) + distance_between (v, vector_v (prior));

  return cell_cost (level, cell, u, v) +
      (min (stray, (int) STRAY_LIMIT) * (int) STRAY_COST * level->patch * level->patch >> 6);
}

/* The match that a pass starts from. The first pass has none, and takes its first candidate. */
INLINE Match
starting_match (const OclFlowLevel *level, const OclFlowPass *pass, const Cell *cell, const Hints *hints)
{
  Match match;

  if (pass->index == 0) {
    match.prior = cell_limit (cell,
        round_to_int (cell_prior (level, cell, hints->coarse_field, hints->coarse_fit, 0)),
        round_to_int (cell_prior (level, cell, hints->coarse_field, hints->coarse_fit, 1)));
    match.vector = pack_vector (SHRT_MIN, SHRT_MIN);
    match.cost = INT_MAX;
  } else {
    global const int *before = hints->matches +
        cell_index (level->cells, OCL_MATCH_CHANNELS, cell->direction, cell->x, cell->y);
    match.vector = before[OCL_MATCH_VECTOR * level->cells.pitch];
    match.cost = before[OCL_MATCH_COST * level->cells.pitch];
    match.prior = before[OCL_MATCH_PRIOR * level->cells.pitch];
  }
  return match;
}

INLINE int
scaled_candidate (const Cell *cell, global const float *u, int pitch, float scale)
{
  return cell_limit (cell, round_to_int (u[0] * scale), round_to_int (u[pitch] * scale));
}

/* The first pass propagates from the coarser level: the prior, rest, the last frame's motion, the
 * fit, and the four nearest matches, which keep small things that the fit passed over. */
INLINE int
inherited_candidate (const OclFlowLevel *level, const OclFlowPass *pass, const Cell *cell,
    const Hints *hints, int prior, int k)
{
  OclPlane coarse = level->coarse_cells;

  if (k == 1)
    return 0;
  if (k == 2 && pass->has_history)
    return scaled_candidate (cell,
        hints->last_fit + cell_index (level->cells, OCL_FIT_CHANNELS, cell->direction, cell->x, cell->y),
        level->cells.pitch, 1.0f);
  if (k < 3 || coarse.width == 0)
    return prior;
  if (k == 3)
    return scaled_candidate (cell,
        hints->coarse_fit + cell_index (coarse, OCL_FIT_CHANNELS, cell->direction, cell->x / 2, cell->y / 2),
        coarse.pitch, 2.0f);
  return scaled_candidate (cell,
      hints->coarse_samples +
          cell_index (coarse, OCL_SAMPLE_CHANNELS, cell->direction, (cell->x - 1 + (k & 1) * 2) >> 1,
              (cell->y - 1 + (k & 2)) >> 1),
      coarse.pitch, 2.0f);
}

/* Later passes propagate from the four next cells and four far ones. */
INLINE int
neighbour_candidate (const OclFlowLevel *level, const OclFlowPass *pass, const Cell *cell,
    const Hints *hints, int k)
{
  int distance = k < 4 ? 1 : pass->jump;
  int vector = hints->matches[cell_index (level->cells, OCL_MATCH_CHANNELS, cell->direction,
      cell->x + step_x (k) * distance, cell->y + step_y (k) * distance)];

  return cell_limit (cell, vector_u (vector), vector_v (vector));
}

/* Four steps of one pixel from @centre, and four random ones within a radius that halves. */
INLINE int
search_candidate (const OclFlowLevel *level, const OclFlowPass *pass, const Cell *cell, int centre, int k)
{
  int u = vector_u (centre), v = vector_v (centre);

  if (k < 4)
    return cell_limit (cell, u + step_x (k), v + step_y (k));

  int radius = max (pass->radius >> (k - 4), 1);
  uint bits = random_bits (pass->random, cell->x, cell->y, cell->direction * CANDIDATES + k);
  return pack_vector (
      random_between (bits, max (u - radius, cell->low_u), min (u + radius, cell->high_u)),
      random_between (bits >> 16, max (v - radius, cell->low_v), min (v + radius, cell->high_v)));
}

INLINE void
store_match (const OclFlowLevel *level, const Cell *cell, global int *matches, Match match)
{
  global int *at =
      matches + cell_index (level->cells, OCL_MATCH_CHANNELS, cell->direction, cell->x, cell->y);

  at[OCL_MATCH_VECTOR * level->cells.pitch] = match.vector;
  at[OCL_MATCH_COST * level->cells.pitch] = match.cost;
  at[OCL_MATCH_PRIOR * level->cells.pitch] = match.prior;
}

#endif
