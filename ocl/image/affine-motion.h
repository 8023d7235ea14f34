/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The camera's motion in the terms of a field's vectors, so that it can be taken off them. */
#pragma once

#include <math.h>

#include "ocl/base/geometry.h"

/* Motion as an affine function of a position that counts from the frame's corner. */
typedef struct
{
  gfloat map[6];
} OclAffineMotion;

static inline OclPoint
ocl_affine_motion_at (const OclAffineMotion *self, OclPoint position)
{
  return (OclPoint){ self->map[0] * position.x + self->map[1] * position.y + self->map[2],
    self->map[3] * position.x + self->map[4] * position.y + self->map[5] };
}

/* The motion under @camera, an OclField's, by position in the reference or in the current frame. A
 * camera that all but flattens the picture is not inverted. */
static inline OclAffineMotion
ocl_affine_motion_from_camera (const gfloat camera[6], gboolean on_reference)
{
  const gfloat determinant = camera[0] * camera[4] - camera[1] * camera[3];
  OclAffineMotion motion = { { camera[0] - 1, camera[1], camera[2], camera[3], camera[4] - 1,
      camera[5] } };

  if (!on_reference && fabsf (determinant) > 1e-3f) {
    const gfloat a = camera[4] / determinant, b = -camera[1] / determinant;
    const gfloat d = -camera[3] / determinant, e = camera[0] / determinant;

    motion = (OclAffineMotion){ { 1 - a, -b, a * camera[2] + b * camera[5], -d, 1 - e,
        d * camera[2] + e * camera[5] } };
  }

  /* The camera counts from the centre of the first pixel. */
  motion.map[2] -= (motion.map[0] + motion.map[1]) / 2;
  motion.map[5] -= (motion.map[3] + motion.map[4]) / 2;
  return motion;
}
