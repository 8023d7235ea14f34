/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer's detections as the object tracker takes them, and its tracks as the buffer's objects.
 */
#pragma once

#include <gst/gst.h>

#include "ocl/track/object-tracker.h"

/* Those of one frame. It keeps its memory from one frame to the next. */
typedef struct
{
  GArray *observations; /* OclObservation */
  gboolean is_marked; /* a detector says that its result arrives with this frame */
  guint age; /* how many frames late that is */
  GstClockTime source_pts;
  gboolean is_partial; /* it has searched only @areas */
  GArray *areas; /* OclBounds */

  /* private */
  guint width, height;
  GPtrArray *listed; /* GstOclVisionObject; the first ones are the sources of the observations */
  guint n_sources;
  gboolean has_scores;
  GHashTable *extras; /* by track id: its last detection, if that had classes or landmarks */
  guint64 frame;
} GstOclVisionDetections;

void gst_ocl_vision_detections_init (GstOclVisionDetections *self);
void gst_ocl_vision_detections_clear (GstOclVisionDetections *self);

/* Reads @buffer, whose visible part is @width by @height. What one of our trackers has made is no
 * detection, and stays on the buffer. */
void gst_ocl_vision_detections_read (
    GstOclVisionDetections *self, GstBuffer *buffer, guint width, guint height);

/* Takes those detections off the same buffer, and puts the OclTrackedObjects @tracks on it. Each
 * keeps the classes and landmarks of its last detection. */
void gst_ocl_vision_detections_replace (
    GstOclVisionDetections *self, GstBuffer *buffer, const GArray *tracks, guint scene);
