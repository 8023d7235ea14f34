/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a detector found under its threshold, and where it looked, on the way to a tracker. Nothing
 * else shows these objects. For this project's elements only. */
#pragma once

#include <gst/oclvision/oclvision-prelude.h>
#include <gst/video/video.h>

typedef struct
{
  GstVideoRectangle box;
  GQuark type;
  gint index;
  gfloat score;
} GstOclVisionWeakObject;

typedef struct
{
  GstMeta meta;

  guint width, height; /* of the frame's visible part */
  guint age; /* as in the detection meta */
  GArray *objects; /* GstOclVisionWeakObject */
  gboolean is_partial; /* only @areas were searched */
  GArray *areas; /* GstVideoRectangle */
} GstOclVisionWeakMeta;

GST_OCL_VISION_API
const GstMetaInfo *_gst_ocl_vision_weak_meta_get_info (void);

/* Attaches a meta without objects. */
GST_OCL_VISION_API
GstOclVisionWeakMeta *_gst_buffer_add_ocl_vision_weak_meta (
    GstBuffer *buffer, guint width, guint height, guint age);
