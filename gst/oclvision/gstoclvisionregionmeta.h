/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a tracked region moves. */
#pragma once

#include <gst/oclvision/oclvision-prelude.h>
#include <gst/video/video.h>

G_BEGIN_DECLS

typedef struct _GstOclVisionRegionMeta GstOclVisionRegionMeta;

/**
 * GstOclVisionRegionMeta:
 * @meta: the parent #GstMeta
 * @width: the width of the frame that the meta describes
 * @height: its height
 * @region_id: the id of the region's #GstVideoRegionOfInterestMeta
 * @region_type: its type
 * @box: its box
 * @velocity_x: pixels per frame to the right, across the picture
 * @velocity_y: pixels per frame downwards
 * @relative_velocity_x: as @velocity_x, but against the background: without the camera's motion
 * @relative_velocity_y: likewise for @velocity_y
 * @age: how many frames ago the region was first seen
 * @first_pts: the timestamp of that frame
 *
 * The motion of one #GstVideoRegionOfInterestMeta of the same buffer.
 */
struct _GstOclVisionRegionMeta
{
  GstMeta meta;

  guint width;
  guint height;
  gint region_id;
  GQuark region_type;
  GstVideoRectangle box;

  gfloat velocity_x;
  gfloat velocity_y;
  gfloat relative_velocity_x;
  gfloat relative_velocity_y;
  guint age;
  GstClockTime first_pts;

  /*< private >*/
  gpointer _gst_reserved[GST_PADDING];
};

#define GST_OCL_VISION_REGION_META_API_TYPE (gst_ocl_vision_region_meta_api_get_type ())
#define GST_OCL_VISION_REGION_META_INFO (gst_ocl_vision_region_meta_get_info ())

GST_OCL_VISION_API
GType gst_ocl_vision_region_meta_api_get_type (void);

GST_OCL_VISION_API
const GstMetaInfo *gst_ocl_vision_region_meta_get_info (void);

GST_OCL_VISION_API
GstOclVisionRegionMeta *gst_buffer_add_ocl_vision_region_meta (
    GstBuffer *buffer, guint width, guint height, const GstVideoRegionOfInterestMeta *region);

GST_OCL_VISION_API
GstOclVisionRegionMeta *gst_buffer_get_ocl_vision_region_meta (GstBuffer *buffer, gint region_id);

GST_OCL_VISION_API
void gst_ocl_vision_region_meta_export_analytics (
    const GstOclVisionRegionMeta *meta, GstBuffer *buffer);

G_END_DECLS
