/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides what part of each frame to show, from the camera's motion in it and in the frames after
 * it. It uses no device, and is used by one thread at a time. */
#pragma once

#include "ocl/warp/camera-tracker.h"

typedef struct _OclStabilizer OclStabilizer;

/* With @locks it holds one view, and takes the steps of an anchored tracker. */
OclStabilizer *ocl_stabilizer_new (gint width, gint height, gboolean locks);
void ocl_stabilizer_free (OclStabilizer *stabilizer);

/* Adds a frame, @seconds after the one before it. */
void ocl_stabilizer_add (OclStabilizer *stabilizer, const OclCameraStep *step, gdouble seconds);

/* The frames that have not had their turn. */
guint ocl_stabilizer_count_waiting (OclStabilizer *stabilizer);

/* The map from the steadied picture into the oldest of those; no part of it lies outside the frame.
 * @smoothing and @zoom mean what flowstabilize's properties do. */
OclMeshWarp ocl_stabilizer_next (
    OclStabilizer *stabilizer, gdouble smoothing, gdouble zoom, gboolean more_will_come);

/* Whether the locked view has long been out of reach, as after the camera was aimed elsewhere. A
 * new shot should then start. */
gboolean ocl_stabilizer_has_lost_view (OclStabilizer *stabilizer);
