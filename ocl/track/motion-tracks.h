/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The life of the motion tracker's tracks: how they move, start, merge and end. */
#pragma once

#include "ocl/track/motion-track.h"

/* Takes a new picture. */
void ocl_motion_tracks_step (OclMotionTracks *self, const OclMotionStep *step);

/* Takes a frame that repeats the last. @still_time is 0 if a new picture is not yet due, and else
 * the seconds since the last one. */
void ocl_motion_tracks_repeat (
    OclMotionTracks *self, const OclTrackerParams *params, gfloat still_time);

/* Appends the OclRegions in view, with the velocities of a frame that lasts @elapsed seconds. */
void ocl_motion_tracks_list (
    OclMotionTracks *self, gint width, gint height, gfloat elapsed, GArray *regions);
