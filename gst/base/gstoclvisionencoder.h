/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base class of the elements that turn each frame's results into one buffer of bytes. They
 * never map the pixels, so they take video in any format and any memory. */
#pragma once

#include <gst/base/gstbasetransform.h>
#include <gst/video/video.h>

#define GST_TYPE_OCL_VISION_ENCODER (gst_ocl_vision_encoder_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstOclVisionEncoder, gst_ocl_vision_encoder, GST, OCL_VISION_ENCODER, GstBaseTransform)

struct _GstOclVisionEncoderClass
{
  GstBaseTransformClass parent_class;

  /* The bytes for @buffer, a frame of @info, or NULL after posting an error. */
  GstBuffer *(*encode) (GstOclVisionEncoder *self, const GstVideoInfo *info, GstBuffer *buffer);
};

/* Adds both pad templates. */
void gst_ocl_vision_encoder_class_set_media_type (
    GstOclVisionEncoderClass *klass, const gchar *media_type);

/* Of the frames that arrive. For the streaming thread. */
const GstVideoInfo *gst_ocl_vision_encoder_get_info (GstOclVisionEncoder *self);
