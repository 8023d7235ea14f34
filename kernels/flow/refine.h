/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One refinement in steps, through planes in memory. A work-item has one pixel. */
#include "kernels/flow/linearise.h"
#include "kernels/flow/warp.h"

/* @warped has one float per pixel, with aprons. */
kernel void
flow_warp (global const ushort *target, global const float *field, global const float *awake,
    global float *warped, OclFlowLevel level)
{
  int x = get_global_id (0), y = get_global_id (1);
  OclPlane pixels = level.pixels;

  if (x >= pixels.width || y >= pixels.height)
    return;

  Vector vector = load_vector (field, pixels, x, y);
  float luma = OUT_OF_VIEW;

  if (pixels_are_awake (awake, &level, x, y))
    luma = warp_pixels (target, pixels, x, y, vector.x, vector.y, 1);
  store_row_floats (warped + plane_row (pixels, 1, y), x, pixels.width, luma);
}

kernel void
flow_linearise (global const ushort *source, global const float *warped, global const float *field,
    global const float *fit, global const float *awake, global float *system, global float *misses,
    OclFlowLevel level)
{
  int x = get_global_id (0), y = get_global_id (1);
  OclPlane pixels = level.pixels;
  int pitch = pixels.pitch;
  Equation equation = { 0.0f };
  float miss = UNSEEN_MISS * UNSEEN_MISS;

  if (x >= pixels.width || y >= pixels.height)
    return;

  int is_awake = pixels_are_awake (awake, &level, x, y);
  /* A sleeping pixel still holds the links to its right and below it. */
  if (is_awake | pixels_are_awake (awake, &level, x + 1, y) |
      pixels_are_awake (awake, &level, x, min (y + 1, pixels.height - 1))) {
    Vector vectors[9];
    Around around;

    /* Unlike load_vector(), this leaves a GPU one address to work out for each row. */
    UNROLL
    for (int i = 0; i < 9; i++) {
      global const float *vector =
          field + (plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + i / 3 - 1) + x);
      global const float *luma = warped + (plane_nearest_row (pixels, 1, y + i / 3 - 1) + x);

      vectors[i] = make_vector (vector[i % 3 - 1], (vector + pitch)[i % 3 - 1]);
      around.other[i] = luma[i % 3 - 1];
    }
    look_at_source (&around, source, pixels, x, y, vectors);
    equation = linearise (&level, fit, &around, x, y, vectors[4], is_awake, &miss);
  }

  global float *at = system + plane_row (pixels, OCL_SYSTEM_CHANNELS, y) + x;
  at[OCL_SYSTEM_M_UU * pitch] = equation.uu;
  at[OCL_SYSTEM_M_UV * pitch] = equation.uv;
  at[OCL_SYSTEM_M_VV * pitch] = equation.vv;
  at[OCL_SYSTEM_T_U * pitch] = equation.u;
  at[OCL_SYSTEM_T_V * pitch] = equation.v;
  at[OCL_SYSTEM_LINK_RIGHT * pitch] = equation.right;
  at[OCL_SYSTEM_LINK_DOWN * pitch] = equation.down;
  store_row_floats (misses + plane_row (pixels, 1, y), x, pixels.width, miss);
}

/* One step of the solver. The range has every second column. */
kernel void
flow_relax (global const float *system, global float *field, OclPlane pixels, int step)
{
  int y = get_global_id (1), x = 2 * get_global_id (0) + ((y + step) & 1), pitch = pixels.pitch;

  if (x >= pixels.width || y >= pixels.height)
    return;

  global const float *at = system + plane_row (pixels, OCL_SYSTEM_CHANNELS, y) + x;
  Equation equation = { at[OCL_SYSTEM_M_UU * pitch], at[OCL_SYSTEM_M_UV * pitch],
    at[OCL_SYSTEM_M_VV * pitch], at[OCL_SYSTEM_T_U * pitch], at[OCL_SYSTEM_T_V * pitch],
    x > 0 ? at[OCL_SYSTEM_LINK_RIGHT * pitch - 1] : 0.0f, at[OCL_SYSTEM_LINK_RIGHT * pitch],
    y > 0 ? at[(OCL_SYSTEM_LINK_DOWN - OCL_SYSTEM_CHANNELS) * pitch] : 0.0f,
    at[OCL_SYSTEM_LINK_DOWN * pitch] };

  store_vector (field, pixels, x, y,
      relax (equation, load_vector (field, pixels, x - 1, y), load_vector (field, pixels, x + 1, y),
          load_vector (field, pixels, x, y - 1), load_vector (field, pixels, x, y + 1),
          load_vector (field, pixels, x, y), momentum_of (step)));
}
