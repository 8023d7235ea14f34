/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the place of gstoclvisionanalytics.c in a build without GstAnalytics. */
#include "gst/oclvision/gstoclvisionanalytics.h"

gboolean
gst_ocl_vision_analytics_is_available (void)
{
  return FALSE;
}

const GstMeta *
gst_ocl_vision_analytics_read (GstBuffer *buffer, GPtrArray *objects)
{
  return NULL;
}

guint
gst_ocl_vision_analytics_find_object (GstBuffer *buffer, OclRect box)
{
  return GST_OCL_VISION_NO_ANALYTICS_ID;
}

GstMeta *
gst_ocl_vision_analytics_reserve (GstBuffer *buffer, guint count)
{
  return NULL;
}

guint
gst_ocl_vision_analytics_add_object (GstMeta *to, GQuark type, OclRect box, gfloat score)
{
  return GST_OCL_VISION_NO_ANALYTICS_ID;
}

void
gst_ocl_vision_analytics_add_track (
    GstMeta *to, guint id, gint track_id, GstClockTime first_pts, GstClockTime last_pts)
{
}

void
gst_ocl_vision_analytics_add_classes (GstMeta *to, guint id, const GstOclVisionClassMeta *meta)
{
}

void
gst_ocl_vision_analytics_remove (GstBuffer *buffer, const GPtrArray *objects)
{
}

void
gst_ocl_vision_analytics_add_tensor (
    GstBuffer *buffer, const gchar *name, const guint *dims, guint n_dims, GBytes *values)
{
}
