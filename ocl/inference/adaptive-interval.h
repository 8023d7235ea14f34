/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides on which frames a detector with inference-interval=0 runs: at once on new motion or at a
 * tracker's request, and less often the less there is to learn. Used by one thread at a time. */
#pragma once

#include "ocl/image/field.h"
#include "ocl/image/picture.h"

typedef struct _OclAdaptiveInterval OclAdaptiveInterval;

typedef enum
{
  OCL_TRACKER_SILENT, /* nothing was heard since the last frame */
  OCL_TRACKER_CONTENT,
  OCL_TRACKER_WANTS_DETECTION,
} OclTrackerNews;

OclAdaptiveInterval *ocl_adaptive_interval_new (void);
void ocl_adaptive_interval_free (OclAdaptiveInterval *self);

/* For a new scene, whose first frame is due. */
void ocl_adaptive_interval_reset (OclAdaptiveInterval *self);

/* Takes the next frame, @elapsed seconds after the last, and returns whether a run is due. Motion
 * is read from @field, or without one from changes of @picture; with neither, it is assumed. A run
 * stays due until ocl_adaptive_interval_note_run(). */
gboolean ocl_adaptive_interval_advance (OclAdaptiveInterval *self, gfloat elapsed,
    const OclField *field, const OclPicture *picture, OclTrackerNews news);

void ocl_adaptive_interval_note_run (OclAdaptiveInterval *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclAdaptiveInterval, ocl_adaptive_interval_free)
