/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which frames belong together, and how much time lies between them. */
#pragma once

#include <gst/video/video.h>

/* Whether @event ends the run of frames in @segment. A seek need not flush. */
gboolean gst_ocl_vision_event_is_break (GstEvent *event, const GstSegment *segment);

/* The seconds that a frame lasts: by the frame rate, else by its duration, else a thirtieth. */
gfloat gst_ocl_vision_get_frame_duration (const GstVideoInfo *info, GstBuffer *buffer);

/* The seconds between the timestamps @earlier and that of @buffer, in either direction. If one is
 * missing or they are equal, the duration of @frames frames. */
gfloat gst_ocl_vision_get_time_since (
    const GstVideoInfo *info, GstBuffer *buffer, GstClockTime earlier, guint frames);
