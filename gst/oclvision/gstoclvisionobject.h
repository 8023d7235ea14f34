/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The things in a frame, whichever element found them and whichever metas hold them. */
#pragma once

#include <gst/oclvision/gstoclvisionclassmeta.h>

G_BEGIN_DECLS

typedef struct _GstOclVisionObject GstOclVisionObject;

/**
 * GstOclVisionObject:
 * @x: the box's left edge, in pixels of the visible frame
 * @y: its upper edge
 * @w: its width
 * @h: its height
 * @label: (nullable): what it is, such as "person" or "motion"; an interned string
 * @index: the label's place among the detector's classes, or -1
 * @score: the detector's confidence in 0…1, or -1
 * @id: with @is_tracked, the same on every frame; otherwise it means nothing beyond this frame
 * @region_id: the id of its #GstVideoRegionOfInterestMeta, or -1 if it has none. This differs
 *   from @id where a tracker has given the id through GstAnalytics alone.
 * @is_tracked: whether a tracker follows it
 * @is_stationary: whether the tracker takes it to stand still
 * @has_velocity: whether the velocities and @age are known, which takes one of this plugin's
 *   trackers
 * @velocity_x: pixels per frame to the right, across the picture
 * @velocity_y: pixels per frame downwards
 * @relative_velocity_x: as @velocity_x, but without the camera's motion
 * @relative_velocity_y: likewise for @velocity_y
 * @age: how many frames ago it was first seen
 * @first_pts: the timestamp of that frame, or %GST_CLOCK_TIME_NONE
 * @detection_age: for a detection that came late, how many frames ago the box was true; else 0
 * @detection_pts: the timestamp of the frame that the detector ran on, or %GST_CLOCK_TIME_NONE
 * @origin_is_assumed: whether another plugin added it to a frame with a crop meta, so that it is
 *   only assumed to count from the corner of the visible part
 *
 * One thing in a frame. It is a copy that does not depend on the buffer, and changing it does not
 * change the buffer. Only gst_ocl_vision_object_new() and gst_ocl_vision_object_copy() make one.
 */
struct _GstOclVisionObject
{
  gint x;
  gint y;
  gint w;
  gint h;
  const gchar *label;
  gint index;
  gfloat score;
  gint id;
  gint region_id;

  gboolean is_tracked;
  gboolean is_stationary;
  gboolean has_velocity;
  gfloat velocity_x;
  gfloat velocity_y;
  gfloat relative_velocity_x;
  gfloat relative_velocity_y;
  guint age;
  GstClockTime first_pts;

  guint detection_age;
  GstClockTime detection_pts;
  gboolean origin_is_assumed;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_TYPE_OCL_VISION_OBJECT (gst_ocl_vision_object_get_type ())

GST_OCL_VISION_API
GType gst_ocl_vision_object_get_type (void);

GST_OCL_VISION_API
GstOclVisionObject *gst_ocl_vision_object_new (const gchar *label, gint x, gint y, gint w, gint h);

GST_OCL_VISION_API
GstOclVisionObject *gst_ocl_vision_object_copy (const GstOclVisionObject *object);

GST_OCL_VISION_API
void gst_ocl_vision_object_free (GstOclVisionObject *object);

GST_OCL_VISION_API
const gfloat *gst_ocl_vision_object_get_landmarks (
    const GstOclVisionObject *object, guint *n_values);

GST_OCL_VISION_API
void gst_ocl_vision_object_set_landmarks (
    GstOclVisionObject *object, const gfloat *values, guint n_values);

GST_OCL_VISION_API
const GstOclVisionClassMeta *gst_ocl_vision_object_get_class_meta (
    const GstOclVisionObject *object, guint nth);

GST_OCL_VISION_API
GPtrArray *gst_buffer_list_ocl_vision_objects (GstBuffer *buffer);

GST_OCL_VISION_API
GPtrArray *gst_buffer_list_ocl_vision_objects_full (GstBuffer *buffer, guint width, guint height);

GST_OCL_VISION_API
void gst_buffer_add_ocl_vision_objects (
    GstBuffer *buffer, guint width, guint height, const GPtrArray *objects);

GST_OCL_VISION_API
void gst_buffer_remove_ocl_vision_objects (GstBuffer *buffer, const GPtrArray *objects);

GST_OCL_VISION_API
void gst_buffer_export_ocl_vision_classes (GstBuffer *buffer, const GPtrArray *metas);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_object_meta_get_info (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GstOclVisionObject, gst_ocl_vision_object_free)

G_END_DECLS
