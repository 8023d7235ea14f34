/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures how the camera moves, by optical flow.
 *
 * It compares each frame with the one before it or, if it is anchored, with a key frame, so that no
 * error adds up. The key is replaced only when the scene has long stopped looking like it. What the
 * tracker has learnt outlives a plan. Used by one thread at a time. */
#pragma once

#include "ocl/image/picture.h"
#include "ocl/warp/mesh-warp.h"

typedef struct _OclCameraTracker OclCameraTracker;

typedef enum
{
  OCL_CAMERA_FRAME_CURRENT,
  OCL_CAMERA_FRAME_PREVIOUS,
  OCL_CAMERA_FRAME_KEY,
} OclCameraFrame;

/* Puts a frame on the device. It gives a NULL buffer for a previous frame that is gone. */
typedef gboolean (*OclCameraFrameFunc) (
    OclCameraFrame which, OclFrame *frame, gpointer data, GError **error);

typedef struct
{
  gboolean starts_shot; /* @motion is then the identity */
  OclMeshWarp motion; /* from the previous frame; if anchored, from the shot's first */
  gdouble support; /* the share of the key frame that was found */
} OclCameraStep;

OclCameraTracker *ocl_camera_tracker_new (gint width, gint height, gboolean is_anchored);
void ocl_camera_tracker_free (OclCameraTracker *tracker);

/* Builds and allocates on @stream, which must last until the release. */
gboolean ocl_camera_tracker_plan (OclCameraTracker *tracker, OclStream *stream, GError **error);
void ocl_camera_tracker_release (OclCameraTracker *tracker);

/* The next frame starts a shot. */
void ocl_camera_tracker_reset (OclCameraTracker *tracker);

/* Measures the current frame. It can be done again after a release and a new plan. */
gboolean ocl_camera_tracker_measure (OclCameraTracker *tracker, OclCameraFrameFunc get_frame,
    gpointer data, OclCameraStep *step, GError **error);

/* Moves on from the frame that gave @step, @seconds after the one before it. An anchored tracker
 * first corrects @step by that frame's @picture, unless it is NULL. Returns whether the caller must
 * keep the frame as the key. */
gboolean ocl_camera_tracker_advance (
    OclCameraTracker *tracker, OclCameraStep *step, const OclPicture *picture, gdouble seconds);
