/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a live picture moving when the analysis is slower than the camera.
 *
 * It measures the time per frame, which is the element's latency, and picks the frames that could
 * not reach the sink in time. A base transform's own QoS drops only frames that are late already,
 * so after slow work every frame that it lets through is late as well. Thread-safe. */
#pragma once

#include <gst/base/gstbasetransform.h>

typedef struct _GstOclVisionPacer GstOclVisionPacer;

/* @element owns the result. */
GstOclVisionPacer *gst_ocl_vision_pacer_new (GstBaseTransform *element);
void gst_ocl_vision_pacer_free (GstOclVisionPacer *self);

/* Forgets all, for a new run. */
void gst_ocl_vision_pacer_reset (GstOclVisionPacer *self);

/* Counts a frame that took @time, and tells the pipeline if that changes the latency. */
void gst_ocl_vision_pacer_record (GstOclVisionPacer *self, GstClockTime time);

/* The time that a frame takes of late. */
GstClockTime gst_ocl_vision_pacer_get_time (GstOclVisionPacer *self);

/* Adds the element's share to a latency query that upstream has answered. */
void gst_ocl_vision_pacer_add_latency (GstOclVisionPacer *self, GstQuery *query);

/* Learns from an event on its way upstream. */
void gst_ocl_vision_pacer_watch_event (GstOclVisionPacer *self, GstEvent *event);

/* Drops nothing more until the sink has shown a frame again. */
void gst_ocl_vision_pacer_flush (GstOclVisionPacer *self);

/* Has the base transform drop @buffer, which it is about to take, if it would come too late after
 * this element's work and @later_time more. Returns whether it did. */
gboolean gst_ocl_vision_pacer_judge (
    GstOclVisionPacer *self, GstBuffer *buffer, GstClockTime later_time);
