/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the objects that move against the background from one field to the next, on the host. A
 * tracker is used by one thread at a time. */
#pragma once

#include "ocl/track/photometric.h"

/* The most objects that are followed at once; the largest new ones come first. */
#define OCL_TRACKER_MAX_TRACKS 128

/* The fields mean what motionregions' properties of the same names do. */
typedef struct
{
  OclBlobParams blobs;
  guint min_area;
  guint confirm_frames;
  guint forget_frames;
} OclTrackerParams;

typedef struct
{
  gint id; /* from 1, and not given again by this tracker */
  OclRect box; /* inside the frame */
  OclPoint velocity; /* pixels per frame across the picture */
  OclPoint relative_velocity; /* and against the background */
  guint age; /* frames since it was first seen */
  guint64 first_time; /* that frame's */
} OclRegion;

typedef struct _OclTracker OclTracker;

OclTracker *ocl_tracker_new (void);
void ocl_tracker_free (OclTracker *tracker);

/* Forgets everything that it follows. */
void ocl_tracker_reset (OclTracker *tracker);

/* Takes the next frame, its smooth motion since the one before or NULL if that is unknown, and any
 * number as its @time.
 * Returns the OclRegions in view, valid until the next call. */
const GArray *ocl_tracker_update (OclTracker *tracker, const OclBrightness *frame,
    const OclField *field, guint64 time, const OclTrackerParams *params);

/* Whether any region is in view, or lost and not yet forgotten. */
gboolean ocl_tracker_has_motion (const OclTracker *tracker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclTracker, ocl_tracker_free)
