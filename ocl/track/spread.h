/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a set of points lies, and whether their vectors spread them out or draw them together. */
#pragma once

#include "ocl/base/geometry.h"

/* Sums over the points (x, y) and their vectors (u, v). Starts as zeros. */
typedef struct
{
  gdouble count, x, y, xx, yy, u, v, ux, vy, squares;
} OclSpread;

static inline void
ocl_spread_add (OclSpread *self, OclPoint position, OclPoint vector)
{
  const gdouble x = position.x, y = position.y, u = vector.x, v = vector.y;

  *self = (OclSpread){ self->count + 1, self->x + x, self->y + y, self->xx + x * x,
    self->yy + y * y, self->u + u, self->v + v, self->ux + u * x, self->vy + v * y,
    self->squares + u * u + v * v };
}

/* The box that reaches so many standard @deviations from the points' mean. */
OclBounds ocl_spread_get_bounds (const OclSpread *self, gfloat deviations);

/* The share by which the vectors enlarge the set, by least squares; negative if they shrink it. */
gfloat ocl_spread_get_growth (const OclSpread *self);

/* Whether that growth explains the vectors well and holds in both directions. A plant that bends
 * stretches in one. */
gboolean ocl_spread_grows_evenly (const OclSpread *self);
