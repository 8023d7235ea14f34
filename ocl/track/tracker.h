/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows the objects that move against the background from one field to the next, on the host. A
 * tracker is used by one thread at a time. */
#pragma once

#include "ocl/track/luma-history.h"
#include "ocl/track/region.h"

typedef struct
{
  gint width, height;
  const OclBrightness *brightness; /* at any size */
  const OclField *field; /* its smooth motion since the frame before; NULL if that is unknown */
  gfloat field_share; /* of @elapsed that the field covers: 1 unless frames were dropped since */
  gfloat elapsed; /* seconds since the frame before */
  guint64 time; /* any number */
} OclTrackerFrame;

typedef struct _OclTracker OclTracker;

OclTracker *ocl_tracker_new (void);
void ocl_tracker_free (OclTracker *tracker);

/* Forgets everything that it follows. */
void ocl_tracker_reset (OclTracker *tracker);

/* Takes the next frame. Returns the OclRegions in view, valid until the next call. */
const GArray *ocl_tracker_update (
    OclTracker *tracker, const OclTrackerFrame *frame, const OclTrackerParams *params);

/* Whether an object was left out of the last frame, because OCL_TRACKER_MAX_TRACKS are followed. */
gboolean ocl_tracker_is_full (const OclTracker *tracker);

/* Whether any region is in view, or lost and not yet forgotten. */
gboolean ocl_tracker_has_motion (const OclTracker *tracker);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclTracker, ocl_tracker_free)
