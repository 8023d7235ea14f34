/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The recent past of the point that is at each block. It shows motion that is too slow for one
 * frame, and tells a thing that gets somewhere from one that sways. */
#pragma once

#include "ocl/track/motion-grid.h"

/* Seconds over which slow motion is averaged. */
#define OCL_TRAJECTORY_SMOOTHING 0.25f

/* All against the background. The distances fade within a few seconds. */
typedef struct
{
  OclPoint velocity; /* pixels per second */
  OclPoint displacement; /* from where it was */
  gfloat path; /* the length of its way since */
} OclTrajectory;

/* Starts as zeros. */
typedef struct
{
  OclTrajectory *blocks;

  /* private */
  OclTrajectory *before;
  gint columns, rows;
  gfloat phase;
} OclTrajectories;

/* Takes the motion of @elapsed seconds, with the @background's at each block. */
void ocl_trajectories_update (
    OclTrajectories *self, const OclMotionGrid *grid, const OclPoint *background, gfloat elapsed);

/* Whether the point has come at least @distance pixels, and not by going to and fro. */
gboolean ocl_trajectory_has_travelled (const OclTrajectory *self, gfloat distance);

/* Forgets the past. */
void ocl_trajectories_reset (OclTrajectories *self);
void ocl_trajectories_clear (OclTrajectories *self);
