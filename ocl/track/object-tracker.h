/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a detector's objects from frame to frame on the host, with flow to carry them between
 * detections. A tracker is used by one thread at a time. Times are in seconds. */
#pragma once

#include "ocl/image/field.h"
#include "ocl/image/picture.h"
#include "ocl/track/observation.h"

/* The most objects that are followed at once, and the most observations that count in a frame. */
#define OCL_MAX_OBJECTS 4096

typedef struct
{
  gint width, height;
  gfloat elapsed; /* since the frame before; above 0 */
  guint64 timestamp; /* any number */

  const OclPicture *picture; /* may be NULL, and is not read unless it is needed */
  const OclField *field; /* smooth motion up to this frame; may be NULL */
  gfloat field_span; /* the time that it covers, which is less than @elapsed after lost frames */

  /* Whether a detector's result has arrived, even an empty one. The rest matters only then. */
  gboolean is_detected;
  const OclObservation *observations;
  guint n_observations;
  gfloat lag; /* how much older the frame is that the detector saw */
  gboolean is_partial; /* it has searched only @areas */
  const OclBounds *areas;
  guint n_areas;
} OclTrackerInput;

typedef struct
{
  gint id; /* from 1, and not given again by this tracker */
  gboolean is_hidden; /* it is out of sight and may come back; its box is a guess */
  gboolean is_stationary;
  OclBounds box; /* inside the frame, unless it is hidden */
  guint32 type;
  gint index;
  gfloat score;
  gint observation; /* which of this frame's it is, or -1 */
  OclPoint velocity; /* pixels per frame across the picture */
  OclPoint relative_velocity; /* and against the background */
  guint age; /* frames since it was first seen */
  guint64 first_timestamp; /* that frame's */
} OclTrackedObject;

typedef struct _OclObjectTracker OclObjectTracker;

OclObjectTracker *ocl_object_tracker_new (void);
void ocl_object_tracker_free (OclObjectTracker *tracker);

/* Ends all tracks. Late results for the frames so far will be ignored. */
void ocl_object_tracker_reset (OclObjectTracker *tracker);

/* Whether the next frame's picture is needed even if no result arrives with it. */
gboolean ocl_object_tracker_needs_picture (const OclObjectTracker *tracker);

/* Takes the next frame. Returns the OclTrackedObjects, valid until the next call. An id that is no
 * longer among them has ended for good. */
const GArray *ocl_object_tracker_update (
    OclObjectTracker *tracker, const OclTrackerInput *input, const OclObjectTrackerParams *params);

/* Whether a detection is needed on the next frame, as an object is new, lost or uncertain. */
gboolean ocl_object_tracker_wants_detection (const OclObjectTracker *tracker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclObjectTracker, ocl_object_tracker_free)
