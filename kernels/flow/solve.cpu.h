/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All the solver's steps on one tile per work-item. Each step follows one row behind the last, so
 * the few rows in use stay in the cache and the system is read from memory once. */
#include "kernels/flow/solver.h"

#define HALO OCL_PLANE_ALIGNMENT /* beside the tile: whole vectors, and no less than the steps */
#define RING_ROWS 16 /* a power of two, at least two more than the steps */
#define RING_PITCH (OCL_FLOW_CPU_TILE_WIDTH + 4 * HALO)

/* The rows in use, of the even steps and of the odd ones. A row has zeros before and after it. */
typedef struct
{
  float rows[2][RING_ROWS][OCL_FIELD_CHANNELS * RING_PITCH] __attribute__ ((aligned (64)));
} Ring;

INLINE float *
ring_row (Ring *ring, int step, int y)
{
  return ring->rows[step & 1][y & (RING_ROWS - 1)] + HALO;
}

INLINE Vector
ring_load (const float *at)
{
  return (Vector){ *(const stored_floats *) at, *(const stored_floats *) (at + RING_PITCH) };
}

INLINE void
ring_store (float *at, Vector vector, ints exists)
{
  *(stored_floats *) at = exists ? vector.x : 0.0f;
  *(stored_floats *) (at + RING_PITCH) = exists ? vector.y : 0.0f;
}

/* @tile_width is a multiple of OCL_PLANE_ALIGNMENT. */
kernel void
flow_solve (global const float *system, global const float *field, global float *next,
    OclPlane pixels, int tile_width)
{
  int left = get_global_id (0) * tile_width, top = get_global_id (1) * OCL_FLOW_CPU_TILE_HEIGHT;
  int right = min (left + tile_width, pixels.width),
      bottom = min (top + OCL_FLOW_CPU_TILE_HEIGHT, pixels.height);
  int first = max (left - HALO, 0), end = min (right + HALO, pixels.width);
  int length = (end - first + LANES - 1) / LANES * LANES;
  float momenta[OCL_FLOW_SOLVER_STEPS];
  Ring ring;

  if (left >= pixels.width || top >= pixels.height)
    return;

  for (int step = 0; step < OCL_FLOW_SOLVER_STEPS; step++)
    momenta[step] = momentum_of (step);
  for (int i = 0; i < 2 * RING_ROWS; i++) {
    ring_store (ring_row (&ring, i, i / 2) - LANES, (Vector){ 0.0f, 0.0f }, 0);
    ring_store (ring_row (&ring, i, i / 2) + length, (Vector){ 0.0f, 0.0f }, 0);
  }

  for (int lead = max (top - OCL_FLOW_SOLVER_STEPS, 0); lead < bottom + OCL_FLOW_SOLVER_STEPS;
       lead++) {
    for (int x = first; lead < pixels.height && x < end; x += LANES)
      ring_store (ring_row (&ring, 0, lead) + x - first,
          load_vector (field + plane_row (pixels, OCL_FIELD_CHANNELS, lead) + x, pixels.pitch),
          count_from (x) < end);

    for (int step = 0; step < OCL_FLOW_SOLVER_STEPS; step++) {
      int y = lead - 1 - step, remaining = OCL_FLOW_SOLVER_STEPS - 1 - step;

      if (y < max (top - remaining, 0) || y >= pixels.height)
        continue;

      const float *here = ring_row (&ring, step, y),
                  *above = ring_row (&ring, step, max (y - 1, 0));
      const float *below = ring_row (&ring, step, min (y + 1, pixels.height - 1));
      float *target = ring_row (&ring, step + 1, y);
      const float *older = step > 0 ? target : here;
      for (int i = 0; i < length; i += LANES)
        ring_store (target + i,
            relax (load_equation (system, pixels, first + i, y), ring_load (here + i - 1),
                ring_load (here + i + 1), ring_load (above + i), ring_load (below + i),
                ring_load (older + i), momenta[step]),
            count_from (first + i) < end);
    }

    int done = lead - OCL_FLOW_SOLVER_STEPS;
    if (done < top)
      continue;

    for (int x = left; x < right; x += LANES)
      store_vector (next, pixels, x, done,
          ring_load (ring_row (&ring, OCL_FLOW_SOLVER_STEPS, done) + x - first));
  }
}
