/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes GstAnalytics metadata. Private to the library.
 *
 * An id is that of an object detection in the buffer's GstAnalyticsRelationMeta, or
 * GST_OCL_VISION_NO_ANALYTICS_ID. A build without GstAnalytics finds nothing and adds nothing. */
#pragma once

#include "gst/oclvision/gstoclvisionobject-private.h"

G_GNUC_INTERNAL gboolean gst_ocl_vision_analytics_is_available (void);

/* Pairs the detections with @objects, which are the buffer's regions, and appends those that are
 * left over. Returns the relation meta, or NULL. */
G_GNUC_INTERNAL const GstMeta *gst_ocl_vision_analytics_read (
    GstBuffer *buffer, GPtrArray *objects);

/* Looks at every detection, for the one with @box. */
G_GNUC_INTERNAL guint gst_ocl_vision_analytics_find_object (GstBuffer *buffer, OclRect box);

/* Makes room for @count more detections, tracks and classifications. Ids stay as they are.
 * Returns the relation meta for the next three functions, since finding it among thousands of other
 * metas takes long. */
G_GNUC_INTERNAL GstMeta *gst_ocl_vision_analytics_reserve (GstBuffer *buffer, guint count);

/* @score is negative if there is none. */
G_GNUC_INTERNAL guint gst_ocl_vision_analytics_add_object (
    GstMeta *to, GQuark type, OclRect box, gfloat score);
G_GNUC_INTERNAL void gst_ocl_vision_analytics_add_track (
    GstMeta *to, guint id, gint track_id, GstClockTime first_pts, GstClockTime last_pts);
G_GNUC_INTERNAL void gst_ocl_vision_analytics_add_classes (
    GstMeta *to, guint id, const GstOclVisionClassMeta *meta);

/* Removes the detections of @objects with their tracks and classifications, which changes ids. */
G_GNUC_INTERNAL void gst_ocl_vision_analytics_remove (GstBuffer *buffer, const GPtrArray *objects);

/* Adds floats to the buffer's GstTensorMeta, which GStreamer has from 1.26 on. */
G_GNUC_INTERNAL void gst_ocl_vision_analytics_add_tensor (
    GstBuffer *buffer, const gchar *name, const guint *dims, guint n_dims, GBytes *values);
