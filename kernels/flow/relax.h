/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One step of the solver, for one pixel per work-item. From the second step on, @next holds the
 * field of two steps back, and is overwritten. */
#include "kernels/flow/solver.h"

kernel void
flow_relax (global const float *system, global const float *field, global float *next,
    OclPlane pixels, int step)
{
  int x = get_global_id (0), y = get_global_id (1), pitch = pixels.pitch;

  if (x >= pixels.width || y >= pixels.height)
    return;

  int row = plane_row (pixels, OCL_FIELD_CHANNELS, y);
  store_vector (next, pixels, x, y,
      relax (load_equation (system, pixels, x, y), load_vector (field + row + x - 1, pitch),
          load_vector (field + row + x + 1, pitch),
          load_vector (field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y - 1) + x, pitch),
          load_vector (field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + 1) + x, pitch),
          load_vector ((step > 0 ? next : field) + row + x, pitch), momentum_of (step)));
}
