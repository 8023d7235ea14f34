/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame's results, as bus messages and JSON lines carry them. For the streaming thread. */
#pragma once

#include <gst/base/gstbasetransform.h>

/* A structure named after the factory of @element. @frame counts from 0, and @width and @height
 * are the frame's after any crop meta. */
GstStructure *gst_ocl_vision_report_new (
    GstBaseTransform *element, GstBuffer *buffer, guint64 frame, guint width, guint height);

/* Posts that structure as an element message. */
void gst_ocl_vision_post_report (
    GstBaseTransform *element, GstBuffer *buffer, guint64 frame, guint width, guint height);

/* The same with no more than the frame's number and times. */
GstStructure *gst_ocl_vision_report_new_empty (
    GstBaseTransform *element, GstBuffer *buffer, guint64 frame);

gboolean gst_ocl_vision_source_is_live (GstBaseTransform *element, guint64 frame);

/* What becomes known at the end of the stream has no frame to go with. It travels before EOS in
 * this event, as metas of the empty buffer @results. Parsing gives a reference, or NULL for any
 * other event. */
GstEvent *gst_ocl_vision_last_results_new (GstBuffer *results);
GstBuffer *gst_ocl_vision_last_results_parse (GstEvent *event);
