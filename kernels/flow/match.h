/* One PatchMatch pass. A work-item has a span of one row of cells, in one direction, and tries each
 * cell's candidates in turn. level.h describes the planes. */
#include "kernels/flow/search.h"

INLINE void
try_candidate (const OclFlowLevel *level, const Cell *cell, Match *best, int vector, int known)
{
  /* Most neighbours agree, and a cost that is known cannot win. */
  if (vector == known)
    return;

  int cost = candidate_cost (level, cell, vector, best->prior);
  best->vector = cost < best->cost ? vector : best->vector;
  best->cost = min (cost, best->cost);
}

kernel void
flow_match (global const ushort *source, global const ushort *target,
    global const float *coarse_field, global const float *coarse_samples,
    global const float *coarse_fit, global const float *last_fit, global const int *before,
    global int *after, OclFlowLevel level, OclFlowPass pass)
{
  int item = get_global_id (0), row = get_global_id (1);
  Hints hints = { before, coarse_field, coarse_samples, coarse_fit, last_fit };

  if (row >= OCL_FLOW_DIRECTIONS * level.cells.height)
    return;

  FOR_SPAN (x, item, level.cells.width, 1) {
    Cell cell = cell_at (&level, source, target, x, row);
    Match best = starting_match (&level, &pass, &cell, &hints);

    if (pass.index == 0) {
      for (int k = 0; k < CANDIDATES; k++)
        try_candidate (&level, &cell, &best,
            inherited_candidate (&level, &pass, &cell, &hints, best.prior, k), best.vector);
    } else {
      for (int k = 0; k < CANDIDATES; k++)
        try_candidate (&level, &cell, &best, neighbour_candidate (&level, &pass, &cell, &hints, k), best.vector);
    }

    int centre = best.vector;
    for (int k = 0; k < CANDIDATES; k++)
      try_candidate (&level, &cell, &best, search_candidate (&level, &pass, &cell, centre, k), centre);
    store_match (&level, &cell, after, best);
  }
}
