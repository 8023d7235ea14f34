/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a camera that has been still at rest while something large fills its view. */
#pragma once

#include "ocl/flow/camera.h"

/* Starts as zeros, and again at a cut. */
typedef struct
{
  guint still_frames; /* in a row */
  guint blind_frames; /* the last of those, on which too little stood still to tell */
  gfloat cover; /* the share of the view that things can have filled by now */
} OclCameraRest;

/* Takes the points of consecutive frames, each with its fitted @camera. Sets that to the identity
 * if it is more likely the motion of a thing. */
void ocl_camera_rest_update (OclCameraRest *rest, const OclCameraPoint *points, guint n_points,
    gint width, gint height, gfloat camera[6]);
