/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a classifier saw in a frame or in one of its regions. */
#pragma once

#include <gst/oclvision/oclvision-prelude.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

typedef struct _GstOclVisionClassMeta GstOclVisionClassMeta;

/**
 * GstOclVisionClassMeta:
 * @meta: the parent #GstMeta
 * @width: the width of the frame that the meta describes
 * @height: its height
 * @has_region: whether the classes are a region's and not the whole frame's
 * @region_id: the id of that region's #GstVideoRegionOfInterestMeta
 * @box: the region's box, or the whole frame
 * @classifier: the name of the element that made the result, or 0
 * @age: how many frames ago the classifier ran; 0 if on this one
 * @source_pts: the timestamp of the frame that it ran on
 * @tensor: (nullable): the net's whole output as floats, where that was asked for
 *
 * Classes, best first. A buffer has one such meta for each classifier and each thing classified.
 */
struct _GstOclVisionClassMeta
{
  GstMeta meta;

  guint width;
  guint height;
  gboolean has_region;
  gint region_id;
  GstVideoRectangle box;

  GQuark classifier;
  guint age;
  GstClockTime source_pts;
  GBytes *tensor;

  /*< private >*/
  GArray *classes;
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_OCL_VISION_CLASS_META_API_TYPE (gst_ocl_vision_class_meta_api_get_type ())
#define GST_OCL_VISION_CLASS_META_INFO (gst_ocl_vision_class_meta_get_info ())

GST_OCL_VISION_API
GType gst_ocl_vision_class_meta_api_get_type (void);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_class_meta_get_info (void);

GST_OCL_VISION_API
GstOclVisionClassMeta *gst_buffer_add_ocl_vision_class_meta (
    GstBuffer *buffer, guint width, guint height, const GstVideoRegionOfInterestMeta *region);

GST_OCL_VISION_API
GstOclVisionClassMeta *gst_buffer_get_ocl_vision_class_meta (GstBuffer *buffer);

GST_OCL_VISION_API
GstOclVisionClassMeta *gst_buffer_get_ocl_vision_class_meta_for_region (
    GstBuffer *buffer, const GstVideoRegionOfInterestMeta *region, guint nth);

GST_OCL_VISION_API
void gst_ocl_vision_class_meta_add_class (
    GstOclVisionClassMeta *meta, guint index, const gchar *label, gfloat score);

GST_OCL_VISION_API
guint gst_ocl_vision_class_meta_get_n_classes (const GstOclVisionClassMeta *meta);

GST_OCL_VISION_API
gboolean gst_ocl_vision_class_meta_get_class (const GstOclVisionClassMeta *meta, guint rank,
    guint *index, const gchar **label, gfloat *score);

GST_OCL_VISION_API
GBytes *gst_ocl_vision_class_meta_get_tensor (const GstOclVisionClassMeta *meta);

GST_OCL_VISION_API
void gst_ocl_vision_class_meta_export_analytics (
    const GstOclVisionClassMeta *meta, GstBuffer *buffer);

G_END_DECLS
