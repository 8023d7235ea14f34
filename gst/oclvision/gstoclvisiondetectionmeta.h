/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* That a detector has reported on a frame, even if it found nothing. */
#pragma once

#include <gst/gst.h>
#include <gst/oclvision/oclvision-prelude.h>

G_BEGIN_DECLS

typedef struct _GstOclVisionDetectionMeta GstOclVisionDetectionMeta;

/**
 * GstOclVisionDetectionMeta:
 * @meta: the parent #GstMeta
 * @detector: the name of the element that ran, or 0
 * @age: how many frames ago the frame that it ran on passed; 0 if it is this one
 * @source_pts: the timestamp of that frame
 *
 * A buffer has one such meta for each detector whose result it carries.
 */
struct _GstOclVisionDetectionMeta
{
  GstMeta meta;

  GQuark detector;
  guint age;
  GstClockTime source_pts;

  /*< private >*/
  GArray *tensors;
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_OCL_VISION_DETECTION_META_API_TYPE (gst_ocl_vision_detection_meta_api_get_type ())
#define GST_OCL_VISION_DETECTION_META_INFO (gst_ocl_vision_detection_meta_get_info ())

GST_OCL_VISION_API
GType gst_ocl_vision_detection_meta_api_get_type (void);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_detection_meta_get_info (void);

GST_OCL_VISION_API
GstOclVisionDetectionMeta *gst_buffer_add_ocl_vision_detection_meta (GstBuffer *buffer);

GST_OCL_VISION_API
GstOclVisionDetectionMeta *gst_buffer_get_ocl_vision_detection_meta (GstBuffer *buffer, guint nth);

GST_OCL_VISION_API
void gst_ocl_vision_detection_meta_add_tensor (GstOclVisionDetectionMeta *meta, GstBuffer *buffer,
    const gchar *name, const guint *dims, guint n_dims, GBytes *values);

GST_OCL_VISION_API
const gchar *gst_ocl_vision_detection_meta_get_tensor_name (
    const GstOclVisionDetectionMeta *meta, guint nth);

GST_OCL_VISION_API
GBytes *gst_ocl_vision_detection_meta_get_tensor (
    const GstOclVisionDetectionMeta *meta, const gchar *name, const guint **dims, guint *n_dims);

G_END_DECLS
