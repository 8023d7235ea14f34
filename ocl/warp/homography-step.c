/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/warp/homography-step.h"

#define N_UNKNOWNS 8
/* Keeps what the measurements say nothing of. */
#define DAMPING 0.1
#define SHAPE_WEIGHT 0.0005

OclHomographyStep
ocl_homography_step_begin (OclVector extent)
{
  return (OclHomographyStep){ 1 / MAX (extent.x, extent.y) };
}

static OclBandMatrix
get_matrix (OclHomographyStep *step)
{
  return (OclBandMatrix){ N_UNKNOWNS, N_UNKNOWNS - 1, step->entries };
}

static inline __attribute__ ((always_inline)) void
add_term (OclHomographyStep *step, gint count, const gint *unknowns, const gdouble *factors,
    gdouble miss, gdouble weight)
{
  OclBandMatrix matrix = get_matrix (step);

  ocl_band_matrix_add_square (&matrix, count, unknowns, factors, weight);
#pragma GCC unroll 8
  for (gint i = 0; i < count; i++)
    step->sides[unknowns[i]] += weight * factors[i] * miss;
}

void
ocl_homography_step_add (OclHomographyStep *step, OclVector from, OclVector to, OclVector direction,
    gdouble miss, gdouble weight)
{
  const gdouble x = from.x * step->unit, y = from.y * step->unit, u = direction.x, v = direction.y;
  const gdouble depth = -(u * to.x + v * to.y) * step->unit;

  miss *= step->unit;
  /* Along an axis, which is the usual case, three factors are zero. */
  if (v == 0)
    add_term (step, 5, (gint[]){ 0, 1, 2, 6, 7 },
        (gdouble[]){ u * x, u * y, u, depth * x, depth * y }, miss, weight);
  else if (u == 0)
    add_term (step, 5, (gint[]){ 3, 4, 5, 6, 7 },
        (gdouble[]){ v * x, v * y, v, depth * x, depth * y }, miss, weight);
  else
    add_term (step, 8, (gint[]){ 0, 1, 2, 3, 4, 5, 6, 7 },
        (gdouble[]){ u * x, u * y, u, v * x, v * y, v, depth * x, depth * y }, miss, weight);
}

void
ocl_homography_step_finish (
    OclHomographyStep *step, OclMeshWarp *warp, const gdouble shape[9], gint full_count)
{
  const gdouble weight = SHAPE_WEIGHT * full_count, unit = step->unit;
  OclBandMatrix matrix = get_matrix (step);
  gdouble *h = warp->homography;

  add_term (
      step, 2, (gint[]){ 0, 4 }, (gdouble[]){ 1, -1 }, shape[0] - shape[4] - (h[0] - h[4]), weight);
  add_term (
      step, 2, (gint[]){ 1, 3 }, (gdouble[]){ 1, 1 }, shape[1] + shape[3] - (h[1] + h[3]), weight);
  for (gint k = 6; k < N_UNKNOWNS; k++)
    add_term (step, 1, &k, (gdouble[]){ 1 }, (shape[k] - h[k]) / unit, weight);
  for (gint k = 0; k < N_UNKNOWNS; k++)
    *ocl_band_matrix_at (&matrix, k, k) += DAMPING;

  ocl_band_matrix_factor (&matrix);
  ocl_band_matrix_solve (&matrix, step->sides, 1);
  for (gint k = 0; k < N_UNKNOWNS; k++)
    h[k] += step->sides[k] * (k >= 6 ? unit : k % 3 == 2 ? 1 / unit : 1);
}
