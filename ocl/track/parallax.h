/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds how a scene with depth moves past a travelling camera, where no one model fits it.
 *
 * Things at rest obey the epipolar constraint, and they stand on something: their flow passes
 * smoothly into that of the ground, or they reach out of the picture. Objects are the islands that
 * remain. */
#pragma once

#include "ocl/track/motion-grid.h"

/* The camera's model is flat and the world is not, so the background strays from it by this share
 * of its own motion even where no parallax can be made out. */
#define OCL_PARALLAX_SHARE 0.15f

typedef struct _OclParallax OclParallax;

OclParallax *ocl_parallax_new (void);
void ocl_parallax_free (OclParallax *self);

/* @background holds the camera's motion at each block, and gets that of the scene at rest. Behind
 * an object that is taken from around it. @course is the camera's motion without its shake.
 * Returns whether the scene shows depth. */
gboolean ocl_parallax_find (OclParallax *self, const OclMotionGrid *grid,
    const OclAffineMotion *course, OclPoint *background);
