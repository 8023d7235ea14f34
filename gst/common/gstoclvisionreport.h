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
