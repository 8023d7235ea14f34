/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Plans the smoothest path that stays near a shaky one, over the frames that are known.
 *
 * It minimises the squared acceleration plus a pull towards the shaky path, so a steady speed is
 * followed without lag. */
#pragma once

#include <glib.h>

/* The frames that a path is planned for. */
typedef struct
{
  gint count;
  const gdouble *intervals; /* the seconds before each frame */
  const gdouble *response; /* for each, the time constant in which the path follows the shaky one */

  /* Whether the path goes on from 0, at a given velocity. Otherwise it may start anywhere. */
  gboolean continues;
  gdouble last_interval; /* the seconds before the frame that it goes on from */
} OclPathFrames;

/* Replaces @n_paths shaky paths, a row of them for each frame in @paths, by their offsets from the
 * smooth ones. @velocities are per second. */
void ocl_path_smooth (
    const OclPathFrames *frames, gdouble *paths, gint n_paths, const gdouble *velocities);

#define OCL_PATH_MAX_JOINT 3

/* Bounds a weighted sum of one frame's offsets. */
typedef struct
{
  gdouble factors[OCL_PATH_MAX_JOINT];
  gdouble least, greatest;
} OclPathLimit;

/* The same for a few paths in one unit that share their room. Each frame has a row of @n_limits
 * @limits, which together bound every path. They take the place of the pull: the offsets keep away
 * from them the more firmly the nearer they come. */
void ocl_path_smooth_within (const OclPathFrames *frames, gdouble *paths, gint n_paths,
    const gdouble *velocities, const OclPathLimit *limits, gint n_limits);
