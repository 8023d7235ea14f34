/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the scene at rest moves through the picture, judged from the field and the camera's past. */
#pragma once

#include "ocl/track/luma-history.h"
#include "ocl/track/parallax.h"

/* Starts as zeros. */
typedef struct
{
  OclAffineMotion camera; /* the grid's, or none if that is not to be believed */
  OclAffineMotion course; /* that without its shake; none if it only shakes */
  OclPoint *motions; /* at each block, with parallax */
  gfloat still_time; /* seconds for which the camera has been still, counted up to a half */
  gfloat depth_time; /* over 0 if there has been parallax in the last moments */

  /* private */
  OclParallax *parallax;
  OclAffineMotion velocity; /* the camera's recent mean, per second */
  gfloat speed; /* the recent mean of its speed, shake included */
  gfloat advance; /* the recent mean of the share per second by which the scene spreads out */
  gfloat time; /* seconds since the start */
  gfloat hidden_time; /* for which nothing has shown that it still is */
} OclBackground;

/* Takes the motion of @elapsed seconds. Objects filled the share @covered of the frame before. */
void ocl_background_update (OclBackground *self, const OclMotionGrid *grid,
    const OclLumaHistory *luma, gfloat elapsed, gfloat covered);

/* Takes @elapsed seconds in which the picture has not changed at all. */
void ocl_background_wait (OclBackground *self, gfloat elapsed);

/* Forgets the camera's past. */
void ocl_background_reset (OclBackground *self);
void ocl_background_clear (OclBackground *self);
