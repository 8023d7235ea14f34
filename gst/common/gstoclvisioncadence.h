/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells from timestamps how many frames were lost before they reached an element.
 *
 * A frame is due when the one before it ends. A hole before a buffer with the DISCONT flag, which
 * leaky queues set, is lost frames. Without the flag it is so only if the caps give a frame rate
 * and the timestamps have kept to it. Used by one thread at a time. */
#pragma once

#include <gst/video/video.h>

/* All zeros at the start of a stream. */
typedef struct
{
  gboolean has_begun; /* a frame or a gap has come since the last break */
  GstClockTime due; /* the next frame's timestamp, or 0 if that is unknown */
  guint doubt; /* how many more frames must be on time before a hole needs no flag */
} GstOclVisionCadence;

/* For each event at the sink pad, while @segment is still the one before it. */
void gst_ocl_vision_cadence_watch_event (
    GstOclVisionCadence *self, GstEvent *event, const GstSegment *segment);

/* For each frame that arrives, used or not. Returns the number that are missing before it. */
guint64 gst_ocl_vision_cadence_take_frame (GstOclVisionCadence *self, GstBuffer *buffer,
    const GstVideoInfo *info, const GstSegment *segment);
