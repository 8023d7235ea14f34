/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The upstream event by which a tracker tells detectors that it is there, and when it needs them.
 */
#pragma once

#include <gst/gst.h>

#define GST_OCL_VISION_REQUEST_NAME "GstOclVisionDetectionRequest"

static inline GstEvent *
gst_ocl_vision_request_new (gboolean is_needed)
{
  return gst_event_new_custom (GST_EVENT_CUSTOM_UPSTREAM,
      gst_structure_new (GST_OCL_VISION_REQUEST_NAME, "needed", G_TYPE_BOOLEAN, is_needed, NULL));
}

/* Returns FALSE for any other event. */
static inline gboolean
gst_ocl_vision_request_parse (GstEvent *event, gboolean *is_needed)
{
  return GST_EVENT_TYPE (event) == GST_EVENT_CUSTOM_UPSTREAM &&
      gst_event_has_name (event, GST_OCL_VISION_REQUEST_NAME) &&
      gst_structure_get_boolean (gst_event_get_structure (event), "needed", is_needed);
}
