/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/base/gstoclvisionencoder.h"

typedef struct
{
  GstVideoInfo info;
} GstOclVisionEncoderPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    GstOclVisionEncoder, gst_ocl_vision_encoder, GST_TYPE_BASE_TRANSFORM)

static GstVideoInfo *
get_info (GstBaseTransform *base)
{
  GstOclVisionEncoderPrivate *private =
      gst_ocl_vision_encoder_get_instance_private (GST_OCL_VISION_ENCODER (base));
  return &private->info;
}

const GstVideoInfo *
gst_ocl_vision_encoder_get_info (GstOclVisionEncoder *self)
{
  return get_info (GST_BASE_TRANSFORM (self));
}

static GstCaps *
gst_ocl_vision_encoder_transform_caps (
    GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  if (gst_caps_is_empty (caps))
    return gst_caps_new_empty ();

  g_autoptr (GstCaps) other =
      gst_pad_get_pad_template_caps (direction == GST_PAD_SINK ? base->srcpad : base->sinkpad);
  return filter != NULL ? gst_caps_intersect_full (filter, other, GST_CAPS_INTERSECT_FIRST)
                        : g_steal_pointer (&other);
}

static gboolean
gst_ocl_vision_encoder_set_caps (GstBaseTransform *base, GstCaps *input, GstCaps *output)
{
  return gst_video_info_from_caps (get_info (base), input);
}

/* The bytes have no use for a pool, and what downstream says of metas is not about video. */
static gboolean
gst_ocl_vision_encoder_decide_allocation (GstBaseTransform *base, GstQuery *query)
{
  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  return TRUE;
}

/* Crop meta is not offered: an element that crops by it leaves the results as they were. */
static gboolean
gst_ocl_vision_encoder_propose_allocation (
    GstBaseTransform *base, GstQuery *decided, GstQuery *query)
{
  gst_query_add_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL);
  return TRUE;
}

static GstFlowReturn
gst_ocl_vision_encoder_prepare_output_buffer (
    GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
  GstOclVisionEncoder *self = GST_OCL_VISION_ENCODER (base);

  *output = GST_OCL_VISION_ENCODER_GET_CLASS (self)->encode (self, get_info (base), input);
  if (*output == NULL)
    return GST_FLOW_ERROR;

  GST_BUFFER_PTS (*output) = GST_BUFFER_PTS (input);
  GST_BUFFER_DURATION (*output) = GST_BUFFER_DURATION (input);
  return GST_FLOW_OK;
}

static GstFlowReturn
gst_ocl_vision_encoder_transform (GstBaseTransform *base, GstBuffer *input, GstBuffer *output)
{
  return GST_FLOW_OK;
}

void
gst_ocl_vision_encoder_class_set_media_type (
    GstOclVisionEncoderClass *klass, const gchar *media_type)
{
  g_autoptr (GstCaps) video = gst_caps_from_string ("video/x-raw; video/x-raw(ANY)");
  g_autoptr (GstCaps) bytes = gst_caps_new_empty_simple (media_type);

  gst_element_class_add_pad_template (GST_ELEMENT_CLASS (klass),
      gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, video));
  gst_element_class_add_pad_template (
      GST_ELEMENT_CLASS (klass), gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, bytes));
}

static void
gst_ocl_vision_encoder_class_init (GstOclVisionEncoderClass *klass)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->transform_caps = gst_ocl_vision_encoder_transform_caps;
  transform_class->set_caps = gst_ocl_vision_encoder_set_caps;
  transform_class->decide_allocation = gst_ocl_vision_encoder_decide_allocation;
  transform_class->propose_allocation = gst_ocl_vision_encoder_propose_allocation;
  transform_class->prepare_output_buffer = gst_ocl_vision_encoder_prepare_output_buffer;
  transform_class->transform = gst_ocl_vision_encoder_transform;
  gst_type_mark_as_plugin_api (GST_TYPE_OCL_VISION_ENCODER, 0);
}

static void
gst_ocl_vision_encoder_init (GstOclVisionEncoder *self)
{
}
