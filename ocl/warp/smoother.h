/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A virtual camera that follows the real one smoothly through one shot, and never looks past the
 * edge of its picture. */
#pragma once

#include "ocl/warp/warp-parts.h"

typedef struct _OclSmoother OclSmoother;

OclSmoother *ocl_smoother_new (OclVector extent);
void ocl_smoother_free (OclSmoother *smoother);

/* Adds a frame, @seconds after the one before it, with the @motion from that one. */
void ocl_smoother_add (OclSmoother *smoother, const OclMeshWarp *motion, gdouble seconds);

/* The map from the steadied picture to the oldest frame that has not had its turn. Shake with a
 * period under @smoothing seconds is removed. A @zoom of 0 is chosen to suit the shake. */
OclMeshWarp ocl_smoother_next (
    OclSmoother *smoother, gdouble smoothing, gdouble zoom, gboolean more_will_come);
