/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The objects in a stream's frames as events, counts and snapshots. For the streaming thread,
 * except where it says otherwise. */
#pragma once

#include "ocl/image/view.h"
#include "ocl/track/monitor.h"

#include <gst/video/video.h>

typedef struct _GstOclVisionScene GstOclVisionScene;

typedef struct
{
  const GstVideoInfo *info;
  GstBuffer *buffer; /* writable */
  guint width, height; /* of its visible part */
  OclOrientation orientation;
  GstClockTime elapsed; /* since the frame before */
  gboolean follows_break; /* a seek or a new stream */

  gboolean trust_ids;
  OclMonitorParams params;
} GstOclVisionSceneFrame;

/* @element posts the warnings, and outlives the result. */
GstOclVisionScene *gst_ocl_vision_scene_new (GstElement *element);
void gst_ocl_vision_scene_free (GstOclVisionScene *self);

void gst_ocl_vision_scene_set_places (GstOclVisionScene *self, OclPlaceKind kind, GArray *places);

/* With NULL no pictures are kept. */
void gst_ocl_vision_scene_set_snapshot_pattern (GstOclVisionScene *self, const gchar *pattern);

/* Has all objects leave if @frame does not continue theirs. */
void gst_ocl_vision_scene_begin_frame (
    GstOclVisionScene *self, const GstOclVisionSceneFrame *frame, gboolean is_resized);

/* Then follows the frame's objects, and attaches the places to it. Returns the triggers of
 * gstoclvisionfeed.h. Objects that leave only because their scene ends are no trigger. */
guint gst_ocl_vision_scene_watch (GstOclVisionScene *self, const GstOclVisionSceneFrame *frame);

/* Has all objects leave. */
void gst_ocl_vision_scene_end (GstOclVisionScene *self);

/* The GstOclVisionEvents that are ready; with @wait also those whose snapshot is being written. */
GPtrArray *gst_ocl_vision_scene_take_events (GstOclVisionScene *self, gboolean wait);

/* Whether the stream has regions and, by all signs, nothing that tracks them. */
gboolean gst_ocl_vision_scene_lacks_tracker (GstOclVisionScene *self);

/* Any thread. */
GstStructure *gst_ocl_vision_scene_get_counts (GstOclVisionScene *self);
