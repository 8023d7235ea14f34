/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The epipolar constraint of a camera that travels through a rigid scene. Depth decides how far a
 * point at rest moves in the picture, but it can only move along one line. */
#pragma once

#include "ocl/track/motion-grid.h"

#define OCL_EPIPOLAR_TERMS 6

/* With (x, y) from the frame's centre, a vector (u, v) of a point at rest satisfies
 *   heading . (u, v, x v - y u) = rotation . (1, x, y, x x, x y, y y),
 * whatever the focal length (Zhuang et al., 1988). */
typedef struct
{
  OclPoint centre;
  gfloat scale; /* from pixels to x and y */
  gfloat heading[3];
  gfloat rotation[OCL_EPIPOLAR_TERMS];
} OclEpipolar;

/* Fits the constraint that most of the grid obeys. In a flat scene many do, and this is any. */
OclEpipolar ocl_epipolar_fit (const OclMotionGrid *grid);

/* The square of the pixels by which @vector at @position misses its line. */
static inline gfloat
ocl_epipolar_get_squared_miss (const OclEpipolar *self, OclPoint position, OclPoint vector)
{
  const gfloat x = (position.x - self->centre.x) * self->scale;
  const gfloat y = (position.y - self->centre.y) * self->scale;
  const gfloat *heading = self->heading, *r = self->rotation;
  const OclPoint normal = { heading[0] - heading[2] * y, heading[1] + heading[2] * x };
  const gfloat miss = normal.x * vector.x + normal.y * vector.y -
      (r[0] + x * (r[1] + r[3] * x + r[4] * y) + y * (r[2] + r[5] * y));

  return miss * miss / (normal.x * normal.x + normal.y * normal.y + 1e-4f);
}
