/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer's flow meta as the engine reads it, for the elements that take results in. */
#pragma once

#include "gst/oclvision/gstoclvisionflowmeta.h"
#include "ocl/image/field.h"

#include <gst/video/video.h>

typedef struct
{
  const GstOclVisionFlowMeta *meta; /* NULL if there is none for a frame of this size */
  GBytes *vectors; /* NULL if the frame has none */
  OclField field; /* set if it has */
} GstOclVisionField;

/* The size of the visible part of @buffer, a frame of @info. */
void gst_ocl_vision_get_visible_size (
    const GstVideoInfo *info, GstBuffer *buffer, guint *width, guint *height);

/* Valid while @buffer keeps its meta. Returns whether there are vectors; clear it either way. */
gboolean gst_ocl_vision_field_init (
    GstOclVisionField *self, const GstVideoInfo *info, GstBuffer *buffer);

/* The same, but of vectors that stayed on the device it takes the overview, and downloads nothing.
 */
gboolean gst_ocl_vision_field_init_coarse (
    GstOclVisionField *self, const GstVideoInfo *info, GstBuffer *buffer);

void gst_ocl_vision_field_clear (GstOclVisionField *self);

/* Whether @meta, which may be NULL, is of the smooth motion since the frame before. */
static inline gboolean
gst_ocl_vision_flow_meta_is_motion (const GstOclVisionFlowMeta *meta)
{
  return meta != NULL && meta->mode == GST_OCL_VISION_FLOW_MODE_FLOW &&
      meta->reference == GST_OCL_VISION_FLOW_REFERENCE_PREVIOUS;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstOclVisionField, gst_ocl_vision_field_clear)
