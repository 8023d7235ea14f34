/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Carries times across an element that changes a stream's speed. Each function multiplies by
 * @factor, and leaves alone what is not a time or is unknown. */
#pragma once

#include <gst/gst.h>

GstClockTime gst_ocl_vision_scale_time (GstClockTime time, gdouble factor);

/* Takes @event, and returns it or its replacement: a segment, gap, end of segment, seek or QoS. */
GstEvent *gst_ocl_vision_scale_event (GstEvent *event, gdouble factor);

/* For an answered query of the position, duration, seekable range or segment. */
void gst_ocl_vision_scale_query (GstQuery *query, gdouble factor);
