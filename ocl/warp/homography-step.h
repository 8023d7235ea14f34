/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One step of Gauss and Newton, which brings the homography of a warp nearer to measured places. */
#pragma once

#include "ocl/warp/band-matrix.h"
#include "ocl/warp/mesh-warp.h"

typedef struct
{
  gdouble unit; /* places are multiplied by it, to lie within -1...1 */
  gdouble entries[8 * 8], sides[8]; /* the normal equations */
} OclHomographyStep;

/* Tukey's weight for a miss, which falls from 1 to 0 at @tolerance. */
static inline gdouble
ocl_get_biweight (gdouble squared_miss, gdouble tolerance)
{
  gdouble share = MAX (1 - squared_miss / (tolerance * tolerance), 0);

  return share * share;
}

OclHomographyStep ocl_homography_step_begin (OclVector extent);

/* Says that @from maps to @miss pixels further along the unit vector @direction than it does now,
 * which is near @to. A sure measurement has a @weight of 1. */
void ocl_homography_step_add (OclHomographyStep *step, OclVector from, OclVector to,
    OclVector direction, gdouble miss, gdouble weight);

/* Changes @warp. A strip of the picture cannot tell shear and perspective, so
 * they are held to those of the homography @shape, by about a hundredth of what @full_count sure
 * places all over the picture would say of them. */
void ocl_homography_step_finish (
    OclHomographyStep *step, OclMeshWarp *warp, const gdouble shape[9], gint full_count);
